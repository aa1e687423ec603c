package cpu

import (
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
	"github.com/eyrie-ml/eyrie/tensor"
)

// point is where one vector of a stage is computed.
type point struct {
	vars  *scope
	lanes int
	// along is the variable that rises by 1 from lane to lane, without passing
	// a multiple of lanes. If it is the zero Expr, all lanes are alike.
	along   dim.Expr
	count   *kernel.Value                // how many lanes are in use
	results []*kernel.Value              // of the root
	found   []laneIndex                  // the enclosing lookups' variables that differ from lane to lane
	given   map[*fuse.Expr]*kernel.Value // what has been computed in another way
}

func (w *writer) uniform(vars *scope, lanes int) point {
	return point{vars: vars, lanes: lanes, count: w.Int(1)}
}

func (p point) with(v dim.Expr, value *kernel.Value) point {
	p.vars = p.vars.with(v, value)
	return p
}

// across returns the point whose lanes take count values of v, starting at first.
func (p point) across(v dim.Expr, first, count *kernel.Value) point {
	p.along, p.count = v, count
	return p.with(v, first)
}

func (p point) varies(index dim.Expr) bool {
	return !p.along.Is(0) && (index.Uses(p.along) || p.isFound(index))
}

// lanesFor returns the most lanes in which the expressions fit in registers. A lookup's
// index counts only if it changes along one of some variables, being otherwise computed by itself.
func (w *writer) lanesFor(exprs []*fuse.Expr, along ...dim.Expr) int {
	bits, seen := 0, map[*fuse.Expr]bool{}
	for pending := slices.Clone(exprs); len(pending) > 0; {
		e := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[e] {
			continue
		}
		seen[e], bits = true, max(bits, e.DType.Bits())
		if e.Kind == fuse.Lookup && !slices.ContainsFunc(along, func(v dim.Expr) bool { return point{along: v}.differsByLane(e.Args[0]) }) {
			pending = append(pending, e.Args[1])
		} else {
			pending = append(pending, e.Args...)
		}
	}
	return w.machine.Lanes(bits)
}

// evaluation computes expressions at one point, each once.
type evaluation struct {
	*writer
	point
	known map[*fuse.Expr]*kernel.Value
	alike *evaluation // of the lookups' indices that are the same in all lanes
}

func (w *writer) at(p point) *evaluation {
	v := &evaluation{writer: w, point: p, known: map[*fuse.Expr]*kernel.Value{}}
	maps.Copy(v.known, p.given)
	return v
}

func (v *evaluation) values(exprs []*fuse.Expr) []*kernel.Value {
	values := make([]*kernel.Value, len(exprs))
	for i, e := range exprs {
		values[i] = v.value(e)
	}
	return values
}

func (v *evaluation) value(e *fuse.Expr) *kernel.Value {
	if v.known[e] == nil {
		v.known[e] = v.compute(e)
	}
	return v.known[e]
}

func (v *evaluation) compute(e *fuse.Expr) *kernel.Value {
	switch e.Kind {
	case fuse.Literal:
		return element.Const(v.Builder, e.DType, v.lanes, e.Bits)
	case fuse.Result:
		return v.results[e.Bits]
	case fuse.Apply:
		if e.Fuses {
			sum, factors := v.value(e.Args[0]), v.values(e.Args[1].Args)
			return v.multiplyAdd(factors[0], factors[1], sum)
		}
		if x := v.cheaperFunction(e); x != nil {
			return x
		}
		to := e.DType
		if e.NeverWraps && to.IsInteger() {
			to = tensor.I32
		}
		return element.Apply(v.Builder, e.Op, e.Args[len(e.Args)-1].DType, to, v.values(e.Args))
	case fuse.Index:
		if first, stride, ok := v.progression(v.Int(0), e.Index); ok {
			return element.FromIndex(v.Builder, e.DType, v.lanes, first, stride)
		}
	case fuse.Load:
		from := v.storageOf(e.From.Buffer)
		if first, stride, ok := v.progression(from.origin, e.From.Offset); ok {
			return v.load(from.Buffer, first, stride)
		}
		return v.gather(e)
	case fuse.Lookup:
		if v.vars.find(e.Index.Name()) != nil {
			return v.value(e.Args[1])
		}
		if !v.differsByLane(e.Args[0]) {
			return v.lookUp(e, v.commonIndex(e.Args[0]))
		}
		if v.lanes <= v.lanesFor(e.Args[:1], v.along) {
			return v.lookUpLanes(e)
		}
	}
	return v.laneByLane(e)
}

// progression returns an index's value in the first lane, and its step from lane to lane if that is even.
func (v *evaluation) progression(origin *kernel.Value, index dim.Expr) (first, stride *kernel.Value, ok bool) {
	step, ok := v.laneStride(index)
	if !ok {
		return nil, nil, false
	}
	return v.indexFrom(origin, index, v.vars), v.index(step, v.vars), true
}

