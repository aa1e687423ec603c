package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
)

func isContiguous(a fuse.Access, v dim.Expr) bool {
	stride, even := a.Offset.Stride(v)
	return even && stride.Is(1)
}

// storesAlong reports whether all of a stage's stores are contiguous along a variable.
func storesAlong(s *fuse.Stage, v dim.Expr) bool {
	return !slices.ContainsFunc(s.Stores, func(store fuse.Store) bool { return !isContiguous(store.To, v) })
}

// fixedStride returns 0 for a stride that is uneven or not known.
func fixedStride(index, v dim.Expr) int64 {
	stride, even := index.Stride(v)
	if n, fixed := stride.Const(); even && fixed {
		return n
	}
	return 0
}
