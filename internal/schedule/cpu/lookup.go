package cpu

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
)

// laneIndex is a lookup's variable with a value for each lane. Those of the lanes in use are in range.
type laneIndex struct {
	variable dim.Expr
	lanes    *kernel.Value
}

func (p point) isFound(index dim.Expr) bool {
	return slices.ContainsFunc(p.found, func(found laneIndex) bool { return index.Uses(found.variable) })
}

func hasLookup(exprs []*fuse.Expr) (found bool) {
	fuse.Walk(exprs, func(e *fuse.Expr) { found = found || e.Kind == fuse.Lookup })
	return found
}

// chasesAtOnce is how many runs of lookups, each waiting for the one before, keep a processor busy.
const chasesAtOnce = 4

// chases reports whether the expressions hold such a run, with no check that would keep it from overlapping others.
func chases(exprs []*fuse.Expr) bool {
	waits, checks := false, false
	fuse.Walk(exprs, func(e *fuse.Expr) {
		if e.Kind == fuse.Lookup {
			checks = checks || !e.InBounds
			waits = waits || hasLookup(e.Args[:1])
		}
	})
	return waits && !checks
}

// commonIndex computes an index that is the same in all lanes.
func (v *evaluation) commonIndex(e *fuse.Expr) *kernel.Value {
	if v.alike == nil {
		v.alike = v.at(v.uniform(nil, v.machine.Lanes(64)))
		v.alike.alike = v.alike
	}
	v.alike.vars = v.vars
	return v.widenIndex(v.Lane(v.alike.value(e), v.Int(0)), e.DType)
}

// widenIndex undoes the sign that a lane's highest bit gives to an unsigned index.
func (w *writer) widenIndex(index *kernel.Value, t tensor.DType) *kernel.Value {
	if t != tensor.U32 {
		return index
	}
	return w.Do(kernel.OpSelect, w.Do(kernel.OpLt, index, w.Int(0)), w.Add(index, w.Int(1<<32)), index)
}

// lookUp computes a lookup at an index that all lanes share.
func (v *evaluation) lookUp(e *fuse.Expr, given *kernel.Value) *kernel.Value {
	v.bind(e, given)
	return v.value(e.Args[1])
}

// bind checks such an index, and gives it to the lookup's variable.
func (v *evaluation) bind(e *fuse.Expr, given *kernel.Value) {
	index := given
	if !e.InBounds {
		size, zero := v.size(e.Index.Extent()), v.Int(0)
		index = v.Do(kernel.OpSelect, v.Do(kernel.OpLt, given, zero), v.Add(given, size), given)
		v.When(v.Add(v.Do(kernel.OpLt, index, zero), v.Do(kernel.OpLe, size, index)), func() { v.failAt(e, given) })
	}
	v.vars = v.vars.with(e.Index, index)
}

// lookUpAhead binds the lookups whose index stays the same along a variable, so that its loop need not.
func (w *writer) lookUpAhead(p point, exprs []*fuse.Expr, along dim.Expr) point {
	v, moving := w.at(p), point{along: along}
	fuse.Walk(exprs, func(e *fuse.Expr) {
		switch {
		case e.Kind != fuse.Lookup:
		case moving.differsByLane(e.Args[0]):
			moving.found = append(moving.found, laneIndex{variable: e.Index})
		default:
			v.bind(e, v.commonIndex(e.Args[0]))
		}
	})
	return v.point
}

func (w *writer) failAt(lookup *fuse.Expr, index *kernel.Value) {
	failure := slices.Index(w.launch.BadIndex, lookup.Loc)
	if failure < 0 {
		failure, w.launch.BadIndex = len(w.launch.BadIndex), append(w.launch.BadIndex, lookup.Loc)
	}
	w.Fail(failure, index, w.size(lookup.Index.Extent()))
}

// lookUpLanes computes a lookup whose index differs from lane to lane.
func (v *evaluation) lookUpLanes(e *fuse.Expr) *kernel.Value {
	given := v.value(e.Args[0])
	together := func(inner *evaluation) *kernel.Value {
		inner.found = append(slices.Clip(v.found), laneIndex{e.Index, v.checkLanes(e, given)})
		return inner.value(e.Args[1])
	}
	if given.Type.Elem == kernel.I64 || isNarrow(e.Index.Extent()) {
		return together(new(*v))
	}
	// What a branch computes is not visible after it, so each starts afresh.
	return v.ifNarrow(e.Index.Extent(), func() *kernel.Value { return together(v.at(v.point)) }, func() *kernel.Value {
		return v.eachLane(e, func(alone *evaluation, lane *kernel.Value) *kernel.Value {
			return alone.lookUp(e, v.widenIndex(v.Lane(given, lane), e.Args[0].DType))
		})
	})
}

