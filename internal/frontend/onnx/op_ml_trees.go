package onnx

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// treeModes is in the order of TreeEnsemble's numbers.
var treeModes = []struct {
	name string
	test nn.TreeTest
}{
	{"BRANCH_LEQ", nn.IsAtMost}, {"BRANCH_LT", nn.IsBelow}, {"BRANCH_GTE", nn.IsAtLeast}, {"BRANCH_GT", nn.IsAbove},
	{"BRANCH_EQ", nn.IsEqual}, {"BRANCH_NEQ", nn.IsUnequal}, {"BRANCH_MEMBER", nn.IsMember},
}

// aggregate is numbered as TreeEnsemble numbers it.
type aggregate int

const (
	aggregateAverage aggregate = iota
	aggregateSum
	aggregateMin
	aggregateMax
)

func (n *node) decide(f nn.Forest, how aggregate) *graph.Value {
	ops := []graph.Op{aggregateAverage: graph.OpAdd, aggregateSum: graph.OpAdd, aggregateMin: graph.OpMin, aggregateMax: graph.OpMax}
	if how < 0 || int(how) >= len(ops) {
		n.Failf("attribute \"aggregate_function\" cannot be %d", how)
	}
	f.Combine = ops[how]
	scores := n.Decide(n.features(), f)
	if how == aggregateAverage {
		return n.WithNumber(graph.OpDiv, scores, float64(len(f.Roots)))
	}
	return scores
}

// column returns an attribute that has an integer for each of some rows.
func (n *node) column(name string, rows int) []int {
	list := n.ints(name, nil)
	n.wantLength(name, len(list), rows)
	return list
}

// treeNodes reads what every version says alike of its nodes. Their children are as the model numbers them.
func (n *node) treeNodes(thresholdNames ...string) []nn.TreeNode {
	n.ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
	features, thresholds := n.ints("nodes_featureids", nil), n.reals(thresholdNames...)
	n.wantLength(thresholdNames[0], len(thresholds), len(features))
	yes, no := n.column("nodes_truenodeids", len(features)), n.column("nodes_falsenodeids", len(features))
	missing := n.ints("nodes_missing_value_tracks_true", nil)
	if len(missing) > 0 {
		n.wantLength("nodes_missing_value_tracks_true", len(missing), len(features))
	}
	nodes := make([]nn.TreeNode, len(features))
	for i := range nodes {
		nodes[i] = nn.TreeNode{Feature: features[i], Threshold: thresholds[i], True: yes[i], False: no[i], NaNIsTrue: len(missing) > 0 && missing[i] != 0}
	}
	return nodes
}

func treeEnsemble(n *node) *graph.Value {
	nodes, weights := n.treeNodes("nodes_splits"), n.reals("leaf_weights")
	inner := len(nodes)
	n.readTests(nodes)
	place := func(id, isLeaf int) int {
		first, count, kind := 0, inner, "node"
		if isLeaf != 0 {
			first, count, kind = inner, len(weights), "leaf"
		}
		if id < 0 || id >= count {
			n.Failf("a tree leads to %s %d, but there are %d", kind, id, count)
		}
		return first + id
	}
	yes, no := n.column("nodes_trueleafs", inner), n.column("nodes_falseleafs", inner)
	for i := range nodes {
		nodes[i].True, nodes[i].False = place(nodes[i].True, yes[i]), place(nodes[i].False, no[i])
	}
	for i, target := range n.column("leaf_targetids", len(weights)) {
		nodes = append(nodes, nn.TreeNode{Votes: []nn.Vote{{Target: target, Weight: weights[i]}}})
	}
	f := nn.Forest{Nodes: nodes, Targets: n.integer("n_targets", 1)}
	for _, root := range n.ints("tree_roots", nil) {
		f.Roots = append(f.Roots, place(root, 0))
	}
	scores := n.decide(f, aggregate(n.integer("aggregate_function", int(aggregateSum))))
	return n.Convert(n.transform(scores, postTransform(n.integer("post_transform", 0))), n.floatInput().DType)
}

