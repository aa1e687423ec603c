package onnx

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// upsample is also Resize in opset 10.
func upsample(n *node) *graph.Value {
	x := n.in(0)
	var scales *graph.Value
	if n.opset >= 9 {
		scales = n.in(1)
	} else {
		n.required("scales", kindFloats)
		list := n.floats("scales")
		t, err := tensor.FromSlice(list, len(list))
		n.check(err)
		scales = n.Constant(t)
	}
	how := nn.Resampling{Alignment: nn.AlignStarts, Snap: nn.SnapUpIfShrinking,
		Interpolation: choice(n, "mode", "nearest", map[string]nn.Interpolation{"nearest": nn.Nearest, "linear": nn.Linear})}
	return n.Resize(x, byScales(n, graph.AxisRange(0, x.Rank()), scales), how)
}

func resize(n *node) *graph.Value {
	if n.opset < 11 {
		return upsample(n)
	}
	x, how := n.in(0), resampling(n)
	axes := n.axes(dim.Fixed(n.ints("axes", graph.AxisRange(0, x.Rank()))...), x.Rank())
	fit := choice(n, "keep_aspect_ratio_policy", "stretch", map[string]*aspectPolicy{
		"stretch": nil, "not_larger": {graph.OpMin, dim.Min}, "not_smaller": {graph.OpMax, dim.Max},
	})
	given := func(i int) bool { return n.optional(i) != nil && !n.in(i).Shape.Count().Is(0) }
	var scalings []nn.Scaling
	switch {
	case given(2) == given(3):
		n.Failf("Resize takes either scales or sizes")
	case given(2):
		scalings = byScales(n, axes, n.in(2))
	default:
		for i, size := range sizeList(n, 3, "sizes", len(axes)) {
			scalings = append(scalings, nn.Scaling{Axis: axes[i], Size: size})
		}
		if fit != nil && len(axes) > 1 {
			fit.apply(n, scalings)
		}
	}
	if how.Alignment == nn.AlignCrop {
		roi := n.folder.Fold(vectorOf(n, n.in(1), "roi", 2*len(axes)))
		for i := range scalings {
			scalings[i].Start, scalings[i].End = doubleAt(n, roi, i), doubleAt(n, roi, len(axes)+i)
		}
	}
	return n.Resize(x, scalings, how)
}

func resampling(n *node) nn.Resampling {
	alignments := map[string]nn.Alignment{
		"half_pixel": nn.AlignEdges, "half_pixel_symmetric": nn.AlignMiddles, "pytorch_half_pixel": nn.AlignEdgesOrFirst,
		"align_corners": nn.AlignCorners, "asymmetric": nn.AlignStarts, "tf_crop_and_resize": nn.AlignCrop,
		"tf_half_pixel_for_nn": nn.AlignCells,
	}
	snaps := map[string]nn.Snap{
		"round_prefer_floor": nn.SnapHalfDown, "round_prefer_ceil": nn.SnapHalfUp, "floor": nn.SnapDown, "ceil": nn.SnapUp,
	}
	return nn.Resampling{
		Interpolation: choice(n, "mode", "nearest", interpolations("")), CubicSlope: n.float("cubic_coeff_a", -0.75),
		Alignment:      choice(n, "coordinate_transformation_mode", "half_pixel", alignments),
		Snap:           choice(n, "nearest_mode", "round_prefer_floor", snaps),
		Antialias:      n.flag("antialias"),
		ExcludeOutside: n.flag("exclude_outside"),
		Outside:        n.float("extrapolation_value", 0),
	}
}

func interpolations(prefix string) map[string]nn.Interpolation {
	return map[string]nn.Interpolation{"nearest": nn.Nearest, prefix + "linear": nn.Linear, prefix + "cubic": nn.Cubic}
}

// doubleAt returns an element of a vector as a scalar, which is a constant if the vector is.
func doubleAt(n *node, v *graph.Value, i int) *graph.Value {
	if c := v.From(graph.OpConstant); c != nil {
		return n.Scalar(tensor.F64, c.Tensor.Float(i))
	}
	return n.Convert(n.Take(v, n.Integer(tensor.I64, int64(i)), 0), tensor.F64)
}

// byScales multiplies sizes by scales in f32, as ONNX's shape inference does.
func byScales(n *node, axes []int, scales *graph.Value) []nn.Scaling {
	scales = n.folder.Fold(vectorOf(n, scales, "scales", len(axes)))
	scalings := make([]nn.Scaling, len(axes))
	var late []int
	var products []*graph.Value
	for i, axis := range axes {
		s, size := &scalings[i], n.in(0).Shape[axis]
		s.Axis, s.Scale = axis, doubleAt(n, scales, i)
		if c := s.Scale.Splat(); c != nil {
			scale := c.Float(0)
			if !(scale > 0 && scale <= dim.MaxSize) {
				n.Failf("out of range: scale %v", scale)
			}
			if p, q := asFraction(scale); q > 0 {
				s.Size = dim.Div(size.Times(p), dim.Const(q))
				if s.Size.Times(q).Equal(size.Times(p)) {
					s.Scale = nil
				}
				continue
			}
		}
		scale := n.Convert(s.Scale, tensor.F32)
		product := n.Convert(n.WithSize(graph.OpMul, scale, size), tensor.I64)
		product = n.Apply(graph.OpSelect, n.Apply(graph.OpLt, n.Like(scale, 0), scale), product, n.Like(product, -1))
		late, products = append(late, i), append(products, n.Unsqueeze(product, []int{0}))
	}
	if len(late) > 0 {
		for i, size := range n.folder.Ints(n.Concat(0, products...)) {
			n.Require(dim.Min(size, dim.Const(dim.MaxSize-1).Sub(size)), "out of range: the scale for axis ", axes[late[i]])
			scalings[late[i]].Size = size
		}
	}
	return scalings
}

// asFraction returns a simple p/q that an f32 scale stands for, or zeros. The
// scale must not be below it, or a product in f32 could fall short of a whole number.
func asFraction(scale float64) (p, q int64) {
	const maxDenominator = 1 << 10
	for q := 1.0; q <= maxDenominator; q++ {
		if p := math.Floor(scale * q); float32(p/q) == float32(scale) && (q == 1 || p <= maxDenominator) {
			return int64(p), int64(q)
		}
	}
	return 0, 0
}

// An aspectPolicy picks one of the axes' scales for all.
type aspectPolicy struct {
	op   graph.Op
	pick func(x, y dim.Expr) dim.Expr
}

func (p aspectPolicy) apply(n *node, scalings []nn.Scaling) {
	shape, wanted := n.in(0).Shape, slices.Clone(scalings)
	var scale *graph.Value
	for j, w := range wanted {
		from := dim.Max(shape[w.Axis], dim.Const(1))
		ratio := n.WithSize(graph.OpDiv, n.Size(tensor.F64, w.Size), from)
		if j > 0 {
			ratio = n.Apply(p.op, scale, ratio)
		}
		scale = ratio
		for i, s := range scalings {
			rounded := dim.Div(shape[s.Axis].Mul(w.Size).Add(dim.Div(from, dim.Const(2))), from)
			if j > 0 {
				rounded = p.pick(s.Size, rounded)
			}
			scalings[i].Size = rounded
		}
	}
	for i := range scalings {
		scalings[i].Scale = scale
	}
}
