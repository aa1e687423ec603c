package randgraph

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// quantizedStep multiplies views of 8-bit codes, in integers or after scaling them.
func quantizedStep(g *generator, x value) value {
	// Going by way of an integer wraps, and so reaches both ends of the codes' range.
	x = g.decoded(g.Convert(g.Convert(x, tensor.I32), g.codeType()), pick(g, tensor.I32, tensor.F32))
	for range g.IntN(3) {
		view := pick(g, transposeStep, reshapeStep, broadcastStep, onAxis(sliceStep), onAxis(windowStep))(g, x)
		if view != nil && view.Rank() <= 5 && g.isSmall(view.Shape) {
			x = view
		}
	}
	return pick(g, dotWith, dotWith, convolveWith)(g, x, func(dtype tensor.DType, s dim.Shape) value {
		return g.decoded(g.operand(g.codeType(), s), dtype)
	})
}

func (g *generator) codeType() tensor.DType { return pick(g, tensor.U8, tensor.I8) }

// decoded takes a zero point from the codes, and scales floats. Either may vary along any axes.
func (g *generator) decoded(codes value, to tensor.DType) value {
	along := func(dtype tensor.DType) value {
		axes := pick(g, nil, g.someAxes(codes.Rank()))
		return g.Broadcast(g.operand(dtype, graph.Pick(codes.Shape, axes)), codes.Shape, axes)
	}
	x := g.Convert(g.Centre(codes, pick(g, nil, along(codes.DType))), to)
	if !to.IsFloat() {
		return x
	}
	g.magnitudes[x] = 255
	return g.Apply(graph.OpMul, x, along(to))
}
