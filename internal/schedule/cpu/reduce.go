package cpu

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/schedule/element"
)

// reduction writes the parts of one reduce node. A tuple is a value for each of its results.
type reduction struct {
	*writer
	*nest
	width int // of a tuple
}

// reduce gives each point the root's results.
func (w *writer) reduce(n *nest, points []point) {
	r := reduction{w, n, len(n.Root.Node.Results)}
	identity := w.at(w.uniform(points[0].vars, n.lanes)).values(n.Root.Args[r.width:])
	if !n.vectorised && len(n.sum) > 0 {
		points[0].results = r.acrossLanes(points[0], identity)
		return
	}
	totals := slices.Repeat(identity, len(points))
	if n.window != nil {
		totals = r.overWindow(points, totals)
	} else if short := r.planShortTerms(points); short != nil {
		begun, rows := short.begin(points[0], identity)
		totals = w.loop(points, short.row, span{rows, w.size(short.row.Extent())}, 1, begun, r.accumulateEach)
	} else {
		totals = w.loops(points, n.sum, 0, totals, r.accumulateEach)
	}
	for i := range points {
		points[i].results = r.tuple(totals, i)
	}
}

// accumulateEach combines each tuple with the terms at its point.
func (r reduction) accumulateEach(terms []point, totals carry) carry {
	r.OnlyRead(func() {
		for i, p := range terms {
			copy(r.tuple(totals, i), r.accumulate(r.tuple(totals, i), p))
		}
	})
	return totals
}

func (r reduction) tuple(tuples carry, i int) carry { return tuples[i*r.width : (i+1)*r.width] }

// acrossLanes runs the lanes along the terms, and then combines them.
func (r reduction) acrossLanes(p point, identity carry) carry {
	totals := r.inLanes(p, identity)
	for distance := r.lanes / 2; distance > 0; distance /= 2 {
		swapped := make(carry, r.width)
		for i, x := range totals {
			swapped[i] = r.Emit(kernel.OpSwapLanes, x.Type, int64(distance), x)
		}
		totals = r.combine(totals, swapped)
	}
	return totals
}

// reduceEach gives each lane of a point the root's results. It runs the lanes along the terms for one
// after another, and then combines the lanes of all at once, which costs little more than for one.
func (w *writer) reduceEach(n *nest, p point) carry {
	r, lanes := reduction{w, n, len(n.Root.Node.Results)}, w.Int(int64(n.lanes))
	identity := w.at(w.uniform(p.vars, n.lanes)).values(n.Root.Args[r.width:])
	var spools []kernel.Buffer
	for _, v := range n.Root.Node.Results {
		spools = append(spools, w.launch.Reserve(v.DType, dim.Const(n.lanes*n.lanes), nil, w.machine.CacheLine))
	}
	w.Loop(w.Int(0), p.count, 1, func(lane *kernel.Value) {
		vars := p.vars.with(p.along, w.Add(p.vars.find(p.along.Name()), lane))
		for i, x := range r.inLanes(w.uniform(vars, n.lanes), identity) {
			w.Store(spools[i], w.Mul(lane, lanes), lanes, x)
		}
	})
	return w.foldEach(n.lanes, func(lane int) (tuple carry) {
		first := w.Mul(w.Do(kernel.OpMin, w.Int(int64(lane)), w.Sub(p.count, w.Int(1))), lanes)
		for _, spool := range spools {
			tuple = append(tuple, w.Load(spool, n.lanes, first, lanes))
		}
		return tuple
	}, r.combine)
}

// foldEach returns a tuple whose every lane combines all the lanes of the tuple that parts gives for it.
func (w *writer) foldEach(lanes int, parts func(lane int) carry, combine func(x, y carry) carry) carry {
	// merged holds the results whose lanes are first plus a multiple of distance.
	var merged func(first, distance int) carry
	merged = func(first, distance int) carry {
		if distance == lanes {
			return parts(first)
		}
		x, y := merged(first, 2*distance), merged(first+distance, 2*distance)
		evens, odds := make(carry, len(x)), make(carry, len(x))
		for i := range x {
			evens[i] = w.Emit(kernel.OpEvenRuns, x[i].Type, int64(distance), x[i], y[i])
			odds[i] = w.Emit(kernel.OpOddRuns, x[i].Type, int64(distance), x[i], y[i])
		}
		return combine(evens, odds)
	}
	return merged(0, 1)
}

// inLanes runs the lanes along the terms, and leaves each with a part of the results.
func (r reduction) inLanes(p point, identity carry) carry {
	last := r.sum[len(r.sum)-1]
	jam := int(min(max(last.Extent().Guess()/int64(2*r.lanes), 1), int64(min(max(6/r.width, 1), 4))))
	together := r.overlapOf(r.Root.Args)
	totals := r.loops([]point{p}, r.sum, 1, slices.Repeat(identity, jam), func(outer []point, totals carry) carry {
		return r.vectorLoop(outer, last, r.whole(last.Extent()), jam, totals, func(terms []point, totals carry) carry {
			totals = slices.Clone(totals)
			for group := range slices.Chunk(graph.AxisRange(0, len(terms)), together) {
				r.Interleave(len(group), func(i int) {
					term, tuple := terms[group[i]], r.tuple(totals, group[i])
					for j, x := range r.accumulate(tuple, term) {
						tuple[j] = r.inUse(term, x, tuple[j])
					}
				})
			}
			return totals
		})
	})
	return r.combineAll(totals)
}

// combineAll makes one tuple of several.
func (r reduction) combineAll(totals carry) carry {
	for len(totals) > r.width {
		totals = slices.Concat(totals[2*r.width:], r.combine(r.tuple(totals, 0), r.tuple(totals, 1)))
	}
	return totals
}

// accumulate combines a tuple with the terms at a point.
func (r reduction) accumulate(total carry, p point) carry {
	term := r.Root.Args[0]
	if op, ok := r.Root.Node.Body.Combiner(); ok && op == graph.OpAdd &&
		term.Kind == fuse.Apply && term.Op == graph.OpMul && term.DType.Bits() >= 32 {
		factors := r.at(p).values(term.Args)
		return carry{r.multiplyAdd(factors[0], factors[1], total[0])}
	}
	return r.combine(total, r.at(p).values(r.Root.Args[:r.width]))
}

func (r reduction) combine(x, y carry) carry {
	return r.apply(r.Root.Node.Body, r.lanes, slices.Concat(x, y))
}

// apply runs a root's body.
func (w *writer) apply(body *graph.Block, lanes int, params carry) carry {
	return graph.Interpret(body, params, func(n *graph.Node, args carry) carry {
		to := n.Results[0].DType
		if n.Op == graph.OpConstant {
			return carry{element.Const(w.Builder, to, lanes, n.Tensor.Bits(0))}
		}
		return carry{element.Apply(w.Builder, n.Op, n.Args[len(n.Args)-1].DType, to, args)}
	})
}