// readTests reads TreeEnsemble's modes, and the sets that NaN keeps apart.
func (n *node) readTests(nodes []nn.TreeNode) {
	modes, members := n.reals("nodes_modes"), n.reals("membership_values")
	n.wantLength("nodes_modes", len(modes), len(nodes))
	for i, mode := range modes {
		if !(mode >= 0 && mode < float64(len(treeModes))) {
			n.Failf("a node cannot have mode %v", mode)
		}
		if nodes[i].Test = treeModes[int(mode)].test; nodes[i].Test != nn.IsMember {
			continue
		}
		if len(members) == 0 {
			n.Failf("attribute \"membership_values\" has no set for node %d", i)
		}
		end := slices.IndexFunc(members, math.IsNaN)
		if end < 0 {
			end = len(members)
		}
		nodes[i].Members, members = members[:end], members[min(end+1, len(members)):]
	}
}

// A treeID names a node of the older operators.
type treeID struct{ tree, node int }

// namedForest reads the trees of the older operators, whose votes' attributes start with a prefix.
// A tree's root is its first node.
func (n *node) namedForest(prefix string, targets int) nn.Forest {
	f := nn.Forest{Nodes: n.treeNodes("nodes_values", "nodes_values_as_tensor"), Targets: targets}
	trees, places, rooted := n.column("nodes_treeids", len(f.Nodes)), make(map[treeID]int, len(f.Nodes)), map[int]bool{}
	for i, id := range n.column("nodes_nodeids", len(f.Nodes)) {
		if places[treeID{trees[i], id}] = i; len(places) <= i {
			n.Failf("tree %d has node %d twice", trees[i], id)
		}
		if !rooted[trees[i]] {
			rooted[trees[i]], f.Roots = true, append(f.Roots, i)
		}
	}
	place := func(tree, id int) int {
		i, ok := places[treeID{tree, id}]
		if !ok {
			n.Failf("tree %d has no node %d", tree, id)
		}
		return i
	}
	modes := n.texts("nodes_modes")
	n.wantLength("nodes_modes", len(modes), len(f.Nodes))
	for i, mode := range modes {
		if at := &f.Nodes[i]; mode != "LEAF" {
			at.Test, at.True, at.False = n.namedTest(mode), place(trees[i], at.True), place(trees[i], at.False)
		}
	}
	weights := n.reals(prefix+"weights", prefix+"weights_as_tensor")
	voters, ids := n.column(prefix+"treeids", len(weights)), n.column(prefix+"nodeids", len(weights))
	for i, target := range n.column(prefix+"ids", len(weights)) {
		leaf := &f.Nodes[place(voters[i], ids[i])]
		leaf.Votes = append(leaf.Votes, nn.Vote{Target: target, Weight: weights[i]})
	}
	return f
}

func (n *node) namedTest(mode string) nn.TreeTest {
	for _, known := range treeModes {
		if known.name == mode && known.test != nn.IsMember {
			return known.test
		}
	}
	n.Failf("a node cannot have mode %q", mode)
	return nn.IsLeaf
}

var baseValues = []string{"base_values", "base_values_as_tensor"}

func treeRegressor(n *node) *graph.Value {
	how := choice(n, "aggregate_function", "SUM", map[string]aggregate{
		"AVERAGE": aggregateAverage, "SUM": aggregateSum, "MIN": aggregateMin, "MAX": aggregateMax,
	})
	scores := n.decide(n.namedForest("target_", n.integer("n_targets", 1)), how)
	return n.finalScores(n.perFeature(graph.OpAdd, scores, baseValues...))
}

func treeClassifier(n *node) *graph.Value {
	labels := n.classLabels()
	f := n.namedForest("class_", labels.Len())
	// Two classes often share one score, which is a probability if no weight is negative.
	voted := slices.Compact(n.ints("class_ids", nil))
	shared := labels.Len() == 2 && len(voted) == 1
	isProbability, limit := !slices.ContainsFunc(n.reals("class_weights", "class_weights_as_tensor"), func(w float64) bool { return w < 0 }), 0.0
	if isProbability {
		limit = 0.5
	}
	if shared && voted[0] == 0 && len(n.reals(baseValues...)) < 2 {
		f.Targets = 1
	}
	scores := n.perFeature(graph.OpAdd, n.decide(f, aggregateSum), baseValues...)
	switch {
	case !shared:
		return n.classified(labels, n.bestClass(scores), n.finalScores(scores))
	case f.Targets == 1:
		return n.classified(labels, n.classAbove(scores, limit), n.bothScores(scores, isProbability))
	}
	return n.classified(labels, n.classAbove(n.SliceAxis(scores, 1, dim.Const(voted[0]), dim.Const(1)), limit), n.finalScores(scores))
}
