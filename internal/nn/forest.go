package nn

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Forest is decision trees, whose leaves vote for targets.
type Forest struct {
	Nodes   []TreeNode
	Roots   []int
	Targets int
	Combine graph.Op // of a target's votes: add, min or max. Without votes it gets 0.
}

// TreeNode is a leaf, or a test of one feature. Nodes may share children.
type TreeNode struct {
	Test        TreeTest
	NaNIsTrue   bool // otherwise NaN passes only IsUnequal
	Feature     int
	Threshold   float64
	Members     []float64
	True, False int
	Votes       []Vote
}

// TreeTest is what a node asks of its feature.
type TreeTest uint8

// The tests. All but the first and the last compare with the threshold.
const (
	IsLeaf TreeTest = iota
	IsAtMost
	IsBelow
	IsAtLeast
	IsAbove
	IsEqual
	IsUnequal
	IsMember
)

// Vote is what a leaf gives to a target.
type Vote struct {
	Target int
	Weight float64
}

// Decide gives the [rows, targets] scores of [rows, features] of f32 or f64.
//
// Every row goes down every tree together, one level at a time and without
// branches. Leaves lead to themselves, so trees of like depth can share a walk.
func (b Builder) Decide(x *graph.Value, f Forest) *graph.Value {
	t := b.layOut(f, x.DType)
	if !t.fits() {
		t = b.layOut(f, tensor.F64)
	}
	share := t.countInShares()
	w, leaves := b.newWalker(t, x), b.newLeafTable(f, t.leaves, x.DType)
	none := b.Fill(b.Identity(f.Combine, x.DType), dim.Shape{x.Shape[0], dim.Const(f.Targets)})
	total := none
	for _, roots := range t.groups() {
		total = b.Apply(f.Combine, total, leaves.combine(w.walk(roots, t.slots[roots[0]].depth)))
	}
	if f.Combine == graph.OpAdd {
		return b.Scale(total, share)
	}
	return b.Apply(graph.OpSelect, b.Apply(graph.OpEq, total, none), b.Like(total, 0), total)
}

// groups cuts the roots, deepest first, where the depth has fallen or the work is much.
func (t *treeTable) groups() (groups [][]int) {
	const (
		unit = 32 // trees that keep the vectors full
		// A walk of so many steps fits in one dispatch, and its part of the table in the cache.
		groupSteps = 6000
		maxGroups  = 64
	)
	depth := func(root int) int { return t.slots[root].depth }
	roots := slices.SortedStableFunc(slices.Values(t.roots), func(x, y int) int { return cmp.Compare(depth(y), depth(x)) })
	for len(roots) > 0 {
		n, deepest := unit, depth(roots[0])
		for n < len(roots) && (len(roots)-n < unit/2 || 5*depth(roots[n]) >= 4*deepest && (n*deepest < groupSteps || n*maxGroups < len(t.roots))) {
			n += unit
		}
		n = min(n, len(roots))
		groups, roots = append(groups, roots[:n]), roots[n:]
	}
	return groups
}

// walker holds what every step reads. Its places count words, of which a slot has two.
type walker struct {
	Builder
	columns       *graph.Value // [rows, columns] of keys
	firsts, links *graph.Value // the table's words, and the same from the second on
	columnBits    int
	lastPlace     int
}

func (b Builder) newWalker(t *treeTable, x *graph.Value) walker {
	w := walker{Builder: b, columnBits: t.columnBits(), lastPlace: max(slotWords*(len(t.slots)-1), 0)}
	features, signs := make([]int, 1<<w.columnBits), slices.Repeat([]float64{math.NaN()}, 1<<w.columnBits)
	for c, i := range t.columns {
		features[i], signs[i] = c.feature, c.sign
	}
	needed := slices.Max(features)
	b.Require(x.Shape[1].Plus(int64(-needed-1)), "the trees read feature ", needed, ", but the input is ", x.Shape)
	picked := b.Take(b.Convert(x, t.float), ListOf(b, tensor.I32, features), 1)
	w.columns = b.keysOf(b.Elementwise(graph.OpMul, picked, ListOf(b, t.float, signs)))
	words, length := ListOf(b, keyType(t.float), t.words()), dim.Const(w.lastPlace+1)
	w.firsts, w.links = b.SliceAxis(words, 0, dim.Const(0), length), b.SliceAxis(words, 0, dim.Const(1), length)
	return w
}

