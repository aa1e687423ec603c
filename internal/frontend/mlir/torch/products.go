package torch

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var products = table{
	"matmul mm bmm mv dot _int_mm": op(2, func(c call) *graph.Value { return c.MatMul(c.own(0), c.own(1)) }),
	"addmm baddbmm addmv":          op(5, addProduct),
	"linear":                       op(3, linear),
	"bilinear":                     op(4, bilinear),
	"outer":                        op(2, func(c call) *graph.Value { return c.EinsumOf("i,j->ij", c.own(0), c.own(1)) }),
	"einsum":                       op(3, func(c call) *graph.Value { return c.EinsumOf(c.text(0), c.tensors(1)...) }),
	"tensordot":                    op(4, tensorDot),
	"det linalg_det":               op(1, func(c call) *graph.Value { return c.Determinant(c.real(0)) }),
	"cosine_similarity":            op(4, cosineSimilarity),
	"cdist _cdist_forward":         op(4, distances),

	"scaled_dot_product_attention": op(8, attention),
}

func addProduct(c call) *graph.Value {
	y := c.scaled(c.Widen(c.MatMul(c.own(1), c.own(2))), 4)
	if c.is(3, 0) { // which hides a NaN too
		return y
	}
	return add(c, y, c.BroadcastTo(c.timesAlpha(0, 3), y.Shape))
}

func (c call) plusBias(y *graph.Value, bias int) *graph.Value {
	if !c.given(bias) {
		return y
	}
	return add(c, c.Widen(y), c.BroadcastTo(c.promoted(bias), y.Shape))
}

func linear(c call) *graph.Value { return c.plusBias(c.MatMul(c.own(0), c.reversedAxes(c.own(1))), 2) }

func bilinear(c call) *graph.Value {
	return c.plusBias(c.EinsumOf("...i,oij,...j->...o", c.own(0), c.own(2), c.own(1)), 3)
}

func tensorDot(c call) *graph.Value {
	x, y := c.own(0), c.own(1)
	xAxes, yAxes := c.axes(2, x.Rank()), c.axes(3, y.Rank())
	if len(xAxes) != len(yAxes) {
		c.bad(3, "as long as the list before it")
	}
	x = c.Transpose(x, slices.Concat(graph.OtherAxes(x.Rank(), xAxes), xAxes))
	return c.Dot(x, c.Transpose(y, slices.Concat(yAxes, graph.OtherAxes(y.Rank(), yAxes))), 0, len(xAxes))
}

func cosineSimilarity(c call) *graph.Value {
	both := c.Align(c.real(0), c.real(1))
	axes := []int{c.axis(2, both[0].Rank())}
	for i, x := range both {
		both[i] = c.Elementwise(graph.OpDiv, x, c.Unsqueeze(c.WithNumber(graph.OpMax, c.NormL2(x, axes), c.float(3)), axes))
	}
	return c.Sum(c.Apply(graph.OpMul, both...), axes)
}

func distances(c call) *graph.Value {
	x, y := c.Unsqueeze(c.real(0), []int{c.ranked(0, 2).Rank() - 1}), c.Unsqueeze(c.real(1), []int{c.ranked(1, 2).Rank() - 2})
	gaps := c.Elementwise(graph.OpSub, x, y)
	return norm(c.float(2))(c.Builder, gaps, []int{gaps.Rank() - 1})
}

func attention(c call) *graph.Value {
	c.refuseDropout(4, true)
	rank := max(c.ranked(0, 2).Rank(), c.ranked(1, 2).Rank(), c.ranked(2, 2).Rank())
	heads := max(rank, 4) - 3
	q, k, v := c.withRank(c.Arg(0), heads+3), c.withRank(c.Arg(1), heads+3), c.withRank(c.Arg(2), heads+3)
	batch := nn.CommonShape(q.Shape[:heads], k.Shape[:heads], v.Shape[:heads])
	// withHeads gives an operand one batch axis, and a number of heads.
	withHeads := func(x *graph.Value, count dim.Expr) *graph.Value {
		x = c.BroadcastTo(x, slices.Concat(batch, dim.Shape{count}, x.Shape[heads+1:]))
		return c.AssumeShape(x, withSizes(x.Shape, 0, heads, batch.Count()))
	}
	keyHeads, queryHeads := dim.Broadcast(k.Shape[heads], v.Shape[heads]), q.Shape[heads]
	if !c.flag(7) {
		queryHeads = dim.Broadcast(queryHeads, keyHeads)
	}
	var options nn.Attention
	if mask := c.optional(3); mask != nil {
		if mask = c.withRank(mask, heads+3); heads > 1 {
			mask = withHeads(mask, mask.Shape[heads])
		}
		if options.Bias = mask; mask.DType == tensor.Bool {
			options.Bias = c.HideKeys(nil, mask, math.Inf(-1))
		}
	}
	q, k, v = withHeads(q, queryHeads), withHeads(k, keyHeads), withHeads(v, keyHeads)
	if c.flag(5) {
		options.Bias = c.HideOutsideBand(options.Bias, q.Shape[2], k.Shape[2], c.Integer(tensor.I64, 0), -1, 0)
	}
	if c.given(6) {
		if known := c.scalar(6).Splat(); known != nil && known.Float(0) != 0 {
			options.Scale = known.Float(0)
		} else {
			options.Scale, q = 1, c.scaled(q, 6)
		}
	}
	y := c.Attend(q, k, v, options)
	return c.AssumeShape(y, withSizes(y.Shape, 0, 1, batch...)[heads+3-rank:])
}
