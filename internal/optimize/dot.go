package optimize

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

// product names the axes of a dot of [B..., M..., K...] by [B..., K..., N...].
type product struct {
	x, y       *graph.Value
	to         tensor.DType // of the result
	b, m, k, n int          // how many axes of each kind
}

func (p product) rows() dim.Shape    { return p.x.Shape[p.b : p.b+p.m] }
func (p product) columns() dim.Shape { return p.y.Shape[p.b+p.k:] }
func (p product) shape() dim.Shape   { return slices.Concat(p.x.Shape[:p.b+p.m], p.columns()) }

// swapGroups returns the order that exchanges the two groups of axes after the batch.
func swapGroups(batch, first, second int) []int {
	return slices.Concat(graph.AxisRange(0, batch), graph.AxisRange(batch+first, batch+first+second), graph.AxisRange(batch, batch+first))
}

func (l *layout) dot(x, y *graph.Value, to tensor.DType, batch, contract int) *graph.Value {
	p := product{x, y, to, batch, x.Rank() - batch - contract, contract, y.Rank() - batch - contract}
	switch {
	case l.isConstant(x) && !l.isConstant(y) && !p.rows().Count().Is(1):
		// Packing a constant costs nothing at run time.
		swapped := l.dot(l.transpose(y, swapGroups(p.b, p.k, p.n)), l.transpose(x, swapGroups(p.b, p.m, p.k)), to, batch, contract)
		return l.transpose(swapped, swapGroups(p.b, p.n, p.m))
	case p.columns().Count().Is(1), p.rows().Count().Is(1) && !l.isConstant(y):
		return l.dotAsSum(p)
	}
	if v := l.cachedDot(p); v != nil {
		return v
	}
	if v := l.slidingDot(p); v != nil {
		return v
	}
	return l.packedDot(p)
}

func sumType(t tensor.DType) tensor.DType {
	if t.IsFloat() && t.Bits() < 32 {
		return tensor.F32
	}
	return t
}

// convertBase converts what x is a view of, so that each element is converted once.
func (l *layout) convertBase(x *graph.Value, to tensor.DType) *graph.Value {
	if x.DType == to || x == x.Base() {
		return l.Convert(x, to)
	}
	return l.Copy(x.Node, []*graph.Value{l.convertBase(x.Node.Args[0], to)})[0]
}

// dotAsSum serves products with a vector, where packing would cost as much as the product.
func (l *layout) dotAsSum(p product) *graph.Value {
	space := slices.Concat(p.x.Shape, p.columns())
	inner := graph.AxisRange(p.b+p.m, p.b+p.m+p.k)
	factors := []*graph.Value{
		l.broadcast(p.x, space, graph.AxisRange(0, p.x.Rank())),
		l.broadcast(p.y, space, slices.Concat(graph.AxisRange(0, p.b), graph.AxisRange(p.b+p.m, len(space)))),
	}
	return l.sumOfProducts(factors, inner, p.to)
}

// sumOfProducts multiplies two values of one shape, and sums over some axes.
func (l *layout) sumOfProducts(factors []*graph.Value, inner []int, to tensor.DType) *graph.Value {
	wide := sumType(to)
	factors, order := l.untranspose(factors)
	terms := l.Apply(graph.OpMul, l.Convert(factors[0], wide), l.Convert(factors[1], wide))
	sum := l.reduce([]*graph.Value{l.transpose(terms, order)}, []*graph.Value{l.Identity(graph.OpAdd, wide)}, inner, graph.CombinerBody(graph.OpAdd, wide))[0]
	sum, order = l.stored(sum)
	return l.transpose(l.Convert(sum, to), order)
}

