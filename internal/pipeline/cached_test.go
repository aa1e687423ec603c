package pipeline_test

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// One compile serves a decoder's single step, its prompt, and calls with no rows or no cache.
var decoderCalls = []sizes{
	{"b": 1, "s": 1, "t": 19}, {"b": 2, "s": 1, "t": 33}, {"b": 2, "s": 2, "t": 5}, {"b": 1, "s": 9, "t": 16},
	{"b": 1, "s": 0, "t": 3}, {"b": 0, "s": 1, "t": 3}, {"b": 1, "s": 1, "t": 0},
}

func TestProductsWithACache(t *testing.T) {
	for _, dtype := range []tensor.DType{f32, tensor.F16} {
		check(t, build(t, func(m model) values {
			cache := m.input(dtype, "b", 2, "t", 32)
			keys := func(x value) value { return m.Transpose(m.Scale(m.Widen(x), 0.5), []int{0, 1, 3, 2}) }
			repeated := m.RepeatHeads(cache, 6)
			return values{
				m.MatMul(m.input(f32, "b", 2, "s", 32), keys(cache)),
				m.MatMul(m.input(f32, "b", 6, "s", 32), keys(repeated)),
				m.MatMul(m.input(f32, "b", 2, 3, 32), keys(cache)),
				m.MatMul(m.input(dtype, "b", 2, "s", "t"), cache),
				m.MatMul(m.input(dtype, "b", 6, "s", "t"), repeated),
				m.Dot(m.input(dtype, "b", "s", 32), m.Transpose(m.input(dtype, "t", 32), []int{1, 0}), 0, 1),
			}
		}), exactly, decoderCalls...)
	}
}

func TestGroupedAttentionWithACache(t *testing.T) {
	check(t, build(t, func(m model) values {
		q := m.Scale(m.input(f32, "b", 4, "s", 32), 1.0/64)
		k := m.AppendToCache(m.input(f32, "b", 2, "t", 32), m.input(f32, "b", 2, "s", 32), 2)
		causal := m.HideOutsideBand(nil, q.Shape[2], k.Shape[2], m.Size(tensor.I64, shape("t")[0]), -1, 0)
		return values{m.Attend(q, k, m.Apply(graph.OpAbs, k), nn.Attention{Bias: causal})}
	}), nearly, decoderCalls...)
}

// The longest cache takes several workgroups.
func TestCachesArePassedOn(t *testing.T) {
	for _, dtype := range []tensor.DType{f32, tensor.F16} {
		check(t, build(t, func(m model) values {
			fresh := m.Transpose(m.input(dtype, "b", "s", 3, 21), []int{0, 2, 1, 3})
			return values{m.Concat(2, m.input(dtype, "b", 3, "t", 21), fresh)}
		}), exactly, append([]sizes{{"b": 2, "s": 1, "t": 301}}, decoderCalls...)...)
	}
}
