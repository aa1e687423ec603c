package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// serialOperators are built on scatter, scan and sort.
var serialOperators = table{
	"Col2Im":            {3, col2Im},
	"Compress":          {2, compress},
	"CumProd":           accumulate(graph.OpMul),
	"CumSum":            accumulate(graph.OpAdd),
	"LogCumSumExp":      {1, logCumSumExp},
	"MaxUnpool":         {3, maxUnpool},
	"NonMaxSuppression": {5, nonMaxSuppression},
	"NonZero":           unary(nn.Builder.NonZero),
	"ReverseSequence":   {2, reverseSequence},
	"Scatter":           {3, scatterElements},
	"ScatterElements":   {3, scatterElements},
	"ScatterND":         {3, scatterND},
	"TensorScatter":     {3, tensorScatter},
	"TopK":              {2, topK},
	"Unique":            {1, unique},
}

func scatterMerge(n *node) nn.Merge {
	return choice(n, "reduction", "none", map[string]nn.Merge{
		"none": nn.MergeReplace, "add": nn.MergeAdd, "mul": nn.MergeMul, "min": nn.MergeMin, "max": nn.MergeMax, "mean": nn.MergeMean,
	})
}

func scatterElements(n *node) *graph.Value {
	return n.ScatterAlong(n.in(0), n.in(1), n.in(2), axisAttribute(n, "axis", 0), scatterMerge(n))
}

func scatterND(n *node) *graph.Value {
	return n.ScatterTuples(n.in(0), n.in(1), n.in(2), 0, scatterMerge(n))
}

func tensorScatter(n *node) *graph.Value {
	axis, starts := axisAttribute(n, "axis", -2), n.optional(2)
	if starts == nil {
		starts = n.Fill(n.Integer(tensor.I64, 0), n.in(0).Shape[:1])
	}
	return n.ScatterRuns(n.in(0), starts, n.in(1), axis, choice(n, "mode", "linear", map[string]bool{"linear": false, "circular": true}))
}

func accumulate(op graph.Op) operator {
	return operator{2, func(n *node) *graph.Value {
		how := nn.Running{Exclusive: n.flag("exclusive"), Reverse: n.flag("reverse")}
		return n.alongAxis(n.in(0), 1, n.in(0).Rank(), func(x *graph.Value, axis int) *graph.Value { return n.Accumulate(op, x, axis, how) })
	}}
}

func logCumSumExp(n *node) *graph.Value {
	return n.LogCumSumExp(n.floatInput(), axisAttribute(n, "axis", 0))
}

func topK(n *node) *graph.Value {
	var k dim.Expr
	if n.opset < 10 {
		k = dim.Const(n.required("k", kindInt).integer)
	} else {
		n.inputs[1] = n.scalar(1)
		k = n.sizes(1)[0]
	}
	n.ignore("sorted") // any order will do without it
	direction := nn.Descending
	if n.integer("largest", 1) == 0 {
		direction = nn.Ascending
	}
	sorted, indices := n.TopK(n.in(0), axisAttribute(n, "axis", -1), k, direction)
	n.laterResults = []*graph.Value{indices}
	return sorted
}

// axisOrFlat returns the first input and its attribute "axis", or without that its elements as a vector.
func axisOrFlat(n *node) (x *graph.Value, axis int) {
	if n.attribute("axis", kindInt) == nil {
		return n.Flat(n.in(0)), 0
	}
	return n.in(0), axisAttribute(n, "axis", 0)
}

func compress(n *node) *graph.Value {
	x, axis := axisOrFlat(n)
	return n.Compress(x, n.in(1), axis)
}

func unique(n *node) *graph.Value {
	x, axis := axisOrFlat(n)
	d := n.Unique(x, axis, n.integer("sorted", 1) != 0)
	n.laterResults = []*graph.Value{d.First, d.Inverse, d.Counts}
	return d.Parts
}

func reverseSequence(n *node) *graph.Value {
	time, batch := axisAttribute(n, "time_axis", 0), axisAttribute(n, "batch_axis", 1)
	if time == batch {
		n.Failf("axis %d cannot be both time and batch", time)
	}
	return n.ReversePrefixes(n.in(0), n.in(1), time, batch)
}

func nonMaxSuppression(n *node) *graph.Value {
	setting := func(i int, otherwise *graph.Value) *graph.Value {
		if v := n.optional(i); v == nil || v.Shape.Count().Is(0) {
			return otherwise
		}
		return n.scalar(i)
	}
	return n.Suppress(n.in(0), n.in(1), nn.Suppression{
		Centred:    n.flag("center_point_box"),
		Limit:      setting(2, n.Integer(tensor.I64, 0)),
		MaxOverlap: setting(3, n.Scalar(tensor.F32, 0)),
		MinScore:   setting(4, nil),
	})
}

func maxUnpool(n *node) *graph.Value {
	x, all := n.in(0), poolWindows(n)
	if n.optional(2) != nil {
		shape := n.sizes(2)
		if len(shape) != x.Rank() {
			n.Failf("%s cannot be unpooled to %s", x.Type, dim.Shape(shape))
		}
		return n.Unpool(x, n.in(1), shape)
	}
	shape := slices.Clone(x.Shape)
	for i, w := range all {
		shape[2+i] = n.Covered(w, shape[2+i])
	}
	return n.Unpool(x, n.in(1), shape)
}

func col2Im(n *node) *graph.Value {
	image := n.counts(1)
	return n.AddWindows(n.in(0), image, windowsOfRank(n, len(image), n.counts(2), nn.Explicit))
}
