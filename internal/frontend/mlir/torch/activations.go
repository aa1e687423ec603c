package torch

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var activations = table{
	"relu":        op(1, func(c call) *graph.Value { return c.Relu(c.Arg(0)) }),
	"relu6":       op(1, func(c call) *graph.Value { return c.Clamp(c.Arg(0), 0, 6) }),
	"sigmoid":     function(primitive(graph.OpLogistic)),
	"silu":        function(func(b nn.Builder, x *graph.Value) *graph.Value { return b.Swish(x, 1) }),
	"mish":        function(nn.Builder.Mish),
	"hardswish":   function(nn.Builder.HardSwish),
	"hardsigmoid": function(func(b nn.Builder, x *graph.Value) *graph.Value { return b.HardSigmoid(x, 1.0/6, 0.5) }),
	"selu": function(func(b nn.Builder, x *graph.Value) *graph.Value {
		return b.Selu(x, 1.6732632423543772, 1.0507009873554805)
	}),
	"log_sigmoid": function(func(b nn.Builder, x *graph.Value) *graph.Value {
		return b.Apply(graph.OpNeg, b.Softplus(b.Apply(graph.OpNeg, x)))
	}),
	"leaky_relu": op(2, func(c call) *graph.Value { return c.LeakyRelu(c.real(0), c.float(1)) }),
	"celu":       op(2, func(c call) *graph.Value { return c.Celu(c.real(0), c.float(1)) }),
	"hardshrink": op(2, func(c call) *graph.Value { return c.Shrink(c.real(0), c.float(1), 0) }),
	"softshrink": op(2, func(c call) *graph.Value { return c.Shrink(c.real(0), c.float(1), c.float(1)) }),
	"elu":        op(4, elu),
	"gelu":       op(2, gelu),
	"glu":        op(2, glu),
	"logit":      op(2, logit),
	"prelu":      op(2, prelu),
	"softplus":   op(3, softplus),
	"threshold":  op(3, threshold),

	"softmax.int _softmax":         normalizing(nn.Builder.Softmax),
	"log_softmax.int _log_softmax": normalizing(nn.Builder.LogSoftmax),
	"_safe_softmax":                normalizing(safeSoftmax),

	"dropout feature_dropout alpha_dropout feature_alpha_dropout": op(3, dropout),
	"native_dropout": op(3, func(c call) []*graph.Value { return several(dropout(c), c.Like(c.Arg(0), 1)) }),
}

func elu(c call) *graph.Value {
	x := c.real(0)
	y := c.Elu(x, c.float(1))
	if c.float(3) != 1 { // which scales only the negative elements
		y = c.Apply(graph.OpSelect, c.Compare("gt", x, c.Like(x, 0)), x, c.Scale(c.Apply(graph.OpExpm1, c.Scale(x, c.float(3))), c.float(1)))
	}
	return c.Scale(y, c.float(2))
}

func gelu(c call) *graph.Value {
	return choice(c, 1, map[string]unaryFunc{"none": nn.Builder.Gelu, "tanh": nn.Builder.GeluTanh})(c.Builder, c.real(0))
}

func glu(c call) *graph.Value {
	halves := c.EqualParts(c.real(0), c.axis(1, c.Arg(0).Rank()), 2)
	return multiply(c, halves[0], c.Apply(graph.OpLogistic, halves[1]))
}

func logit(c call) *graph.Value {
	x := c.real(0)
	if c.given(1) {
		x = c.Clamp(x, c.float(1), 1-c.float(1))
	}
	return c.Log(c.Apply(graph.OpDiv, x, c.Apply(graph.OpSub, c.Like(x, 1), x)))
}

func prelu(c call) *graph.Value {
	x := c.atLeastVector(c.real(0))
	return c.PRelu(x, c.BroadcastFrom(c.real(1), x.Shape, min(1, x.Rank()-1)))
}

func softplus(c call) *graph.Value {
	x := c.real(0)
	scaled := c.Scale(x, c.float(1))
	return c.Apply(graph.OpSelect, c.Compare("gt", scaled, c.Like(x, c.float(2))), x, c.Scale(c.Softplus(scaled), 1/c.float(1)))
}

func threshold(c call) *graph.Value {
	return c.Elementwise(graph.OpSelect, c.Elementwise(graph.OpLe, c.own(0), c.own(1)), c.own(2), c.own(0))
}

func normalizing(f axesFunc) lower.Rule {
	return op(3, func(c call) *graph.Value {
		_, axis := c.along(1)
		return f(c.Builder, c.atLeastVector(c.real(0)), []int{axis})
	})
}

// safeSoftmax gives zeros for a row that is all -inf.
func safeSoftmax(b nn.Builder, x *graph.Value, axes []int) *graph.Value {
	hidden := b.Unsqueeze(b.WithNumber(graph.OpEq, b.Fold(graph.OpMax, x, axes), math.Inf(-1)), axes)
	return b.Elementwise(graph.OpSelect, hidden, b.Like(x, 0), b.Softmax(x, axes))
}

func dropout(c call) *graph.Value {
	c.refuseDropout(1, !c.given(2) || c.flag(2))
	return c.Arg(0)
}

func (c call) refuseDropout(probability int, training bool) {
	if training && c.float(probability) != 0 {
		c.Unsupportedf("dropout in training; call eval() before exporting")
	}
}
