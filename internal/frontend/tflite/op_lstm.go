package tflite

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A gate is where its tensors are among an LSTM's inputs.
type gate struct{ weights, recurrentWeights, peephole, bias, norm int }

const none = math.MaxInt // an input that no operator has

var admitGate, forgetGate, candidateGate, outputGate = gate{1, 5, 9, 12, 20}, gate{2, 6, 10, 13, 21}, gate{3, 7, none, 14, 22}, gate{4, 8, 11, 15, 23}

// The other inputs, and the options.
const (
	projectionWeights, projectionBias, outputState, memoryState = 16, 17, 18, 19
	lstmActivation, memoryClip, projectionClip, lstmAsymmetry   = 0, 1, 2, 4
)

func lstmStep(n *node) *graph.Value {
	if n.options.enum(3) != 0 || len(n.inputs) <= memoryState {
		n.refuse("the basic kernel")
	}
	return lstm(n, true)
}

func lstmSequence(n *node) *graph.Value {
	if n.options.flag(5) {
		n.refuse("diagonal recurrent weights")
	}
	return lstm(n, n.options.flag(3))
}

// lstmArithmetic is the steps in which a float LSTM and an integer one differ.
type lstmArithmetic struct {
	fromInput func(g gate) *graph.Value
	gate      func(g gate, fromInput, output, memory *graph.Value) *graph.Value
	one       float64 // a gate that is wide open
	remember  func(keep, memory, admit, candidate *graph.Value) *graph.Value
	output    func(gate, memory *graph.Value) *graph.Value
}

func lstm(n *node, timeFirst bool) *graph.Value {
	arithmetic := floatLSTM
	if n.operand(0).isQuantized() {
		arithmetic = integerLSTM
	}
	a, gates := arithmetic(n), []gate{forgetGate, candidateGate, outputGate}
	if n.has(admitGate.weights) {
		gates = append(gates, admitGate)
	}
	var all []*graph.Value
	for _, g := range gates {
		all = append(all, a.fromInput(g))
	}
	return n.recur(n.Concat(all[0].Rank()-1, all...), timeFirst, func(x *graph.Value, states []*graph.Value) []*graph.Value {
		parts := n.EqualParts(x, 1, len(gates))
		gate := func(i int, memory *graph.Value) *graph.Value { return a.gate(gates[i], parts[i], states[0], memory) }
		keep := gate(0, states[1])
		admit := n.Apply(graph.OpSub, n.Like(keep, a.one), keep)
		if n.has(admitGate.weights) {
			admit = gate(3, states[1])
		}
		memory := a.remember(keep, states[1], admit, gate(1, states[1]))
		return []*graph.Value{a.output(gate(2, memory), memory), memory}
	}, outputState, memoryState)
}

// clip limits the magnitudes of x, unless the limit is 0.
func (n *node) clip(x *graph.Value, limit float64) *graph.Value {
	if limit > 0 {
		return n.Clamp(x, -limit, limit)
	}
	return x
}

func floatLSTM(n *node) lstmArithmetic {
	activate := n.activation(lstmActivation)
	return lstmArithmetic{
		one:       1,
		fromInput: func(g gate) *graph.Value { return n.project(n.real(0), g.weights, lstmAsymmetry) },
		gate: func(g gate, x, output, memory *graph.Value) *graph.Value {
			x = n.Apply(graph.OpAdd, x, n.project(output, g.recurrentWeights, lstmAsymmetry))
			if n.has(g.peephole) {
				x = n.Apply(graph.OpAdd, x, n.perUnit(graph.OpMul, memory, g.peephole, n.real))
			}
			if n.has(g.norm) {
				x, _, _ = n.Standardize(x, []int{1}, 1e-8)
			}
			if x = n.perUnit(graph.OpAdd, n.perUnit(graph.OpMul, x, g.norm, n.real), g.bias, n.real); g == candidateGate {
				return activate(x)
			}
			return n.Apply(graph.OpLogistic, x)
		},
		remember: func(keep, memory, admit, candidate *graph.Value) *graph.Value {
			return n.clip(n.Apply(graph.OpAdd, n.Apply(graph.OpMul, keep, memory), n.Apply(graph.OpMul, admit, candidate)), n.options.float(memoryClip))
		},
		output: func(gate, memory *graph.Value) *graph.Value {
			y := n.Apply(graph.OpMul, gate, activate(memory))
			if !n.has(projectionWeights) {
				return y
			}
			return n.clip(n.perUnit(graph.OpAdd, n.project(y, projectionWeights, lstmAsymmetry), projectionBias, n.real), n.options.float(projectionClip))
		},
	}
}

