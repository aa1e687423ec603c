package nn

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Activation is an elementwise function.
type Activation func(x *graph.Value) *graph.Value

// Cell is one step of a recurrent layer. It takes the step's input, already
// multiplied by the input weights, and the states, each [batch, hidden]. The
// first of the states that it returns is also the step's output.
type Cell func(input *graph.Value, states []*graph.Value) []*graph.Value

// Recur runs a cell along the first axis of inputs [steps, batch, ...]. Lengths
// [batch], unless nil, say how many steps of each row count: the others give
// zeros and leave the states alone.
func (b Builder) Recur(cell Cell, inputs, lengths *graph.Value, initial []*graph.Value, backward bool) (outputs *graph.Value, last []*graph.Value) {
	steps := inputs.Shape[0]
	last, stacked := b.Loop(b.Size(tensor.I64, steps), nil, initial, func(i *graph.Value, states []*graph.Value) graph.Step {
		if backward {
			i = b.Apply(graph.OpSub, b.Size(tensor.I64, steps.Plus(-1)), i)
		}
		next := cell(b.Take(inputs, i, 0), states)
		output := next[0]
		if lengths != nil {
			counts := b.BroadcastFrom(b.Elementwise(graph.OpLt, i, b.Convert(lengths, tensor.I64)), output.Shape, 0)
			output = b.Apply(graph.OpSelect, counts, output, b.Like(output, 0))
			for s, state := range states {
				next[s] = b.Apply(graph.OpSelect, counts, next[s], state)
			}
		}
		return graph.Step{Carried: next, Stacked: []*graph.Value{output}}
	})
	if backward {
		return b.Reverse(stacked[0], 0), last
	}
	return stacked[0], last
}

// addProduct returns sum + state * weights.
func (b Builder) addProduct(sum, state, weights *graph.Value) *graph.Value {
	return b.Apply(graph.OpAdd, b.Dot(state, weights, 0, 1), sum)
}

// PlainCell is Elman's cell, with weights [hidden, hidden].
func (b Builder) PlainCell(weights *graph.Value, activate Activation) Cell {
	return func(input *graph.Value, states []*graph.Value) []*graph.Value {
		return []*graph.Value{activate(b.addProduct(input, states[0], weights))}
	}
}

// GRU describes a gated recurrent unit. Its gates are update, reset and candidate, in that order.
type GRU struct {
	Weights         *graph.Value // [hidden, 3*hidden]
	Bias            *graph.Value // [3*hidden], added to the product with the state; may be nil
	Gate, Candidate Activation
	ResetsProduct   bool // the reset gate scales the candidate's product and bias, and not the state
}

// GRUCell has one state.
func (b Builder) GRUCell(g GRU) Cell {
	return func(input *graph.Value, states []*graph.Value) []*graph.Value {
		h, hidden := states[0], states[0].Shape[1]
		product := func(x *graph.Value, firstGate, gates int64) *graph.Value {
			start, size := hidden.Times(firstGate), hidden.Times(gates)
			y := b.Dot(x, b.SliceAxis(g.Weights, 1, start, size), 0, 1)
			if g.Bias == nil {
				return y
			}
			return b.ApplyFrom(graph.OpAdd, y, b.SliceAxis(g.Bias, 0, start, size), 1)
		}
		atOnce := 2
		if g.ResetsProduct {
			atOnce = 3
		}
		in, own := b.EqualParts(input, 1, 3), b.EqualParts(product(h, 0, int64(atOnce)), 1, atOnce)
		update, reset := g.Gate(b.Apply(graph.OpAdd, in[0], own[0])), g.Gate(b.Apply(graph.OpAdd, in[1], own[1]))
		var recalled *graph.Value
		if g.ResetsProduct {
			recalled = b.Apply(graph.OpMul, reset, own[2])
		} else {
			recalled = product(b.Apply(graph.OpMul, reset, h), 2, 1)
		}
		return []*graph.Value{b.blendGated(update, h, b.complementGate(update), g.Candidate(b.Apply(graph.OpAdd, in[2], recalled)))}
	}
}

func (b Builder) complementGate(gate *graph.Value) *graph.Value {
	return b.Apply(graph.OpSub, b.Like(gate, 1), gate)
}

func (b Builder) blendGated(keep, old, admit, fresh *graph.Value) *graph.Value {
	return b.Apply(graph.OpAdd, b.Apply(graph.OpMul, keep, old), b.Apply(graph.OpMul, admit, fresh))
}

// LSTM describes a long short-term memory. Its gates are input, output, forget and candidate, in that order.
type LSTM struct {
	Weights                 *graph.Value // [hidden, 4*hidden]
	Peepholes               *graph.Value // [3*hidden]; may be nil
	Gate, Candidate, Output Activation
	Coupled                 bool // the forget gate is 1 less the input gate
}

// LSTMCell has two states: the output and the memory.
func (b Builder) LSTMCell(l LSTM) Cell {
	const admitGate, outputGate, forgetGate, candidate = 0, 1, 2, 3
	return func(input *graph.Value, states []*graph.Value) []*graph.Value {
		sums := b.EqualParts(b.addProduct(input, states[0], l.Weights), 1, 4)
		gate := func(which int, memory *graph.Value) *graph.Value {
			if l.Peepholes == nil {
				return l.Gate(sums[which])
			}
			return l.Gate(b.Apply(graph.OpAdd, sums[which], b.ApplyFrom(graph.OpMul, memory, b.EqualParts(l.Peepholes, 0, 3)[which], 1)))
		}
		admit, keep := gate(admitGate, states[1]), gate(forgetGate, states[1])
		if l.Coupled {
			keep = b.complementGate(admit)
		}
		memory := b.blendGated(keep, states[1], admit, l.Candidate(sums[candidate]))
		return []*graph.Value{b.Apply(graph.OpMul, gate(outputGate, memory), l.Output(memory)), memory}
	}
}
