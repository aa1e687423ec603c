package frontend

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The work of folding is counted in elements read and written.
const (
	maxFoldWork = 1 << 24 // for a whole model
	nodeWork    = 128     // for each node besides, which also bounds the depth of recursion
)

// An Evaluator calls one of a module's functions.
type Evaluator func(*graph.Module, *graph.Func, []*tensor.Tensor) ([]*tensor.Tensor, error)

// An obstacle is why a value is not a constant. The larger one hides the others.
type obstacle uint8

const (
	none obstacle = iota
	dynamicSize
	tooMuchWork
	tensorData
)

// A Folder finds the values that decide shapes. It evaluates the constant parts
// of a computation which [graph.Value.Ints] does not follow, such as floats.
type Folder struct {
	b        *graph.Builder
	evaluate Evaluator
	work     int64
	done     map[*graph.Value]folded
}

type folded struct {
	value    *graph.Value
	obstacle obstacle
}

// NewFolder returns a folder for the values of b.
func NewFolder(b *graph.Builder, evaluate Evaluator) *Folder {
	return &Folder{b: b, evaluate: evaluate, done: map[*graph.Value]folded{}}
}

// Fold returns a value equal to v, which is a constant if v can be computed now.
func (f *Folder) Fold(v *graph.Value) *graph.Value { return f.fold(v).value }

// Known returns the elements of a small integer tensor, if they follow from constants and sizes.
func (f *Folder) Known(v *graph.Value) ([]dim.Expr, bool) { return f.simplest(v).Ints() }

// Ints returns the elements of a small integer tensor. Those that are not
// [Folder.Known] are read back at run time; see [graph.Builder.MeasureSigned].
func (f *Folder) Ints(v *graph.Value) []dim.Expr { return f.b.MeasureSigned(f.simplest(v)) }

// Sizes is [Folder.Ints] for elements that may not be negative; see [graph.Builder.Measure].
func (f *Folder) Sizes(v *graph.Value) []dim.Expr { return f.b.Measure(f.simplest(v)) }

func (f *Folder) simplest(v *graph.Value) *graph.Value {
	if _, ok := v.Ints(); ok {
		return v
	}
	return f.Fold(v)
}

func (f *Folder) fold(v *graph.Value) folded {
	switch {
	case v.Node == nil || v.Node.Op.HasEffect():
		return folded{v, tensorData}
	case v.Node.Op == graph.OpConstant:
		return folded{v, none}
	}
	if c := f.knownConstant(v); c != nil {
		return folded{c, none}
	}
	if earlier, ok := f.done[v]; !ok || !earlier.value.InScope() {
		if !f.spend(nodeWork) {
			return folded{v, tooMuchWork}
		}
		results, worst := f.foldNode(v.Node)
		for i, result := range results {
			f.done[v.Node.Results[i]] = folded{result, worst}
		}
	}
	return f.done[v]
}

// knownConstant finds numbers that were picked from among dynamic sizes, or returns nil.
func (f *Folder) knownConstant(v *graph.Value) *graph.Value {
	known, ok := v.Ints()
	numbers, fixed := dim.Shape(known).Ints()
	if !ok || !fixed {
		return nil
	}
	shape, _ := v.Shape.Ints()
	t, err := tensor.New(v.DType, shape...)
	if err != nil {
		f.b.Failf("%w", err)
	}
	for i, number := range numbers {
		t.SetInt(i, int64(number))
	}
	return f.b.Constant(t)
}

func (f *Folder) foldNode(n *graph.Node) (results []*graph.Value, worst obstacle) {
	args := make([]*graph.Value, len(n.Args))
	for i, arg := range n.Args {
		result := f.fold(arg)
		args[i], worst = result.value, max(worst, result.obstacle)
		if worst == tensorData && n.Op != graph.OpConcat { // the rest of a list may still be known
			return n.Results, worst
		}
	}
	if _, fixed := slices.Concat(n.Shape, n.Offsets).Ints(); !fixed {
		worst = max(worst, dynamicSize)
	}
	switch {
	case worst == none && !f.spend(workOf(n)):
		worst = tooMuchWork
	case worst == none:
		return f.compute(n, args), none
	}
	return f.b.Copy(n, args), worst
}

func (f *Folder) spend(work int64) bool {
	if f.evaluate == nil || work > maxFoldWork-f.work {
		return false
	}
	f.work += work
	return true
}

// workOf takes a node whose sizes are all fixed.
func workOf(n *graph.Node) (work int64) {
	count := func(s dim.Shape) int64 {
		elements, _ := s.Count().Const()
		return min(elements, maxFoldWork+1)
	}
	for _, v := range slices.Concat(n.Args, n.Results) {
		work += count(v.Shape)
	}
	if n.Op == graph.OpDot {
		work += count(n.Results[0].Shape) * count(n.Args[1].Shape[n.Batch:n.Batch+n.Contract])
	}
	if n.Body != nil {
		work *= int64(1 + len(n.Body.Nodes))
	}
	return work
}

// compute applies n to constants.
func (f *Folder) compute(n *graph.Node, constants []*graph.Value) (results []*graph.Value) {
	alone := graph.NewBuilder()
	alone.Loc = n.Loc
	args := make([]*graph.Value, len(constants))
	for i, c := range constants {
		args[i] = alone.Constant(c.Node.Tensor)
	}
	fn := &graph.Func{Block: alone.Finish(alone.Copy(n, args)...), Outputs: make([]string, len(n.Results))}
	tensors, err := f.evaluate(&graph.Module{Funcs: []*graph.Func{fn}}, fn, nil)
	if located, ok := errors.AsType[*graph.Error](err); ok {
		err = fmt.Errorf("computing a shape at %q: %w", n.Loc.Label(), located.Err)
	}
	if err != nil {
		f.b.Failf("%w", err)
	}
	for _, t := range tensors {
		results = append(results, f.b.Constant(t))
	}
	return results
}
