package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var visionOperators = table{
	"AffineGrid":    {2, affineGrid},
	"CenterCropPad": {2, centerCropPad},
	"ConvTranspose": {3, convTranspose},
	"DeformConv":    {5, deformConv},
	"DepthToSpace":  inBlocks(nn.Builder.DepthToSpace),
	"GridSample":    {2, gridSample},
	"LRN":           {1, localResponseNorm},
	"LpPool":        {1, lpPool},
	"MaxRoiPool":    {2, maxRoiPool},
	"Resize":        {4, resize},
	"RoiAlign":      {3, roiAlign},
	"SpaceToDepth":  inBlocks(nn.Builder.SpaceToDepth),
	"Upsample":      {2, upsample},
}

func gridSample(n *node) *graph.Value {
	prefix := ""
	if n.opset < 20 {
		prefix = "bi"
	}
	filter := nn.Filter{Interpolation: choice(n, "mode", prefix+"linear", interpolations(prefix)), CubicSlope: -0.75}
	surround := choice(n, "padding_mode", "zeros", map[string]nn.Surround{
		"zeros": nn.SurroundZeros, "border": nn.SurroundEdge, "reflection": nn.SurroundMirror,
	})
	return n.GridSample(n.in(0), n.in(1), filter, surround, n.flag("align_corners"))
}

func affineGrid(n *node) *graph.Value {
	sizes := n.sizes(1)
	if len(sizes) != 4 && len(sizes) != 5 {
		n.Failf("size must have 4 or 5 elements, not %d", len(sizes))
	}
	return n.AffineGrid(n.floatInput(), sizes[0], sizes[2:], n.flag("align_corners"))
}

func convTranspose(n *node) *graph.Value {
	x, filters, all := n.floatInput(), n.in(1), convWindows(n, n.in(1))
	extra, wanted := n.ints("output_padding", make([]int, len(all))), n.ints("output_shape", nil)
	if len(wanted) == x.Rank() {
		wanted = wanted[2:]
	}
	if len(extra) != len(all) || wanted != nil && len(wanted) != len(all) || filters.Rank() != x.Rank() {
		n.Failf("the filters, output_padding and output_shape must have the spatial axes of %s", x.Type)
	}
	spreads := make([]nn.Spread, len(all))
	for i, w := range all {
		amounts := slices.Concat([]int{w.Stride, w.Dilation, w.Low, w.High, extra[i]}, wanted)
		if slices.Min(amounts) < 0 || slices.Max(amounts) >= dim.MaxSize {
			n.Failf("out of range: stride %d, dilation %d, padding %d, %d and %d, or shape %d", w.Stride, w.Dilation, w.Low, w.High, extra[i], wanted)
		}
		n.RequireEqual(w.Taps, filters.Shape[2+i], "filters ", filters.Shape, " do not have ", w.Taps, " taps along axis ", 2+i)
		size := x.Shape[2+i]
		full := size.Plus(-1).Times(int64(w.Stride)).Add(w.Taps.Plus(-1).Times(int64(w.Dilation))).Plus(int64(1 + extra[i]))
		s := nn.Spread{Stride: w.Stride, Dilation: w.Dilation, Start: dim.Const(w.Low), Size: full.Plus(int64(-w.Low - w.High))}
		if wanted != nil || w.Padding != nn.Explicit {
			if s.Size = size.Times(int64(w.Stride)); wanted != nil {
				s.Size = dim.Const(wanted[i])
			}
			excess := dim.Max(full.Sub(s.Size), dim.Const(0))
			if s.Start = dim.CeilDiv(excess, dim.Const(2)); w.Padding == nn.SameUpper {
				s.Start = dim.Div(excess, dim.Const(2))
			}
		}
		spreads[i] = s
	}
	return n.ConvTranspose(x, filters, n.optional(2), spreads, n.integer("group", 1))
}

func deformConv(n *node) *graph.Value {
	d := nn.Deformation{Groups: n.integer("offset_group", 1), Offsets: n.in(2), Mask: n.optional(4)}
	return n.DeformConv(n.floatInput(), n.in(1), n.optional(3), convWindows(n, n.in(1)), n.integer("group", 1), d)
}

func roiAlign(n *node) *graph.Value {
	how := nn.RegionSampling{
		Samples: n.integer("sampling_ratio", 0),
		Max:     choice(n, "mode", "avg", map[string]bool{"avg": false, "max": true}),
	}
	if n.opset >= 16 {
		how.Centred = choice(n, "coordinate_transformation_mode", "half_pixel", map[string]bool{"half_pixel": true, "output_half_pixel": false})
	}
	bins := [2]int{n.integer("output_height", 1), n.integer("output_width", 1)}
	return n.RoiAlign(n.floatInput(), nn.Regions{Boxes: n.in(1), Images: n.in(2), Scale: n.float("spatial_scale", 1), Bins: bins}, how)
}

func maxRoiPool(n *node) *graph.Value {
	rois, bins := n.in(1), n.ints("pooled_shape", nil)
	if rois.Rank() != 2 || len(bins) != 2 {
		n.Failf("cannot pool regions %s to shape %d", rois.Type, bins)
	}
	n.RequireEqual(rois.Shape[1], dim.Const(5), "regions ", rois.Shape, " do not have 5 columns")
	return n.RoiMaxPool(n.floatInput(), nn.Regions{
		Images: n.Convert(n.Take(rois, n.Integer(tensor.I64, 0), 1), tensor.I64),
		Boxes:  n.SliceAxis(rois, 1, dim.Const(1), dim.Const(4)),
		Scale:  n.float("spatial_scale", 1),
		Bins:   [2]int(bins),
	})
}

func lpPool(n *node) *graph.Value {
	p := n.integer("p", 2)
	if p < 1 {
		n.Failf("out of range: p is %d", p)
	}
	return n.LpPool(n.floatInput(), poolWindows(n), float64(p))
}

func localResponseNorm(n *node) *graph.Value {
	x, size := n.floatInput(), int(n.required("size", kindInt).integer)
	if size < 1 || size > dim.MaxSize {
		n.Failf("out of range: size %d", size)
	}
	return n.LocalResponseNorm(x, n.axis(1, x.Rank()), (size-1)/2, size/2, n.float("bias", 1), n.float("alpha", 1e-4)/float64(size), n.float("beta", 0.75))
}

func inBlocks(move func(nn.Builder, *graph.Value, int, bool) *graph.Value) operator {
	return operator{1, func(n *node) *graph.Value {
		channelMajor := choice(n, "mode", "DCR", map[string]bool{"DCR": false, "CRD": true})
		return move(n.Builder, n.in(0), int(n.required("blocksize", kindInt).integer), channelMajor)
	}}
}

func centerCropPad(n *node) *graph.Value {
	x := n.in(0)
	axes, shape := n.axes(dim.Fixed(n.ints("axes", graph.AxisRange(0, x.Rank()))...), x.Rank()), slices.Clone(x.Shape)
	for i, size := range sizeList(n, 1, "shape", len(axes)) {
		shape[axes[i]] = size
	}
	return n.CenterCropPad(x, shape)
}
