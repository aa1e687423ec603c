package fuse

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// leastPlanes must be left for the workers to share.
const leastPlanes = 2 * leastWorkgroups

// inPlanes returns the chain that pads an image with its channels first and slides this window over it, or nil.
// Its rows are the channels, so each is padded in a worker's scratch and read while it is still in cache.
func (g regrouper) inPlanes(window placed) *chain {
	if !window.Is(graph.OpReduce) || len(window.in.drafts) != 1 || window.hasMoved() {
		return nil
	}
	for _, r := range window.reads {
		image, own := r.buffer, dim.Index(window.Axes)
		if image.Storage != Temporary || len(g.readers[image]) != 1 || !r.value.Shape.Equal(image.Shape) || len(r.index) != len(own) ||
			len(own) == 0 || r.index[len(own)-1].Equal(own[len(own)-1]) {
			continue
		}
		axes := min(commonPrefix(own, r.index), commonPrefix(dim.Extents(window.Axes), image.Shape))
		plane := graph.Type{DType: image.DType, Shape: image.Shape[axes:]}
		if len(g.writers[image]) < 2 || image.Shape[:axes].Count().Smallest() < leastPlanes || plane.Bytes().Guess() > int64(g.machine.L2Bytes/2) ||
			slices.ContainsFunc(g.writers[image], func(w placed) bool { return w.hasMoved() || !w.fillsPlanes(image, axes) }) {
			continue
		}
		ch := gather(append(slices.Clone(g.writers[image]), window)...)
		ch.aligned, image.Storage = axes, Private
		return ch
	}
	return nil
}

// fillsPlanes reports whether an elementwise stage writes a box in each plane of an image, and transposes nothing.
func (w placed) fillsPlanes(image *Buffer, axes int) bool {
	if w.Root != nil || len(w.Stores) > 1 || len(w.Axes) != image.Rank() || commonPrefix(dim.Extents(w.Axes), image.Shape) < axes {
		return false
	}
	return w.Stores[0].To.Offset.Equal(whole(image).at(dim.Index(w.Axes)).Offset.Add(w.job.homes[0].offset)) &&
		!slices.ContainsFunc(w.Loads(), func(a Access) bool {
			stride, even := a.Offset.Stride(w.Axes[len(w.Axes)-1])
			return !even || !stride.Is(0) && !stride.Is(1)
		})
}
