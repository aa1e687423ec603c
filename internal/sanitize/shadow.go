package sanitize

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A shadow has one word for each element of a buffer. Every target loads and
// stores part of a vector of these in few instructions, which is not so of bytes.
const shadowType = tensor.I32

func newShadow(of *fuse.Buffer) *fuse.Buffer {
	return &fuse.Buffer{DType: shadowType, Shape: dim.Shape{of.Shape.Count()}}
}

// track binds a region's shadow.
func (e *editor) track(r *region, shadow *fuse.Buffer) {
	r.shadow = &kernel.Buffer{Slot: len(e.launch.Bindings), DType: shadowType}
	e.launch.Bindings = append(e.launch.Bindings, shadow)
}

func (a access) wordType() kernel.Type { return kernel.Type{Elem: kernel.I32, Lanes: a.lanes} }

// words loads the shadow of what an access touches.
func (e *editor) words(a access) *kernel.Value {
	switch one := e.Int(1); {
	case a.count == one:
		return e.LoadSplat(*a.shadow, a.lanes, a.index)
	case a.stride == one:
		return e.Load(*a.shadow, a.lanes, a.index, a.count)
	}
	return e.LoadStrided(*a.shadow, a.lanes, a.index, a.count, a.stride)
}

// setWords stores the shadow of an access whose elements are neighbours.
func (e *editor) setWords(a access, words *kernel.Value) { e.Store(*a.shadow, a.index, a.count, words) }

// sweep visits the elements of a region from one index up to another, a vector at a time.
func (e *editor) sweep(r *region, from, to *kernel.Value, visit func(access)) {
	lanes := int64(e.lanes)
	e.Loop(from, to, lanes, func(i *kernel.Value) {
		visit(access{region: r, lanes: e.lanes, index: i, count: e.Do(kernel.OpMin, e.Sub(to, i), e.Int(lanes)), stride: e.Int(1)})
	})
}

func (e *editor) zeroWords(a access) { e.setWords(a, e.Const(a.wordType(), 0)) }

func (e *editor) clearShadow(r *region) { e.sweep(r, e.Int(0), e.size(r.elements), e.zeroWords) }

// whenAny calls fail with the first element of an access whose lane of bad is true.
func (e *editor) whenAny(a access, bad *kernel.Value, fail func(element *kernel.Value)) {
	if a.count == e.Int(1) { // all lanes of its words are alike
		e.When(e.Emit(kernel.OpAnyLane, kernel.Type{}, 0, bad), func() { fail(a.index) })
		return
	}
	t := a.wordType()
	if a.count != e.Int(int64(a.lanes)) {
		bad = e.Do(kernel.OpAnd, bad, e.Do(kernel.OpLt, e.Emit(kernel.OpIota, t, 0), e.Emit(kernel.OpSplat, t, 0, a.count)))
	}
	e.When(e.Emit(kernel.OpAnyLane, kernel.Type{}, 0, bad), func() {
		fail(e.element(a, e.FirstWhere(bad, e.Emit(kernel.OpIota, t, 0))))
	})
}
