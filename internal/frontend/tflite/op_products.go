package tflite

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var productRules = map[string]rule{
	"BATCH_MATMUL":      single(batchMatMul),
	"CONV_2D":           single(conv2D),
	"CONV_3D":           single(conv3D),
	"CONV_3D_TRANSPOSE": single(conv3DTranspose),
	"DEPTHWISE_CONV_2D": single(depthwiseConv2D),
	"FULLY_CONNECTED":   single(fullyConnected),
	"TRANSPOSE_CONV":    single(transposeConv),
}

// A layer sums products of data and weights, adds a bias along the result's last axis, and limits it.
type layer struct {
	data, weights, bias int // inputs
	channelAxis         int // of the weights, along which they may have a scale for each result
	limits              interval
	product             func(data, weights *graph.Value) *graph.Value
	// roundsOnce says that LiteRT scales the sums by a float, and not in fixed point.
	roundsOnce bool
	// coarse, unless nil, rounds float data to the 8 bits in which it meets quantised weights.
	coarse func(*graph.Value) *graph.Value
}

func (n *node) layer(l layer) *graph.Value {
	if n.isInteger(l.data) && n.operand(l.weights).isQuantized() {
		return n.integerLayer(l)
	}
	x, w := n.real(l.data), n.operand(l.weights)
	if l.coarse != nil && w.isQuantized() && w.dtype().IsInteger() {
		x = l.coarse(x)
	}
	y := l.product(x, n.Convert(n.real(l.weights), x.DType))
	if n.has(l.bias) {
		y = n.ApplyFrom(graph.OpAdd, y, n.Flat(n.real(l.bias)), y.Rank()-1)
	}
	return n.limit(y, l.limits)
}

func (n *node) integerLayer(l layer) *graph.Value {
	x, w, y := n.operand(l.data), n.operand(l.weights), n.output()
	if w.blocks != nil || !w.dtype().IsInteger() || len(w.scales) > 1 && w.axis != l.channelAxis {
		n.refuse("weights that are not integers with a scale for each result")
	}
	sums := n.exactSums(l)
	if n.has(l.bias) {
		sums = n.ApplyFrom(graph.OpAdd, sums, n.Flat(n.integers(l.bias)), sums.Rank()-1)
	}
	r := n.into(y, l.limits)
	r.Axis = sums.Rank() - 1
	for _, scale := range w.scales {
		both := float64(n.scale(x)) * float64(scale)
		if x.dtype() == tensor.U8 && !l.roundsOnce {
			both = float64(float32(both))
		}
		f := nn.FixedPointOf(both / float64(n.scale(y)))
		if sums.DType == tensor.I64 && !l.roundsOnce && f.Shift > 16 { // to leave room for the sums, the multiplier has 15 bits
			f = nn.FixedPoint{Multiplier: int32(min((int64(f.Multiplier)+1<<15)>>16, math.MaxInt16)), Shift: f.Shift - 16}
		}
		r.Scales = append(r.Scales, f)
	}
	r.RoundTwice = sums.DType == tensor.I32 && !l.roundsOnce
	return n.Requantize(sums, r)
}

// exactSums gives i32 for 8-bit data, as it does for 16-bit data with an i32 bias, and otherwise i64.
func (n *node) exactSums(l layer) *graph.Value {
	x, weights := n.in(l.data), n.centred(l.weights)
	if n.operand(l.weights).dtype() == tensor.I16 || x.DType == tensor.I16 && n.zero(n.operand(l.data)) != 0 {
		return n.Convert(l.product(n.Convert(n.centred(l.data), tensor.F64), n.Convert(weights, tensor.F64)), tensor.I64)
	}
	if x.DType != tensor.I16 {
		return l.product(n.centred(l.data), weights)
	}
	wide := tensor.I64
	if n.has(l.bias) && n.in(l.bias).DType == tensor.I32 {
		wide = tensor.I32
	}
	// A product for each byte cannot overflow, and takes the integer kernels.
	part := func(bytes *graph.Value) *graph.Value {
		return n.Convert(l.product(n.Centre(bytes, nil), weights), wide)
	}
	upper, lower := part(n.Convert(n.WithNumber(graph.OpShr, x, 8), tensor.I8)), part(n.Convert(x, tensor.U8))
	return n.Apply(graph.OpAdd, n.WithNumber(graph.OpShl, upper, 8), lower)
}

