package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/fuse"
)

// store computes and writes a stage's values. They must be contiguous along the lanes.
func (w *writer) store(s *fuse.Stage, points []point) {
	before, waits := stepsBefore(s.Values()), overwrites(s)
	for group := range slices.Chunk(points, w.overlap(s)) {
		w.Interleave(len(group), func(i int) {
			at := w.at(group[i])
			if waits {
				at.values(slices.Concat(slices.Concat(before...), s.Values()))
			}
			for j, store := range s.Stores {
				at.values(before[j])
				w.write(store.To, group[i], at.value(store.Value))
			}
		})
	}
}

// overwrites reports whether a stage may read what it writes.
func overwrites(s *fuse.Stage) bool {
	return s.Root != nil || slices.ContainsFunc(s.Loads(), func(a fuse.Access) bool { return a.Buffer == s.Stores[0].To.Buffer })
}

// stepsBefore cuts the steps of a map into those that come before each value, in their order.
// Computing only what each value needs would start on every part of a transform at once, and spill them all.
func stepsBefore(values []*fuse.Expr) [][]*fuse.Expr {
	var steps []*fuse.Expr
	latest := map[*fuse.Expr]int{}
	var visit func(*fuse.Expr) int
	visit = func(e *fuse.Expr) int {
		if _, seen := latest[e]; seen || e.Kind != fuse.Apply {
			return latest[e]
		}
		if latest[e] = e.Step; e.Step > 0 {
			steps = append(steps, e)
		}
		for _, arg := range e.Args {
			latest[e] = max(latest[e], visit(arg))
		}
		return latest[e]
	}
	for _, e := range values {
		visit(e)
	}
	slices.SortStableFunc(steps, func(a, b *fuse.Expr) int { return a.Step - b.Step })
	before := make([][]*fuse.Expr, len(values))
	for i, e := range values {
		n, _ := slices.BinarySearchFunc(steps, latest[e]+1, func(e *fuse.Expr, step int) int { return e.Step - step })
		before[i], steps = steps[:n], steps[n:]
	}
	return before
}
