package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func without(axes, dropped []int) []int {
	return slices.DeleteFunc(slices.Clone(axes), func(axis int) bool { return slices.Contains(dropped, axis) })
}

// Across combines a field along some axes by one of add, mul, min, max, and, or, xor.
func (d Domain) Across(op graph.Op, f Field, axes []int) Field {
	all := AxesOf(f, Field{Axes: axes})
	places := slices.DeleteFunc(graph.AxisRange(0, len(all)), func(i int) bool { return !slices.Contains(axes, all[i]) })
	return Field{Axes: without(all, axes), value: d.Fold(op, d.Over(f, all), places)}
}

// Contract sums the products of two fields along some axes, in the form that [Builder.MatMul] or [Builder.Conv] has.
func (d Domain) Contract(x, y Field, summed []int) Field {
	if y.Repeats() && !x.Repeats() || x.Repeats() == y.Repeats() && isWeight(x.value) && !isWeight(y.value) {
		x, y = y, x
	}
	left, right := without(without(x.Axes, y.Axes), summed), without(without(y.Axes, x.Axes), summed)
	// A dot would store all the terms of an outer product, and a depthwise convolution has a schedule as a sum.
	if len(right) == 0 && (len(left) == 0 || x.Outer || x.Repeats()) || len(left) == 0 && y.Outer {
		dtype := x.DType()
		sum := d.Across(graph.OpAdd, d.Each(graph.OpMul, x.WithSource(d.Widen(x.value)), y.WithSource(d.Widen(y.value))), summed)
		return sum.WithSource(d.Convert(sum.value, dtype))
	}
	batch := without(without(x.Axes, left), summed)
	rows := d.Over(d.centred(x), slices.Concat(batch, left, summed))
	columns := d.Over(d.centred(y), slices.Concat(batch, summed, right))
	return d.Along(d.Dot(rows, columns, len(batch), len(summed)), slices.Concat(batch, left, right))
}

// isWeight reports whether v is a constant, perhaps converted.
func isWeight(v *graph.Value) bool {
	for v.Base().From(graph.OpConvert) != nil {
		v = v.Base().Node.Args[0]
	}
	return v.Base().From(graph.OpConstant) != nil
}

// centred writes 8-bit codes less a constant zero point as [Builder.Centre] does, so that they stay narrow.
func (d Domain) centred(f Field) Field {
	difference := f.value.From(graph.OpSub)
	if difference == nil || f.DType() != tensor.I32 || difference.Args[0].From(graph.OpConvert) == nil || difference.Args[1].Splat() == nil {
		return f
	}
	codes, zero := difference.Args[0].Node.Args[0], difference.Args[1].Splat().Int(0)
	if codes.DType == tensor.I8 && zero >= math.MinInt8 && zero <= math.MaxInt8 || codes.DType == tensor.U8 && zero >= 0 && zero <= math.MaxUint8 {
		return f.WithSource(d.Centre(codes, d.Integer(codes.DType, zero)))
	}
	return f
}
