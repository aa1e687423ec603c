package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A schedule takes a dynamic axis to be long. If the innermost turns out very short, most lanes
// idle, and a light stage spends its time on counting. So a kernel has versions for such sizes.

const (
	maxShortAxis     = 4  // the longest innermost axis that has a version
	maxVersionWeight = 64 // of a stage that is worth compiling twice
	// noLimit is more workgroups than a stage can have.
	noLimit = 1 << 40
)

// version is a dispatch's stages as they are in some calls.
type version struct {
	holds  dim.Expr // 1 in those calls, and otherwise 0
	stages []*fuse.Stage
}

func equal(x, y dim.Expr) dim.Expr { return one.Sub(dim.Differ(x, y)) }

// given returns the version in which all of an axis's named sizes are n. There is none
// if it has no such sizes, or if a stage would then be empty or have sizes that the model refuses.
func given(axis dim.Expr, n int, stages ...*fuse.Stage) []version {
	v, names := version{one, slices.Clone(stages)}, axis.Extent().Symbols()
	if len(names) == 0 || axis.Extent().Eval(func(string) int64 { return int64(n) }) != int64(n) {
		return nil
	}
	for _, name := range names {
		v.holds = dim.Min(v.holds, equal(dim.Symbol(name), dim.Const(n)))
		for i, s := range v.stages {
			v.stages[i] = s.Given(dim.Symbol(name), n)
		}
	}
	for _, s := range v.stages {
		vars := s.Axes
		if s.Root != nil {
			vars = slices.Concat(vars, s.Root.Sum)
		}
		if slices.ContainsFunc(dim.Extents(vars), func(e dim.Expr) bool { return e.AtMost(dim.Const(0)) }) {
			return nil
		}
	}
	return []version{v}
}

// shortVersions has one for each short length of an axis.
func shortVersions(axis dim.Expr, s *fuse.Stage) (versions []version) {
	for n := 1; n <= maxShortAxis; n++ {
		versions = append(versions, given(axis, n, s)...)
	}
	return versions
}

// stageVersions returns those of an elementwise stage, a reduction or a pack.
func stageVersions(s *fuse.Stage) []version {
	weight := fuse.Weight(s.Exprs())
	if len(s.Loads()) == 0 || weight > maxVersionWeight {
		return nil
	}
	merged, axes := s.Merge(s.Axes)
	plain, last := len(s.Loads()) == 1 && weight <= maxLightWeight, len(axes)-1
	switch {
	case s.Is(graph.OpPack):
		if plain && isContiguous(s.Loads()[0], s.Root.Column) {
			return given(s.Root.Column, 1, s)
		}
	case s.Root != nil:
		merged, sum := merged.Merge(merged.Root.Sum)
		plain = plain || len(s.Loads()) == 1 && s.Root.Args[0].Kind == fuse.Load && len(s.Root.Node.Results) == 1 // a mean, say
		for _, axis := range slices.Concat(axes[max(last, 0):], sum[max(len(sum)-1, 0):]) {
			if plain && last >= 0 && isContiguous(merged.Loads()[0], axis) {
				return shortVersions(axis, s)
			}
		}
	case last < 1:
	case plain && s.Stores[0].Value.Kind == fuse.Load:
		versions := slices.Concat(flatVersion(s), shortVersions(axes[last], s))
		if isContiguous(merged.Loads()[0], axes[last-1]) {
			versions = append(versions, shortVersions(axes[last-1], s)...)
		} else if last > 2 { // or every row would divide to find its place
			versions = append(versions, given(axes[last-1], 1, s)...)
		}
		return versions
	default:
		return given(axes[last], 1, s)
	}
	return nil
}

// flatVersion returns the one in which a copy keeps its elements' order, as a transpose of axes that are 1 does.
func flatVersion(s *fuse.Stage) []version {
	load, store, shape := *s.Stores[0].Value, s.Stores[0], dim.Extents(s.Axes)
	flat, holds := dim.Var("flat", shape.Count()), one
	for _, a := range []*fuse.Access{&load.From, &store.To} {
		for i, dense := range shape.Strides() {
			stride, even := a.Offset.Stride(s.Axes[i])
			if !even || stride.IsIndexed() {
				return nil
			}
			holds = dim.Min(holds, dim.Max(equal(stride, dense), equal(shape[i], one)))
			a.Offset = a.Offset.Substitute(s.Axes[i], dim.Const(0))
		}
		a.Offset = a.Offset.Add(flat)
	}
	if holds.Smallest() == 0 || len(s.Stores) > 1 {
		return nil
	}
	store.Value = &load
	return []version{{holds, []*fuse.Stage{{Axes: []dim.Expr{flat}, Stores: []fuse.Store{store}}}}}
}

// chainVersions returns those of a chain with no product that reduces some axis before its last.
func chainVersions(d *fuse.Dispatch, rowAxes int) []version {
	first := d.Stages[0]
	if mayBeFilter := first.Terms().IsConst() && len(first.Loads()) > 1; mayBeFilter || !first.Is(graph.OpReduce) || len(first.Axes) <= rowAxes ||
		slices.ContainsFunc(d.Stages, func(s *fuse.Stage) bool { return s.Is(graph.OpPackedDot) }) {
		return nil
	}
	return given(first.Axes[len(first.Axes)-1], 1, d.Stages...)
}

// inVersions writes the first of some versions that holds, and otherwise calls general.
func (w *writer) inVersions(versions []version, write func(stages []*fuse.Stage), general func()) {
	if len(versions) == 0 || w.machine.Interpreted {
		general()
		return
	}
	var workgroups dim.Expr
	holds := versions[0].holds
	w.If(w.size(holds),
		func() carry { write(versions[0].stages); workgroups = w.launch.Workgroups; return nil },
		func() carry { w.inVersions(versions[1:], write, general); return nil })
	// Choosing by products would double the expression with each version.
	w.launch.Workgroups = dim.Max(dim.Min(workgroups, holds.Times(noLimit)), dim.Min(w.launch.Workgroups, one.Sub(holds).Times(noLimit)))
}
