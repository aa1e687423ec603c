package pipeline_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// edgeValues returns the values of a type at which ops are most likely to go wrong.
func edgeValues(dtype tensor.DType) *tensor.Tensor {
	if dtype.IsFloat() {
		numbers := []float64{
			0, math.Copysign(0, -1), 1, -1, 0.5, -0.5, 1.5, 2.5, -2, 3, -5.5, 0.1, 1e-3, 17, -90, 200, 255.9, -129, 65504,
			1 << 31, -(1 << 31), 1 << 32, 1 << 63, 1e30, 6e-8, 1e-40, math.Inf(1), math.Inf(-1), math.NaN(),
		}
		t := must(tensor.New(dtype, len(numbers)))
		for i, x := range numbers {
			t.SetFloat(i, x)
		}
		return t
	}
	width := int64(dtype.Bits())
	numbers := []int64{0, 1, -1, 2, 3, -5, -7, 100, 257, 1<<24 + 1, width - 1, width, width + 1, 1 << (width - 1), 1<<(width-1) - 1}
	if dtype == tensor.Bool {
		numbers = numbers[:2]
	}
	t := must(tensor.New(dtype, len(numbers)))
	for i, x := range numbers {
		t.SetInt(i, x)
	}
	return t
}

// allPairs is a length at which two operands from edgeOperand meet in every pair of values.
const allPairs = 29 * 29

func edgeOperand(dtype tensor.DType, arg int, axes ...int) *tensor.Tensor {
	from, t := edgeValues(dtype), must(tensor.New(dtype, axes...))
	for i := range t.Len() {
		t.SetBits(i, from.Bits((4+i+arg*(1+i/from.Len()))%from.Len()))
	}
	return t
}

// withinULP counts the floats between the two values, so that even 0 tells -0 from +0.
func withinULP(limit uint64) judge {
	return func(got, want *tensor.Tensor) error {
		if !want.DType().IsFloat() || got.Type() != want.Type() {
			return exactly(got, want)
		}
		for i := range want.Len() {
			g, w := got.Float(i), want.Float(i)
			apart := max(got.Bits(i), want.Bits(i)) - min(got.Bits(i), want.Bits(i))
			if math.IsNaN(g) != math.IsNaN(w) || math.IsInf(g, 0) != math.IsInf(w, 0) || !math.IsNaN(w) && apart > limit {
				return fmt.Errorf("%s element %d is %v, want %v within %d ULP", want.DType(), i, g, w, limit)
			}
		}
		return nil
	}
}

func judgeOf(op graph.Op) judge {
	return func(got, want *tensor.Tensor) error {
		switch {
		case want.DType() == tensor.F64 && (op == graph.OpPow || op == graph.OpSin || op == graph.OpCos):
			// Go's own functions, and so the reference, are this far off. Package vmath tests against exact values.
			return withinULP(128)(got, want)
		case op == graph.OpPow, op >= graph.OpExp && op <= graph.OpAtan:
			return withinULP(3)(got, want)
		}
		return withinULP(0)(got, want)
	}
}

// applyToAllTypes applies op for every type, or pair of types, that it takes.
func applyToAllTypes(m model, op graph.Op, operand func(dtype tensor.DType, arg int) value) (results values) {
	for _, dtype := range tensor.DTypes() {
		if !op.Takes(dtype) {
			continue
		}
		var args values
		if op == graph.OpSelect {
			args = append(args, operand(tensor.Bool, 0))
		}
		for len(args) < op.Arity() {
			args = append(args, operand(dtype, len(args)))
		}
		if op != graph.OpConvert && op != graph.OpBitcast {
			results = append(results, m.Apply(op, args...))
			continue
		}
		for _, to := range tensor.DTypes() {
			if op == graph.OpConvert || to != tensor.Bool && to.Bits() == dtype.Bits() {
				results = append(results, m.Emit(op, graph.Attrs{DType: to}, args...)...)
			}
		}
	}
	return results
}

// checkOnEdges gives op run-time operands of one declared shape, in each of the actual ones.
func checkOnEdges(t *testing.T, op graph.Op, declared []any, actual ...[]int) {
	calls := make([][]*tensor.Tensor, len(actual))
	source := build(t, func(m model) values {
		return applyToAllTypes(m, op, func(dtype tensor.DType, arg int) value {
			for i, axes := range actual {
				calls[i] = append(calls[i], edgeOperand(dtype, arg, axes...))
			}
			return m.input(dtype, declared...)
		})
	})
	checkCalls(t, source, judgeOf(op), calls...)
}

func TestElementwise(t *testing.T) {
	t.Parallel()
	for _, op := range graph.Ops() {
		if !op.IsElementwise() {
			continue
		}
		t.Run(op.String()+"/dynamic", func(t *testing.T) {
			checkOnEdges(t, op, []any{"n"}, []int{0}, []int{1}, []int{7}, []int{16}, []int{17}, []int{allPairs})
		})
		t.Run(op.String()+"/fixed", func(t *testing.T) {
			slow(t)
			checkOnEdges(t, op, []any{3, 11}, []int{3, 11})
			checkOnEdges(t, op, []any{2, 0}, []int{2, 0})
			checkOnEdges(t, op, nil, nil)
		})
		t.Run(op.String()+"/folded", func(t *testing.T) {
			slow(t)
			check(t, build(t, func(m model) values {
				return applyToAllTypes(m, op, func(dtype tensor.DType, arg int) value { return m.Constant(edgeOperand(dtype, arg, allPairs)) })
			}), judgeOf(op))
		})
	}
}
