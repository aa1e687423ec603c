package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var recurrentOperators = table{
	"GRU":  {6, gru},
	"LSTM": {8, lstm},
	"RNN":  {6, rnn},
}

// recurrentLayer is what RNN, GRU and LSTM share.
type recurrentLayer struct {
	*node
	backward      []bool // for each direction
	batchFirst    bool
	x             *graph.Value // [steps, batch, size]
	batch, hidden dim.Expr
	width         dim.Expr        // of all gates together
	activations   []nn.Activation // of each direction in turn
}

func readRecurrentLayer(n *node, gates int64, activations ...string) *recurrentLayer {
	r := &recurrentLayer{node: n, x: n.Widen(n.floatInput()), batchFirst: n.opset >= 14 && n.flag("layout")}
	r.backward = choice(n, "direction", "forward", map[string][]bool{"forward": {false}, "reverse": {true}, "bidirectional": {false, true}})
	if r.x.Rank() != 3 || n.in(2).Rank() != 3 {
		n.Failf("X is %s and R is %s, but both must have rank 3", r.x.Type, n.in(2).Type)
	}
	r.x = r.swapBatch(r.x)
	r.batch, r.hidden = r.x.Shape[1], n.in(2).Shape[2]
	if a := n.attribute("hidden_size", kindInt); a != nil {
		n.RequireEqual(r.hidden, dim.Const(min(max(a.integer, -1), dim.MaxSize+1)), "hidden_size is ", a.integer, ", but R has shape ", n.in(2).Shape)
		r.hidden = dim.Const(a.integer)
	}
	r.width = r.hidden.Times(gates)
	r.readActivations(slices.Repeat(activations, len(r.backward)))
	return r
}

// readActivations gives each function the next alpha and beta, if it takes them.
func (r *recurrentLayer) readActivations(names []string) {
	if given := r.texts("activations"); given != nil {
		// The default of RNN, which some write out, has two whatever the direction.
		if len(given) != len(names) && (len(names) != 1 || len(given) != 2) {
			r.Failf("%d activations are given, but %d are needed", len(given), len(names))
		}
		names = given
	}
	left := [][]float32{r.floats("activation_alpha"), r.floats("activation_beta")}
	next := func(i int, parameter float64) float64 {
		if len(left[i]) > 0 {
			parameter, left[i] = float64(left[i][0]), left[i][1:]
		}
		return parameter
	}
	for _, name := range names {
		r.activations = append(r.activations, activationNamed(r.node, name, next))
	}
}

// clipped returns an activation whose input is limited as the attribute says.
func (r *recurrentLayer) clipped(i int) nn.Activation {
	if r.attribute("clip", kindFloat) == nil {
		return r.activations[i]
	}
	limit := r.float("clip", 0)
	if !(limit > 0) {
		r.Failf("clip is %g, but must be positive", limit)
	}
	return func(x *graph.Value) *graph.Value { return r.activations[i](r.Clamp(x, -limit, limit)) }
}

func (r *recurrentLayer) swapBatch(x *graph.Value) *graph.Value {
	if r.batchFirst {
		return r.Transpose(x, []int{1, 0, 2})
	}
	return x
}

// part returns one direction's part of an input, widened, or nil if that is left out.
func (r *recurrentLayer) part(x *graph.Value, name string, direction int, sizes ...dim.Expr) *graph.Value {
	if x == nil {
		return nil
	}
	x = r.Shaped(x, name, slices.Concat(dim.Fixed(len(r.backward)), sizes)...)
	return r.Widen(r.Take(x, r.Integer(tensor.I64, int64(direction)), 0))
}

// weights returns W or R as [inputs, gates].
func (r *recurrentLayer) weights(i int, name string, direction int, inputs dim.Expr) *graph.Value {
	return r.Transpose(r.part(r.in(i), name, direction, r.width, inputs), []int{1, 0})
}

// biases returns those of the input and of the state, which may be nil.
func (r *recurrentLayer) biases(direction int) (input, state *graph.Value) {
	both := r.part(r.optional(3), "B", direction, r.width.Times(2))
	if both == nil {
		return nil, nil
	}
	parts := r.EqualParts(both, 0, 2)
	return parts[0], parts[1]
}

