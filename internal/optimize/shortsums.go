package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A blocking says when and how a dot of bytes takes short sums.
type blocking struct {
	words []int // in a block, the best first
	// With less than these, measuring the rows costs more than short sums save.
	leastTerms, leastColumns int64
}

var (
	forSmallWeights = blocking{[]int{16, 8}, 64, 128}
	forAnyWeights   = blocking{[]int{4}, 128, 64}
)

// Blocks that fail the bound are slower than widened codes, and with weights any larger most would.
const greatestMeanWeight = 32

// blockWords returns how many words of y [K..., N] a short sum takes, or 0 if none would pay. Weights that are not small
// need codes that start from 0, as those after a ReLU do: only then does the bound keep pairs from saturating too.
func blockWords(p product, codes, zero, y *graph.Value) int {
	terms, columns := y.Shape[:y.Rank()-1], y.Shape[y.Rank()-1]
	count, fixed := terms.Count().Const()
	if !fixed || p.b > 0 || len(nonUnitAxes(terms)) != 1 || p.m+2 > graph.MaxRank || p.rows().Count().AtMost(dim.Const(maxFewRows)) ||
		!isContiguous(codes, p.m+nonUnitAxes(terms)[0]) {
		return 0
	}
	b := forSmallWeights
	if !hasSmallWeights(y) {
		if b = forAnyWeights; !isZero(zero) || meanMagnitude(byteWeights(y)) > greatestMeanWeight {
			return 0
		}
	}
	for _, words := range b.words {
		if count%int64(words*quad) == 0 && count >= b.leastTerms && columns.Guess() >= b.leastColumns {
			return words
		}
	}
	return 0
}

func meanMagnitude(weights []int8) float64 {
	if len(weights) == 0 {
		return math.Inf(1)
	}
	sum := 0
	for _, w := range weights {
		sum += max(int(w), -int(w))
	}
	return float64(sum) / float64(len(weights))
}

// shortSumDot returns a dot that sums blocks of some words in 16 bits (see [graph.ShortSumDot]).
// By Cauchy and Schwarz no such sum exceeds the length of its codes times that of its weights.
func (l *layout) shortSumDot(p product, codes, zero, y *graph.Value, words int, attrs, pack graph.Attrs) *graph.Value {
	columns := y.Shape[y.Rank()-1]
	blocks := int(y.Shape[:y.Rank()-1].Count().Guess()) / (words * quad)
	codes = l.AssumeShape(codes, slices.Concat(codes.Shape[:p.m], dim.Fixed(blocks, words*quad)))
	y = l.AssumeShape(y, append(dim.Fixed(blocks, words*quad), columns))
	packed := func(v *graph.Value) *graph.Value { return l.Emit(graph.OpPack, pack, v)[0] }
	with := func(op graph.Op, v *graph.Value, n int64) *graph.Value {
		return l.Apply(op, v, l.Fill(l.Integer(tensor.I32, n), v.Shape))
	}
	squared := func(v *graph.Value, axes ...int) *graph.Value {
		return l.ReduceWith(graph.OpAdd, l.Apply(graph.OpMul, v, v), axes)
	}

	// The two halves of a word have sums of their own.
	halves := l.Convert(l.AssumeShape(y, append(dim.Fixed(blocks, words, 2, 2), columns)), tensor.I32)
	centred := l.Convert(codes, tensor.I32)
	var weights *graph.Value
	var forZero []*graph.Value
	if isZero(zero) { // so only the weights of one sign can take a sum far
		weights = l.Apply(graph.OpMax, squared(with(graph.OpMax, halves, 0), 1, 3), squared(with(graph.OpMin, halves, 0), 1, 3))
	} else {
		weights = squared(halves, 1, 3)
		centred = l.Apply(graph.OpSub, centred, l.Fill(l.Convert(zero, tensor.I32), codes.Shape))
		blockSums := l.words(l.Convert(l.ReduceWith(graph.OpAdd, halves, []int{1, 3}), tensor.I16), 1, 2)
		forZero = []*graph.Value{zero, packed(l.AssumeShape(blockSums, dim.Shape{dim.Const(blocks), columns}))}
	}
	weights = with(graph.OpMax, l.ReduceWith(graph.OpMax, packed(weights), []int{2, 3}), 1)
	limits := l.Apply(graph.OpDiv, l.Fill(l.Integer(tensor.I32, math.MaxInt16*math.MaxInt16), weights.Shape), weights)
	switch attrs.Contract = 2; {
	case forZero != nil:
		attrs.Form = graph.ZeroPointDot
	case attrs.Form == graph.SmallByteDot:
		attrs.Form = graph.SmallShortSumDot
	default:
		attrs.Form = graph.ShortSumDot
	}
	return l.Emit(graph.OpPackedDot, attrs, append([]*graph.Value{codes, packed(l.words(y, 1, quad)), squared(centred, p.m+1), limits}, forZero...)...)[0]
}
