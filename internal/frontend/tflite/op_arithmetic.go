package tflite

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var arithmeticRules = map[string]rule{
	"ADD":                  addOrSubtract(graph.OpAdd),
	"ADD_N":                single(addAll),
	"ATAN2":                single(atan2),
	"BITCAST":              single(bitcast),
	"BITWISE_XOR":          binary(graph.OpXor),
	"BUCKETIZE":            single(bucketize),
	"CAST":                 cast,
	"DEQUANTIZE":           single(func(n *node) *graph.Value { return n.Cast(n.real(0), n.output().dtype(), nn.Rounding{}) }),
	"DIV":                  single(func(n *node) *graph.Value { return n.limit(n.applied(graph.OpDiv), n.fused(0)) }),
	"EQUAL":                binary(graph.OpEq),
	"FAKE_QUANT":           single(fakeQuant),
	"FLOOR_DIV":            single(floorDiv),
	"FLOOR_MOD":            single(func(n *node) *graph.Value { return n.FloorMod(n.real(0), n.real(1)) }),
	"GREATER":              reversed(graph.OpLt),
	"GREATER_EQUAL":        reversed(graph.OpLe),
	"LESS":                 binary(graph.OpLt),
	"LESS_EQUAL":           binary(graph.OpLe),
	"LOGICAL_AND":          binary(graph.OpAnd),
	"LOGICAL_NOT":          unary(graph.OpNot),
	"LOGICAL_OR":           binary(graph.OpOr),
	"MAXIMUM":              binary(graph.OpMax),
	"MINIMUM":              binary(graph.OpMin),
	"MUL":                  single(multiply),
	"NOT_EQUAL":            binary(graph.OpNe),
	"POW":                  single(func(n *node) *graph.Value { return n.Pow(n.real(0), n.real(1)) }),
	"QUANTIZE":             single(quantize),
	"RIGHT_SHIFT":          binary(graph.OpShr),
	"SELECT":               single(selectRows),
	"SELECT_V2":            single(func(n *node) *graph.Value { return n.Elementwise(graph.OpSelect, n.in(0), n.in(1), n.in(2)) }),
	"SQUARED_DIFFERENCE":   single(squaredDifference),
	"STABLEHLO_ADD":        binary(graph.OpAdd),
	"STABLEHLO_AND":        binary(graph.OpAnd),
	"STABLEHLO_MAXIMUM":    binary(graph.OpMax),
	"STABLEHLO_MINIMUM":    binary(graph.OpMin),
	"STABLEHLO_MULTIPLY":   binary(graph.OpMul),
	"STABLEHLO_SHIFT_LEFT": binary(graph.OpShl),
	"SUB":                  addOrSubtract(graph.OpSub),
}

func (n *node) applied(op graph.Op) *graph.Value { return n.Elementwise(op, n.real(0), n.real(1)) }

func binary(op graph.Op) rule { return single(func(n *node) *graph.Value { return n.applied(op) }) }

func reversed(op graph.Op) rule {
	return single(func(n *node) *graph.Value { return n.Elementwise(op, n.real(1), n.real(0)) })
}

// inCommonScale applies op to two coded inputs, once each is scaled to the same finer unit, which it also returns.
func (n *node) inCommonScale(op graph.Op, extraBits int) (*graph.Value, float64) {
	twiceMax := 2 * float64(max(n.scale(n.operand(0)), n.scale(n.operand(1))))
	scaled := func(i int) *graph.Value {
		shifted := n.WithNumber(graph.OpShl, n.centred(i), float64(extraBits))
		return n.rescale(shifted, float64(n.scale(n.operand(i)))/twiceMax, tensor.I32)
	}
	return n.Elementwise(op, scaled(0), scaled(1)), math.Ldexp(twiceMax, -extraBits)
}

func addOrSubtract(op graph.Op) rule {
	return single(func(n *node) *graph.Value {
		if !n.isInteger(0, 1) {
			return n.limit(n.applied(op), n.fused(0))
		}
		extraBits := 20
		if n.in(0).DType == tensor.I16 || n.in(1).DType == tensor.I16 {
			extraBits = 15
		}
		sum, unit := n.inCommonScale(op, extraBits)
		return n.requantize(sum, unit/float64(n.scale(n.output())), n.fused(0))
	})
}

