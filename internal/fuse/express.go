package fuse

import (
	"math"
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// draft is a stage, with what is needed to chain it.
type draft struct {
	*Stage
	job   *job
	reads []read
}

type read struct {
	value  *graph.Value
	buffer *Buffer
	index  []dim.Expr
}

// expresser turns the nodes of one job into scalar expressions.
type expresser struct {
	*grouping
	draft
	lookups int
	limits  limits
}

// site is an index, with the values already expressed at it.
type site struct {
	index []dim.Expr
	known map[*graph.Value]*Expr
}

func at(index []dim.Expr) site { return site{index, map[*graph.Value]*Expr{}} }

func (g *grouping) newExpresser(j *job, s *Stage) *expresser {
	return &expresser{grouping: g, limits: limits{}, Stage: s, job: j}
}

func (g *grouping) express(j *job) draft {
	if isSerial(j.root) {
		return g.expressSerial(j)
	}
	x := g.newExpresser(j, &Stage{Axes: j.homes[0].shape.Vars("i")})
	index := dim.Index(x.Axes)
	here := at(index)
	if j.border != nil {
		here = at(nil)
		x.Locs = append(x.Locs, j.border.Loc)
	}
	if j.root != nil {
		x.Locs = append(x.Locs, j.root.Loc)
		x.Root = x.root(j.root, index)
	}
	for i, v := range j.values {
		x.Stores = append(x.Stores, Store{j.homes[i].at(index), x.value(v, here)})
	}
	if len(x.Locs) == 0 && j.values[0].Node != nil {
		x.Locs = append(x.Locs, j.values[0].Node.Loc)
	} else if len(x.Locs) == 0 {
		x.Locs = append(x.Locs, j.homes[0].loc)
	}
	return x.draft
}

func (x *expresser) root(n *graph.Node, index []dim.Expr) *Root {
	r, first, last := &Root{Node: n}, n.Args[0], len(index)-1
	switch n.Op {
	case graph.OpReduce:
		r.Sum = graph.Pick(first.Shape, n.Axes).Vars("k")
		order := graph.Invert(append(graph.OtherAxes(first.Rank(), n.Axes), n.Axes...))
		inputs, scalars := at(graph.Pick(slices.Concat(index, dim.Index(r.Sum)), order)), at(nil)
		for i, arg := range n.Args {
			if i < len(n.Results) {
				r.Args = append(r.Args, x.value(arg, inputs))
			} else {
				r.Args = append(r.Args, x.value(arg, scalars))
			}
		}
	case graph.OpPackedDot:
		packed := n.Args[1]
		r.Sum = packed.Shape[n.Batch+1 : packed.Rank()-1].Vars("k")
		r.Panel, r.Column = dim.Var("panel", packed.Shape[n.Batch]), dim.Var("column", packed.Shape[packed.Rank()-1])
		sum := dim.Index(r.Sum)
		term := func(i int) *Expr { return x.value(first, at(slices.Concat(index[:last], termIndex(n, sum, i)))) }
		r.Args = []*Expr{
			term(0),
			x.value(packed, at(slices.Concat(index[:n.Batch], []dim.Expr{r.Panel}, sum, []dim.Expr{r.Column}))),
		}
		for i := 1; i < n.WordTerms(); i++ {
			r.Args = append(r.Args, term(i))
		}
		if n.HasShortSums() {
			r.Args = append(r.Args, x.value(n.Args[2], at(slices.Concat(index[:last], sum[:1]))), x.value(n.Args[3], at([]dim.Expr{r.Panel, sum[0]})))
		}
		if n.HasZeroPoint() {
			r.Args = append(r.Args, x.value(n.Args[4], at(nil)), x.value(n.Args[5], at([]dim.Expr{r.Panel, sum[0], r.Column})))
		}
		if n.IsPaired() {
			r.Args = append(r.Args, x.value(n.Args[2], at(index[:last])),
				x.value(n.Args[3], at(slices.Concat(index[:n.Batch], []dim.Expr{r.Panel, r.Column}))))
		}
	default:
		r.Panel, r.Column = index[n.Batch], dim.Var("column", first.Shape[first.Rank()-1])
		r.Args = []*Expr{x.value(first, at(slices.Concat(index[:n.Batch], index[n.Batch+1:last], []dim.Expr{r.Column})))}
	}
	return r
}

// termIndex returns the index along a dot's axes K of one of the terms that a packed element holds.
func termIndex(dot *graph.Node, sum []dim.Expr, term int) []dim.Expr {
	if last := len(sum) - 1; last >= 0 {
		return append(slices.Clone(sum[:last]), sum[last].Times(int64(dot.WordTerms())).Plus(int64(term)))
	}
	return sum
}

func (x *expresser) value(v *graph.Value, s site) *Expr {
	if s.known[v] == nil {
		s.known[v] = x.compute(v, s)
	}
	return s.known[v]
}

func (x *expresser) compute(v *graph.Value, s site) *Expr {
	n := v.Node
	h, stored := x.homes[v]
	switch {
	case v.From(graph.OpConstant) != nil && n.Tensor.Len() == 1:
		return &Expr{Kind: Literal, DType: v.DType, Bits: n.Tensor.Bits(0)}
	case stored && (x.job.isCopy || !slices.Contains(x.job.values, v)):
		x.reads = append(x.reads, read{v, h.buffer, s.index})
		return &Expr{Kind: Load, DType: v.DType, From: h.at(s.index)}
	case n == x.job.root:
		return &Expr{Kind: Result, DType: v.DType, Bits: uint64(slices.Index(n.Results, v))}
	case n.Op.IsView():
		return x.value(n.Args[0], at(n.SourceIndex(s.index)))
	case n.Op == graph.OpSize:
		return &Expr{Kind: Index, DType: v.DType, Index: n.Offsets[0]}
	case n.Op == graph.OpIota:
		return &Expr{Kind: Index, DType: v.DType, Index: s.index[n.Axes[0]]}
	}
	defer func() { x.Locs = append(x.Locs, n.Loc) }()
	if n.Op == graph.OpGather {
		return x.gather(n, s, nil)
	}
	if n.Op == graph.OpMap {
		x.inline(n, s)
		return s.known[v]
	}
	e := &Expr{Kind: Apply, DType: v.DType, Op: n.Op}
	for _, arg := range n.Args {
		e.Args = append(e.Args, x.value(arg, s))
	}
	e.NeverWraps = x.limits.neverWraps(e)
	e.NeverPositive = n.Op == graph.OpExp && (isCapped(e.Args[0]) || graph.LessItsMax(n.Args[0], s.index))
	return x.limits.joinOffsets(e)
}

// isCapped reports whether a float is the lesser of something and 0.
func isCapped(e *Expr) bool {
	return e.Kind == Apply && e.Op == graph.OpMin && e.Args[1].Kind == Literal && e.Args[1].Bits == 0
}

// inline expresses all the results of a map.
func (x *expresser) inline(n *graph.Node, s site) {
	operands := make([]*Expr, len(n.Args))
	for i, arg := range n.Args {
		operands[i] = x.value(arg, s)
	}
	step := 0
	for i, e := range graph.Interpret(n.Body, operands, func(inner *graph.Node, args []*Expr) []*Expr {
		if inner.Op == graph.OpConstant {
			return []*Expr{{Kind: Literal, DType: inner.Tensor.DType(), Bits: inner.Tensor.Bits(0)}}
		}
		fuses := inner.Op == graph.OpAdd && inner.Args[1].From(graph.OpMul) != nil && inner.Args[1].DType == tensor.F32
		step++
		return []*Expr{{Kind: Apply, DType: inner.Results[0].DType, Op: inner.Op, Args: args, Fuses: fuses, Step: step}}
	}) {
		s.known[n.Results[i]] = e
	}
}

// gather finds the index along the next axis of the data, and at last reads the data.
func (x *expresser) gather(n *graph.Node, s site, found []dim.Expr) *Expr {
	data, axis := n.Args[0], len(found)
	if axis == data.Rank() {
		return x.value(data, at(found))
	}
	index, size := x.value(n.Args[axis+1], s), data.Shape[axis]
	if known, ok := knownIndex(index); ok && known.NonNegative() && known.Plus(1).AtMost(size) {
		return x.gather(n, s, append(found, known))
	}
	if index.DType == tensor.U64 { // or its upper half would count from the end
		index = &Expr{Kind: Apply, DType: tensor.U64, Op: graph.OpMin, Args: []*Expr{index, {DType: tensor.U64, Bits: math.MaxInt64}}}
	}
	if index.Kind == Apply && index.Op == graph.OpConvert && index.DType == tensor.I64 {
		if from := index.Args[0]; from.DType.IsInteger() && from.DType.Bits() <= 32 { // narrow lanes are more
			index = from
		}
	}
	x.lookups++
	checked, limits := dim.Var("g"+strconv.Itoa(x.lookups), size), x.limits.of(index)
	return &Expr{
		Kind: Lookup, DType: data.DType, Index: checked, Loc: n.Loc, Args: []*Expr{index, x.gather(n, s, append(found, checked))},
		InBounds: limits.low >= 0 && limits.high < math.MaxInt64 && dim.Const(limits.high+1).AtMost(size),
	}
}

func knownIndex(e *Expr) (dim.Expr, bool) {
	if e.Kind == Literal {
		return dim.Const(int64(e.Bits)), e.DType == tensor.I64
	}
	return e.Index, e.Kind == Index && e.DType == tensor.I64
}
