package tflite

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var imageRules = map[string]rule{
	"AVERAGE_POOL_2D":         single(averagePool),
	"BATCH_TO_SPACE_ND":       single(batchToSpace),
	"DEPTH_TO_SPACE":          moveBlocks(nn.Builder.DepthToSpace),
	"L2_POOL_2D":              single(l2Pool),
	"MAX_POOL_2D":             single(maxPool),
	"NON_MAX_SUPPRESSION_V4":  func(n *node) []*graph.Value { return slices.Delete(suppress(n), 1, 2) },
	"NON_MAX_SUPPRESSION_V5":  suppress,
	"RESIZE_BILINEAR":         single(resizeBilinear),
	"RESIZE_NEAREST_NEIGHBOR": single(resizeNearest),
	"SPACE_TO_BATCH_ND":       single(spaceToBatch),
	"SPACE_TO_DEPTH":          moveBlocks(nn.Builder.SpaceToDepth),
}

const poolActivation = 5

func (n *node) image(x *graph.Value) *graph.Value { return n.ChannelsFirst(n.ranked(x, 4)) }

func (n *node) poolWindows() []nn.Window {
	return n.windows(dim.Fixed(n.options.int(4), n.options.int(3)), strides2D, nil)
}

func (n *node) averages(x *graph.Value) *graph.Value {
	return n.ChannelsLast(n.AveragePool(n.image(x), n.poolWindows(), false))
}

func averagePool(n *node) *graph.Value {
	if !n.isInteger(0) {
		return n.limit(n.averages(n.real(0)), n.fused(poolActivation))
	}
	exact := tensor.F32
	if n.in(0).DType == tensor.I16 {
		exact = tensor.F64
	}
	return n.saturate(n.roundAway(n.averages(n.Convert(n.in(0), exact))), n.output(), n.fused(poolActivation))
}

func l2Pool(n *node) *graph.Value {
	return n.limit(n.Apply(graph.OpSqrt, n.averages(n.Square(n.real(0)))), n.fused(poolActivation))
}

func maxPool(n *node) *graph.Value {
	y := n.ChannelsLast(n.MaxPool(n.image(n.in(0)), n.poolWindows()))
	if limits := n.fused(poolActivation); !n.isInteger(0) || limits == unlimited {
		return n.limit(y, limits)
	}
	return n.saturate(y, n.output(), n.fused(poolActivation))
}

func moveBlocks(move func(b nn.Builder, x *graph.Value, block int, channelMajor bool) *graph.Value) rule {
	return single(func(n *node) *graph.Value {
		return n.ChannelsLast(move(n.Builder, n.image(n.in(0)), n.options.int(0), false))
	})
}

// blockOrder takes [batch, (blocks, place)..., rest...] to [place..., batch, blocks..., rest...].
func blockOrder(spatial, rank int) []int {
	var places []int
	for i := range spatial {
		places = append(places, 2+2*i)
	}
	return append(places, graph.OtherAxes(rank+spatial, places)...)
}

func (n *node) blockSizes() (x *graph.Value, block dim.Shape) {
	sizes := n.knownInts(1)
	if len(sizes) == 0 || slices.Min(sizes) < 1 {
		n.Failf("cannot have blocks of %v", sizes)
	}
	block = dim.Fixed(sizes...)
	n.CheckType(graph.Type{DType: tensor.I8, Shape: block})
	return n.atLeast(n.in(0), 1+len(block)), block
}

func spaceToBatch(n *node) *graph.Value {
	x, block := n.blockSizes()
	low, high := n.pairs(2, len(block))
	rest := x.Shape[1+len(block):]
	onAllAxes := func(amounts []dim.Expr) []dim.Expr {
		return slices.Concat(make([]dim.Expr, 1), amounts, make([]dim.Expr, len(rest)))
	}
	x = n.Pad(x, n.zeroCode(), onAllAxes(low), onAllAxes(high))
	cut, result := dim.Shape{x.Shape[0]}, dim.Shape{x.Shape[0].Mul(block.Count())}
	for i, size := range block {
		count := dim.Div(x.Shape[1+i], size)
		cut, result = append(cut, count, size), append(result, count)
	}
	return n.Reshape(n.Transpose(n.Reshape(x, slices.Concat(cut, rest)), blockOrder(len(block), x.Rank())), slices.Concat(result, rest))
}

func batchToSpace(n *node) *graph.Value {
	x, block := n.blockSizes()
	low, high := n.pairs(2, len(block))
	batch, shape := dim.Div(x.Shape[0], block.Count()), slices.Clone(x.Shape)
	y := n.Transpose(n.Reshape(x, slices.Concat(block, dim.Shape{batch}, x.Shape[1:])), graph.Invert(blockOrder(len(block), x.Rank())))
	shape[0] = batch
	for i, size := range block {
		shape[1+i] = shape[1+i].Mul(size)
	}
	y = n.Reshape(y, shape)
	for i := range block {
		y = n.SliceAxis(y, 1+i, low[i], shape[1+i].Sub(low[i]).Sub(high[i]))
	}
	return y
}

// suppress gives the chosen boxes and their scores, both padded with zeros, and their count.
func suppress(n *node) []*graph.Value {
	const softness = 5
	if n.has(softness) && (n.in(softness).Splat() == nil || n.in(softness).Splat().Float(0) != 0) {
		n.refuse("soft suppression")
	}
	scores, limit := n.ranked(n.real(1), 1), n.counted(n.sizes(2), 1)[0]
	chosen := n.Suppress(n.Unsqueeze(n.ranked(n.real(0), 2), []int{0}), n.Unsqueeze(scores, []int{0, 1}), nn.Suppression{
		Limit: n.Size(tensor.I64, limit), MaxOverlap: n.Reshape(n.real(3), nil), MinScore: n.Reshape(n.real(4), nil),
	})
	count := dim.Min(chosen.Shape[0], limit)
	boxes := n.Convert(n.Flat(n.SliceAxis(n.SliceAxis(chosen, 0, dim.Const(0), count), 1, dim.Const(2), dim.Const(1))), tensor.I32)
	return []*graph.Value{n.ZeroExtend(boxes, 0, limit), n.ZeroExtend(n.Take(scores, boxes, 0), 0, limit), n.Size(tensor.I32, count)}
}
