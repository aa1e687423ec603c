package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Builder adds the composites to a graph builder.
type Builder struct{ *graph.Builder }

// Like returns a tensor of x's type that is c everywhere.
func (b Builder) Like(x *graph.Value, c float64) *graph.Value {
	return b.Fill(b.Scalar(x.DType, c), x.Shape)
}

// WithNumber applies op to x and a number.
func (b Builder) WithNumber(op graph.Op, x *graph.Value, c float64) *graph.Value {
	return b.Apply(op, x, b.Like(x, c))
}

// WithSize applies op to x and the value of a size.
func (b Builder) WithSize(op graph.Op, x *graph.Value, size dim.Expr) *graph.Value {
	return b.Apply(op, x, b.Fill(b.Size(x.DType, size), x.Shape))
}

// withInteger applies op to x and an integer.
func (b Builder) withInteger(op graph.Op, x *graph.Value, c int64) *graph.Value {
	return b.Apply(op, x, b.Fill(b.Integer(x.DType, c), x.Shape))
}

// Widen converts f16 and bf16 to f32, and leaves other types alone.
func (b Builder) Widen(x *graph.Value) *graph.Value {
	if x.DType == tensor.F16 || x.DType == tensor.BF16 {
		return b.Convert(x, tensor.F32)
	}
	return x
}

// inFloat computes f in f32 or f64, whichever holds x, and converts back.
func (b Builder) inFloat(x *graph.Value, f func(x *graph.Value) *graph.Value) *graph.Value {
	wide := b.Widen(x)
	if x.DType.IsInteger() {
		wide = b.Convert(x, tensor.F64)
	}
	return b.Convert(f(wide), x.DType)
}

// ListOf returns a constant vector of some numbers, each converted to dtype.
func ListOf[T int | int32 | int64 | float32 | float64](b Builder, dtype tensor.DType, numbers []T) *graph.Value {
	t, err := tensor.New(dtype, len(numbers))
	if err != nil {
		b.Failf("%w", err)
	}
	for i, x := range numbers {
		if dtype.IsFloat() {
			t.SetFloat(i, float64(x))
		} else {
			t.SetInt(i, int64(x))
		}
	}
	return b.Constant(t)
}

func vectorOf[T tensor.Element](b Builder, elements []T) *graph.Value {
	t, err := tensor.FromSlice(elements, len(elements))
	if err != nil {
		b.Failf("%w", err)
	}
	return b.Constant(t)
}

// Count returns the vector 0, 1, ..., length-1.
func (b Builder) Count(dtype tensor.DType, length dim.Expr) *graph.Value {
	return b.Iota(graph.Type{DType: dtype, Shape: dim.Shape{length}}, 0)
}

// iotas returns the index along each of a run of axes.
func (b Builder) iotas(shape dim.Shape, from, to int) []*graph.Value {
	var all []*graph.Value
	for axis := from; axis < to; axis++ {
		all = append(all, b.Iota(graph.Type{DType: tensor.I64, Shape: shape}, axis))
	}
	return all
}

// flatPositions returns each element's place in row-major order, as i64.
func (b Builder) flatPositions(shape dim.Shape) *graph.Value {
	b.CheckType(graph.Type{DType: tensor.I64, Shape: shape})
	return b.AssumeShape(b.Count(tensor.I64, shape.Count()), shape)
}
