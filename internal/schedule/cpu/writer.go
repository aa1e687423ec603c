package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// writer builds one kernel, and collects the arguments that it turns out to need.
type writer struct {
	*kernel.Builder
	machine target.Machine
	launch  *schedule.Launch
	written map[*fuse.Buffer]bool
	buffers map[*fuse.Buffer]storage
	// streamsFewRows says that the kernel has a schedule of its own for a product of few rows.
	streamsFewRows bool
}

// storage is a buffer as the kernel sees it.
type storage struct {
	kernel.Buffer
	origin *kernel.Value // the index in it of the whole tensor's first element
}

func newWriter(d *fuse.Dispatch, machine target.Machine) *writer {
	w := &writer{
		Builder: kernel.NewBuilder(), machine: machine, launch: &schedule.Launch{},
		written: map[*fuse.Buffer]bool{}, buffers: map[*fuse.Buffer]storage{},
	}
	for _, s := range d.Stages {
		for _, store := range s.Stores {
			w.written[store.To.Buffer] = true
		}
	}
	return w
}

// size returns an expression without variables: as a constant, or as an argument that the host computes.
func (w *writer) size(e dim.Expr) *kernel.Value {
	if n, ok := e.Const(); ok {
		return w.Int(n)
	}
	return w.Size(w.launch.SizeSlot(e))
}

func (w *writer) storageOf(b *fuse.Buffer) storage {
	s, ok := w.buffers[b]
	if !ok {
		s = storage{kernel.Buffer{Slot: len(w.launch.Bindings), DType: kernel.Carrier(b.DType), ReadOnly: !w.written[b]}, w.Int(0)}
		w.buffers[b], w.launch.Bindings = s, append(w.launch.Bindings, b)
	}
	return s
}

// keepRows gives a private buffer room for the block's rows.
func (w *writer) keepRows(buffer *fuse.Buffer, rowSize dim.Expr, b block) {
	room := w.launch.Reserve(buffer.DType, dim.Min(b.rowBlock, b.rows).Mul(rowSize), buffer, w.machine.CacheLine)
	w.buffers[buffer] = storage{room, w.Mul(b.acrossBatches.from, w.size(rowSize.Times(-1)))}
}

// scope gives index variables their values. The nil scope is empty.
type scope struct {
	name  string
	value *kernel.Value
	outer *scope
}

func (s *scope) with(v dim.Expr, value *kernel.Value) *scope { return &scope{v.Name(), value, s} }

func (s *scope) find(name string) *kernel.Value {
	for ; s != nil; s = s.outer {
		if s.name == name {
			return s.value
		}
	}
	return nil
}

// index computes an index expression.
func (w *writer) index(e dim.Expr, vars *scope) *kernel.Value {
	return dim.Compute(e, indexer{w, vars})
}

// indexFrom computes origin plus an index expression.
func (w *writer) indexFrom(origin *kernel.Value, e dim.Expr, vars *scope) *kernel.Value {
	return w.index(e.Add(originVar), vars.with(originVar, origin))
}

// originVar only carries a value into a sum; nothing is proved from its range.
var originVar = dim.Var("origin", dim.Const(dim.MaxSize))

type indexer struct {
	w    *writer
	vars *scope
}

func (x indexer) Const(n int64) *kernel.Value { return x.w.Int(n) }

func (x indexer) Known(e dim.Expr) (*kernel.Value, bool) {
	if !e.IsIndexed() {
		return x.w.size(e), true
	}
	v := x.vars.find(e.Name())
	return v, v != nil
}

// Sum adds what changes least often first, so that it leaves the inner loops.
func (x indexer) Sum(terms []*kernel.Value) *kernel.Value {
	slices.SortStableFunc(terms, func(a, b *kernel.Value) int { return a.Depth() - b.Depth() })
	sum := x.w.Int(0)
	for _, term := range terms {
		sum = x.w.Add(sum, term)
	}
	return sum
}

func (x indexer) Mul(a, b *kernel.Value) *kernel.Value { return x.w.Mul(a, b) }
func (x indexer) Div(a, b *kernel.Value) *kernel.Value { return x.w.Do(kernel.OpDiv, a, b) }
func (x indexer) Mod(a, b *kernel.Value) *kernel.Value { return x.w.Do(kernel.OpRem, a, b) }
func (x indexer) Min(a, b *kernel.Value) *kernel.Value { return x.w.Do(kernel.OpMin, a, b) }
func (x indexer) Max(a, b *kernel.Value) *kernel.Value { return x.w.Do(kernel.OpMax, a, b) }
