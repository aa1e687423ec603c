package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// LinearAttention is the operands of [Builder.AttendLinearly], all of one widened type.
// But for the state, each is [batch, heads, steps, size].
type LinearAttention struct {
	Queries, Keys, Values *graph.Value // queries may have a multiple of the others' heads
	State                 *graph.Value // [batch, heads, key size, value size]
	LogDecay              *graph.Value // of size 1 or the keys'; nil if the state does not decay
	Rate                  *graph.Value // of the delta rule, of size 1; nil if values are written as they are
	Scale                 float64      // 0 stands for 1/sqrt(key size)
	KeepsStates           bool
}

// AttendLinearly adds each step's key times its value to the state, which the step's queries then
// read. If asked, it also gives the state after each step, as [steps, batch, ...].
func (b Builder) AttendLinearly(a LinearAttention) (output, last, states *graph.Value) {
	queries := b.groupHeads(a.Queries, a.State.Shape[1])
	step := func(i *graph.Value, carried []*graph.Value) graph.Step {
		state, key, value := carried[0], b.Take(a.Keys, i, 2), b.Take(a.Values, i, 2)
		if a.LogDecay != nil {
			state = b.ApplyFrom(graph.OpMul, state, b.Apply(graph.OpExp, b.Take(a.LogDecay, i, 2)), 0)
		}
		if a.Rate != nil {
			value = b.ApplyFrom(graph.OpMul, b.Apply(graph.OpSub, value, b.Dot(key, state, 2, 1)), b.Take(a.Rate, i, 2), 0)
		}
		state = b.Apply(graph.OpAdd, state, b.ApplyFrom(graph.OpMul, b.Broadcast(value, state.Shape, []int{0, 1, 3}), key, 0))
		stacked := []*graph.Value{b.scaleScores(b.Dot(b.Take(queries, i, 3), state, 2, 1), a.Scale, state.Shape[2])}
		if a.KeepsStates {
			stacked = append(stacked, state)
		}
		return graph.Step{Carried: []*graph.Value{state}, Stacked: stacked}
	}
	carried, stacked := b.Loop(b.Size(tensor.I64, a.Queries.Shape[2]), nil, []*graph.Value{a.State}, step)
	if a.KeepsStates {
		states = stacked[1]
	}
	byStep := b.AssumeShape(stacked[0], slices.Concat(a.Queries.Shape[2:3], a.Queries.Shape[:2], a.State.Shape[3:]))
	return b.Transpose(byStep, []int{1, 2, 0, 3}), carried[0], states
}

// RepeatHeads repeats each head of [batch, heads, ...] in a run, to give as many as total.
func (b Builder) RepeatHeads(x *graph.Value, total int) *graph.Value {
	shape := slices.Insert(slices.Clone(x.Shape), 2, dim.Div(dim.Const(total), x.Shape[1]))
	repeated := b.Broadcast(x, shape, graph.OtherAxes(len(shape), []int{2}))
	return b.Reshape(repeated, slices.Concat(x.Shape[:1], dim.Fixed(total), x.Shape[2:]))
}
