package frontend

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

func TestFixSizes(t *testing.T) {
	batch, length := dim.Symbol("batch"), dim.Symbol("length")
	inputs := []Port{
		{Name: "ids", Shape: dim.Shape{batch, length}},
		{Name: "state", Shape: dim.Shape{batch, dim.Const(8)}},
	}
	type dims = map[string]int
	type shapes = map[string][]int
	for want, opt := range map[string]Options{
		"[batch, length] [batch, 8]": {},
		"[2, length] [2, 8]":         {Dims: dims{"batch": 2}},
		"[3, 0] [3, 8]":              {Shapes: shapes{"ids": {3, 0}}},
		`no dynamic size named "n"; it has "batch", "length"`:     {Dims: dims{"n": 1}},
		`no input named "x"; it has "ids", "state"`:               {Shapes: shapes{"x": {1}}},
		`size "batch" cannot be -1`:                               {Dims: dims{"batch": -1}},
		`"ids" cannot have shape [1, -1]: sizes run from 0`:       {Shapes: shapes{"ids": {1, -1}}},
		"shape [1]: the model declares [batch, length]":           {Shapes: shapes{"ids": {1}}},
		"shape [1, 9]: the model declares [batch, 8]":             {Shapes: shapes{"state": {1, 9}}},
		`"ids" cannot have shape [1, 4]: size "batch" is already`: {Dims: dims{"batch": 2}, Shapes: shapes{"ids": {1, 4}}},
		`shape [2, 8]: size "batch" is already fixed at 1`:        {Shapes: shapes{"ids": {1, 4}, "state": {2, 8}}},
	} {
		fixed, err := opt.FixSizes(inputs)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(fixed[0].Shape, fixed[1].Shape)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnsupportedErrorIsBoundedText(t *testing.T) {
	var list UnsupportedError
	if list.Err() != nil {
		t.Error("an empty list is an error")
	}
	for i := range 10000 {
		list.Add(graph.Loc{Node: strings.Repeat("n", 1000)}, fmt.Sprint("\x1bOp", i%100), nil)
	}
	text := list.Error()
	if !errors.Is(list.Err(), errors.ErrUnsupported) || len(text) > 1<<16 || strings.Contains(text, "\x1b") {
		t.Errorf("got %d bytes: %.300q", len(text), text)
	}
	for _, want := range []string{"10000 unsupported nodes", "and 97 more\n", "and 36 more kinds"} {
		if !strings.Contains(text, want) {
			t.Errorf("the message lacks %q", want)
		}
	}
}
