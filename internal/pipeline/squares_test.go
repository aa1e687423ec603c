package pipeline_test

import (
	"fmt"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ragged has sizes on each side of a vector's length, and some that take several workgroups.
var ragged = []sizes{
	{"a": 1, "b": 1}, {"a": 2, "b": 19}, {"a": 19, "b": 3}, {"a": 4, "b": 16}, {"a": 16, "b": 5},
	{"a": 7, "b": 9}, {"a": 33, "b": 31}, {"a": 0, "b": 3}, {"a": 301, "b": 75},
}

func TestTransposesBySquares(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.F32, tensor.I64, tensor.U8, tensor.F16, tensor.Bool} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				return values{
					m.Transpose(m.input(dtype, "a", "b"), []int{1, 0}),
					m.Transpose(m.input(dtype, 3, 2, 21), []int{2, 1, 0}),
					m.Transpose(m.input(dtype, 2, 35, 3), []int{0, 2, 1}),
				}
			}), exactly, ragged...)
		})
	}
	t.Run("with other operands", func(t *testing.T) {
		check(t, build(t, func(m model) values {
			x := m.Transpose(m.input(tensor.F32, "a", 2, "b"), []int{2, 1, 0})
			x = m.ApplyFrom(graph.OpAdd, x, m.input(tensor.F32, "b"), 0)
			return values{m.Apply(graph.OpMul, x, m.input(tensor.F32, "b", 2, "a"))}
		}), exactly, ragged...)
	})
}

func TestRowsReducedTogether(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64, tensor.I8, tensor.F16} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				x, last := m.input(dtype, 2, "a", "b"), []int{2}
				return values{
					m.ApplyFrom(graph.OpAdd, m.Sum(x, last), m.input(dtype, "a"), 1),
					m.ArgExtreme(graph.OpMax, x, 2, false),
					m.ArgExtreme(graph.OpMin, x, 2, true),
				}
			}), exactly, ragged...)
		})
	}
}

func TestLongReductionOfComputedTerms(t *testing.T) {
	for _, length := range []any{"n", 70001} {
		t.Run(fmt.Sprint(length), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				x, all := m.input(tensor.I32, length), []int{0}
				return values{m.SumSquares(x, all), m.ArgExtreme(graph.OpMax, x, 0, true)}
			}), exactly, each("n", 5, 8192, 20001)...)
		})
	}
}
