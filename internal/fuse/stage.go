package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Walk visits each distinct expression under the given ones.
func Walk(exprs []*Expr, visit func(*Expr)) {
	seen := map[*Expr]bool{}
	var walk func([]*Expr)
	walk = func(exprs []*Expr) {
		for _, e := range exprs {
			if !seen[e] {
				seen[e] = true
				visit(e)
				walk(e.Args)
			}
		}
	}
	walk(exprs)
}

// Values returns what the stage stores.
func (s *Stage) Values() []*Expr {
	values := make([]*Expr, len(s.Stores))
	for i, store := range s.Stores {
		values[i] = store.Value
	}
	return values
}

// Exprs returns what the stage stores, and its root's operands.
func (s *Stage) Exprs() []*Expr {
	if s.Root == nil {
		return s.Values()
	}
	return append(s.Values(), s.Root.Args...)
}

// Is reports whether the stage has a root that applies op.
func (s *Stage) Is(op graph.Op) bool { return s.Root != nil && s.Root.Node.Op == op }

// Loads returns the elements that the stage reads.
func (s *Stage) Loads() []Access {
	var loads []Access
	Walk(s.Exprs(), func(e *Expr) {
		if e.Kind == Load {
			loads = append(loads, e.From)
		}
	})
	return loads
}

// Accesses returns the elements that the stage reads or writes.
func (s *Stage) Accesses() []Access {
	accesses := s.Loads()
	for _, store := range s.Stores {
		accesses = append(accesses, store.To)
	}
	return accesses
}

// Merge returns a copy of the stage in which neighbours among vars are one
// variable wherever every index steps evenly from one into the other, and the
// variables that are left. Those with a single value are dropped. Axes and
// Root.Sum stay as they were.
func (s *Stage) Merge(vars []dim.Expr) (*Stage, []dim.Expr) {
	var left []dim.Expr
	for _, v := range vars {
		last := len(left) - 1
		switch {
		case v.Extent().Is(1):
		case last >= 0 && s.continues(left[last], v):
			outer, merged := left[last], dim.Var(v.Name()+"m", left[last].Extent().Mul(v.Extent()))
			s = s.mapIndices(func(e dim.Expr) dim.Expr { return e.Substitute(outer, dim.Const(0)).Substitute(v, merged) })
			left[last] = merged
		default:
			left = append(left, v)
		}
	}
	return s, left
}

// continues reports whether a step of outer is always a whole run of inner.
func (s *Stage) continues(outer, inner dim.Expr) bool {
	return !slices.ContainsFunc(s.indices(), func(e dim.Expr) bool {
		long, okOuter := e.Stride(outer)
		short, okInner := e.Stride(inner)
		return !okOuter || !okInner || !long.Equal(short.Mul(inner.Extent()))
	})
}

// Split is the opposite of Merge. If some index steps unevenly along the last
// of vars, but all step evenly within short runs of it, that variable becomes two.
func (s *Stage) Split(vars []dim.Expr) (*Stage, []dim.Expr) {
	const longestRun = 512
	last := len(vars) - 1
	if last < 0 || s.stepsEvenly(vars[last]) {
		return s, vars
	}
	v := vars[last]
	extent, fixed := v.Extent().Const()
	for run := min(extent/2, longestRun); fixed && run > 1; run-- {
		if extent%run != 0 {
			continue
		}
		outer, inner := dim.Var(v.Name()+"o", dim.Const(extent/run)), dim.Var(v.Name()+"i", dim.Const(run))
		split := s.mapIndices(func(e dim.Expr) dim.Expr { return e.Substitute(v, outer.Times(run).Add(inner)) })
		if split.stepsEvenly(inner) {
			return split, append(slices.Clone(vars[:last]), outer, inner)
		}
	}
	return s, vars
}

func (s *Stage) stepsEvenly(v dim.Expr) bool {
	return !slices.ContainsFunc(s.Loads(), func(a Access) bool { _, even := a.Offset.Stride(v); return !even })
}

// Flatten returns a copy of the stage in which one new variable counts through
// all the values of vars, in row-major order. Axes and Root.Sum stay as they were.
func (s *Stage) Flatten(vars []dim.Expr, name string) (*Stage, dim.Expr) {
	if len(vars) == 1 {
		return s, vars[0]
	}
	shape := dim.Extents(vars)
	flat := dim.Var(name, shape.Count())
	index := shape.Unflatten(flat)
	return s.mapIndices(func(e dim.Expr) dim.Expr {
		for i, v := range vars {
			e = e.Substitute(v, index[i])
		}
		return e
	}), flat
}

// indices returns every index that mapIndices changes.
func (s *Stage) indices() []dim.Expr {
	var all []dim.Expr
	Walk(s.Exprs(), func(e *Expr) { all = append(all, e.From.Offset, e.Index) })
	for _, store := range s.Stores {
		all = append(all, store.To.Offset)
	}
	if s.Root != nil {
		all = append(all, s.Root.Panel)
	}
	return all
}

func (s *Stage) mapIndices(change func(dim.Expr) dim.Expr) *Stage {
	copies := map[*Expr]*Expr{}
	var copyAll func([]*Expr) []*Expr
	copyAll = func(exprs []*Expr) []*Expr {
		exprs = slices.Clone(exprs)
		for i, e := range exprs {
			if copies[e] == nil {
				c := *e
				c.Args, c.From.Offset, c.Index = copyAll(e.Args), change(e.From.Offset), change(e.Index)
				copies[e] = &c
			}
			exprs[i] = copies[e]
		}
		return exprs
	}
	mapped := &Stage{Axes: s.Axes, Locs: s.Locs}
	for i, value := range copyAll(s.Values()) {
		to := s.Stores[i].To
		mapped.Stores = append(mapped.Stores, Store{Access{to.Buffer, change(to.Offset)}, value})
	}
	if s.Root != nil {
		root := *s.Root
		root.Args, root.Panel = copyAll(root.Args), change(root.Panel)
		mapped.Root = &root
	}
	return mapped
}

// CostlyWeight is the [Weight] of a division or a math function.
const CostlyWeight = 16

// Weight estimates the vector instructions that the expressions take.
func Weight(exprs []*Expr) (weight int64) {
	Walk(exprs, func(e *Expr) {
		switch {
		case e.Kind == Load:
			weight += 2
		case e.Kind == Lookup:
			weight += 4
		case e.Kind == Apply && e.Op.IsCostly():
			weight += CostlyWeight
		case e.Kind == Apply, e.Kind == Index:
			weight++
		}
	})
	return weight
}

// Terms returns how many terms the root combines at each point.
func (s *Stage) Terms() dim.Expr {
	if s.Root == nil {
		return dim.Const(0)
	}
	return dim.Extents(s.Root.Sum).Count()
}

// PointWork estimates the time that one point takes, in multiply-adds.
func (s *Stage) PointWork() dim.Expr {
	const store = 3
	if s.IsSerial() {
		return s.serialWork()
	}
	each := int64(1)
	if s.Root != nil && !s.Is(graph.OpPackedDot) {
		each = max(Weight(s.Root.Args), 1)
	}
	return s.Terms().Times(each).Plus(Weight(s.Values()) + store)
}

// Work estimates the time that the stage takes for one value of its first axes.
func (s *Stage) Work(axes int) dim.Expr {
	return dim.Extents(s.Axes[axes:]).Count().Mul(s.PointWork())
}
