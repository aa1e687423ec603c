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
	for _, dtype := range []tensor.DType{tensor.F32, tensor.I64, tensor.U8, tensor.I8, tensor.F16, tensor.BF16, tensor.Bool} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				return values{
					m.Transpose(m.input(dtype, "a", "b"), []int{1, 0}),
					m.Transpose(m.input(dtype, 3, 2, 21), []int{2, 1, 0}),
					m.Transpose(m.input(dtype, 2, 35, 3), []int{0, 2, 1}),
					m.Transpose(m.input(dtype, 2, 3, "a"), []int{1, 0, 2}),
					m.Transpose(m.input(dtype, "a", "b", 2), []int{1, 0, 2}),
					m.Transpose(m.input(dtype, 11, "a", 4), []int{1, 0, 2}),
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

func TestTransposesOfNarrowElements(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.I8, tensor.F16} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				return values{
					m.Transpose(m.input(dtype, 3, "a", "b"), []int{0, 2, 1}), m.Transpose(m.input(dtype, 37, 70), []int{1, 0}),
					m.Transpose(m.input(dtype, 2, "a", 3, 2, "b"), []int{2, 0, 3, 1, 4}),
					m.Transpose(m.input(dtype, 67, 6), []int{1, 0}), m.Transpose(m.input(dtype, 2, "a", "b"), []int{1, 0, 2}),
				}
			}), exactly, sizes{"a": 16, "b": 32}, sizes{"a": 32, "b": 64}, sizes{"a": 15, "b": 131}, sizes{"a": 45, "b": 91},
				sizes{"a": 1, "b": 9}, sizes{"a": 33, "b": 7}, sizes{"a": 65, "b": 5}, sizes{"a": 20, "b": 9}, sizes{"a": 64, "b": 17}, sizes{"a": 290, "b": 333})
		})
	}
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

func TestDynamicAxesThatTurnOutShort(t *testing.T) {
	var short []sizes
	for n := 1; n <= 5; n++ {
		short = append(short, sizes{"a": 1031, "b": n}, sizes{"a": n, "b": 37}, sizes{"a": n, "b": 1})
	}
	for _, dtype := range []tensor.DType{tensor.F32, tensor.I64, tensor.U8} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				x := m.input(dtype, 3, "a", "b")
				return values{
					m.Transpose(x, []int{1, 0, 2}), m.Transpose(x, []int{2, 1, 0}), m.Transpose(x, []int{1, 2, 0}),
					m.ApplyFrom(graph.OpAdd, x, m.input(dtype, "a"), 1), m.ApplyFrom(graph.OpSub, x, m.Sum(x, []int{0}), 1),
					m.Fold(graph.OpMax, x, []int{1}), m.Sum(x, []int{0}), m.Sum(x, []int{2}), m.Sum(m.input(dtype, "a", "b", 3), []int{0, 1}),
				}
			}), exactly, short...)
		})
	}
}

func TestShortRowsThatShareAnOperand(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64, tensor.I8, tensor.F16} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				return values{
					m.Elementwise(graph.OpSub, m.input(dtype, 2, "a", "b"), m.input(dtype, 2, 1, "b")),
					m.Elementwise(graph.OpMul, m.input(dtype, "a", "b", 3), m.input(dtype, 3)),
				}
			}), exactly, append(ragged, sizes{"a": 20011, "b": 2}, sizes{"a": 9, "b": 0})...)
		})
	}
}

func TestReductionsDownShortRows(t *testing.T) {
	short := []sizes{{"a": 0, "b": 2}, {"a": 40, "b": 0}}
	for _, b := range []int{1, 2, 3, 4, 5, 7, 8, 9, 16} {
		short = append(short, sizes{"a": 31, "b": b}, sizes{"a": 32, "b": b}, sizes{"a": 33, "b": b}, sizes{"a": 301, "b": b})
	}
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64, tensor.I8, tensor.I32} {
		t.Run(dtype.String(), func(t *testing.T) {
			check(t, build(t, func(m model) values {
				x := m.input(dtype, 3, "a", "b")
				gaps := m.Elementwise(graph.OpSub, x, m.input(dtype, 3, 1, "b"))
				return values{m.Fold(graph.OpMax, gaps, []int{1}), m.Sum(m.Elementwise(graph.OpMul, x, m.input(dtype, "a", "b")), []int{1})}
			}), exactly, short...)
		})
	}
	check(t, build(t, func(m model) values { return values{m.LogSoftmax(m.input(tensor.F32, 3, "a", "b"), []int{1})} }), nearly, short...)
}

func TestSoftmaxBeforeAShortAxis(t *testing.T) {
	check(t, build(t, func(m model) values { return values{m.Softmax(m.input(tensor.F32, 3, "a", "b"), []int{1})} }), nearly, ragged...)
	check(t, build(t, func(m model) values { return values{m.Softmax(m.input(tensor.F32, "a", 37, "b"), []int{1})} }), nearly,
		sizes{"a": 301, "b": 1}, sizes{"a": 2, "b": 3})
}

func TestDynamicColumnsThatTurnOutOne(t *testing.T) {
	check(t, build(t, func(m model) values {
		batched := m.MatMul(m.input(tensor.F32, 2, "m", "k"), m.input(tensor.F32, 2, "k", "n"))
		return values{
			m.ApplyFrom(graph.OpAdd, batched, m.input(tensor.F32, "m"), 1),
			m.MatMul(m.input(tensor.F32, 37, "k"), m.input(tensor.F32, "k", "n")),
		}
	}), exactly, sizes{"m": 1, "k": 5, "n": 1}, sizes{"m": 19, "k": 32, "n": 1}, sizes{"m": 301, "k": 275, "n": 1},
		sizes{"m": 3, "k": 0, "n": 1}, sizes{"m": 9, "k": 7, "n": 2})
}

func TestSoftmaxOfOneLongRow(t *testing.T) {
	check(t, build(t, func(m model) values {
		x, all := m.input(tensor.F32, "n"), []int{0}
		return values{m.Softmax(x, all), m.LogSoftmax(x, all)}
	}), nearly, each("n", 0, 5, 20001)...)
}
