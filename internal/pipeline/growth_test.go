package pipeline_test

import (
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Each round would multiply the size of an index expression, if none were cut.
func TestManyShuffles(t *testing.T) {
	check(t, build(t, func(m model) values {
		b, x := m.Builder.Builder, m.input(tensor.F32, 3, 5, 7)
		for range 30 {
			x = b.Apply(graph.OpNeg, b.Reshape(b.Transpose(x, []int{2, 1, 0}), x.Shape))
		}
		return values{x}
	}), exactly)
}

func TestSlicesOfSlices(t *testing.T) {
	end := dim.Const(int64(1) << 62)
	for _, bounds := range [][2]dim.Expr{{dim.Const(1), dim.Const(-1)}, {dim.Const(1), end}, {{}, dim.Const(-1)}, {dim.Const(-70), end}} {
		check(t, build(t, func(m model) values {
			x := m.input(tensor.F32, "n")
			for range 30 {
				x = m.SliceClamped(x, []int{0}, []nn.Span{{Start: bounds[0], End: bounds[1], Step: 1}})
			}
			return values{x}
		}), exactly, each("n", 0, 1, 30, 61, 100)...)
	}
}

// Folding runs here what was packed for the target.
func TestPanelsOfAnotherMachine(t *testing.T) {
	narrow := target.Machine{VectorBits: 128, VectorRegisters: 32}
	for _, dtype := range []tensor.DType{tensor.F32, tensor.F64, tensor.I8} {
		for _, columns := range []int{2, 6, 11, 12, 1100} {
			source := build(t, func(m model) values {
				b := m.Builder.Builder
				product := b.Dot(m.input(dtype, 5, 7), m.input(dtype, 7, columns), 0, 1)
				return values{b.Apply(graph.OpAdd, product, m.input(dtype, 5, columns))}
			})
			if err := optimize.Layout(source.Funcs[0], narrow, optimize.Model); err != nil {
				t.Fatal(err)
			}
			check(t, source, exactly)
		}
	}
}

// One f32 accumulator would stop at 2^24.
func TestLongColumnSum(t *testing.T) {
	slow(t)
	const rows = 1<<24 + 1<<20
	source := parse(t, "func main(%x: f32[n, c]) {\n%s = reduce %x axes=[0] with=add\nreturn %s\n}\n")
	exactChecker(t, source).agree(must(tensor.FromSlice(slices.Repeat([]float32{1}, rows), rows, 1)))
}
