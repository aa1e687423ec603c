package pipeline_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestEveryCombiner(t *testing.T) {
	for _, op := range []graph.Op{graph.OpAdd, graph.OpMul, graph.OpMin, graph.OpMax, graph.OpAnd, graph.OpOr, graph.OpXor} {
		t.Run(op.String(), func(t *testing.T) {
			check(t, build(t, func(m model) (results values) {
				for _, dtype := range slices.DeleteFunc(tensor.DTypes(), func(dtype tensor.DType) bool { return !op.Takes(dtype) }) {
					x := m.input(dtype, 9, "n")
					if op == graph.OpMul && dtype.IsFloat() { // products of -1 and 1 are exact
						x = m.Apply(graph.OpSelect, m.WithNumber(graph.OpLt, x, 0), m.Like(x, -1), m.Like(x, 1))
					}
					results = append(results, m.ReduceWith(op, x, []int{0}), m.ReduceWith(op, x, []int{1}))
				}
				return results
			}), exactly, each("n", 0, 1, 5, 16, 67)...)
		})
	}
}

func TestReductionsKeepNaN(t *testing.T) {
	x := must(tensor.New(f32, 35, 35))
	for i := range 34 {
		x.SetBits(36*i, 0x7fc00000)
	}
	checkCalls(t, build(t, func(m model) (results values) {
		in := m.input(f32, 35, 35)
		for axis := range 2 {
			for _, op := range []graph.Op{graph.OpMin, graph.OpMax} {
				results = append(results, m.ReduceWith(op, in, []int{axis}), m.ArgExtreme(op, in, axis, false))
			}
		}
		return results
	}), exactly, []*tensor.Tensor{x})
}

func TestReductionsOverAnyAxes(t *testing.T) {
	check(t, build(t, func(m model) (results values) {
		x := m.input(f32, 3, "n", 5, 18)
		for set := range 16 {
			axes := slices.DeleteFunc(graph.AxisRange(0, 4), func(axis int) bool { return set>>axis&1 == 0 })
			results = append(results, m.ReduceWith(graph.OpAdd, x, axes))
		}
		return results
	}), exactly, each("n", 0, 1, 9)...)
}

func TestLongReductions(t *testing.T) {
	for _, c := range []struct {
		shape []any
		axes  []int
	}{
		{[]any{70001}, []int{0}},
		{[]any{1 << 17, 2}, []int{0}},
		{[]any{300, 2, 301}, []int{0, 2}},
		{[]any{9, 9001}, []int{0, 1}},
		{[]any{"n"}, []int{0}},
		{[]any{"n", 2, 3}, []int{0, 2}},
		{[]any{3, 2, "n"}, []int{0, 2}},
	} {
		t.Run(fmt.Sprint(c.shape), func(t *testing.T) {
			at := each("n", 1, 8191, 8192, 20001)
			if c.shape[0] != "n" {
				slow(t)
			}
			if !slices.Contains(c.shape, "n") {
				at = nil
			}
			check(t, build(t, func(m model) values {
				x := m.input(f32, c.shape...)
				return values{m.ReduceWith(graph.OpAdd, x, c.axes), m.ArgExtreme(graph.OpMax, x, c.axes[0], true), m.ArgExtreme(graph.OpMin, x, c.axes[0], false)}
			}), exactly, at...)
		})
	}
}

func attention(m model, x value) value {
	const heads, width = 2, 12
	split := x.Shape[:2:2]
	project := func(order ...int) value {
		y := m.Scale(m.MatMul(x, m.weights(f32, heads*width, heads*width)), 1./32)
		return m.Transpose(m.Reshape(y, append(split, shape(heads, width)...)), order)
	}
	scores := m.Elementwise(graph.OpAdd, m.MatMul(project(0, 2, 1, 3), project(0, 2, 3, 1)), m.Param(graph.Type{DType: f32, Shape: x.Shape[1:2]}))
	mixed := m.MatMul(m.Softmax(scores, []int{3}), project(0, 2, 1, 3))
	return m.Reshape(m.Transpose(mixed, []int{0, 2, 1, 3}), x.Shape)
}

var chains = map[string]func(m model, x value) value{
	"softmax":                func(m model, x value) value { return m.Softmax(x, []int{2}) },
	"softmax of a long axis": func(m model, x value) value { return m.Softmax(x, []int{1}) },
	"log softmax":            func(m model, x value) value { return m.LogSoftmax(x, []int{1, 2}) },
	"rms norm": func(m model, x value) value {
		y, _ := m.DivideByRMS(x, []int{2}, 1e-5)
		return y
	},
	"product then layer norm": func(m model, x value) value {
		y, _, _ := m.Standardize(m.Apply(graph.OpAdd, x, m.MatMul(x, m.weights(f32, 24, 24))), []int{2}, 1e-5)
		return m.Elementwise(graph.OpMul, y, m.weights(f32, 24))
	},
	"two products": func(m model, x value) value {
		return m.MatMul(m.Relu(m.MatMul(x, m.weights(f32, 24, 50))), m.weights(f32, 50, 7))
	},
	"attention":               attention,
	"attention and a product": func(m model, x value) value { return m.MatMul(attention(m, x), m.Scale(m.weights(f32, 24, 24), 1./32)) },
	"product divided": func(m model, x value) value {
		return m.Softmax(m.WithNumber(graph.OpDiv, m.MatMul(x, m.weights(f32, 24, 35)), 5.5), []int{2})
	},
}

func TestChains(t *testing.T) {
	for name, write := range chains {
		t.Run(name, func(t *testing.T) {
			check(t, build(t, func(m model) values { return values{write(m, m.input(f32, "b", "n", 24))} }), nearly,
				sizes{"b": 2, "n": 0}, sizes{"b": 0, "n": 3}, sizes{"b": 1, "n": 1}, sizes{"b": 3, "n": 17})
			slow(t)
			check(t, build(t, func(m model) values { return values{write(m, m.input(f32, 2, 131, 24))} }), nearly)
		})
	}
}
