package fuse

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A Form is a dispatch with its buffers and locations taken out. Dispatches with
// one Key do the same to the Buffers that have the same number, as a model's layers do.
type Form struct {
	Key     [sha256.Size]byte
	Buffers []*Buffer
	Lookups []graph.Loc
}

type formWriter struct {
	Form
	hash.Hash
	exprs map[*Expr]int
}

// Form returns the dispatch's.
func (d *Dispatch) Form() Form {
	w := &formWriter{Hash: sha256.New(), exprs: map[*Expr]int{}}
	w.write(fmt.Sprintf("%T", d.Cut), d.Cut)
	for _, s := range d.Stages {
		w.write("stage", s.Axes, dim.Extents(s.Axes))
		if s.Root != nil {
			w.root(s.Root)
		}
		for _, store := range s.Stores {
			w.write("store", w.buffer(store.To.Buffer), store.To.Offset.Key(), w.expr(store.Value))
		}
	}
	w.Sum(w.Key[:0])
	return w.Form
}

func (w *formWriter) write(parts ...any) { _, _ = fmt.Fprintln(w.Hash, parts...) } // a hash takes all

func extentOf(v dim.Expr) dim.Expr {
	if v.Name() == "" || !v.IsIndexed() {
		return v
	}
	return v.Extent()
}

func (w *formWriter) root(r *Root) {
	n := r.Node
	w.write("root", n.Op, n.DType, n.Shape, n.Axes, n.Steps, n.Batch, n.Contract, n.Form, r.Sum, dim.Extents(r.Sum), r.Panel, extentOf(r.Panel), r.Column, extentOf(r.Column))
	for _, v := range slices.Concat(n.Args, n.Results) {
		w.write(v.Type)
	}
	if n.Body != nil {
		w.write(&graph.Func{Block: n.Body})
	}
	for _, e := range r.Args {
		w.write(w.expr(e))
	}
}

func (w *formWriter) buffer(b *Buffer) int {
	if b == nil {
		return -1
	}
	if !slices.Contains(w.Buffers, b) {
		w.Buffers = append(w.Buffers, b)
		w.write("buffer", b.Type, b.Storage == Private, b.Storage == Constant)
	}
	return slices.Index(w.Buffers, b)
}

func (w *formWriter) expr(e *Expr) int {
	if number, ok := w.exprs[e]; ok {
		return number
	}
	args := make([]int, len(e.Args))
	for i, arg := range e.Args {
		args[i] = w.expr(arg)
	}
	if e.Kind == Lookup && !slices.Contains(w.Lookups, e.Loc) {
		w.Lookups = append(w.Lookups, e.Loc)
	}
	w.write(e.Kind, e.DType, e.Op, args, e.Bits, w.buffer(e.From.Buffer), e.From.Offset.Key(), e.Index.Key(), extentOf(e.Index), slices.Index(w.Lookups, e.Loc), e.InBounds, e.NeverPositive, e.NeverWraps, e.Fuses, e.Step)
	w.exprs[e] = len(w.exprs)
	return w.exprs[e]
}
