package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A schedule takes a dynamic axis to be long. If the innermost turns out very short, most
// lanes idle, and a light stage spends its time on counting. So it has versions for such sizes.

// maxShortAxis is the longest innermost axis that has a version.
const maxShortAxis = 4

// version is a stage for the calls in which some named sizes have one value.
type version struct {
	sizes []string
	value int
}

// holds is 1 in those calls, and otherwise 0.
func (v version) holds() dim.Expr {
	all := one
	for _, name := range v.sizes {
		all = dim.Min(all, one.Sub(dim.Differ(dim.Symbol(name), dim.Const(v.value))))
	}
	return all
}

func (v version) of(s *fuse.Stage) *fuse.Stage {
	for _, name := range v.sizes {
		s = s.Given(dim.Symbol(name), v.value)
	}
	return s
}

// occurs reports false if the stage would have nothing to do, or its sizes would be ones that the model refuses.
func (v version) occurs(s *fuse.Stage) bool {
	s = v.of(s)
	vars := s.Axes
	if s.Root != nil {
		vars = slices.Concat(vars, s.Root.Sum)
	}
	return !slices.ContainsFunc(dim.Extents(vars), func(e dim.Expr) bool { return e.AtMost(dim.Const(0)) })
}

// unitVersion returns the version in which a dynamic axis has one element, if there is one.
func unitVersion(axis dim.Expr) []version {
	if sizes := axis.Extent().Symbols(); len(sizes) > 0 && axis.Extent().Smallest() == 1 {
		return []version{{sizes, 1}}
	}
	return nil
}

// shortVersions returns those that an elementwise stage, a reduction or a pack should have.
func (w *writer) shortVersions(s *fuse.Stage) []version {
	if w.machine.Interpreted || len(s.Loads()) != 1 || fuse.Weight(s.Exprs()) > maxLightWeight {
		return nil
	}
	var versions []version
	switch merged, axes := s.Merge(s.Axes); {
	case s.Is(graph.OpPack):
		if isContiguous(s.Loads()[0], s.Root.Column) {
			versions = unitVersion(s.Root.Column)
		}
	case len(axes) == 0:
	case s.Root != nil:
		merged, sum := merged.Merge(merged.Root.Sum)
		for _, axis := range slices.Concat(axes[len(axes)-1:], sum[max(len(sum)-1, 0):]) {
			if isContiguous(merged.Loads()[0], axis) && versions == nil {
				versions = fewVersions(axis)
			}
		}
	case len(axes) > 1 && s.Stores[0].Value.Kind == fuse.Load:
		before := axes[len(axes)-2]
		if versions = unitVersion(before); w.planWordCopy(s) != nil && isContiguous(merged.Loads()[0], before) {
			versions = fewVersions(before) // a part of a vector of narrow elements is slow to load
		}
		versions = slices.Concat(fewVersions(axes[len(axes)-1]), versions)
	}
	return slices.DeleteFunc(versions, func(v version) bool { return !v.occurs(s) })
}

// fewVersions returns one for each short length that a dynamic axis can be told to have.
func fewVersions(axis dim.Expr) []version {
	versions := unitVersion(axis)
	for n := 2; n <= maxShortAxis && axis.Extent().Name() != ""; n++ {
		versions = append(versions, version{versions[0].sizes, n})
	}
	return versions
}

// inVersions writes a stage for the first of some versions that holds, or else as it is.
func (w *writer) inVersions(s *fuse.Stage, versions []version, write, otherwise func(*fuse.Stage)) {
	if len(versions) == 0 {
		otherwise(s)
		return
	}
	var workgroups dim.Expr
	holds := versions[0].holds()
	w.If(w.size(holds),
		func() carry { write(versions[0].of(s)); workgroups = w.launch.Workgroups; return nil },
		func() carry { w.inVersions(s, versions[1:], write, otherwise); return nil })
	w.launch.Workgroups = dim.Max(dim.Min(workgroups, holds.Times(noLimit)), dim.Min(w.launch.Workgroups, one.Sub(holds).Times(noLimit)))
}

// noLimit is more workgroups than a stage can have. Choosing by products would double an expression with each version.
const noLimit = 1 << 40