// integerLSTM has 8-bit inputs and outputs. Its gates are 16-bit fractions of sums with 3 integer bits.
func integerLSTM(n *node) lstmArithmetic {
	const sumBits, sumUnit, fractionUnit = 3, 1.0 / (1 << 12), 1.0 / (1 << 15)
	if len(n.intermediates) != 5 || n.intermediates[4] == nil || n.has(forgetGate.norm) || n.has(forgetGate.peephole) ||
		n.in(0).DType != tensor.I8 || n.in(memoryState).DType != tensor.I16 {
		n.refuse("an integer LSTM with layer norm, peepholes, 16-bit inputs or 8-bit gates")
	}
	hidden, scale := n.intermediates[4], func(i int) float32 { return n.scale(n.operand(i)) }
	memoryBits := 15 + int(math.Round(math.Log2(float64(scale(memoryState)))))
	if memoryBits < 0 || memoryBits > 6 || hidden.dtype() != tensor.I8 {
		n.Failf("cannot have a cell state with the scale %g and a hidden one of %s", scale(memoryState), hidden.kind)
	}
	activate := func(x *graph.Value, f func(int64, int) int64, bits int) *graph.Value {
		return n.Convert(n.lookUp(x, tensor.I16, func(code int64) int64 { return f(code, bits) }), tensor.I32)
	}
	scaledProduct := func(x, y *graph.Value, shift int) *graph.Value {
		return n.halve(n.Apply(graph.OpMul, n.Convert(x, tensor.I32), y), shift)
	}
	return lstmArithmetic{
		one: almostOne,
		fromInput: func(g gate) *graph.Value {
			sums := n.perUnit(graph.OpAdd, n.byRows(n.centred(0), n.centred(g.weights)), g.bias, n.integers)
			return n.rescale(sums, float64(scale(g.weights)*scale(0)/sumUnit), tensor.I16)
		},
		gate: func(g gate, x, output, _ *graph.Value) *graph.Value {
			sums := n.byRows(n.centre(output, n.operand(outputState)), n.centred(g.recurrentWeights))
			x = n.narrow(n.Apply(graph.OpAdd, x, n.rescale(sums, float64(scale(g.recurrentWeights)*scale(outputState)/sumUnit), tensor.I32)))
			if g == candidateGate {
				return activate(x, fixedTanh, sumBits)
			}
			return activate(x, fixedLogistic, sumBits)
		},
		remember: func(keep, memory, admit, candidate *graph.Value) *graph.Value {
			sum := n.Apply(graph.OpAdd, scaledProduct(memory, keep, 15), scaledProduct(admit, candidate, 15+memoryBits))
			return n.narrow(n.clip(sum, math.Trunc(min(n.options.float(memoryClip)/float64(scale(memoryState)), math.MaxInt16))))
		},
		output: func(gate, memory *graph.Value) *graph.Value {
			y := n.scaleInto(hidden, n.Apply(graph.OpMul, gate, activate(memory, fixedTanh, memoryBits)), fractionUnit/n.scale(hidden)*fractionUnit)
			if !n.has(projectionWeights) {
				return y
			}
			sums := n.perUnit(graph.OpAdd, n.byRows(n.centre(y, hidden), n.centred(projectionWeights)), projectionBias, n.integers)
			y = n.scaleInto(n.operand(outputState), sums, scale(projectionWeights)*n.scale(hidden)/scale(outputState))
			return n.clip(y, math.Trunc(min(n.options.float(projectionClip)/float64(n.scale(n.output())), math.MaxInt8)))
		},
	}
}
