package onnx

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	floatCode = 1
	int64Code = 7
)

// paddedBy pads the rows of x by "amount", which compute derives from their length, "width".
func paddedBy(t *testing.T, width any, compute func(*onnxtest.Model)) *onnxtest.Model {
	m := onnxtest.New(17).Input("x", tensor.F32, "batch", width).
		Constant("one", literal(t, "1xi64=1")).Constant("zeros", literal(t, "3xi64=0")).
		Node("Shape", "x", "shape", nil).Node("Gather", "shape one", "width", nil)
	compute(m)
	return m.Node("Concat", "zeros amount", "pads", attrs{"axis": 0}).Node("Pad", "x pads", "y", nil).Output("y")
}

func TestShapesThroughFloats(t *testing.T) {
	halfRoundedUp := func(m *onnxtest.Model) {
		m.Constant("half", literal(t, "f32=0.5")).Node("Cast", "width", "a", attrs{"to": floatCode}).
			Node("Mul", "a half", "b", nil).Node("Ceil", "b", "c", nil).Node("Cast", "c", "amount", attrs{"to": int64Code})
	}
	x := literal(t, "1x3xf32=1 2 3")
	got, err := evaluate(paddedBy(t, 3, halfRoundedUp), frontend.Options{}, x)
	checkResults(t, got, err, "1x5xf32=1 2 3 0 0")
	got, err = evaluate(paddedBy(t, "w", halfRoundedUp), frontend.Options{}, x)
	checkResults(t, got, err, "1x5xf32=1 2 3 0 0")
}

func TestFoldingIsBounded(t *testing.T) {
	m := paddedBy(t, 3, func(m *onnxtest.Model) {
		m.Constant("huge", literal(t, "1xi64=1000000000")).Node("ConstantOfShape", "huge", "a", nil).
			Node("ReduceMax", "a", "b", nil).Node("Cast", "b", "amount", attrs{"to": int64Code})
	})
	if text := mustImport(t, m).String(); !strings.Contains(text, "measure") {
		t.Errorf("the amount is not left to run time:\n%s", text)
	}
}

func TestPaddingToAMultiple(t *testing.T) {
	m := paddedBy(t, "w", func(m *onnxtest.Model) {
		m.Constant("eight", literal(t, "i64=8")).
			Node("Mod", "width eight", "a", nil).Node("Sub", "eight a", "b", nil).Node("Mod", "b eight", "amount", nil)
	})
	for width, want := range map[int]int{1: 8, 8: 8, 9: 16} {
		got, err := evaluate(m, frontend.Options{}, literal(t, fmt.Sprintf("1x%dxf32=0", width)))
		checkResults(t, got, err, fmt.Sprintf("1x%dxf32=0", want))
	}
}

func TestShortBordersNeedNoGather(t *testing.T) {
	for mode, want := range map[string]string{"edge": "1 1 1 2 3 3", "reflect": "3 2 1 2 3 2", "wrap": "2 3 1 2 3 1"} {
		m := onnxtest.New(19).Input("x", tensor.F32, 3).Constant("pads", literal(t, "2xi64=2 1")).
			Node("Pad", "x pads", "y", attrs{"mode": mode}).Output("y")
		got, err := evaluate(m, frontend.Options{}, literal(t, "3xf32=1 2 3"))
		checkResults(t, got, err, "6xf32="+want)
		if mustImport(t, m).Funcs[0].Results[0].From(graph.OpConcat) == nil {
			t.Errorf("%s padding is not a concatenation", mode)
		}
	}
}

func TestUnsupportedErrorsEndInTheirCause(t *testing.T) {
	_, err := evaluate(onnxtest.New(newestOpset+1), frontend.Options{})
	if !errors.Is(err, errors.ErrUnsupported) || !strings.HasSuffix(err.Error(), fmt.Sprint(newestOpset)) {
		t.Errorf("got error %v", err)
	}
}