func isNarrow(size dim.Expr) bool {
	_, most := size.Bounds()
	return most <= math.MaxInt32
}

// ifNarrow chooses by whether a size fits in a 32-bit lane.
func (w *writer) ifNarrow(size dim.Expr, then, otherwise func() *kernel.Value) *kernel.Value {
	if isNarrow(size) {
		return then()
	}
	return w.If(w.Do(kernel.OpLe, w.size(size), w.Int(math.MaxInt32)),
		func() carry { return carry{then()} }, func() carry { return carry{otherwise()} })[0]
}

// checkLanes counts negative indices from the end, and fails for the first that is out of range.
func (v *evaluation) checkLanes(e *fuse.Expr, given *kernel.Value) *kernel.Value {
	if e.InBounds {
		return given
	}
	index, size := given, v.Emit(kernel.OpSplat, given.Type, 0, v.size(e.Index.Extent()))
	if e.Args[0].DType.IsSigned() {
		zero := v.Const(given.Type, 0)
		index = v.Add(given, v.Do(kernel.OpSelect, v.Do(kernel.OpLt, given, zero), size, zero))
	}
	bad := v.Do(kernel.OpLeU, size, index)
	if v.count != v.Int(int64(v.lanes)) {
		bad = v.Do(kernel.OpAnd, bad, v.compareLanes(kernel.OpLt, v.lanes, v.count))
	}
	v.When(v.Emit(kernel.OpAnyLane, kernel.Type{}, 0, bad), func() {
		v.failAt(e, v.widenIndex(v.FirstWhere(bad, given), e.Args[0].DType))
	})
	return index
}

// A spacing is an offset taken apart: first, plus a stride for each step of the lane and of each found index.
type spacing struct {
	first, laneStride dim.Expr
	strides           []dim.Expr
	reach             dim.Expr // the most that the strides add, with their signs unknown
}

func (p point) spacingOf(offset dim.Expr) (s spacing, ok bool) {
	s.first = offset
	for _, index := range p.found {
		stride, ok := offset.Stride(index.variable)
		if !ok || stride.IsIndexed() {
			return s, false
		}
		s.first, s.strides = s.first.Sub(stride.Mul(index.variable)), append(s.strides, stride)
		s.reach = s.reach.Add(magnitude(stride).Mul(index.variable.Extent()))
	}
	if s.laneStride, ok = p.laneStride(s.first); !ok || s.laneStride.IsIndexed() {
		return s, false
	}
	s.reach = s.reach.Add(magnitude(s.laneStride).Times(int64(p.lanes)))
	return s, true
}

func magnitude(e dim.Expr) dim.Expr { return dim.Max(e, e.Times(-1)) }

// gather computes a load whose offset has no even stride from lane to lane.
func (v *evaluation) gather(e *fuse.Expr) *kernel.Value {
	s, ok := v.spacingOf(e.From.Offset)
	if !ok {
		return v.laneByLane(e)
	}
	in := func(elem kernel.Elem) *kernel.Value {
		from := v.storageOf(e.From.Buffer)
		return v.Gather(from.Buffer, v.indexFrom(from.origin, s.first, v.vars), v.count, v.offsets(s, kernel.Type{Elem: elem, Lanes: v.lanes}))
	}
	if !isNarrow(s.reach) && v.lanes <= v.machine.Lanes(64) {
		return in(kernel.I64)
	}
	return v.ifNarrow(s.reach, func() *kernel.Value { return in(kernel.I32) }, func() *kernel.Value { return v.laneByLane(e) })
}

// offsets returns what each lane adds to a spacing's first.
func (v *evaluation) offsets(s spacing, t kernel.Type) *kernel.Value {
	var terms []*kernel.Value
	if !s.laneStride.Is(0) {
		terms = append(terms, v.times(v.Emit(kernel.OpIota, t, 0), s.laneStride))
	}
	for i, stride := range s.strides {
		if !stride.Is(0) {
			terms = append(terms, v.times(v.Convert(kernel.OpConvert, v.found[i].lanes, t.Elem), stride))
		}
	}
	sum := terms[0]
	for _, term := range terms[1:] {
		sum = v.Add(sum, term)
	}
	return sum
}

func (w *writer) times(x *kernel.Value, factor dim.Expr) *kernel.Value {
	if factor.Is(1) {
		return x
	}
	return w.Mul(x, w.Emit(kernel.OpSplat, x.Type, 0, w.size(factor)))
}
