package tflite

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The fused activations.
const (
	noActivation = iota
	relu
	relu1
	relu6
	tanh
)

// An interval limits a result.
type interval struct{ low, high float64 }

var (
	unlimited = interval{math.Inf(-1), math.Inf(1)}
	intervals = map[int]interval{noActivation: unlimited, relu: {0, math.Inf(1)}, relu1: {-1, 1}, relu6: {0, 6}}
)

// fused returns the activation that an option names.
func (n *node) fused(slot int) interval {
	limits, ok := intervals[n.options.enum(slot)]
	if !ok {
		n.refuse("fused activation %d", n.options.enum(slot))
	}
	return limits
}

func (n *node) limit(x *graph.Value, to interval) *graph.Value {
	if x.DType.IsUnsigned() {
		to.low = max(to.low, 0)
	}
	if !math.IsInf(to.low, 0) {
		x = n.WithNumber(graph.OpMax, x, to.low)
	}
	if !math.IsInf(to.high, 0) {
		x = n.WithNumber(graph.OpMin, x, to.high)
	}
	return x
}

func (x *operand) isQuantized() bool {
	return x.kind.isPlain() && (x.dtype().IsInteger() || x.dtype().IsStorage()) && (len(x.scales) > 0 || x.blocks != nil)
}

// isCoded reports whether an operand is an activation that the integer kernels take.
func (x *operand) isCoded() bool {
	return x.isQuantized() && len(x.scales) == 1 && slices.Contains([]tensor.DType{tensor.I8, tensor.U8, tensor.I16}, x.dtype())
}

// isInteger reports whether the output and some inputs are coded.
func (n *node) isInteger(inputs ...int) bool {
	return n.output().isCoded() && !slices.ContainsFunc(inputs, func(i int) bool { return !n.operand(i).isCoded() })
}

func codeRange(dtype tensor.DType) (low, high int64) {
	if dtype.IsUnsigned() {
		return 0, 1<<min(dtype.Bits(), 32) - 1
	}
	high = 1<<(min(dtype.Bits(), 32)-1) - 1
	return -high - 1, high
}

// scale returns the one scale of a whole tensor.
func (n *node) scale(x *operand) float32 {
	if len(x.scales) != 1 {
		n.refuse("%d scales for tensor %q", len(x.scales), x.name)
	}
	if scale := float64(x.scales[0]); !(scale > 0) || math.IsInf(scale, 1) {
		n.Failf("tensor %q cannot have the scale %g", x.name, scale)
	}
	return x.scales[0]
}

// zero returns the one zero point of a whole tensor.
func (n *node) zero(x *operand) int64 {
	if len(x.zeros) == 0 {
		return 0
	}
	if slices.Min(x.zeros) != slices.Max(x.zeros) {
		n.refuse("zero points that differ within tensor %q", x.name)
	}
	if low, high := codeRange(x.dtype()); x.zeros[0] < low || x.zeros[0] > high {
		n.Failf("tensor %q of %s cannot have the zero point %d", x.name, x.kind, x.zeros[0])
	}
	return x.zeros[0]
}

// centre returns codes less their zero point, in i32.
func (n *node) centre(codes *graph.Value, x *operand) *graph.Value {
	// A PAD with the zero point is moved to where a convolution's own would be, so that it costs no copy.
	if pad := codes.Base().From(graph.OpPad); pad != nil && pad.Args[1].Splat() != nil && pad.Args[1].Splat().Int(0) == n.zero(x) {
		args := []*graph.Value{n.centre(codes.Node.Args[0], x)}
		if codes.Node == pad {
			args = append(args, n.Integer(tensor.I32, 0))
		}
		return n.Copy(codes.Node, args)[0]
	}
	if codes.DType.IsStorage() {
		codes = n.Cast(codes, tensor.I8, nn.Rounding{})
	}
	if codes.DType.Size() == 1 {
		return n.Centre(codes, n.Integer(codes.DType, n.zero(x)))
	}
	return n.plus(n.Convert(codes, tensor.I32), -n.zero(x))
}

func (n *node) centred(i int) *graph.Value { return n.centre(n.in(i), n.operand(i)) }

func (n *node) plus(x *graph.Value, c int64) *graph.Value {
	if c == 0 {
		return x
	}
	return n.WithNumber(graph.OpAdd, x, float64(c))
}

