package torch

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

var division = table{
	"div.Tensor div.Scalar div div.int div.float":     binary(apply(graph.OpDiv)),
	"true_divide.Tensor true_divide.Scalar":           binary(apply(graph.OpDiv)),
	"div.Tensor_mode div.Scalar_mode":                 op(3, divideRounding),
	"floor_divide floor_divide.Scalar floordiv.int":   binary(floorDivide),
	"remainder.Tensor remainder.Scalar remainder.int": binary(remainder),
	"remainder.Scalar_Tensor":                         binary(remainder),
	"fmod.Tensor fmod.Scalar fmod.int":                binary(apply(graph.OpRem)),
}

func divideRounding(c call) *graph.Value {
	both := c.Align(c.promoted(0), c.promoted(1))
	if c.given(2) && choice(c, 2, map[string]bool{"floor": true, "trunc": false}) {
		return floorDivide(c, both[0], both[1])
	}
	quotient := c.Apply(graph.OpDiv, both...)
	if c.given(2) && quotient.DType.IsFloat() {
		return c.Apply(graph.OpTrunc, quotient)
	}
	return quotient
}

// onSizes applies f if x and y are ints that follow from sizes, so that the result does too. It gives nil otherwise.
func (c call) onSizes(f func(x, divisor dim.Expr) dim.Expr, x, y *graph.Value) *graph.Value {
	if x.Rank() != 0 || x.DType != tensor.I64 {
		return nil
	}
	xs, xKnown := x.Ints()
	ys, yKnown := y.Ints()
	if !xKnown || !yKnown || !ys[0].NonNegative() || ys[0].Is(0) {
		return nil
	}
	c.Require(ys[0].Plus(-1), "a size is divided by 0")
	return c.Size(tensor.I64, c.Abridge(f(xs[0], ys[0])))
}

func remainder(c call, x, y *graph.Value) *graph.Value {
	if size := c.onSizes(dim.Mod, x, y); size != nil {
		return size
	}
	return c.FloorMod(x, y)
}

func floorDivide(c call, x, y *graph.Value) *graph.Value {
	if size := c.onSizes(dim.Div, x, y); size != nil {
		return size
	}
	rest := c.Apply(graph.OpRem, x, y)
	quotient := c.Apply(graph.OpDiv, c.Apply(graph.OpSub, x, rest), y)
	signsDiffer := c.Apply(graph.OpNe, c.WithNumber(graph.OpLt, rest, 0), c.WithNumber(graph.OpLt, y, 0))
	quotient = c.Apply(graph.OpSub, quotient, c.Convert(c.Apply(graph.OpAnd, signsDiffer, c.Convert(rest, tensor.Bool)), x.DType))
	if !x.DType.IsFloat() {
		return quotient
	}
	return c.Apply(graph.OpSelect, c.WithNumber(graph.OpEq, y, 0), c.Apply(graph.OpDiv, x, y), c.Apply(graph.OpRound, quotient))
}