func (p point) laneStride(index dim.Expr) (dim.Expr, bool) {
	if !p.varies(index) {
		return dim.Const(0), true
	}
	if p.isFound(index) {
		return dim.Expr{}, false
	}
	if stride, ok := index.Stride(p.along); ok {
		return stride, true
	}
	// A quotient or remainder may jump only between vectors.
	lanes := dim.Const(p.lanes)
	vector, lane := dim.Var("vector", dim.CeilDiv(p.along.Extent(), lanes)), dim.Var("lane", lanes)
	stride, ok := index.Substitute(p.along, vector.Mul(lanes).Add(lane)).Stride(lane)
	return stride, ok && !stride.IsIndexed()
}

func (v *evaluation) load(from kernel.Buffer, first, stride *kernel.Value) *kernel.Value {
	switch stride {
	case v.Int(0):
		return v.LoadSplat(from, v.lanes, first)
	case v.Int(1):
		return v.Load(from, v.lanes, v.inParts(from, first), v.count)
	}
	return v.LoadStrided(from, v.lanes, first, v.count, stride)
}

func (p point) differsByLane(e *fuse.Expr) (differs bool) {
	fuse.Walk([]*fuse.Expr{e}, func(e *fuse.Expr) {
		differs = differs || p.varies(e.Index) || p.varies(e.From.Offset)
	})
	return differs
}

// laneByLane is the general way to fill a vector, for what follows no pattern.
func (v *evaluation) laneByLane(e *fuse.Expr) *kernel.Value {
	return v.eachLane(e, func(alone *evaluation, _ *kernel.Value) *kernel.Value { return alone.value(e) })
}

// eachLane fills a vector of e's type with what compute gives for each lane alone.
func (v *evaluation) eachLane(e *fuse.Expr, compute func(alone *evaluation, lane *kernel.Value) *kernel.Value) *kernel.Value {
	first, empty := v.vars.find(v.along.Name()), element.Const(v.Builder, e.DType, v.lanes, 0)
	return v.For(v.Int(0), v.count, 1, []*kernel.Value{empty}, func(lane *kernel.Value, filled []*kernel.Value) []*kernel.Value {
		vars := v.vars.with(v.along, v.Add(first, lane))
		for _, index := range v.found {
			vars = vars.with(index.variable, v.Lane(index.lanes, lane))
		}
		x := compute(v.at(v.uniform(vars, v.lanes)), lane)
		return []*kernel.Value{v.Do(kernel.OpSelect, v.compareLanes(kernel.OpEq, v.lanes, lane), x, filled[0])}
	})[0]
}

// compareLanes compares each lane's number with an index.
func (w *writer) compareLanes(op kernel.Op, lanes int, index *kernel.Value) *kernel.Value {
	t := kernel.Type{Elem: kernel.I32, Lanes: lanes}
	return w.Do(op, w.Emit(kernel.OpIota, t, 0), w.Emit(kernel.OpSplat, t, 0, index))
}

// inUse returns x in the point's lanes that are in use, and otherwise rest.
func (w *writer) inUse(p point, x, rest *kernel.Value) *kernel.Value {
	if p.along.Is(0) || p.count == w.Int(int64(p.lanes)) {
		return x
	}
	return w.Do(kernel.OpSelect, w.compareLanes(kernel.OpLt, p.lanes, p.count), x, rest)
}

// overlap returns at how many points a stage's values should be computed side by side.
func (w *writer) overlap(s *fuse.Stage) int { return w.overlapOf(s.Values()) }

func (w *writer) overlapOf(exprs []*fuse.Expr) int {
	const most, fewValues, fewLoads, maxWeight = 4, 64, 2, 200
	loads := 0
	fuse.Walk(exprs, func(e *fuse.Expr) {
		if e.Kind == fuse.Load {
			loads++
		}
	})
	switch weight := fuse.Weight(exprs); {
	case chases(exprs):
		return chasesAtOnce
	case weight <= maxLightWeight || weight > maxWeight:
		return 1
	case weight <= fewValues, loads > 0 && loads <= fewLoads: // a long line of functions keeps few values too
		return min(max(w.machine.VectorRegisters/4, 1), most)
	}
	return max(w.machine.VectorRegisters/8, 1)
}

func (w *writer) write(to fuse.Access, p point, x *kernel.Value) {
	target := w.storageOf(to.Buffer)
	w.Store(target.Buffer, w.inParts(target.Buffer, w.indexFrom(target.origin, to.Offset, p.vars)), p.count, x)
}

// multiplyAdd returns sum + x*y. A narrow type is left in its wider lanes.
func (w *writer) multiplyAdd(x, y, sum *kernel.Value) *kernel.Value {
	if sum.Type.Elem.IsFloat() && !w.machine.Interpreted {
		return w.Do(kernel.OpFMA, x, y, sum)
	}
	return w.Add(sum, w.Mul(x, y))
}
