package pipeline_test

import (
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A stack takes the memory of the call before, which the loop may not fill.
func TestLoopsStackIntoOldMemory(t *testing.T) {
	source := build(t, func(m model) values {
		x, last := m.input(f32, 3), m.input(tensor.I64)
		_, stacked := m.Loop(m.Integer(tensor.I64, 4), nil, values{x}, func(i value, carried values) graph.Step {
			next := m.Apply(graph.OpAdd, carried[0], x)
			return graph.Step{Continue: m.Apply(graph.OpLt, i, last), Carried: values{next}, Stacked: values{next, m.Square(next)}}
		})
		return values{m.Sum(m.Apply(graph.OpSub, stacked[0], m.Reverse(stacked[0], 0)), []int{1}), stacked[1]}
	})
	open := sessions(t, source, pipeline.Targets())
	for _, last := range []string{"i64=9", "i64=9", "i64=1", "i64=9", "i64=0"} {
		inputs := literals("3xf32=1 2 "+last[4:], last)
		want := must(reference.NewEvaluator(source).Run(source.Funcs[0], inputs))
		for level, sess := range open {
			outputs := must(sess.Run(t.Context(), eyrie.Values{"x0": inputs[0], "x1": inputs[1]}))
			for i, name := range source.Funcs[0].Outputs {
				if err := exactly(outputs[name], want[i]); err != nil {
					t.Errorf("%s, until %s: output %d: %v", level, last, i, err)
				}
			}
		}
	}
}

// As a layer does that reads both directions of a recurrent one.
func TestProductsSumOverJoinedAxes(t *testing.T) {
	for _, rows := range []any{1, 3, 13, "n"} {
		check(t, build(t, func(m model) values {
			x := m.Transpose(m.input(f32, 3, rows, 11), []int{1, 0, 2})
			return values{m.MatMul(m.AssumeShape(x, shape(rows, 33)), m.weights(f32, 33, 70))}
		}), exactly, each("n", 2, 19)...)
	}
}
