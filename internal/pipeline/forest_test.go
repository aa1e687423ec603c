package pipeline_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Features and thresholds come from one short list, so that they are often equal.
var treeNumbers = []float64{math.Inf(-1), -1e300, -2, -.1, math.Copysign(0, -1), 0, 1e-300, .1, 1, 3, math.Inf(1), math.NaN()}

func randomTree(r *rand.Rand, f *nn.Forest, features, votes, depth int) int {
	number := func() float64 { return treeNumbers[r.IntN(len(treeNumbers))] }
	var n nn.TreeNode
	if depth == 0 || r.IntN(5) == 0 {
		for range r.IntN(votes + 1) {
			n.Votes = append(n.Votes, nn.Vote{Target: r.IntN(f.Targets), Weight: float64(r.IntN(19) - 9)})
		}
	} else {
		n = nn.TreeNode{
			Test: nn.IsAtMost + nn.TreeTest(r.IntN(7)), NaNIsTrue: r.IntN(2) == 0, Feature: r.IntN(features), Threshold: number(),
			Members: []float64{number(), number(), number()}[:r.IntN(4)],
			True:    randomTree(r, f, features, votes, depth-1), False: randomTree(r, f, features, votes, depth-1),
		}
	}
	f.Nodes = append(f.Nodes, n)
	return len(f.Nodes) - 1
}

// plainScore follows one row down each tree.
func plainScore(f nn.Forest, feature func(int) float64, target int) float64 {
	var weights []float64
	for _, root := range f.Roots {
		n := f.Nodes[root]
		for n.Test != nn.IsLeaf {
			x, t, next := feature(n.Feature), n.Threshold, n.False
			if [...]bool{false, x <= t, x < t, x >= t, x > t, x == t, x != t, slices.Contains(n.Members, x)}[n.Test] || n.NaNIsTrue && math.IsNaN(x) {
				next = n.True
			}
			n = f.Nodes[next]
		}
		for _, vote := range n.Votes {
			if vote.Target == target {
				weights = append(weights, vote.Weight)
			}
		}
	}
	switch {
	case len(weights) > 0 && f.Combine == graph.OpMin:
		return slices.Min(weights)
	case len(weights) > 0 && f.Combine == graph.OpMax:
		return slices.Max(weights)
	}
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	return sum
}

func TestForests(t *testing.T) {
	for name, c := range map[string]struct {
		dtype                                  tensor.DType
		combine                                graph.Op
		trees, depth, features, targets, votes int
	}{
		"one target":   {f32, graph.OpAdd, 75, 5, 5, 1, 1},
		"few votes":    {f32, graph.OpMin, 9, 3, 3, 7, 2},
		"many votes":   {tensor.F64, graph.OpMax, 5, 3, 3, 3, 4},
		"one tree":     {f32, graph.OpAdd, 1, 6, 2, 2, 1},
		"only leaves":  {f32, graph.OpAdd, 3, 0, 1, 1, 1},
		"links of i64": {f32, graph.OpAdd, 1, 21, 1 << 16, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			if c.depth > 10 {
				slow(t)
			}
			const rows = 11
			r, f := rand.New(rand.NewPCG(1, 3)), nn.Forest{Targets: c.targets, Combine: c.combine}
			for range c.trees {
				f.Roots = append(f.Roots, randomTree(r, &f, c.features, c.votes, c.depth))
			}
			x := must(tensor.New(c.dtype, rows, c.features))
			for i := range x.Len() {
				x.SetFloat(i, treeNumbers[r.IntN(len(treeNumbers))])
			}
			source := build(t, func(m model) values { return values{m.Decide(m.input(c.dtype, "n", c.features), f)} })
			for level, sess := range sessions(t, source, pipeline.Targets()) {
				got := make([]*tensor.Tensor, 1)
				must(0, sess.RunInto(t.Context(), []*tensor.Tensor{x}, got))
				for i := range rows * c.targets {
					want := plainScore(f, func(j int) float64 { return x.Float(i/c.targets*c.features + j) }, i%c.targets)
					if got[0].Float(i) != want {
						t.Fatalf("%s: score %d is %v, want %v", level, i, got[0].Float(i), want)
					}
				}
			}
		})
	}
}

// The two classes' trees fall in different lanes, where hundredths would add up differently.
func TestEqualVotesTie(t *testing.T) {
	const trees = 100
	f := nn.Forest{Targets: 2, Combine: graph.OpAdd}
	for i, place := range rand.New(rand.NewPCG(4, 5)).Perm(trees) {
		f.Nodes, f.Roots = append(f.Nodes, nn.TreeNode{Votes: []nn.Vote{{Target: place % 2, Weight: 1.0 / trees}}}), append(f.Roots, i)
	}
	source := build(t, func(m model) values { return values{m.Decide(m.input(f32, "n", 1), f)} })
	for level, sess := range sessions(t, source, pipeline.Targets()) {
		got := make([]*tensor.Tensor, 1)
		if must(0, sess.RunInto(t.Context(), literals("1x1xf32=0"), got)); got[0].Float(0) != .5 || got[0].Float(1) != .5 {
			t.Errorf("%s: the scores are %v, want a half each", level, got[0])
		}
	}
}

func TestTreeThatIsTooDeep(t *testing.T) {
	f := nn.Forest{Nodes: []nn.TreeNode{{}}, Roots: []int{5000}, Targets: 1, Combine: graph.OpAdd}
	for i := range f.Roots[0] {
		f.Nodes = append(f.Nodes, nn.TreeNode{Test: nn.IsAtMost, True: i})
	}
	b := nn.Builder{Builder: graph.NewBuilder()}
	if err := graph.Catch(func() { b.Decide(b.Param(graph.Type{DType: f32, Shape: shape(1, 1)}), f) }); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got error %v", err)
	}
}
