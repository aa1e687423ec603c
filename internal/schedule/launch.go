// Package schedule holds what a schedule makes of a dispatch. The schedules
// themselves are its subpackages.
//
// Imports: tensor, internal/dim, internal/fuse, internal/graph, internal/kernel.
package schedule

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Launch is a kernel and all that the host must work out to run it.
type Launch struct {
	Kernel       *kernel.Kernel
	Bindings     []*fuse.Buffer
	Sizes        []dim.Expr
	Workgroups   dim.Expr
	PrivateBytes dim.Expr
	Nanoseconds  dim.Expr // roughly, for all workgroups on one core
	// BadIndex says, by failure number, which node was given an index out of
	// range. The kernel reports the index and the size of the axis.
	BadIndex []graph.Loc
	Scratch  []Scratch // the private buffers

	// The rest is added by a sanitizer.
	Reports       []Report  // the failures numbered after those of BadIndex
	Before, After []*Launch // run around this one
}

// Scratch describes a private buffer.
type Scratch struct {
	Slot     int // the size argument that holds its offset
	Elements dim.Expr
	RowsOf   *fuse.Buffer // nil if it holds no tensor's rows
}

// Report is what a sanitizer's failure means.
type Report struct {
	Sanitizer string
	Nodes     []string
	Text      []string // the kernel's values go between the pieces
}

// Sequence returns the launch and those around it, in the order in which they run.
func (l *Launch) Sequence() []*Launch { return slices.Concat(l.Before, []*Launch{l}, l.After) }

// SizeSlot returns the number of the size argument that holds e, and adds one if there is none.
func (l *Launch) SizeSlot(e dim.Expr) int {
	slot := slices.IndexFunc(l.Sizes, e.Equal)
	if slot < 0 {
		slot, l.Sizes = len(l.Sizes), append(l.Sizes, e)
	}
	return slot
}

// Reserve sets aside private memory, in whole units of some bytes.
func (l *Launch) Reserve(dtype tensor.DType, elements dim.Expr, rowsOf *fuse.Buffer, unit int) kernel.Buffer {
	b := kernel.Buffer{Space: kernel.Private, Slot: l.SizeSlot(l.PrivateBytes), DType: kernel.Carrier(dtype)}
	l.Scratch = append(l.Scratch, Scratch{b.Slot, elements, rowsOf})
	units := dim.CeilDiv(elements.Times(int64(dtype.Size())), dim.Const(unit))
	l.PrivateBytes = l.PrivateBytes.Add(units.Times(int64(unit)))
	return b
}

// Moved returns the launch of a dispatch of form from, for another of the same form.
func (l *Launch) Moved(from, to fuse.Form) *Launch {
	moved := *l
	moved.Sizes, moved.Scratch = slices.Clone(l.Sizes), slices.Clone(l.Scratch)
	moved.Bindings, moved.BadIndex = translate(from.Buffers, to.Buffers, l.Bindings...), translate(from.Lookups, to.Lookups, l.BadIndex...)
	for i, s := range l.Scratch {
		if s.RowsOf != nil {
			moved.Scratch[i].RowsOf = translate(from.Buffers, to.Buffers, s.RowsOf)[0]
		}
	}
	return &moved
}

func translate[T comparable](from, to []T, items ...T) (translated []T) {
	for _, item := range items {
		translated = append(translated, to[slices.Index(from, item)])
	}
	return translated
}
