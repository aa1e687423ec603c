package pipeline_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestImagesWithChannelsFirst(t *testing.T) {
	for _, c := range []struct {
		space                             []any
		ins, outs, groups                 int
		taps, stride, dilation, padByEach int
	}{
		{[]any{"h", "w"}, 2, 3, 1, 3, 1, 1, 1},
		{[]any{"h", "w"}, 1, 37, 1, 3, 2, 2, 2},
		{[]any{"h", "w"}, 3, 5, 2, 1, 1, 1, 0},
		{[]any{"h", "w"}, 9, 3, 1, 3, 1, 1, 1},
		{[]any{"w"}, 87, 2, 2, 3, 1, 2, 2},
		{[]any{"w"}, 1, 21, 1, 3, 3, 1, 1},
		{[]any{9, 35}, 1, 2, 3, 3, 2, 1, 0},
		{[]any{"h", "w"}, 1, 1, 19, 5, 3, 1, 2},
		{[]any{21, 5}, 1, 1, 24, 3, 2, 1, 0},
		{[]any{"h", "w"}, 13, 6, 2, 1, 1, 1, 0},
		{[]any{"h", "w"}, 4, 5, 1, 3, 1, 1, 1},
		// These are turned to channels last.
		{[]any{"h", "w"}, 19, 1, 2, 3, 3, 1, 1},
		{[]any{"h", "w"}, 17, 21, 1, 3, 2, 2, 2},
		{[]any{5, 9}, 65, 67, 1, 2, 1, 1, 0},
		// These are padded a plane at a time, and their windows slide down it.
		{[]any{"h", "w"}, 1, 1, 9, 3, 1, 1, 1},
		{[]any{"h", "w"}, 1, 1, 8, 3, 1, 2, 2},
		{[]any{19, 67}, 1, 1, 9, 5, 1, 1, 2},
		{[]any{23, 131}, 1, 1, 9, 3, 2, 4, 4},
		{[]any{"w"}, 1, 1, 11, 3, 1, 1, 1},
		// These have taps that meet only padding.
		{[]any{3, 7}, 3, 5, 1, 5, 1, 4, 8},
		{[]any{1, "w"}, 1, 1, 5, 3, 2, 1, 1},
		{[]any{2, 4}, 2, 2, 2, 3, 3, 3, 4},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				window := nn.Window{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: c.dilation, Low: c.padByEach, High: c.padByEach}
				windows := slices.Repeat([]nn.Window{window}, len(c.space))
				x := m.input(tensor.F32, append([]any{"n", c.groups * c.ins}, c.space...)...)
				filters := m.weights(tensor.F32, append([]int{c.groups * c.outs, c.ins}, slices.Repeat([]int{c.taps}, len(c.space))...)...)
				return values{m.Conv(x, filters, m.weights(tensor.F32, c.groups*c.outs), windows, c.groups), m.MaxPool(x, windows)}
			}), exactly, sizes{"n": 1, "h": 1, "w": 1}, sizes{"n": 2, "h": 5, "w": 7}, sizes{"n": 1, "h": 6, "w": 67}, sizes{"n": 0, "h": 3, "w": 3})
		})
	}
}

func TestFiltersThatComeAtRunTime(t *testing.T) {
	check(t, build(t, func(m model) values {
		window := nn.Window{Taps: dim.Const(2), Stride: 3, Dilation: 2, Low: 1, High: 2}
		x, filters := m.input(tensor.F32, 2, 2*19, "h", 11), m.input(tensor.F32, 2, 19, 2, 2)
		return values{m.Conv(x, filters, nil, []nn.Window{window, window}, 2)}
	}), exactly, each("h", 0, 1, 8)...)
}

func TestProductsOfRunTimeOperands(t *testing.T) {
	at := []sizes{
		{"m": 1, "k": 1, "n": 1}, {"m": 1, "k": 300, "n": 109}, {"m": 13, "k": 7, "n": 3},
		{"m": 7, "k": 33, "n": 8}, {"m": 2, "k": 16, "n": 9}, {"m": 3, "k": 0, "n": 5}, {"m": 9, "k": 19, "n": 50},
		{"m": 61, "k": 5, "n": 24}, {"m": 14, "k": 3, "n": 18}, {"m": 11, "k": 700, "n": 65},
	}
	for name, write := range map[string]func(m model) value{
		"dynamic":  func(m model) value { return m.Dot(m.input(tensor.F32, "m", "k"), m.input(tensor.F32, "k", "n"), 0, 1) },
		"few rows": func(m model) value { return m.Dot(m.input(tensor.F32, 3, "k"), m.input(tensor.F32, "k", "n"), 0, 1) },
		"six rows": func(m model) value { return m.Dot(m.input(tensor.F32, 6, "k"), m.input(tensor.F32, "k", "n"), 0, 1) },
		"small transposed": func(m model) value {
			return m.Dot(m.input(tensor.F32, 7, 37), m.Transpose(m.input(tensor.F32, 43, 37), []int{1, 0}), 0, 1)
		},
		"transposed": func(m model) value {
			return m.Dot(m.input(tensor.F32, 2, "m", "k"), m.Transpose(m.input(tensor.F32, 2, "n", "k"), []int{0, 2, 1}), 1, 1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			check(t, build(t, func(m model) values { return values{write(m)} }), exactly, at...)
		})
	}
}
