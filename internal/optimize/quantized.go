package optimize

import (
	"cmp"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Quantized finds the values that are 8-bit codes, less a zero point and times
// a scale, and has their dots and maxima computed in integers and scaled
// afterwards. What lies between two layers is then the codes less their zero
// point, in 16 bits: such a tensor needs no correction for its zero point or padding.
func Quantized(f *graph.Func) error {
	if !slices.ContainsFunc(f.Nodes, widensCodes) {
		return nil
	}
	q := &quantizer{coded: map[*graph.Value]coded{}, compact: map[*graph.Value]*graph.Value{}, constant: map[*graph.Value]bool{}}
	return f.Rewrite(func(b *graph.Builder, n *graph.Node, args []*graph.Value) []*graph.Value {
		q.Builder = b
		if len(n.Results) != 1 {
			return b.Copy(n, args)
		}
		q.constant[n.Results[0]] = isFoldable(n, func(v *graph.Value) bool { return q.constant[v] })
		q.noteRepeats(n, args)
		if v := q.rewrite(n, args); v != nil {
			return []*graph.Value{v}
		}
		return b.Copy(n, args)
	})
}

// A quantizer's maps go from the values of the old function to those of the new.
type quantizer struct {
	*graph.Builder
	coded    map[*graph.Value]coded
	compact  map[*graph.Value]*graph.Value // see compactView
	constant map[*graph.Value]bool
}

// coded is a value as (codes - zero) * scale.
type coded struct {
	centred  *graph.Value // codes - zero, as i16
	codes    *graph.Value // nil once it is padded
	zero     *graph.Value // compact; nil if there is none
	level    *int64       // what every zero point is, if that is known
	scale    *graph.Value // compact; nil if there is none
	constant bool         // the codes are constant
	floored  bool         // padded with -inf, for which the least i16 stands
}

// maxExactTerms products of centred codes cannot overflow an i32.
const maxExactTerms = math.MaxInt32 / (math.MaxUint8 * math.MaxUint8)

func holdsCentred(t tensor.DType) bool {
	return t == tensor.I16 || t == tensor.I32 || t == tensor.I64 || t == tensor.F32
}

func widensCodes(n *graph.Node) bool {
	return n.Op == graph.OpConvert && holdsCentred(n.DType) && (n.Args[0].DType == tensor.I8 || n.Args[0].DType == tensor.U8)
}

// rewrite notes whether a node's result is coded, and returns a better form of it, or nil.
func (q *quantizer) rewrite(n *graph.Node, args []*graph.Value) *graph.Value {
	v := n.Results[0]
	switch {
	case widensCodes(n):
		q.coded[v] = coded{centred: q.Convert(args[0], tensor.I16), codes: args[0], level: new(int64), constant: q.constant[n.Args[0]]}
		return nil
	case n.Op == graph.OpMul && v.DType == tensor.F32:
		return q.scaled(n, args)
	case n.Op == graph.OpReduce && v.DType == tensor.I32:
		return q.depthwise(n)
	case len(args) == 0 || q.coded[n.Args[0]].centred == nil:
		return nil
	}
	switch c := q.coded[n.Args[0]]; {
	case n.Op == graph.OpConvert && holdsCentred(n.DType) && c.scale == nil:
		q.coded[v] = c
	case n.Op == graph.OpSub:
		q.subtracted(n, args, c)
	case n.Op.IsView():
		q.viewed(n, c)
	case n.Op == graph.OpPad:
		q.padded(n, c)
	case n.Op == graph.OpReduce:
		return q.maximum(n, c)
	case n.Op == graph.OpDot && q.coded[n.Args[1]].centred != nil && !n.IsIntegerDot():
		return q.dot(n)
	}
	return nil
}

func (c coded) isPlain() bool { return c.codes != nil && c.zero == nil && c.scale == nil }

func (q *quantizer) subtracted(n *graph.Node, args []*graph.Value, c coded) {
	zero := q.coded[n.Args[1]]
	if !c.isPlain() || !zero.isPlain() || c.codes.DType != zero.codes.DType {
		return
	}
	if c.level = commonValue(zero.codes); c.level == nil || *c.level != 0 {
		c.centred, c.zero = q.Apply(graph.OpSub, c.centred, zero.centred), q.compactOf(n, args, 1)
	}
	if c.level != nil {
		c.centred = cmp.Or(q.centredUnderPad(c.codes, *c.level), c.centred)
	}
	q.coded[n.Results[0]] = c
}

// centredUnderPad returns codes less their zero point if they were padded with it, and otherwise nil.
// Their producer can then write them centred, which saves a pass.
func (q *quantizer) centredUnderPad(codes *graph.Value, zero int64) *graph.Value {
	n := codes.Node
	switch {
	case n != nil && n.Op.IsView():
		if centred := q.centredUnderPad(n.Args[0], zero); centred != nil {
			return q.Copy(n, []*graph.Value{centred})[0]
		}
	case n != nil && n.Op == graph.OpPad && n.Args[1].Splat() != nil && n.Args[1].Splat().Int(0) == zero:
		wide := q.Convert(n.Args[0], tensor.I16)
		centred := q.Apply(graph.OpSub, wide, q.repeat(q.Integer(tensor.I16, zero), wide.Shape, nil))
		return q.Copy(n, []*graph.Value{centred, q.Integer(tensor.I16, 0)})[0]
	}
	return nil
}

// commonValue returns the integer that every element of v is known to be, or nil.
func commonValue(v *graph.Value) *int64 {
	n := v.Base().From(graph.OpConstant)
	if n == nil || n.Tensor.Len() == 0 {
		return nil
	}
	for i := range n.Tensor.Len() {
		if n.Tensor.Int(i) != n.Tensor.Int(0) {
			return nil
		}
	}
	return new(n.Tensor.Int(0))
}

// scaled makes a product read the centred codes, so that they are all that is stored.
func (q *quantizer) scaled(n *graph.Node, args []*graph.Value) *graph.Value {
	for i, arg := range n.Args {
		c := q.coded[arg]
		if c.centred == nil || c.scale != nil {
			continue
		}
		c.scale = q.compactOf(n, args, 1-i)
		if q.coded[n.Results[0]] = c; c.constant {
			return nil
		}
		return q.Apply(graph.OpMul, q.Convert(c.centred, tensor.F32), args[1-i])
	}
	return nil
}

func (q *quantizer) viewed(n *graph.Node, c coded) {
	for _, v := range []**graph.Value{&c.centred, &c.codes} {
		if *v != nil {
			*v = q.Copy(n, []*graph.Value{*v})[0]
		}
	}
	for _, v := range []**graph.Value{&c.zero, &c.scale} {
		if *v != nil {
			*v = q.compactView(n, *v)
		}
	}
	q.coded[n.Results[0]] = c
}

func (q *quantizer) padded(n *graph.Node, c coded) {
	fill, code := n.Args[1].Splat(), int64(0)
	switch {
	case fill == nil:
		return
	case c.scale != nil && isMinusInfinity(n.Args[1]):
		c.floored, code = true, math.MinInt16
	case fill.Bits(0) != 0:
		return
	}
	for axis, size := range n.Shape {
		if c.scale != nil && !c.scale.Shape[axis].Is(1) && !size.Equal(n.Args[0].Shape[axis]) {
			return
		}
	}
	c.centred, c.codes, c.zero = q.Copy(n, []*graph.Value{c.centred, q.Integer(tensor.I16, code)})[0], nil, nil
	q.coded[n.Results[0]] = c
}

func isMinusInfinity(v *graph.Value) bool {
	return v.DType.IsFloat() && v.Splat() != nil && math.IsInf(v.Splat().Float(0), -1)
}

// maximum takes the largest code, which a positive scale makes the largest number.
func (q *quantizer) maximum(n *graph.Node, c coded) *graph.Value {
	if op, ok := n.Body.Combiner(); !ok || op != graph.OpMax || !isMinusInfinity(n.Args[1]) || c.scale == nil || c.scale.Splat() == nil {
		return nil
	}
	scale := c.scale.Splat().Float(0)
	if !(scale > 0) || math.IsInf(scale, 1) {
		return nil
	}
	largest := q.Convert(q.ReduceWith(graph.OpMax, c.centred, n.Axes), tensor.F32)
	all := func(x float64) *graph.Value { return q.repeat(q.Scalar(tensor.F32, x), largest.Shape, nil) }
	isFloor := q.Apply(graph.OpEq, largest, all(math.MinInt16))
	return q.Apply(graph.OpSelect, isFloor, all(math.Inf(-1)), q.Apply(graph.OpMul, largest, all(scale)))
}

// side is an operand of a dot.
type side struct {
	coded
	summed []int // its axes K
	free   []int // where in the result its other axes go
}

func (s side) isEvenAlongSum(compact *graph.Value) bool {
	return compact == nil || graph.Pick(compact.Shape, s.summed).Count().Is(1)
}

func (q *quantizer) dot(n *graph.Node) *graph.Value {
	result, rows := n.Results[0], n.Args[0].Rank()-n.Contract
	sides := []side{
		{q.coded[n.Args[0]], graph.AxisRange(rows, rows+n.Contract), graph.AxisRange(0, rows)},
		{q.coded[n.Args[1]], graph.AxisRange(n.Batch, n.Batch+n.Contract), append(graph.AxisRange(0, n.Batch), graph.AxisRange(rows, result.Rank())...)},
	}
	if result.DType != tensor.I32 && !n.Args[0].Shape[rows:].Count().AtMost(dim.Const(maxExactTerms)) ||
		slices.ContainsFunc(sides, func(s side) bool { return s.floored || !s.isEvenAlongSum(s.scale) }) {
		return nil
	}
	sum := q.Convert(q.integerDot(n, sides), result.DType)
	var scale *graph.Value
	for _, s := range sides {
		if s.scale != nil && scale != nil {
			scale = q.Apply(graph.OpMul, scale, q.overResult(s.scale, s, result.Shape))
		} else if s.scale != nil {
			scale = q.overResult(s.scale, s, result.Shape)
		}
	}
	if scale == nil {
		return sum
	}
	return q.Apply(graph.OpMul, sum, scale)
}

// integerDot keeps constant weights in 8 bits, and makes up for their zero point afterwards.
func (q *quantizer) integerDot(n *graph.Node, sides []side) *graph.Value {
	attrs := graph.Attrs{DType: tensor.I32, Batch: n.Batch, Contract: n.Contract}
	factors, i := []*graph.Value{sides[0].centred, sides[1].centred}, 0
	if sides[1].constant {
		i = 1
	}
	weights, data := sides[i], sides[1-i]
	if !weights.constant || weights.codes == nil || !weights.isEvenAlongSum(weights.zero) {
		return q.Emit(graph.OpDot, attrs, factors...)[0]
	}
	middle := int64(0) // the code that becomes 0
	if factors[i] = weights.codes; weights.codes.DType == tensor.U8 {
		middle = 128
		factors[i] = q.Convert(q.Apply(graph.OpSub, weights.codes, q.repeat(q.Integer(tensor.U8, middle), weights.codes.Shape, nil)), tensor.I8)
	}
	sum := q.Emit(graph.OpDot, attrs, factors...)[0]
	if weights.level != nil && *weights.level == middle {
		return sum
	}
	excess := q.repeat(q.Integer(tensor.I32, -middle), sum.Shape, nil)
	if weights.zero != nil {
		excess = q.Apply(graph.OpAdd, excess, q.overResult(q.Convert(weights.zero, tensor.I32), weights, sum.Shape))
	}
	totals := q.ReduceWith(graph.OpAdd, q.Convert(data.centred, tensor.I32), data.summed)
	return q.Apply(graph.OpSub, sum, q.Apply(graph.OpMul, q.repeat(totals, sum.Shape, data.free), excess))
}

// overResult repeats what is compact for an operand, and even along the sum, over the dot's result.
func (q *quantizer) overResult(compact *graph.Value, s side, shape dim.Shape) *graph.Value {
	sizes := graph.Pick(compact.Shape, graph.OtherAxes(compact.Rank(), s.summed))
	varying := nonUnitAxes(sizes)
	return q.repeat(q.AssumeShape(compact, graph.Pick(sizes, varying)), shape, graph.Pick(s.free, varying))
}
