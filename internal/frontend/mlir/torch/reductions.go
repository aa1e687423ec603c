package torch

import (
	"cmp"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var reductions = table{
	"sum":              op(2, whole(nn.Builder.Sum)),
	"sum.dim_IntList":  op(4, reducing(nn.Builder.Sum)),
	"prims.sum":        op(3, func(c call) *graph.Value { return c.reduce(c.promoted(0), 1, false, nn.Builder.Sum) }),
	"mean":             op(2, whole(nn.Builder.Mean)),
	"mean.dim":         op(4, reducing(nn.Builder.Mean)),
	"prod":             op(2, whole(folding(graph.OpMul))),
	"prod.dim_int":     op(4, reducing(folding(graph.OpMul))),
	"max":              op(1, whole(folding(graph.OpMax))),
	"min":              op(1, whole(folding(graph.OpMin))),
	"amax":             op(3, reducing(folding(graph.OpMax))),
	"amin":             op(3, reducing(folding(graph.OpMin))),
	"aminmax":          op(3, extremes),
	"any":              op(1, whole(truth(graph.OpOr))),
	"all":              op(1, whole(truth(graph.OpAnd))),
	"any.dim any.dims": op(3, deciding(graph.OpOr)),
	"all.dim all.dims": op(3, deciding(graph.OpAnd)),
	"logsumexp":        op(3, reducing(nn.Builder.LogSumExp)),
	"count_nonzero count_nonzero.dim_IntList": op(2, countNonZero),

	"argmax":  op(3, func(c call) *graph.Value { return argExtreme(c, graph.OpMax) }),
	"argmin":  op(3, func(c call) *graph.Value { return argExtreme(c, graph.OpMin) }),
	"max.dim": withIndices(graph.OpMax),
	"min.dim": withIndices(graph.OpMin),

	"var":                              op(2, func(c call) *graph.Value { return c.reduce(c.real(0), absent, false, variance(c.float(1))) }),
	"std":                              op(2, func(c call) *graph.Value { return c.reduce(c.real(0), absent, false, deviation(c.float(1))) }),
	"var.dim var.correction":           op(4, func(c call) *graph.Value { return spread(c, variance) }),
	"std.dim std.correction":           op(4, func(c call) *graph.Value { return spread(c, deviation) }),
	"var_mean.dim var_mean.correction": op(4, func(c call) []*graph.Value { return several(spread(c, variance), centre(c)) }),
	"std_mean.dim std_mean.correction": op(4, func(c call) []*graph.Value { return several(spread(c, deviation), centre(c)) }),
	"prims.var":                        op(4, func(c call) *graph.Value { return c.reduce(c.real(0), 1, false, variance(c.floatOr(2, 1))) }),
	"linalg_vector_norm":               op(5, vectorNorm),
	"norm.ScalarOpt_dim":               op(4, vectorNorm),
	"norm.Scalar":                      op(2, vectorNorm),
	"linalg_norm":                      op(5, matrixOrVectorNorm),

	"cumsum":       op(3, running(graph.OpAdd)),
	"cumprod":      op(3, running(graph.OpMul)),
	"logcumsumexp": op(2, func(c call) *graph.Value { return c.LogCumSumExp(c.along(1)) }),
	"diff":         op(5, differences),

	"sort":           op(3, func(c call) []*graph.Value { return sortFrom(c, 1) }),
	"sort.stable":    op(4, func(c call) []*graph.Value { return sortFrom(c, 2) }),
	"argsort":        op(3, func(c call) *graph.Value { return sortFrom(c, 1)[1] }),
	"argsort.stable": op(4, func(c call) *graph.Value { return sortFrom(c, 2)[1] }),
	"topk":           op(5, topK),
}

type axesFunc = func(b nn.Builder, x *graph.Value, axes []int) *graph.Value

// absent is the place of an operand that is never given.
const absent = math.MaxInt

// reduce applies f along the axes that an operand lists, or along all if it lists none.
func (c call) reduce(x *graph.Value, listed int, keep bool, f axesFunc) *graph.Value {
	x, keep = c.atLeastVector(x), keep && x.Rank() > 0
	axes := slices.Sorted(slices.Values(c.axes(listed, x.Rank())))
	if len(axes) == 0 {
		axes = graph.AxisRange(0, x.Rank())
	}
	if keep {
		return c.Unsqueeze(f(c.Builder, x, axes), axes)
	}
	return f(c.Builder, x, axes)
}

func whole(f axesFunc) func(call) *graph.Value {
	return func(c call) *graph.Value { return c.reduce(c.promoted(0), absent, false, f) }
}

func reducing(f axesFunc) func(call) *graph.Value {
	return func(c call) *graph.Value { return c.reduce(c.promoted(0), 1, c.flag(2), f) }
}

func folding(o graph.Op) axesFunc {
	return func(b nn.Builder, x *graph.Value, axes []int) *graph.Value { return b.Fold(o, x, axes) }
}

func extremes(c call) []*graph.Value {
	return several(reducing(folding(graph.OpMin))(c), reducing(folding(graph.OpMax))(c))
}

func truth(o graph.Op) axesFunc {
	return func(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
		return b.Fold(o, b.Convert(x, tensor.Bool), axes)
	}
}

// deciding differs from other reductions in that an empty list means no axis.
func deciding(o graph.Op) func(call) *graph.Value {
	return func(c call) *graph.Value {
		if c.given(1) && len(c.integers(1)) == 0 {
			return c.Convert(c.Arg(0), tensor.Bool)
		}
		return reducing(truth(o))(c)
	}
}

func countNonZero(c call) *graph.Value {
	return c.reduce(c.Convert(c.Convert(c.Arg(0), tensor.Bool), tensor.I64), 1, false, nn.Builder.Sum)
}

func argExtreme(c call, o graph.Op) *graph.Value {
	return c.reduce(c.Arg(0), 1, c.flag(2), func(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
		if len(axes) > 1 {
			return b.ArgExtreme(o, b.Flat(x), 0, false)
		}
		return b.ArgExtreme(o, x, axes[0], false)
	})
}

func withIndices(o graph.Op) lower.Rule {
	return op(3, func(c call) []*graph.Value { return several(reducing(folding(o))(c), argExtreme(c, o)) })
}

// variance divides by the count less a correction.
func variance(correction float64) axesFunc {
	return func(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
		_, biased := b.Moments(x, axes)
		if correction == 0 {
			return biased
		}
		count := b.Size(biased.DType, graph.Pick(x.Shape, axes).Count())
		return b.Elementwise(graph.OpMul, biased, b.Apply(graph.OpDiv, count, b.Relu(b.WithNumber(graph.OpSub, count, correction))))
	}
}

func deviation(correction float64) axesFunc {
	return func(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
		return b.Apply(graph.OpSqrt, variance(correction)(b, x, axes))
	}
}

func spread(c call, measure func(correction float64) axesFunc) *graph.Value {
	return c.reduce(c.real(0), 1, c.flag(3), measure(c.floatOr(2, 1)))
}

func centre(c call) *graph.Value { return c.reduce(c.real(0), 1, c.flag(3), nn.Builder.Mean) }

func norm(p float64) axesFunc {
	return func(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
		switch p {
		case 0:
			return b.Sum(b.Convert(b.Convert(x, tensor.Bool), x.DType), axes)
		case 1:
			return b.NormL1(x, axes)
		case 2:
			return b.NormL2(x, axes)
		case math.Inf(1):
			return b.Fold(graph.OpMax, b.Apply(graph.OpAbs, x), axes)
		case math.Inf(-1):
			return b.Fold(graph.OpMin, b.Apply(graph.OpAbs, x), axes)
		}
		return b.NormLp(x, axes, p)
	}
}

func vectorNorm(c call) *graph.Value { return c.reduce(c.real(0), 2, c.flag(3), norm(c.floatOr(1, 2))) }

func matrixOrVectorNorm(c call) *graph.Value {
	if c.given(1) && cmp.Or(len(c.integers(2)), c.Arg(0).Rank()) > 1 {
		c.Unsupportedf("a matrix norm other than Frobenius's")
	}
	return vectorNorm(c)
}

func running(o graph.Op) func(call) *graph.Value {
	return func(c call) *graph.Value {
		_, axis := c.along(1)
		return c.Accumulate(o, c.atLeastVector(c.promoted(0)), axis, nn.Running{})
	}
}

func differences(c call) *graph.Value {
	_, axis := c.along(2)
	var parts []*graph.Value
	for _, i := range []int{3, 0, 4} {
		if c.given(i) {
			parts = append(parts, c.own(i))
		}
	}
	x, minus := c.Concat(axis, parts...), graph.OpSub
	if x.DType == tensor.Bool {
		minus = graph.OpXor
	}
	for range c.pieceCount(c.size(1)) {
		length := dim.Max(x.Shape[axis].Plus(-1), dim.Const(0))
		x = c.Apply(minus, c.SliceAxis(x, axis, x.Shape[axis].Sub(length), length), c.SliceAxis(x, axis, dim.Const(0), length))
	}
	return x
}

// sortFrom reads an axis and a direction, from the given operand on.
func sortFrom(c call, first int) []*graph.Value {
	x, axis := c.along(first)
	return several(c.Sort(x, axis, nn.Direction(c.flag(first+1))))
}

func topK(c call) []*graph.Value {
	x, axis := c.along(2)
	return several(c.TopK(x, axis, c.size(1), nn.Direction(c.flag(3))))
}
