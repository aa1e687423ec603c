package tflite

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var activationRules = map[string]rule{
	"ABS":          unary(graph.OpAbs),
	"CEIL":         unary(graph.OpCeil),
	"COS":          unary(graph.OpCos),
	"ELU":          single(func(n *node) *graph.Value { return n.Elu(n.real(0), 1) }),
	"EXP":          interpolatedIn16Bits(math.Exp, unary(graph.OpExp)),
	"FLOOR":        unary(graph.OpFloor),
	"GELU":         gelu,
	"HARD_SWISH":   single(hardSwish),
	"LEAKY_RELU":   single(leakyRelu),
	"LOG":          interpolatedIn16Bits(math.Log, unary(graph.OpLog)),
	"LOGISTIC":     sigmoidIn16Bits(tabledLogistic, unary(graph.OpLogistic)),
	"LOG_SOFTMAX":  single(func(n *node) *graph.Value { return n.LogSoftmax(n.real(0), n.lastAxis()) }),
	"NEG":          unary(graph.OpNeg),
	"PRELU":        single(prelu),
	"RELU":         clamp(intervals[relu]),
	"RELU6":        clamp(intervals[relu6]),
	"RELU_0_TO_1":  clamp(interval{0, 1}),
	"RELU_N1_TO_1": clamp(intervals[relu1]),
	"ROUND":        unary(graph.OpRound),
	"RSQRT":        interpolatedIn16Bits(func(x float64) float64 { return 1 / math.Sqrt(max(x, 0)) }, single(rsqrt)),
	"SIGN":         composite(nn.Builder.Sign),
	"SIN":          unary(graph.OpSin),
	"SOFTMAX":      single(softmax),
	"SQRT":         unary(graph.OpSqrt),
	"SQUARE":       composite(nn.Builder.Square),
	"TANH":         sigmoidIn16Bits(tabledTanh, unary(graph.OpTanh)),
}

func unary(op graph.Op) rule {
	return single(func(n *node) *graph.Value { return n.Apply(op, n.real(0)) })
}

func composite(f func(nn.Builder, *graph.Value) *graph.Value) rule {
	return single(func(n *node) *graph.Value { return f(n.Builder, n.real(0)) })
}

func (n *node) lastAxis() []int { return []int{n.axis(-1, n.in(0).Rank())} }

// gain is the ratio of the first input's scale to the output's.
func (n *node) gain() float64 { return float64(n.scale(n.operand(0))) / float64(n.scale(n.output())) }

func clamp(limits interval) rule {
	return single(func(n *node) *graph.Value {
		if !n.isInteger(0) {
			return n.limit(n.real(0), limits)
		}
		return n.requantize(n.centred(0), n.gain(), limits)
	})
}

func rsqrt(n *node) *graph.Value { return n.Reciprocal(n.Apply(graph.OpSqrt, n.real(0))) }

func gelu(n *node) []*graph.Value {
	if approximate := n.options.flag(0); approximate {
		return interpolatedIn16Bits(func(x float64) float64 {
			return x / 2 * (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x)))
		}, composite(nn.Builder.GeluTanh))(n)
	}
	return interpolatedIn16Bits(func(x float64) float64 { return x / 2 * math.Erfc(-x/math.Sqrt2) }, composite(nn.Builder.Gelu))(n)
}

// bySign scales the coded first input where it is not negative, and elsewhere other integers, by a slope besides.
func (n *node) bySign(others *graph.Value, slope float64) *graph.Value {
	x := n.centred(0)
	return n.Elementwise(graph.OpSelect, n.WithNumber(graph.OpLt, x, 0),
		n.requantize(others, n.gain()*slope, unlimited), n.requantize(x, n.gain(), unlimited))
}

func leakyRelu(n *node) *graph.Value {
	alpha := n.options.float(0)
	if !n.isInteger(0) || alpha < 0 {
		return n.LeakyRelu(n.real(0), alpha)
	}
	return n.bySign(n.centred(0), alpha)
}

func prelu(n *node) *graph.Value {
	if !n.isInteger(0, 1) {
		both := n.Align(n.real(0), n.real(1))
		return n.PRelu(both[0], both[1])
	}
	return n.bySign(n.Elementwise(graph.OpMul, n.centred(0), n.centred(1)), float64(n.scale(n.operand(1))))
}

func hardSwish(n *node) *graph.Value {
	if !n.isInteger(0) || n.in(0).DType == tensor.I16 {
		return n.HardSwish(n.real(0))
	}
	x, y := n.operand(0), n.output()
	low, high := codeRange(y.dtype())
	unit := n.scale(x) / 128
	return n.lookUp(n.in(0), y.dtype(), func(code int64) int64 {
		return min(max(fixedHardSwish((code-n.zero(x))*128, unit, n.scale(y))+n.zero(y), low), high)
	})
}

func softmax(n *node) *graph.Value {
	beta := n.options.float(0)
	if n.isIn16Bits() {
		return softmaxIn16Bits(n, beta)
	}
	x := n.real(0)
	if beta != 1 {
		x = n.Scale(x, beta)
	}
	return n.Softmax(x, n.lastAxis())
}

// softmaxIn16Bits reads both the exponential and the reciprocal from tables.
func softmaxIn16Bits(n *node, beta float64) *graph.Value {
	const span = 10 // of the exponential's table
	x, axes := n.Convert(n.in(0), tensor.I32), n.lastAxis()
	perRow := func(v *graph.Value) *graph.Value { return n.BroadcastFrom(v, x.Shape, 0) }
	below := n.Apply(graph.OpSub, x, perRow(n.Fold(graph.OpMax, x, axes)))
	below = n.rescale(below, float64(n.scale(n.operand(0))*float32(beta))/(span/65535.0), tensor.I32)
	terms := n.interpolate(n.narrow(n.plus(below, math.MaxInt16)), math.Exp, interval{-span, 0}, interval{-1, 1})

	// The sum is 2^exponent times 1 and a fraction, as a float is.
	bits := n.Bitcast(n.Convert(n.Sum(terms, axes), tensor.F64), tensor.I64)
	exponent := n.Convert(n.plus(n.WithNumber(graph.OpShr, bits, 52), -1023), tensor.I32)
	fraction := n.WithNumber(graph.OpShr, n.plus(n.WithNumber(graph.OpAnd, bits, 1<<52-1), 1<<35), 36)
	fraction = n.narrow(n.plus(fraction, math.MinInt16))
	reciprocal := n.interpolate(fraction, func(x float64) float64 { return 1 / (1 + x) }, interval{0, 1}, interval{-1, 1})
	return n.asOutput(n.Clamp(n.ScaleIn64Bits(terms, perRow(reciprocal), perRow(exponent), false), 0, math.MaxInt16))
}
