package torch

import (
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var recurrent = table{
	"gru.input":      op(9, gru.network),
	"lstm.input":     op(9, lstm.network),
	"rnn_tanh.input": op(9, elman(primitive(graph.OpTanh)).network),
	"rnn_relu.input": op(9, elman(nn.Builder.Relu).network),
	"gru_cell":       op(6, gru.step),
	"lstm_cell":      op(6, lstm.step),
	"rnn_tanh_cell":  op(6, elman(primitive(graph.OpTanh)).step),
	"rnn_relu_cell":  op(6, elman(nn.Builder.Relu).step),
}

// recurrence is a kind of recurrent cell.
type recurrence struct {
	states int
	gates  []int // PyTorch's number for each, in the order of package nn
	// cell takes the weights of the state and its bias, which may be nil, and returns what the inputs must have added.
	cell func(b nn.Builder, weights, bias *graph.Value) (cell nn.Cell, inputBias *graph.Value)
}

func bound(b nn.Builder, f unaryFunc) nn.Activation {
	return func(x *graph.Value) *graph.Value { return f(b, x) }
}

var gru = recurrence{1, []int{1, 0, 2}, func(b nn.Builder, weights, bias *graph.Value) (nn.Cell, *graph.Value) {
	gate, tanh := bound(b, primitive(graph.OpLogistic)), bound(b, primitive(graph.OpTanh))
	return b.GRUCell(nn.GRU{Weights: weights, Bias: bias, Gate: gate, Candidate: tanh, ResetsProduct: true}), nil
}}

var lstm = recurrence{2, []int{0, 3, 1, 2}, func(b nn.Builder, weights, bias *graph.Value) (nn.Cell, *graph.Value) {
	gate, tanh := bound(b, primitive(graph.OpLogistic)), bound(b, primitive(graph.OpTanh))
	return b.LSTMCell(nn.LSTM{Weights: weights, Gate: gate, Candidate: tanh, Output: tanh}), bias
}}

func elman(f unaryFunc) recurrence {
	return recurrence{1, []int{0}, func(b nn.Builder, weights, bias *graph.Value) (nn.Cell, *graph.Value) {
		return b.PlainCell(weights, bound(b, f)), bias
	}}
}

// prepare takes the weights of the input and of the state, and then their biases. It returns the cell, and its inputs.
func (r recurrence) prepare(c call, x *graph.Value, hidden dim.Expr, parameters [4]*graph.Value) (nn.Cell, *graph.Value) {
	width := hidden.Times(int64(len(r.gates)))
	for i, shape := range []dim.Shape{{width, x.Shape[x.Rank()-1]}, {width, hidden}, {width}, {width}} {
		if p := c.Shaped(parameters[i], "a parameter", shape...); p != nil {
			parameters[i] = c.reversedAxes(c.Concat(0, graph.Pick(c.EqualParts(c.Widen(p), 0, len(r.gates)), r.gates)...))
		}
	}
	cell, bias := r.cell(c.Builder, parameters[1], parameters[3])
	if bias == nil {
		bias = parameters[2]
	} else {
		bias = c.ApplyFrom(graph.OpAdd, bias, parameters[2], 0)
	}
	return cell, c.ApplyFrom(graph.OpAdd, c.Dot(x, parameters[0], 0, 1), bias, x.Rank()-1)
}

// initial returns the states, each with the given sizes and then the hidden one.
func (r recurrence) initial(c call, sizes ...dim.Expr) (states []*graph.Value, hidden dim.Expr) {
	if states = c.tensors(1); len(states) != r.states || states[0].Rank() != len(sizes)+1 {
		c.bad(1, fmt.Sprintf("%d states of rank %d", r.states, len(sizes)+1))
	}
	hidden = states[0].Shape[len(sizes)]
	for i, state := range states {
		states[i] = c.Widen(c.Shaped(state, "a state", append(sizes, hidden)...))
	}
	return states, hidden
}

func (r recurrence) step(c call) []*graph.Value {
	states, hidden := r.initial(c, c.ranked(0, 2).Shape[0])
	cell, inputs := r.prepare(c, c.real(0), hidden, [4]*graph.Value{c.Arg(2), c.Arg(3), c.optional(4), c.optional(5)})
	return cell(inputs, states)
}

func (r recurrence) network(c call) []*graph.Value {
	c.refuseDropout(5, c.flag(6))
	layers, directions, perCell := c.positive(4), numbered(c, 7, 1, 2), numbered(c, 3, 2, 4)
	timeFirst := func(x *graph.Value) *graph.Value { return c.swap(x, 0, numbered(c, 8, 0, 1)) }
	parameters := c.tensors(2)
	if len(parameters) != layers*directions*perCell {
		c.Unsupportedf("%d parameters for %d cells, as with projections", len(parameters), layers*directions)
	}
	if c.Arg(0).Rank() != 3 {
		c.bad(0, "of rank 3")
	}
	x := timeFirst(c.real(0))
	initial, hidden := r.initial(c, dim.Const(layers*directions), x.Shape[1])
	last := make([][]*graph.Value, r.states)
	for layer := range layers {
		outputs := make([]*graph.Value, directions)
		for d := range outputs {
			index := layer*directions + d
			var own [4]*graph.Value
			copy(own[:perCell], parameters[index*perCell:])
			states := make([]*graph.Value, r.states)
			for s := range states {
				states[s] = c.Take(initial[s], c.Integer(tensor.I64, int64(index)), 0)
			}
			cell, inputs := r.prepare(c, x, hidden, own)
			outputs[d], states = c.Recur(cell, inputs, nil, states, d == 1)
			for s, state := range states {
				last[s] = append(last[s], c.withRank(state, 3))
			}
		}
		x = c.Concat(2, outputs...)
	}
	results := several(timeFirst(x))
	for _, parts := range last {
		results = append(results, c.Concat(0, parts...))
	}
	return results
}