// coarsen returns a function that rounds to 8 bits over the range of each run of a tensor's last axes.
func (n *node) coarsen(axes int, asymmetric bool) func(*graph.Value) *graph.Value {
	return func(x *graph.Value) *graph.Value {
		last := graph.AxisRange(n.atLeast(x, axes).Rank()-axes, x.Rank())
		spread := func(v *graph.Value) *graph.Value { return n.BroadcastFrom(v, x.Shape, 0) }
		orOne := func(v *graph.Value) *graph.Value {
			return n.Apply(graph.OpSelect, n.WithNumber(graph.OpEq, v, 0), n.Like(v, 1), v)
		}
		var scale, zero *graph.Value
		if asymmetric {
			low, high := n.WithNumber(graph.OpMin, n.Fold(graph.OpMin, x, last), 0), n.Relu(n.Fold(graph.OpMax, x, last))
			scale = orOne(n.WithNumber(graph.OpDiv, n.Apply(graph.OpSub, high, low), math.MaxUint8))
			zero = n.Convert(n.roundAway(n.Apply(graph.OpSub, n.Like(low, math.MinInt8), n.Apply(graph.OpDiv, low, scale))), tensor.I8)
		} else {
			scale = orOne(n.WithNumber(graph.OpDiv, n.Fold(graph.OpMax, n.Apply(graph.OpAbs, x), last), math.MaxInt8))
		}
		steps := n.Apply(graph.OpMul, x, spread(n.Reciprocal(scale)))
		if zero != nil {
			zero = spread(zero)
			steps = n.Apply(graph.OpAdd, steps, n.Convert(zero, x.DType))
		}
		return n.Apply(graph.OpMul, n.Convert(n.Centre(n.Convert(n.roundAway(steps), tensor.I8), zero), x.DType), spread(scale))
	}
}

func fullyConnected(n *node) *graph.Value {
	if _, spec := n.options.vector(5, "quant_spec", 1); n.options.enum(1) != 0 || len(spec) > 0 {
		n.refuse("shuffled weights, or a quant_spec")
	}
	x, terms := n.in(0), n.ranked(n.in(1), 2).Shape[1]
	if keepsRank := n.options.flag(2); !keepsRank {
		// The rows are made before the layer, since each may be rounded by itself.
		defer n.substitute(0, n.ReshapeInferring(x, dim.Shape{dim.Const(-1), terms}))()
	}
	l := layer{
		data: 0, weights: 1, bias: 2, limits: n.fused(0), roundsOnce: true,
		product: func(x, w *graph.Value) *graph.Value { return n.MatMul(n.atLeast(x, 1), n.Transpose(w, []int{1, 0})) },
	}
	if n.operand(1).blocks == nil {
		l.coarse = n.coarsen(1, n.options.flag(3))
	}
	return n.layer(l)
}

// substitute gives an input another value, until the returned function is called.
func (n *node) substitute(i int, v *graph.Value) (restore func()) {
	own, other := n.operator, *n.operator
	other.inputs = slices.Clone(own.inputs)
	other.inputs[i] = new(*own.inputs[i])
	n.operator, n.values[other.inputs[i]] = &other, v
	return func() { n.operator = own }
}

func batchMatMul(n *node) *graph.Value {
	turned := func(v *graph.Value, slot int) *graph.Value {
		rank := n.atLeast(v, 2).Rank()
		if !n.options.flag(slot) {
			return v
		}
		return n.Transpose(v, append(graph.AxisRange(0, rank-2), rank-1, rank-2))
	}
	defer n.substitute(0, turned(n.in(0), 0))()
	channelAxis := n.in(1).Rank() - 1
	if n.options.flag(1) {
		channelAxis--
	}
	return n.layer(layer{
		data: 0, weights: 1, bias: len(n.inputs), channelAxis: channelAxis, limits: unlimited, coarse: n.coarsen(1, n.options.flag(2)),
		product: func(x, w *graph.Value) *graph.Value { return n.MatMul(x, turned(w, 1)) },
	})
}
