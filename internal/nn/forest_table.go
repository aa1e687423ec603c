package nn

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	maxTreeDepth = 2048
	slotWords    = 2
)

// treeTable is a forest in which every test is one question: is a column's key
// above a bound? NaN never is, so a node that sends it the other way asks about
// the negated feature. A node's two children are neighbouring slots, "no" first.
type treeTable struct {
	Builder
	Forest
	float   tensor.DType
	slots   []slot
	roots   []int
	leaves  [][]Vote
	columns map[column]int // column 0 is always NaN
	built   []slot         // by node
	state   []visit
}

type column struct {
	feature int
	sign    float64
}

// A slot is a question. A leaf asks about column 0, has its number for a bound, and no depth.
type slot struct {
	bound                   int64
	column, children, depth int
}

type visit uint8

const (
	unvisited visit = iota
	entered
	finished
)

func (b Builder) layOut(f Forest, float tensor.DType) *treeTable {
	if f.Targets < 1 || f.Targets > dim.MaxSize || len(f.Roots) == 0 {
		b.Failf("%d trees cannot decide %d targets", len(f.Roots), f.Targets)
	}
	t := &treeTable{
		Builder: b, Forest: f, float: float, columns: map[column]int{},
		slots: make([]slot, 0, len(f.Nodes)), built: make([]slot, len(f.Nodes)), state: make([]visit, len(f.Nodes)),
	}
	for _, root := range f.Roots {
		top := t.node(root, 0)
		t.roots, t.slots = append(t.roots, len(t.slots)), append(t.slots, top)
	}
	return t
}

func (t *treeTable) node(i, level int) slot {
	switch {
	case i < 0 || i >= len(t.Nodes):
		t.Failf("a tree leads to node %d, but there are %d", i, len(t.Nodes))
	case t.state[i] == entered:
		t.Failf("a tree has a cycle, through the node at position %d", i)
	case t.state[i] == finished:
		return t.built[i]
	}
	t.limitDepth(level)
	t.state[i] = entered
	if n := &t.Nodes[i]; n.Test == IsLeaf {
		t.built[i] = t.leaf(n.Votes)
	} else {
		t.built[i] = t.test(n, t.node(n.True, level+1), t.node(n.False, level+1))
	}
	t.state[i] = finished
	return t.built[i]
}

func (t *treeTable) limitDepth(depth int) {
	if depth > maxTreeDepth {
		t.Failf("a tree of more than %d levels%.0w", maxTreeDepth, errors.ErrUnsupported)
	}
}

// leaf keeps one vote for each target, and none that adds nothing.
func (t *treeTable) leaf(votes []Vote) slot {
	var kept []Vote
	for _, vote := range slices.SortedStableFunc(slices.Values(votes), func(x, y Vote) int { return cmp.Compare(x.Target, y.Target) }) {
		switch last := len(kept) - 1; {
		case vote.Target < 0 || vote.Target >= t.Targets:
			t.Failf("a leaf votes for target %d, but there are %d", vote.Target, t.Targets)
		case t.Combine == graph.OpAdd && vote.Weight == 0:
		case last < 0 || kept[last].Target != vote.Target:
			kept = append(kept, vote)
		case t.Combine == graph.OpAdd:
			kept[last].Weight += vote.Weight
		case t.Combine == graph.OpMin:
			kept[last].Weight = min(kept[last].Weight, vote.Weight)
		default:
			kept[last].Weight = max(kept[last].Weight, vote.Weight)
		}
	}
	t.leaves = append(t.leaves, kept)
	return slot{bound: int64(len(t.leaves) - 1)}
}

// A fork is where a test of a feature leads.
type fork struct {
	feature  int
	yes, no  slot
	nanIsYes bool
}

func (f fork) opposite() fork { return fork{f.feature, f.no, f.yes, !f.nanIsYes} }

func (t *treeTable) test(n *TreeNode, yes, no slot) slot {
	if n.Feature < 0 || n.Feature >= dim.MaxSize {
		t.Failf("a tree reads feature %d", n.Feature)
	}
	f := fork{n.Feature, yes, no, n.NaNIsTrue}
	switch {
	case n.Test == IsMember:
		return t.among(f, n.Members)
	case n.Test == IsUnequal:
		return t.among(fork{n.Feature, no, yes, false}, []float64{n.Threshold})
	case n.Test == IsEqual, math.IsNaN(n.Threshold):
		return t.among(f, []float64{n.Threshold})
	case n.Test == IsAtMost:
		return t.atMost(f, keyAtMost(t.float, n.Threshold))
	case n.Test == IsAbove:
		return t.atMost(f.opposite(), keyAtMost(t.float, n.Threshold))
	case n.Test == IsBelow:
		return t.atMost(f, -keyAtMost(t.float, -n.Threshold)-1)
	}
	return t.atMost(f.opposite(), -keyAtMost(t.float, -n.Threshold)-1)
}

func (t *treeTable) among(f fork, members []float64) slot {
	var keys []int64
	for _, x := range members {
		if key := keyAtMost(t.float, x); !math.IsNaN(x) && key == -keyAtMost(t.float, -x) { // the type can hold it
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		return t.atMost(f, nanKey(t.float)+1)
	}
	slices.Sort(keys)
	return t.search(f, slices.Compact(keys))
}

// search asks by halves whether the feature has one of some rising keys.
func (t *treeTable) search(f fork, keys []int64) slot {
	half := len(keys) / 2
	if half == 0 {
		f.yes = t.atMost(f.opposite(), keys[0]-1)
		return t.atMost(f, keys[0])
	}
	return t.atMost(fork{f.feature, t.search(f, keys[:half]), t.search(f, keys[half:]), true}, keys[half-1])
}

func (t *treeTable) atMost(f fork, key int64) slot {
	c := column{f.feature, -1}
	if f.nanIsYes {
		f, c.sign = f.opposite(), 1
	} else {
		key = -key - 1
	}
	if t.columns[c] == 0 {
		t.columns[c] = len(t.columns) + 1
	}
	s := slot{bound: key, column: t.columns[c], children: len(t.slots), depth: 1 + max(f.yes.depth, f.no.depth)}
	t.limitDepth(s.depth)
	t.slots = append(t.slots, f.no, f.yes)
	return s
}

func (t *treeTable) columnBits() int { return bits.Len(uint(len(t.columns))) }

// link packs how many words away a slot's children are, and its column.
func (t *treeTable) link(i int) int64 {
	if t.slots[i].depth == 0 {
		return 0
	}
	return int64(slotWords*(t.slots[i].children-i))<<t.columnBits() | int64(t.slots[i].column)
}

// fits reports whether every link fits in a word as wide as a key. Children come before their parents.
func (t *treeTable) fits() bool {
	for i := range t.slots {
		if t.link(i) < nanKey(t.float) {
			return false
		}
	}
	return true
}

func (t *treeTable) words() []int64 {
	words := make([]int64, 0, slotWords*len(t.slots))
	for i, s := range t.slots {
		words = append(words, s.bound, t.link(i))
	}
	return words
}

// countInShares divides the votes by the largest, if they are fractions to be added, and returns that.
// Most of a random forest's then add up exactly, so classes with as many votes tie in any order of summing.
func (t *treeTable) countInShares() float64 {
	share := 0.0
	for _, leaf := range t.leaves {
		for _, vote := range leaf {
			if share = max(share, vote.Weight); t.Combine != graph.OpAdd || !(vote.Weight > 0 && vote.Weight < 1) {
				return 1
			}
		}
	}
	for _, leaf := range t.leaves {
		for i := range leaf {
			leaf[i].Weight /= share
		}
	}
	return share
}
