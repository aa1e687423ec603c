package onnx

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var sourceOperators = table{
	"Constant":        {0, constant},
	"ConstantOfShape": {1, constantOfShape},
	"Range":           {3, numberRange},
	"Shape":           {1, shapeOf},
	"Size":            {1, sizeOf},
}

func constant(n *node) *graph.Value {
	if len(n.proto.attributes) != 1 {
		n.Failf("Constant takes one attribute, not %d", len(n.proto.attributes))
	}
	var t *tensor.Tensor
	var err error
	switch name := n.proto.attributes[0].name; name {
	case "value":
		return n.constant(&n.required(name, kindTensor).tensor)
	case "sparse_value":
		return n.constant(&n.required(name, kindSparse).tensor)
	case "value_int":
		t = tensor.Scalar(n.required(name, kindInt).integer)
	case "value_ints":
		ints := n.required(name, kindInts).ints
		t, err = tensor.FromSlice(ints, len(ints))
	case "value_float":
		t = tensor.Scalar(float32(n.float(name, 0)))
	case "value_floats":
		data := n.required(name, kindFloats).floats
		t, err = tensor.FromBytes(tensor.F32, data, len(data)/tensor.F32.Size())
	default:
		err = unsupported("attribute %q", name)
	}
	n.check(err)
	return n.Constant(t)
}

func constantOfShape(n *node) *graph.Value {
	value := n.Scalar(tensor.F32, 0)
	if a := n.attribute("value", kindTensor); a != nil {
		value = n.Reshape(n.constant(&a.tensor), nil)
	}
	return n.Fill(value, n.counts(0))
}

func shapeOf(n *node) *graph.Value {
	shape := n.in(0).Shape
	bound := func(name string, otherwise int) int {
		axis := n.integer(name, otherwise)
		if axis < 0 {
			axis += len(shape)
		}
		return min(max(axis, 0), len(shape))
	}
	start := bound("start", 0)
	return n.Sizes(shape[start:max(start, bound("end", len(shape)))])
}

func sizeOf(n *node) *graph.Value { return n.Size(tensor.I64, n.in(0).Shape.Count()) }

func numberRange(n *node) *graph.Value {
	n.ignore("stash_type") // narrow floats always compute in f32
	start, limit, delta := n.scalar(0), n.scalar(1), n.scalar(2)
	if start.DType != limit.DType || start.DType != delta.DType || start.DType == tensor.Bool {
		n.Failf("cannot count from %s to %s by %s", start.DType, limit.DType, delta.DType)
	}
	y := n.Count(n.Widen(start).DType, rangeLength(n, start, limit, delta))
	if c := delta.Splat(); c == nil || c.Float(0) != 1 {
		y = n.Elementwise(graph.OpMul, y, n.Widen(delta))
	}
	if c := start.Splat(); c == nil || c.Float(0) != 0 {
		y = n.Elementwise(graph.OpAdd, y, n.Widen(start))
	}
	return n.Convert(y, start.DType)
}

func rangeLength(n *node, start, limit, delta *graph.Value) dim.Expr {
	if start.DType.IsFloat() {
		start, limit, delta = n.folder.Fold(start), n.folder.Fold(limit), n.folder.Fold(delta)
	}
	if from, to, step := start.Splat(), limit.Splat(), delta.Splat(); start.DType.IsFloat() && from != nil && to != nil && step != nil {
		length := math.Ceil((to.Float(0) - from.Float(0)) / step.Float(0))
		if step.Float(0) == 0 || math.IsNaN(length) || length > graph.MaxElements {
			n.Failf("cannot count from %v to %v by %v", from.Float(0), to.Float(0), step.Float(0))
		}
		return dim.Const(int64(max(length, 0)))
	}
	from, knownStart := wholeNumber(n, start)
	to, knownLimit := wholeNumber(n, limit)
	by, knownDelta := wholeNumber(n, delta)
	step, fixed := by.Const()
	if !knownStart || !knownLimit || !knownDelta || !fixed {
		return measureRange(n, start, limit, delta)
	}
	if step == 0 {
		n.Failf("cannot count in steps of 0")
	}
	return nn.Span{Start: from, End: to, Step: int(step)}.Length()
}

func measureRange(n *node, start, limit, delta *graph.Value) dim.Expr {
	wide := tensor.I64
	if start.DType.IsFloat() {
		wide = tensor.F64
		largest := n.Elementwise(graph.OpMax, n.Elementwise(graph.OpMax, start, limit), delta) // which passes NaN on
		n.Require(n.folder.Sizes(n.Elementwise(graph.OpEq, largest, largest))[0].Plus(-1), "cannot count from, to or by NaN")
	}
	n.Require(n.folder.Sizes(n.WithNumber(graph.OpNe, delta, 0))[0].Plus(-1), "cannot count in steps of 0")
	return n.Measure(n.Steps(n.Convert(start, wide), n.Convert(limit, wide), n.Convert(delta, wide)))[0]
}

// wholeNumber returns a scalar if it follows from constants and sizes, even by a cast to a float.
func wholeNumber(n *node, v *graph.Value) (dim.Expr, bool) {
	const limit = 1 << 61 // sums of three do not wrap
	if conversion := v.Base().From(graph.OpConvert); conversion != nil && v.DType.IsFloat() && v.DType.Bits() >= 32 {
		if source := conversion.Args[0]; source.DType.IsInteger() && source.Shape.Count().Is(1) {
			v = source
		}
	}
	known, ok := n.folder.Known(v)
	if c := v.Splat(); !ok && c != nil && c.Float(0) == float64(c.Int(0)) {
		known, ok = []dim.Expr{dim.Const(c.Int(0))}, true
	}
	if !ok {
		return dim.Expr{}, false
	}
	if lo, hi := known[0].Bounds(); lo > limit || hi < -limit {
		n.Failf("%s is too large to count with", known[0])
	}
	return known[0], true
}