func (r *recurrentLayer) summedBias(direction int) *graph.Value {
	input, state := r.biases(direction)
	return r.ApplyFrom(graph.OpAdd, input, state, 0)
}

func (r *recurrentLayer) initialState(i, direction int) *graph.Value {
	if r.optional(i) == nil {
		return r.Fill(r.Scalar(r.x.DType, 0), dim.Shape{r.batch, r.hidden})
	}
	return r.part(r.swapBatch(r.in(i)), "an initial state", direction, r.batch, r.hidden)
}

// lengths returns nil if every row has every step.
func (r *recurrentLayer) lengths() *graph.Value {
	if r.optional(4) == nil {
		return nil
	}
	lengths, steps := r.Shaped(r.in(4), "sequence_lens", r.batch), r.x.Shape[0]
	if known, ok := lengths.Ints(); ok && !slices.ContainsFunc(known, func(e dim.Expr) bool { return !e.Equal(steps) }) {
		return nil
	}
	return r.Within(lengths, dim.Const(0), steps, "sequence_lens must lie between 0 and the length of X")
}

// run takes the cell of each direction and the bias of its inputs, and gives the node's results.
func (r *recurrentLayer) run(states int, build func(direction int, weights *graph.Value) (nn.Cell, *graph.Value)) *graph.Value {
	results, lengths := make([][]*graph.Value, 1+states), r.lengths()
	for d, backward := range r.backward {
		cell, bias := build(d, r.weights(2, "R", d, r.hidden))
		inputs := r.ApplyFrom(graph.OpAdd, r.Dot(r.x, r.weights(1, "W", d, r.x.Shape[2]), 0, 1), bias, 2)
		initial := make([]*graph.Value, states)
		for s := range initial {
			initial[s] = r.initialState(5+s, d)
		}
		outputs, last := r.Recur(cell, inputs, lengths, initial, backward)
		results[0] = append(results[0], r.Unsqueeze(outputs, []int{1}))
		for s, state := range last {
			if lengths != nil { // a row with no steps has no last state
				state = r.Apply(graph.OpSelect, r.BroadcastFrom(r.Convert(lengths, tensor.Bool), state.Shape, 0), state, r.Like(state, 0))
			}
			results[1+s] = append(results[1+s], r.Unsqueeze(state, []int{0}))
		}
	}
	for _, parts := range results[1:] {
		r.laterResults = append(r.laterResults, r.Convert(r.swapBatch(r.Concat(0, parts...)), r.in(0).DType))
	}
	y := r.Convert(r.Concat(1, results[0]...), r.in(0).DType)
	if r.batchFirst {
		return r.Transpose(y, []int{2, 0, 1, 3})
	}
	return y
}

func rnn(n *node) *graph.Value {
	r := readRecurrentLayer(n, 1, "Tanh")
	return r.run(1, func(d int, weights *graph.Value) (nn.Cell, *graph.Value) {
		return n.PlainCell(weights, r.clipped(d)), r.summedBias(d)
	})
}

func gru(n *node) *graph.Value {
	r := readRecurrentLayer(n, 3, "Sigmoid", "Tanh")
	return r.run(1, func(d int, weights *graph.Value) (nn.Cell, *graph.Value) {
		inputBias, stateBias := r.biases(d)
		return n.GRUCell(nn.GRU{
			Weights: weights, Bias: stateBias, Gate: r.clipped(2 * d), Candidate: r.clipped(2*d + 1),
			ResetsProduct: n.flag("linear_before_reset"),
		}), inputBias
	})
}

func lstm(n *node) *graph.Value {
	r := readLSTM(n)
	return r.run(2, func(d int, weights *graph.Value) (nn.Cell, *graph.Value) {
		return r.lstmCell(d, weights), r.summedBias(d)
	})
}

func readLSTM(n *node) *recurrentLayer { return readRecurrentLayer(n, 4, "Sigmoid", "Tanh", "Tanh") }

func (r *recurrentLayer) lstmCell(d int, weights *graph.Value) nn.Cell {
	return r.LSTMCell(nn.LSTM{
		Weights: weights, Peepholes: r.part(r.optional(7), "P", d, r.hidden.Times(3)),
		Gate: r.clipped(3 * d), Candidate: r.clipped(3*d + 1), Output: r.activations[3*d+2],
		Coupled: r.flag("input_forget"),
	})
}
