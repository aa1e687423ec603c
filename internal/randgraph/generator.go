package randgraph

import (
	"math/rand/v2"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

type (
	value  = *graph.Value
	values = []*graph.Value
)

// exactUpTo is how far each float type holds every whole number, so that the order of a sum is of no account.
var exactUpTo = map[tensor.DType]float64{tensor.F16: 1 << 11, tensor.F32: 1 << 24, tensor.F64: 1 << 53}

// generator writes a random graph. Its named sizes are n and m, and three of
// which only the caller knows more: same is n, unit is 1 or n, and even is even.
type generator struct {
	nn.Builder
	*rand.Rand
	dynamic    bool
	largest    Sizes
	maxCount   int // of a tensor's elements
	made       values
	magnitudes map[value]float64
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) graph(large bool) values {
	g.largest, g.maxCount = Sizes{"n": 19, "m": 6, "same": 19, "unit": 19, "even": 6}, 1<<13
	if g.oneIn(12) && large { // enough work for several workgroups
		g.largest["n"], g.largest["same"], g.largest["unit"], g.maxCount = 211, 211, 211, 1<<17
	}
	// An empty input binds every name, whichever others there turn out to be.
	g.Param(graph.Type{DType: tensor.Bool, Shape: append(dim.Fixed(0), named("n", "m", "same", "unit", "even")...)})
	first := graph.Type{DType: g.dtype(), Shape: g.shape(1 + g.IntN(4))}
	if fixed, ok := first.Shape.Ints(); ok && g.oneIn(5) {
		g.made = values{g.weights(first.DType, fixed...)}
	} else {
		g.made = values{g.Param(first)}
	}
	for length := 2 + g.IntN(pick(g, 4, 10, 24)); len(g.made) < length; {
		x := g.made[len(g.made)-1]
		if g.oneIn(5) {
			x = pick(g, g.made...)
		}
		y := pick(g, steps...)(g, x)
		if y != nil && y.Rank() <= 5 && g.isSmall(y.Shape) && (!y.DType.IsFloat() || g.magnitude(y) <= exactUpTo[y.DType]) {
			g.made = append(g.made, y)
		}
	}
	results := values{g.made[len(g.made)-1]}
	for g.oneIn(3) {
		results = append(results, pick(g, g.made...))
	}
	return results
}

func (g *generator) weights(dtype tensor.DType, shape ...int) value {
	return g.Constant(graphtest.SmallNumbers(g.Rand, dtype, shape...))
}

func named(names ...string) dim.Shape {
	s := make(dim.Shape, len(names))
	for i, name := range names {
		s[i] = dim.Symbol(name)
	}
	return s
}

func (g *generator) isSmall(s dim.Shape) bool {
	count, terms := 1, 1
	for _, size := range s {
		count, terms = count*max(g.largest.of(size), 1), terms*size.Terms()
	}
	return count <= g.maxCount && terms <= 16 && s.Count().Weight() <= 200
}

// magnitude bounds the size of a float's elements, and of every partial sum on the way to them.
func (g *generator) magnitude(v value) float64 {
	n := v.Node
	if known, ok := g.magnitudes[v]; ok || n == nil || !v.DType.IsFloat() {
		return max(known, 4)
	}
	most, sum, product := 4.0, 0.0, 1.0
	for _, arg := range n.Args {
		m := g.magnitude(arg)
		most, sum, product = max(most, m), sum+m, product*m
	}
	switch n.Op {
	case graph.OpIota:
		most = float64(g.largest.of(n.Shape[n.Axes[0]]))
	case graph.OpSize:
		most = float64(g.largest.of(n.Offsets[0]))
	case graph.OpAdd, graph.OpSub:
		most = sum
	case graph.OpMul:
		most = product
	case graph.OpDot:
		most = product * float64(g.largest.of(n.Args[1].Shape[n.Batch:n.Batch+n.Contract].Count()))
	case graph.OpScatter:
		most *= float64(1 + g.largest.of(n.Args[1].Shape.Count()))
	case graph.OpReduce, graph.OpScan:
		most *= float64(g.largest.of(graph.Pick(n.Args[0].Shape, n.Axes).Count()))
	}
	g.magnitudes[v] = max(most, 4)
	return g.magnitudes[v]
}

func (g *generator) dtype() tensor.DType {
	return pick(g, tensor.F32, tensor.F32, tensor.F32, tensor.F32, tensor.I32, tensor.I32, tensor.F64, tensor.I64, tensor.U8, tensor.I16, tensor.F16)
}

func (g *generator) size() dim.Expr {
	switch {
	case g.dynamic && g.oneIn(3):
		return dim.Symbol(pick(g, "n", "n", "n", "m", "m", "unit", "even"))
	case g.maxCount > 1<<13 && g.oneIn(3):
		return dim.Const(pick(g, 64, 97, 192, 600))
	case g.oneIn(60):
		return dim.Const(0)
	}
	return dim.Const(pick(g, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24, 32, 35, 100))
}

func (g *generator) shape(rank int) dim.Shape {
	for {
		s := make(dim.Shape, rank)
		for i := range s {
			s[i] = g.size()
		}
		if g.isSmall(s) {
			return s
		}
	}
}

// someAxes returns each axis or not, in order.
func (g *generator) someAxes(rank int) []int {
	return slices.DeleteFunc(graph.AxisRange(0, rank), func(int) bool { return g.oneIn(2) })
}

// operand returns a value of the given type, by preference a view of an earlier one.
func (g *generator) operand(dtype tensor.DType, s dim.Shape) value {
	for _, i := range g.Perm(len(g.made)) {
		if v := g.made[i]; v.DType == dtype && !g.oneIn(3) {
			if axes, ok := g.placeAxes(v.Shape, s); ok {
				if len(axes) == len(s) && graph.Pick(s, axes).Equal(v.Shape) {
					return g.Transpose(v, graph.Invert(axes))
				}
				return g.Broadcast(v, s, axes)
			}
			if v.Shape.Count().Equal(s.Count()) {
				return g.Reshape(v, s)
			}
		}
	}
	fixed, isFixed := s.Ints()
	plain := !slices.ContainsFunc(s, func(e dim.Expr) bool { return !e.IsConst() && e.Name() == "" })
	switch choice := g.IntN(10); {
	case choice < 3 && isFixed:
		return g.weights(dtype, fixed...)
	case choice < 6 && plain:
		return g.Param(graph.Type{DType: dtype, Shape: s})
	case choice == 6 && len(s) > 0:
		return g.Iota(graph.Type{DType: dtype, Shape: s}, g.IntN(len(s)))
	case choice == 7 && len(s) == 0:
		return g.Size(dtype, g.size())
	case choice == 7:
		order := g.Perm(len(s))
		return g.Transpose(g.operand(dtype, graph.Pick(s, order)), graph.Invert(order))
	}
	axes := g.someAxes(len(s))
	return g.Broadcast(g.operand(dtype, graph.Pick(s, axes)), s, axes)
}

// placeAxes finds for each axis of from one of to that it broadcasts to.
func (g *generator) placeAxes(from, to dim.Shape) (axes []int, ok bool) {
	free := graph.AxisRange(0, len(to))
	if g.oneIn(4) {
		free = g.Perm(len(to))
	}
	for _, size := range from {
		i := slices.IndexFunc(free, func(axis int) bool { return size.Is(1) || size.Equal(to[axis]) })
		if i < 0 {
			return nil, false
		}
		axes, free = append(axes, free[i]), slices.Delete(free, i, i+1)
	}
	return axes, true
}
