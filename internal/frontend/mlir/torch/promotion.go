package torch

import (
	"cmp"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// declared returns the element type of a result. The exporter has applied PyTorch's rules of promotion to find it.
func (c call) declared(i int) tensor.DType {
	if i >= len(c.Op.ResultTypes) || c.Op.ResultTypes[i].DType() == tensor.Invalid {
		c.Failf("result %d of %s must be a tensor or a number", i, c.Op.Name)
	}
	return c.Op.ResultTypes[i].DType()
}

// isNumber reports whether an operand is one of Python's numbers, and not a tensor.
func (c call) isNumber(i int) bool { return c.Op.OperandTypes[i].Name != tensorType }

// as converts x. A constant stays one, for the composites that look at their operands.
func (c call) as(x *graph.Value, to tensor.DType) *graph.Value {
	if known := x.Splat(); known != nil && x.DType != to && to.IsFloat() {
		return c.Fill(c.Scalar(to, known.Float(0)), x.Shape)
	}
	return c.Convert(x, to)
}

// promoted returns an operand in the type in which the operator computes: that of its result, or f32 for a narrower
// float. A number is not rounded to the narrower type first.
func (c call) promoted(i int) *graph.Value {
	x, to := c.Arg(i), c.declared(0)
	if !c.isNumber(i) {
		x = c.as(x, to)
	}
	if to == tensor.F16 || to == tensor.BF16 {
		to = tensor.F32
	}
	return c.as(x, to)
}

// real is promoted for an operator that gives floats.
func (c call) real(i int) *graph.Value {
	x := c.promoted(i)
	c.Need(tensor.DType.IsFloat, x)
	return x
}

// own returns an operand in the type of the result.
func (c call) own(i int) *graph.Value { return c.as(c.Arg(i), c.declared(0)) }

// compared returns the first two operands in their common type, which the result of a comparison does not show.
func (c call) compared() (x, y *graph.Value) {
	// A number or a tensor of rank 0 yields to a weightier operand, unless it is of a higher kind.
	weight := func(i int) int {
		if c.isNumber(i) {
			return 0
		}
		return 1 + min(c.Arg(i).Rank(), 1)
	}
	heavy, light := 0, 1
	if weight(0) < weight(1) {
		heavy, light = 1, 0
	}
	common := c.Arg(heavy).DType
	switch other := c.Arg(light).DType; {
	case weight(heavy) == weight(light):
		common = promote(common, other)
	case kind(other) <= kind(common):
	case c.isNumber(light) && other.IsFloat():
		common = tensor.F32
	default:
		common = other
	}
	both := c.Align(c.as(c.Arg(0), common), c.as(c.Arg(1), common))
	return both[0], both[1]
}

// kind puts bools before integers, and those before floats.
func kind(t tensor.DType) int {
	return slices.Index([]bool{t == tensor.Bool, t.IsInteger(), true}, true)
}

// promote is torch.promote_types.
func promote(a, b tensor.DType) tensor.DType {
	if cmp.Or(kind(a)-kind(b), a.Bits()-b.Bits()) < 0 {
		a, b = b, a
	}
	switch {
	case a == b || kind(a) != kind(b) || a.Bits() != b.Bits():
		return a
	case a.IsFloat():
		return tensor.F32
	}
	return lower.IntegerType(min(2*a.Bits(), 64), true)
}