func (n *node) quantizationOf(x *operand) nn.Quantization {
	if b := x.blocks; b != nil {
		part := func(index int) *graph.Value {
			if index < 0 || index >= len(b.tensors) || !b.tensors[index].isConstant() || len(x.shape) == 0 || b.size < 1 {
				n.Failf("tensor %q cannot have blocks of %d with the scales or zero points in tensor %d", x.name, b.size, index)
			}
			return n.Constant(n.load(b.tensors[index]))
		}
		q := nn.Quantization{Scale: part(b.scales), Axis: len(x.shape) - 1, Block: b.size}
		if b.zeros != absent {
			q.Zero = part(b.zeros)
		}
		return q
	}
	q := nn.Quantization{Scale: nn.ListOf(n.Builder, tensor.F32, x.scales)}
	if len(x.scales) > 1 && len(x.shape) > 1 { // a vector has no other axis, whatever it says
		q.Axis = n.axis(x.axis, len(x.shape))
	}
	if slices.ContainsFunc(x.zeros, func(zero int64) bool { return zero != 0 }) {
		q.Zero = nn.ListOf(n.Builder, x.dtype(), x.zeros)
	}
	return q
}

func (n *node) dequantize(codes *graph.Value, x *operand) *graph.Value {
	return n.Dequantize(codes, n.quantizationOf(x), tensor.F32)
}

// roundAway rounds halves away from zero. Adding a half itself would carry the number just below it.
func (n *node) roundAway(x *graph.Value) *graph.Value {
	almostHalf := math.Nextafter(0.5, 0)
	if x.DType == tensor.F32 {
		almostHalf = float64(math.Nextafter32(0.5, 0))
	}
	nudge := n.Apply(graph.OpSelect, n.WithNumber(graph.OpLt, x, 0), n.Like(x, -almostHalf), n.Like(x, almostHalf))
	return n.Apply(graph.OpTrunc, n.Apply(graph.OpAdd, x, nudge))
}

// quantize returns an operand's codes for some numbers.
func (n *node) quantize(v *graph.Value, x *operand) *graph.Value {
	if x.blocks != nil || !x.dtype().IsInteger() {
		n.refuse("quantising in blocks, or to floats")
	}
	q := n.quantizationOf(x)
	along := func(op graph.Op, v, list *graph.Value) *graph.Value {
		if list != nil && list.Shape[0].Is(1) {
			return n.Elementwise(op, v, n.Convert(n.Reshape(list, nil), v.DType))
		}
		return n.ApplyFrom(op, v, list, q.Axis)
	}
	if len(x.zeros) > 0 {
		q.Zero = nn.ListOf(n.Builder, tensor.F32, x.zeros)
	}
	codes := along(graph.OpAdd, n.roundAway(along(graph.OpDiv, n.Convert(v, tensor.F32), q.Scale)), q.Zero)
	if low, high := codeRange(x.dtype()); x.dtype().IsStorage() {
		codes = n.Clamp(codes, float64(low), float64(high))
	}
	return n.Cast(codes, x.dtype(), nn.Rounding{})
}

// codeLimits returns an interval in an operand's codes.
func (n *node) codeLimits(x *operand, limits interval) (low, high int64) {
	low, high = codeRange(x.dtype())
	code := func(number float64) int64 {
		return int64(min(max(math.Round(float64(float32(number)/n.scale(x)))+float64(n.zero(x)), float64(low)), float64(high)))
	}
	return code(limits.low), code(limits.high)
}

// into says how integers become an operand's codes. Several scales lie along the last axis.
func (n *node) into(x *operand, limits interval, scales ...nn.FixedPoint) nn.Requantization {
	r := nn.Requantization{Scales: scales, RoundTwice: true, To: x.dtype(), Zero: n.zero(x), Limited: true}
	r.Low, r.High = n.codeLimits(x, limits)
	return r
}

// requantize scales integers to the output's codes.
func (n *node) requantize(v *graph.Value, scale float64, limits interval) *graph.Value {
	return n.Requantize(v, n.into(n.output(), limits, nn.FixedPointOf(scale)))
}

// rescale scales integers to others, whose zero point is 0.
func (n *node) rescale(v *graph.Value, scale float64, to tensor.DType) *graph.Value {
	return n.Convert(n.Requantize(v, nn.Requantization{Scales: []nn.FixedPoint{nn.FixedPointOf(scale)}, RoundTwice: true, To: to}), tensor.I32)
}

// saturate converts integers to the nearest of an operand's codes within limits.
func (n *node) saturate(v *graph.Value, x *operand, limits interval) *graph.Value {
	low, high := n.codeLimits(x, limits)
	return n.Convert(n.Clamp(v, float64(low), float64(high)), x.dtype())
}

// scaleInto scales integers to an operand's codes.
func (n *node) scaleInto(x *operand, v *graph.Value, scale float32) *graph.Value {
	return n.Requantize(v, n.into(x, unlimited, nn.FixedPointOf(float64(scale))))
}

// halve divides signed integers by 2^count, and rounds halves away from zero.
func (n *node) halve(x *graph.Value, count int) *graph.Value {
	sign := n.WithNumber(graph.OpShr, x, float64(x.DType.Bits()-1))
	return n.WithNumber(graph.OpShr, n.Apply(graph.OpAdd, n.plus(x, 1<<(count-1)), sign), float64(count))
}
