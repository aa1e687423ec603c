package optimize

import (
	"math"
	"math/bits"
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

const (
	// Blocks that fail the bound are slower than widened codes, and with weights any larger most would.
	greatestMeanWeight = 32
	shortSumShare      = 0.65 // of the time that widened codes take
	leastCopiedRun     = 16   // codes that lie together in a window, or copying it costs more than short sums save
)

// chooseBlock returns how many words a short sum takes, or 0 if none would pay. Weights that are not small need
// codes that start from 0, as those after a ReLU do: only then does the bound keep pairs from saturating too.
func (b byteProduct) chooseBlock(meanWeight float64) int {
	terms, columns := b.weights.Shape[:b.k], b.weights.Shape[b.weights.Rank()-1]
	count, fixed := terms.Count().Const()
	axes := nonUnitAxes(terms)
	if !fixed || b.b > 0 || len(axes) == 0 || b.m+2 > graph.MaxRank || b.rows().Count().AtMost(dim.Const(maxFewRows)) {
		return 0
	}
	if last := axes[len(axes)-1]; !isContiguous(b.codes, b.m+last) || terms[last].Guess() < leastCopiedRun {
		return 0
	}
	rule := forSmallWeights
	if b.form != graph.SmallByteDot {
		if rule = forAnyWeights; !isZero(b.zero) || meanWeight > greatestMeanWeight {
			return 0
		}
	}
	for _, words := range rule.words {
		if count%int64(words*quad) == 0 && count >= rule.leastTerms && columns.Guess() >= rule.leastColumns {
			return words
		}
	}
	return 0
}

// shortSumDot returns a dot that sums blocks of some words in 16 bits (see [graph.ShortSumDot]).
// By Cauchy and Schwarz no such sum exceeds the length of its codes times that of its weights.
func (l *layout) shortSumDot(b byteProduct) *graph.Value {
	codes, terms, columns, words := b.codes, b.weights.Shape[:b.k], b.weights.Shape[b.k], b.blockWords
	if len(nonUnitAxes(terms)) > 1 { // so that a window's blocks follow each other
		codes = l.copied(codes)
	}
	blocks := int(terms.Count().Guess()) / (words * quad)
	codes = l.AssumeShape(codes, slices.Concat(codes.Shape[:b.m], dim.Fixed(blocks, words*quad)))
	y := l.AssumeShape(b.weights, append(dim.Fixed(blocks, words*quad), columns))
	squared := func(v *graph.Value) *graph.Value {
		return l.ReduceWith(graph.OpAdd, l.Apply(graph.OpMul, v, v), []int{1, 3})
	}

	// The two halves of a word have sums of their own.
	halves := l.Convert(l.AssumeShape(y, append(dim.Fixed(blocks, words, 2, 2), columns)), tensor.I32)
	centred, form := l.Convert(codes, tensor.I32), graph.ShortSumDot
	if b.form == graph.SmallByteDot {
		form = graph.SmallShortSumDot
	}
	var weights *graph.Value
	var forZero []*graph.Value
	if isZero(b.zero) { // so only the weights of one sign can take a sum far
		weights = l.Apply(graph.OpMax, squared(l.withInteger(graph.OpMax, halves, 0)), squared(l.withInteger(graph.OpMin, halves, 0)))
	} else {
		weights = squared(halves)
		centred = l.Apply(graph.OpSub, centred, l.Fill(l.Convert(b.zero, tensor.I32), codes.Shape))
		blockSums := l.words(l.Convert(l.ReduceWith(graph.OpAdd, halves, []int{1, 3}), tensor.I16), 1, 2)
		form, forZero = graph.ZeroPointDot, []*graph.Value{b.zero, l.bytePanels(b, l.AssumeShape(blockSums, dim.Shape{dim.Const(blocks), columns}))}
	}
	weights = l.withInteger(graph.OpMax, l.ReduceWith(graph.OpMax, l.bytePanels(b, weights), []int{2, 3}), 1)
	lengths, unit := l.halfLengths(centred)
	limits := l.Apply(graph.OpDiv, l.Fill(l.Integer(tensor.I32, math.MaxInt16*math.MaxInt16/unit), weights.Shape), weights)
	limits = l.withInteger(graph.OpSub, limits, int64(2*words))
	return l.Emit(graph.OpPackedDot, b.attrs(form, 2), append([]*graph.Value{codes, l.bytePanels(b, l.words(y, 1, quad)), lengths, limits}, forZero...)...)[0]
}

// halfLengths returns for each block of codes the greater sum of squares, of its words' first halves and of their second.
// Each square is rounded down to a unit at which both sums fit one u32, so that they take one pass.
func (l *layout) halfLengths(centred *graph.Value) (lengths *graph.Value, unit int64) {
	const halfBits = 16
	last := centred.Rank() - 1
	terms := int(centred.Shape[last].Guess())
	shift := int64(bits.Len(uint(terms/2 - 1)))
	places, _ := tensor.FromSlice(slices.Repeat([]uint32{0, 0, halfBits, halfBits}, terms/quad), terms)
	squares := l.withInteger(graph.OpShr, l.Bitcast(l.Apply(graph.OpMul, centred, centred), tensor.U32), shift)
	both := l.ReduceWith(graph.OpAdd, l.Apply(graph.OpShl, squares, l.broadcast(l.Constant(places), centred.Shape, []int{last})), []int{last})
	greater := l.Apply(graph.OpMax, l.withInteger(graph.OpAnd, both, 1<<halfBits-1), l.withInteger(graph.OpShr, both, halfBits))
	return l.Bitcast(greater, tensor.I32), 1 << shift
}