func squaredDifference(n *node) *graph.Value {
	if !n.isInteger(0, 1) || n.in(0).DType != tensor.I8 || n.in(1).DType != tensor.I8 {
		return n.Square(n.applied(graph.OpSub))
	}
	difference, unit := n.inCommonScale(graph.OpSub, 7)
	return n.requantize(n.Square(difference), unit*unit/float64(n.scale(n.output())), unlimited)
}

func multiply(n *node) *graph.Value {
	if !n.isInteger(0, 1) {
		return n.limit(n.applied(graph.OpMul), n.fused(0))
	}
	scale := float64(n.scale(n.operand(0))) * float64(n.scale(n.operand(1))) / float64(n.scale(n.output()))
	return n.requantize(n.Elementwise(graph.OpMul, n.centred(0), n.centred(1)), scale, n.fused(0))
}

func addAll(n *node) *graph.Value {
	sum := n.real(0)
	for i := 1; i < len(n.inputs); i++ {
		sum = n.Elementwise(graph.OpAdd, sum, n.real(i))
	}
	return sum
}

func floorDiv(n *node) *graph.Value {
	x, y := n.real(0), n.real(1)
	if x.DType.IsFloat() {
		return n.Apply(graph.OpFloor, n.applied(graph.OpDiv))
	}
	// A quotient was rounded up where the two kinds of remainder differ.
	roundedUp := n.Apply(graph.OpNe, n.applied(graph.OpRem), n.FloorMod(x, y))
	return n.Apply(graph.OpSub, n.applied(graph.OpDiv), n.Convert(roundedUp, x.DType))
}

func selectRows(n *node) *graph.Value {
	return n.Elementwise(graph.OpSelect, n.BroadcastFrom(n.in(0), n.in(1).Shape, 0), n.in(1), n.in(2))
}

func quantize(n *node) *graph.Value {
	x := n.operand(0)
	if !x.isQuantized() || len(x.scales) != 1 || len(n.output().scales) != 1 || n.output().dtype().IsStorage() {
		return n.real(0)
	}
	return n.requantize(n.centred(0), n.gain(), unlimited)
}

func cast(n *node) []*graph.Value {
	x, to := n.in(0), n.output()
	if n.operand(0).kind == kindComplex64 {
		if to.kind == kindComplex64 {
			return []*graph.Value{x}
		}
		x = n.complexPart(0)
	}
	if to.kind == kindComplex64 {
		x = n.Convert(x, tensor.F32)
		return []*graph.Value{n.complexOf(x, n.Like(x, 0))}
	}
	return []*graph.Value{n.Cast(x, to.dtype(), nn.Rounding{})}
}

func bitcast(n *node) *graph.Value {
	if n.in(0).DType.Size() != n.output().dtype().Size() {
		n.refuse("types of different sizes")
	}
	return n.Bitcast(n.in(0), n.output().dtype())
}

func bucketize(n *node) *graph.Value {
	x := n.Convert(n.real(0), tensor.F64)
	boundaries := nn.ListOf(n.Builder, tensor.F64, n.options.floats(0, "boundaries"))
	passed := n.Apply(graph.OpNot, n.Elementwise(graph.OpLt, n.Unsqueeze(x, []int{x.Rank()}), boundaries))
	return n.Sum(n.Convert(passed, tensor.I32), []int{x.Rank()})
}

// fakeQuant rounds to evenly spaced numbers, whose range is moved so that 0 is one of them.
func fakeQuant(n *node) *graph.Value {
	low, high, bits := float32(n.options.float(0)), float32(n.options.float(1)), n.options.int(2)
	if n.options.flag(3) {
		n.refuse("narrow_range")
	}
	if bits < 1 || bits > 24 || !(low < high) {
		n.Failf("cannot quantise from %g to %g in %d bits", low, high, bits)
	}
	last := float32(int(1)<<bits - 1)
	step := (high - low) / last
	zero := float32(math.Round(float64(min(max(-low/step, 0), last))))
	low, high = -zero*step, (last-zero)*step
	x := n.WithNumber(graph.OpSub, n.Clamp(n.real(0), float64(low), float64(high)), float64(low))
	return n.WithNumber(graph.OpAdd, n.Scale(n.roundAway(n.Scale(x, float64(1/step))), float64(step)), float64(low))
}

func atan2(n *node) *graph.Value {
	both := n.Align(n.real(0), n.real(1))
	return n.Atan2(both[0], both[1])
}
