package tflite

import (
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var reductionRules = map[string]rule{
	"ARG_MAX":                      argExtreme(graph.OpMax),
	"ARG_MIN":                      argExtreme(graph.OpMin),
	"CUMSUM":                       single(cumsum),
	"L2_NORMALIZATION":             single(l2Normalization),
	"LOCAL_RESPONSE_NORMALIZATION": single(localResponseNorm),
	"MEAN":                         single(mean),
	"REDUCE_ALL":                   fold(graph.OpMin),
	"REDUCE_ANY":                   fold(graph.OpMax),
	"REDUCE_MAX":                   fold(graph.OpMax),
	"REDUCE_MIN":                   fold(graph.OpMin),
	"REDUCE_PROD":                  fold(graph.OpMul),
	"SUM":                          single(sum),
}

// reduce applies a reduction along the axes that are the second input.
func (n *node) reduce(x *graph.Value, along func(nn.Builder, *graph.Value, []int) *graph.Value) *graph.Value {
	keepsRank := n.options.flag(0)
	if _, known := n.folder.Known(n.integers(1)); !known && keepsRank {
		return n.ReduceMoving(x, n.Flat(n.Convert(n.in(1), tensor.I64)), along)
	}
	if x.Rank() == 0 {
		return along(n.Builder, x, nil)
	}
	axes := n.axes(n.knownInts(1), x.Rank())
	if x = along(n.Builder, x, axes); keepsRank {
		return n.Unsqueeze(x, axes)
	}
	return x
}

func fold(op graph.Op) rule {
	return single(func(n *node) *graph.Value {
		return n.reduce(n.real(0), func(b nn.Builder, x *graph.Value, axes []int) *graph.Value { return b.Fold(op, x, axes) })
	})
}

func sum(n *node) *graph.Value {
	if !n.isInteger(0) {
		return n.reduce(n.real(0), nn.Builder.Sum)
	}
	return n.requantize(n.reduce(n.centred(0), nn.Builder.Sum), n.gain(), unlimited)
}

func mean(n *node) *graph.Value {
	if !n.isInteger(0) {
		return n.reduce(n.real(0), nn.Builder.Mean)
	}
	return n.reduce(n.in(0), func(_ nn.Builder, codes *graph.Value, axes []int) *graph.Value {
		count, fixed := graph.Pick(codes.Shape, axes).Count().Const()
		if !fixed || count == 0 {
			return n.quantize(n.Mean(n.dequantize(codes, n.operand(0)), axes), n.output())
		}
		// The multiplier takes in the division, rounded down.
		f := nn.FixedPointOf(n.gain())
		shift := min(bits.Len64(uint64(count))-1, 32, 62-f.Shift)
		f = nn.FixedPoint{Multiplier: int32(int64(f.Multiplier) << shift / count), Shift: f.Shift + shift}
		return n.Requantize(n.Sum(n.centre(codes, n.operand(0)), axes), n.into(n.output(), unlimited, f))
	})
}

func argExtreme(op graph.Op) rule {
	return single(func(n *node) *graph.Value {
		return n.asOutput(n.ArgExtreme(op, n.in(0), n.axis(n.knownInt(1), n.in(0).Rank()), false))
	})
}

func cumsum(n *node) *graph.Value {
	how := nn.Running{Exclusive: n.options.flag(0), Reverse: n.options.flag(1)}
	return n.Accumulate(graph.OpAdd, n.real(0), n.axis(n.knownInt(1), n.in(0).Rank()), how)
}

func l2Normalization(n *node) *graph.Value {
	const leastNorm = 1e-6
	x := n.real(0)
	return n.limit(n.ApplyFrom(graph.OpDiv, x, n.WithNumber(graph.OpMax, n.NormL2(x, n.lastAxis()), leastNorm), 0), n.fused(0))
}

func localResponseNorm(n *node) *graph.Value {
	radius := n.options.int(0)
	return n.LocalResponseNorm(n.real(0), n.lastAxis()[0], radius, radius, n.options.float(1), n.options.float(2), n.options.float(3))
}