// walk returns the leaf that each row reaches in each tree.
func (w walker) walk(roots []int, depth int) *graph.Value {
	shape := dim.Shape{w.columns.Shape[0], dim.Const(len(roots))}
	row := w.Iota(graph.Type{DType: tensor.I64, Shape: shape}, 0)
	at := w.WithNumber(graph.OpMul, ListOf(w.Builder, tensor.I32, roots), slotWords) // the first step is the same for all rows
	numbers := map[[2]int]*graph.Value{}
	number := func(dtype tensor.DType, n int) *graph.Value { // shared, to keep the steps small
		key := [2]int{int(dtype), n}
		if numbers[key] == nil {
			numbers[key] = w.Fill(w.Integer(dtype, int64(n)), shape)
		}
		return numbers[key]
	}
	for range depth {
		bound, link := w.BroadcastTo(w.Gather(w.firsts, at), shape), w.BroadcastTo(w.Gather(w.links, at), shape)
		column := w.Apply(graph.OpAnd, link, number(link.DType, 1<<w.columnBits-1))
		above := w.Apply(graph.OpLt, bound, w.Gather(w.columns, row, column))
		children := w.Apply(graph.OpAdd, w.BroadcastTo(at, shape), w.Convert(w.Apply(graph.OpShr, link, number(link.DType, w.columnBits)), tensor.I32))
		at = w.Apply(graph.OpAdd, w.Apply(graph.OpSelect, above, number(tensor.I32, slotWords), number(tensor.I32, 0)), children)
		// This changes nothing, but is cheaper than the check that it spares.
		at = w.Apply(graph.OpMin, w.Apply(graph.OpMax, at, number(tensor.I32, 0)), number(tensor.I32, w.lastPlace))
	}
	return w.BroadcastTo(w.Convert(w.Gather(w.firsts, at), tensor.I32), shape)
}

// leafTable has a row for each leaf: a weight for every target, or if votes are few a list of them.
type leafTable struct {
	Builder
	op               graph.Op
	count, total     int          // of leaves and targets
	weights, targets *graph.Value // targets is nil if every one has a weight
}

func (b Builder) newLeafTable(f Forest, leaves [][]Vote, dtype tensor.DType) leafTable {
	const spare, mostPadding = 1 << 24, 64
	width, votes := 1, 0
	for _, leaf := range leaves {
		width, votes = max(width, len(leaf)), votes+len(leaf)+1
	}
	isList := 2*width <= f.Targets
	if !isList {
		width = f.Targets
	}
	if width*len(leaves) > spare+mostPadding*votes {
		b.Failf("%d leaves, of which a few have about %d votes%.0w", len(leaves), width, errors.ErrUnsupported)
	}
	weights := slices.Repeat([]float64{map[graph.Op]float64{graph.OpMin: math.Inf(1), graph.OpMax: math.Inf(-1)}[f.Combine]}, width*len(leaves))
	var targets []int32
	if isList {
		targets = make([]int32, len(weights))
	}
	for i, leaf := range leaves {
		for j, vote := range leaf {
			if isList {
				weights[i*width+j], targets[i*width+j] = vote.Weight, int32(vote.Target)
			} else {
				weights[i*width+vote.Target] = vote.Weight
			}
		}
	}
	shape := dim.Fixed(len(leaves), width)
	t := leafTable{Builder: b, op: f.Combine, count: len(leaves), total: f.Targets, weights: b.Reshape(ListOf(b, dtype, weights), shape)}
	if isList {
		t.targets = b.Reshape(ListOf(b, tensor.I32, targets), shape)
	}
	return t
}

// combine takes [rows, trees] of leaves to [rows, targets].
func (t leafTable) combine(leaves *graph.Value) *graph.Value {
	leaves = t.Clamp(leaves, 0, float64(t.count-1))
	weights := t.Take(t.weights, leaves, 0)
	if t.targets == nil {
		return t.ReduceWith(t.op, weights, []int{1})
	}
	shape, axes := slices.Insert(slices.Clone(weights.Shape), 1, dim.Const(t.total)), []int{0, 2, 3}
	counts := t.Apply(graph.OpEq, t.Broadcast(t.Take(t.targets, leaves, 0), shape, axes), t.Iota(graph.Type{DType: tensor.I32, Shape: shape}, 1))
	none := t.Fill(t.Identity(t.op, weights.DType), shape)
	return t.ReduceWith(t.op, t.Apply(graph.OpSelect, counts, t.Broadcast(weights, shape, axes), none), axes[1:])
}
