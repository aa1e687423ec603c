package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// AttentionStage names what the scores of attention have become.
type AttentionStage uint8

// The stages, in order.
const (
	ScaledScores AttentionStage = iota
	CappedScores
	BiasedScores
	Probabilities
)

// Attention is the options of [Builder.Attend]. The zero value is plain attention.
type Attention struct {
	Scale   float64 // 0 stands for 1/sqrt(head size)
	Softcap float64 // if positive, scores become Softcap * tanh(score/Softcap)
	// Bias broadcasts to the scores, [batch, heads, queries, keys]. Where it is -inf a key is hidden.
	Bias *graph.Value
	// Sink, a scalar or [heads], is the score of one more key whose value is zero.
	Sink *graph.Value
	// Visit sees the widened scores at each stage, and returns what to go on with.
	Visit func(stage AttentionStage, scores *graph.Value) *graph.Value
}

// Attend computes softmax(q k^T) v for [batch, heads, positions, size] operands.
// Keys and values may have fewer heads, each serving a run of query heads. A
// query that sees no key gives zeros.
func (b Builder) Attend(q, k, v *graph.Value, a Attention) *graph.Value {
	if q.Rank() != 4 || k.Rank() != 4 || v.Rank() != 4 || !q.DType.IsFloat() || k.DType != q.DType || !v.DType.IsFloat() {
		b.Failf("cannot attend with queries %s, keys %s and values %s", q.Type, k.Type, v.Type)
	}
	// The heads of a group are more rows of one product, so no key is repeated.
	scores := b.Dot(b.groupHeads(b.Widen(q), k.Shape[1]), b.Transpose(b.Widen(k), []int{0, 1, 3, 2}), 2, 1)
	byHead := dim.Shape{q.Shape[0], q.Shape[1], q.Shape[2], k.Shape[2]}
	visit := func(stage AttentionStage, x *graph.Value) *graph.Value {
		if a.Visit == nil {
			return x
		}
		return b.AssumeShape(b.Convert(b.Shaped(a.Visit(stage, b.AssumeShape(x, byHead)), "scores", byHead...), x.DType), x.Shape)
	}
	scores = visit(ScaledScores, b.scaleScores(scores, a.Scale, q.Shape[3]))
	if a.Softcap > 0 {
		scores = b.Scale(b.Apply(graph.OpTanh, b.WithNumber(graph.OpDiv, scores, a.Softcap)), a.Softcap)
	}
	scores = visit(CappedScores, scores)
	if a.Bias != nil {
		bias := b.spreadOverGroups(b.Convert(a.Bias, scores.DType), byHead, scores.Shape)
		scores = b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, bias, math.Inf(-1)), bias, b.Apply(graph.OpAdd, scores, bias))
	}
	var sink *graph.Value
	if a.Sink != nil {
		perHead := b.AssumeShape(b.BroadcastTo(b.Convert(a.Sink, scores.DType), q.Shape[1:2]), scores.Shape[1:3])
		sink = b.BroadcastFrom(perHead, scores.Shape[:4], 1)
	}
	weights := visit(Probabilities, b.softmaxOrZeros(visit(BiasedScores, scores), sink))
	y := b.Dot(weights, b.Convert(v, weights.DType), 2, 1)
	return b.AssumeShape(b.Convert(y, q.DType), slices.Concat(q.Shape[:3], v.Shape[3:]))
}

// groupHeads takes [batch, heads, ...] to [batch, groups, heads/groups, ...].
func (b Builder) groupHeads(x *graph.Value, groups dim.Expr) *graph.Value {
	members := dim.Const(1)
	if !x.Shape[1].Equal(groups) {
		b.Require(groups.Plus(-1), "there are no heads of keys")
		members = dim.Div(x.Shape[1], groups)
		b.RequireEqual(members.Mul(groups), x.Shape[1], x.Shape[1], " heads cannot share ", groups, " heads of keys")
	}
	return b.AssumeShape(x, slices.Concat(x.Shape[:1], dim.Shape{groups, members}, x.Shape[2:]))
}

// spreadOverGroups broadcasts x to byHead, and splits the heads as in grouped.
func (b Builder) spreadOverGroups(x *graph.Value, byHead, grouped dim.Shape) *graph.Value {
	x = b.Unsqueeze(x, graph.AxisRange(0, len(byHead)-x.Rank()))
	if x.Rank() == len(byHead) && x.Shape[1].Is(1) {
		return b.BroadcastTo(b.Unsqueeze(x, []int{1}), grouped)
	}
	return b.AssumeShape(b.BroadcastTo(x, byHead), grouped)
}