// packedDot walks the rows and the sum in the order in which x is stored.
func (l *layout) packedDot(p product) *graph.Value {
	_, stored := l.stored(p.x)
	batch := graph.AxisRange(0, p.b)
	rows := sortedBy(graph.AxisRange(p.b, p.b+p.m), stored)
	inner := sortedBy(graph.AxisRange(p.b+p.m, p.x.Rank()), stored)
	// Each element of x is read once for every panel, but a panel is widened a vector at a time.
	x := l.convertBase(l.joinHeads(l.transpose(p.x, slices.Concat(batch, rows, inner))), sumType(p.x.DType))

	for i := range inner {
		inner[i] -= p.m
	}
	columns := p.columns().Count()
	y := l.transpose(p.y, slices.Concat(batch, inner, graph.AxisRange(p.b+p.k, p.y.Rank())))
	y = l.reshape(y, append(slices.Clone(y.Shape[:p.b+p.k]), columns))
	v := l.codedDot(p, x, y)
	if k := nonUnitAxes(y.Shape[:p.b+p.k]); v == nil && p.b == 0 && len(k) == 1 && !l.roundsToBFloat(p, x, y) {
		v = l.pairedDot(p, l.reshape(x, append(slices.Clone(x.Shape[:p.m]), y.Shape[k[0]])), l.reshape(y, dim.Shape{y.Shape[k[0]], columns}))
	}
	if v == nil {
		v = l.plainDot(p, x, y)
	}
	order := slices.Concat(batch, rows, graph.AxisRange(p.b+p.m, p.b+p.m+p.n))
	return l.transpose(l.reshape(l.Convert(v, p.to), graph.Pick(p.shape(), order)), graph.Invert(order))
}

// plainDot multiplies x by y [B..., K..., columns].
func (l *layout) plainDot(p product, x, y *graph.Value) *graph.Value {
	attrs := graph.Attrs{Batch: p.b, Contract: p.k, Shape: y.Shape[y.Rank()-1:]}
	if p.isInteger() {
		x, y = l.integerOperands(x, y, &attrs)
	}
	if l.skipsZeros(p, x, y) {
		attrs.Form = graph.SparseDot
	}
	packed, split := l.panels(p, y, x.DType, l.panelWidth(p, l.tileRows(p)))
	if split != nil {
		x, attrs.Contract = l.reshape(x, slices.Concat(x.Shape[:x.Rank()-1], split)), p.k-1+len(split)
	}
	v := l.Emit(graph.OpPackedDot, attrs, x, packed)[0]
	if p.b == 0 && split == nil && !p.isInteger() {
		if fast := l.withWinograd(v, x, y); fast != v {
			return fast // which saves more than bf16 would
		}
	}
	if l.roundsToBFloat(p, x, y) {
		return l.bfloatDot(p, x, y)
	}
	return v
}

func (l *layout) tileRows(p product) func(vectors int) int {
	if p.isInteger() {
		return l.machine.ForIntegers().TileRows
	}
	return l.machine.TileRows
}

// panelWidth picks the register tile that computes the product soonest.
func (l *layout) panelWidth(p product, tileRows func(vectors int) int) int {
	const (
		inFlight     = 8 // independent multiply-adds that keep the units busy
		maxVectors   = 8
		streamedRows = 3
	)
	lanes := l.machine.Lanes(p.x.DType.Bits())
	if l.machine.Interpreted {
		return lanes
	}
	widest := maxVectors
	if p.isInteger() { // its panel is widened into registers, where a float's may be read in place
		widest = min(widest, l.machine.ForIntegers().VectorRegisters/3)
	}
	height, columns := max(p.rows().Count().Guess(), 1), max(p.columns().Count().Guess(), 1)
	if !p.rows().Count().IsConst() { // a guess may be far too low
		height = max(height, maxFewRows)
	} else if height <= streamedRows && p.b == 0 && !l.staysInCache && comesFromAfar(p.y, l.machine) && l.isConstant(p.y) && !l.sources.grows(p.y) {
		return 2 * lanes // a tile takes several such panels, each a stream from memory
	}
	best, bestCost := 0, math.Inf(1)
	for vectors := 1; vectors <= widest; vectors++ {
		rows := int(min(int64(tileRows(vectors)), height))
		width := int64(vectors * lanes)
		// One step of the sum is bound by its multiply-adds, its loads or their
		// latency. Loads from the panel come from further away than the rows'.
		step := float64(max(rows*vectors, rows+vectors, inFlight)) + 0.1*float64(rows) + 0.3*float64(vectors)
		if cost := float64((columns+width-1)/width) * step / float64(rows); cost < bestCost {
			best, bestCost = int(width), cost
		}
	}
	return best
}

// productsFit reports whether the operands of all a function's products fit the second cache together, as a recurrent step's may.
func productsFit(f *graph.Func, machine target.Machine) bool {
	room := int64(machine.L2Bytes) * 7 / 8
	for _, n := range f.Nodes {
		if n.Op == graph.OpDot && room >= 0 {
			room -= n.Args[0].Bytes().Guess() + n.Args[1].Bytes().Guess()
		}
	}
	return room >= 0
}
