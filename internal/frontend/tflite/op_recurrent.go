package tflite

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var recurrentRules = map[string]rule{
	"LSTM":                         single(lstmStep),
	"RNN":                          single(func(n *node) *graph.Value { return rnn(n, 0, 1, true) }),
	"SVDF":                         single(svdf),
	"UNIDIRECTIONAL_SEQUENCE_LSTM": single(lstmSequence),
	"UNIDIRECTIONAL_SEQUENCE_RNN":  single(func(n *node) *graph.Value { return rnn(n, 1, 2, n.options.flag(0)) }),
}

// activation returns the one that an option of a recurrent layer names.
func (n *node) activation(slot int) nn.Activation {
	if n.options.enum(slot) == tanh {
		return func(x *graph.Value) *graph.Value { return n.Apply(graph.OpTanh, x) }
	}
	return func(x *graph.Value) *graph.Value { return n.limit(x, n.fused(slot)) }
}

// byRows multiplies the last axis of x by each row of a matrix.
func (n *node) byRows(x, matrix *graph.Value) *graph.Value {
	return n.MatMul(x, n.Transpose(n.ranked(matrix, 2), []int{1, 0}))
}

// project is byRows for floats and an input, as FULLY_CONNECTED takes it. The option says whether x is rounded asymmetrically.
func (n *node) project(x *graph.Value, weights, slot int) *graph.Value {
	if n.operand(weights).isQuantized() {
		x = n.coarsen(1, n.options.flag(slot))(x)
	}
	return n.byRows(x, n.real(weights))
}

// perUnit applies op to x and an input that lies along its last axis, if that is not left out.
func (n *node) perUnit(op graph.Op, x *graph.Value, i int, read func(int) *graph.Value) *graph.Value {
	if !n.has(i) {
		return x
	}
	return n.ApplyFrom(op, x, n.ranked(read(i), 1), x.Rank()-1)
}

// recur runs a cell over one step [batch, size] or a sequence, and keeps its states in some inputs.
func (n *node) recur(x *graph.Value, timeFirst bool, cell nn.Cell, stateInputs ...int) *graph.Value {
	if x.Rank() != 2 {
		n.ranked(x, 3)
	}
	turned := func(v *graph.Value) *graph.Value {
		if timeFirst || v.Rank() == 2 {
			return v
		}
		return n.Transpose(v, []int{1, 0, 2})
	}
	x = turned(x)
	var states []*graph.Value
	for _, i := range stateInputs {
		state := n.atLeast(n.in(i), 1)
		states = append(states, n.ReshapeInferring(state, dim.Shape{x.Shape[x.Rank()-2], dim.Const(-1)}))
	}
	var y *graph.Value
	if x.Rank() == 2 {
		states = cell(x, states)
		y = states[0]
	} else {
		y, states = n.Recur(cell, x, nil, states, false)
	}
	for s, i := range stateInputs {
		n.update(i, n.Reshape(states[s], n.in(i).Shape))
	}
	return turned(y)
}

func rnn(n *node, activationSlot, asymmetrySlot int, timeFirst bool) *graph.Value {
	const weights, recurrentWeights, bias, state = 1, 2, 3, 4
	x := n.perUnit(graph.OpAdd, n.project(n.real(0), weights, asymmetrySlot), bias, n.real)
	return n.recur(x, timeFirst, func(x *graph.Value, states []*graph.Value) []*graph.Value {
		return []*graph.Value{n.activation(activationSlot)(n.Apply(graph.OpAdd, x, n.project(states[0], recurrentWeights, asymmetrySlot)))}
	}, state)
}

// svdf filters the features of this call, and then each of them over the last calls.
func svdf(n *node) *graph.Value {
	const featureWeights, timeWeights, bias, state = 1, 2, 3, 4
	x, filters, rank := n.ranked(n.in(0), 2), n.ranked(n.in(timeWeights), 2).Shape, n.options.int(0)
	if rank < 1 {
		n.Failf("cannot have rank %d", rank)
	}
	remember := func(features *graph.Value) *graph.Value {
		past := n.Reshape(n.in(state), dim.Shape{x.Shape[0], filters[0], filters[1]})
		memory := n.Concat(2, n.SliceAxis(past, 2, dim.Const(1), filters[1].Plus(-1)), n.Unsqueeze(features, []int{2}))
		n.update(state, n.Reshape(memory, n.in(state).Shape))
		return memory
	}
	filter := func(memory *graph.Value, read func(int) *graph.Value) *graph.Value {
		terms := n.Elementwise(graph.OpMul, memory, read(timeWeights))
		return n.Sum(n.Reshape(terms, dim.Shape{x.Shape[0], dim.Div(filters[0], dim.Const(rank)), filters[1].Times(int64(rank))}), []int{2})
	}
	if !n.isInteger(0, featureWeights, timeWeights, state) {
		return n.activation(1)(n.perUnit(graph.OpAdd, filter(remember(n.project(x, featureWeights, 2)), n.real), bias, n.real))
	}
	scale, held := func(i int) float32 { return n.scale(n.operand(i)) }, n.operand(state)
	features := n.scaleInto(held, n.byRows(n.centred(0), n.centred(featureWeights)), scale(0)*scale(featureWeights)/scale(state))
	sums := n.perUnit(graph.OpAdd, filter(n.centre(remember(features), held), n.centred), bias, n.integers)
	// The output's range is all the activation that LiteRT applies here.
	return n.scaleInto(n.output(), sums, scale(state)*scale(timeWeights)/n.scale(n.output()))
}