func (b Builder) scaleScores(x *graph.Value, scale float64, headSize dim.Expr) *graph.Value {
	if scale != 0 {
		return b.Scale(x, scale)
	}
	return b.Elementwise(graph.OpMul, x, b.inverseRoot(b.Size(x.DType, dim.Max(headSize, dim.Const(1))), 0))
}

// softmaxOrZeros works along the last axis. A sink, unless nil, takes its share of each row.
func (b Builder) softmaxOrZeros(x, sink *graph.Value) *graph.Value {
	last := []int{x.Rank() - 1}
	top := b.Fold(graph.OpMax, x, last)
	if sink != nil {
		top = b.Apply(graph.OpMax, top, sink)
	}
	top = b.Apply(graph.OpSelect, b.WithNumber(graph.OpEq, top, math.Inf(-1)), b.Like(top, 0), top)
	e := b.Apply(graph.OpExp, b.withReduced(graph.OpSub, x, top, last))
	sum := b.Sum(e, last)
	if sink != nil {
		sum = b.Apply(graph.OpAdd, sum, b.Apply(graph.OpExp, b.Apply(graph.OpSub, sink, top)))
	}
	// The top term is 1, so only a row that is all hidden sums to less.
	return b.withReduced(graph.OpMul, e, b.Reciprocal(b.WithNumber(graph.OpMax, sum, 1)), last)
}

// SplitHeads takes [batch, positions, heads*size] to [batch, heads, positions, size].
func (b Builder) SplitHeads(x *graph.Value, heads int) *graph.Value {
	if x.Rank() != 3 || heads < 1 || heads > dim.MaxSize {
		b.Failf("cannot split %s into %d heads", x.Type, heads)
	}
	b.RequireEqual(dim.Mod(x.Shape[2], dim.Const(heads)), dim.Const(0), "cannot split ", x.Shape, " into ", heads, " heads")
	return b.Transpose(b.splitAxis(x, 2, heads), []int{0, 2, 1, 3})
}

// JoinHeads undoes SplitHeads.
func (b Builder) JoinHeads(x *graph.Value) *graph.Value {
	return b.AssumeShape(b.Transpose(x, []int{0, 2, 1, 3}), dim.Shape{x.Shape[0], x.Shape[2], x.Shape[1].Mul(x.Shape[3])})
}

// AppendToCache joins past, unless it is nil, and fresh along an axis. The other sizes are named as in fresh.
func (b Builder) AppendToCache(past, fresh *graph.Value, axis int) *graph.Value {
	if past == nil {
		return fresh
	}
	sizes := slices.Clone(fresh.Shape)
	if past.Rank() == fresh.Rank() {
		sizes[axis] = past.Shape[axis]
	}
	return b.Concat(axis, b.Shaped(past, "the past state", sizes...), fresh)
}

// HideKeys returns an attention bias, which may start as nil, with penalty added where seen is false.
func (b Builder) HideKeys(bias, seen *graph.Value, penalty float64) *graph.Value {
	if bias == nil {
		bias = b.Scalar(tensor.F32, 0)
	}
	bias = b.Widen(bias)
	hidden := b.Scalar(bias.DType, penalty)
	if !math.IsInf(penalty, -1) {
		hidden = b.WithNumber(graph.OpAdd, bias, penalty)
	}
	return b.Elementwise(graph.OpSelect, seen, bias, hidden)
}

// perRow takes an integer scalar or [batch] to i64 [batch or 1, 1, 1, 1].
func (b Builder) perRow(x *graph.Value) *graph.Value {
	return b.AssumeShape(b.Convert(x, tensor.I64), slices.Concat(dim.Shape{x.Shape.Count()}, dim.Fixed(1, 1, 1)))
}

// KeysBefore reports which keys come before an end for each row, as [batch, 1, 1, keys].
func (b Builder) KeysBefore(keys dim.Expr, ends *graph.Value) *graph.Value {
	return b.Elementwise(graph.OpLt, b.Count(tensor.I64, keys), b.perRow(ends))
}

// HideOutsideBand hides the keys that lie more than before or after places from a query,
// where a negative number is no limit. The first query is at offset, a scalar or [batch].
func (b Builder) HideOutsideBand(bias *graph.Value, queries, keys dim.Expr, offset *graph.Value, before, after int) *graph.Value {
	places := b.Elementwise(graph.OpAdd, b.Unsqueeze(b.Count(tensor.I64, queries), []int{1}), b.perRow(offset))
	ahead := b.Elementwise(graph.OpSub, b.Count(tensor.I64, keys), places)
	if after >= 0 {
		bias = b.HideKeys(bias, b.Elementwise(graph.OpLe, ahead, b.Integer(tensor.I64, int64(after))), math.Inf(-1))
	}
	if before >= 0 {
		bias = b.HideKeys(bias, b.Elementwise(graph.OpLe, b.Integer(tensor.I64, -int64(before)), ahead), math.Inf(-1))
	}
	return bias
}

// Rotate applies a rotary embedding to [batch, heads, positions, size]. Cosines and sines are
// [batch or 1, positions, pairs]. The first 2*pairs elements of a head turn, each paired with its
// neighbour if interleaved, and otherwise with the one that is pairs further on.
func (b Builder) Rotate(x, cos, sin *graph.Value, interleaved bool) *graph.Value {
	if x.Rank() != 4 || cos.Rank() != 3 || sin.Rank() != 3 {
		b.Failf("cannot rotate %s by %s and %s", x.Type, cos.Type, sin.Type)
	}
	pairs := cos.Shape[2]
	turned := pairs.Times(2)
	b.Require(x.Shape[3].Sub(turned), "heads of size ", x.Shape[3], " do not hold ", pairs, " pairs")
	parts := b.Parts(x, 3, turned, x.Shape[3].Sub(turned))
	member, pair := 3, 4
	if interleaved {
		member, pair = 4, 3
	}
	shape := slices.Insert(append(slices.Clone(x.Shape[:3]), pairs), member, dim.Const(2))
	own := b.Widen(b.AssumeShape(parts[0], shape))
	times := func(x, table *graph.Value) *graph.Value {
		return b.Apply(graph.OpMul, x, b.Broadcast(b.Convert(table, x.DType), shape, []int{0, 2, pair}))
	}
	signs := b.WithNumber(graph.OpSub, b.Scale(b.Count(own.DType, dim.Const(2)), 2), 1)
	other := b.ApplyFrom(graph.OpMul, b.Widen(b.Reverse(b.AssumeShape(parts[0], shape), member)), signs, member)
	y := b.AssumeShape(b.Convert(b.Apply(graph.OpAdd, times(own, cos), times(other, sin)), x.DType), parts[0].Shape)
	if parts[1].Shape[3].Is(0) {
		return y
	}
	return b.AssumeShape(b.Concat(3, y, parts[1]), x.Shape)
}

// RelativeBuckets gives each query and key the row of T5's table of position biases, as i64 [queries, keys].
// Half of the buckets on a side hold one distance each, and the rest grow evenly in ratio up to farthest.
func (b Builder) RelativeBuckets(queries, keys dim.Expr, buckets, farthest int, bothSides bool) *graph.Value {
	index := b.iotas(dim.Shape{queries, keys}, 0, 2)
	behind := b.Apply(graph.OpSub, index[0], index[1])
	distance, side := b.Relu(behind), b.Like(behind, 0)
	if bothSides {
		buckets /= 2
		distance = b.Apply(graph.OpAbs, behind)
		side = b.Apply(graph.OpSelect, b.isNegative(behind), b.Like(behind, float64(buckets)), side)
	}
	exact := buckets / 2
	if exact < 1 || farthest <= exact {
		b.Failf("%d buckets on a side cannot reach a distance of %d", buckets, farthest)
	}
	growth := b.Apply(graph.OpLog, b.WithNumber(graph.OpDiv, b.Convert(distance, tensor.F64), float64(exact)))
	// A distance on the edge of a bucket must not be rounded out of it.
	const slack = 1e-9
	far := b.WithNumber(graph.OpAdd, b.Scale(growth, float64(buckets-exact)/math.Log(float64(farthest)/float64(exact))), float64(exact)+slack)
	far = b.Convert(b.WithNumber(graph.OpMin, far, float64(buckets-1)), tensor.I64)
	return b.Apply(graph.OpAdd, side, b.Apply(graph.OpSelect, b.WithNumber(graph.OpLt, distance, float64(exact)), distance, far))
}
