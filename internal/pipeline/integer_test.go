package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// anyBytes are as often at an end of their range as not, which is where sums would saturate.
func anyBytes(r *rand.Rand, dtype tensor.DType, axes ...int) *tensor.Tensor {
	x := must(tensor.New(dtype, axes...))
	for i := range x.Len() {
		x.SetBits(i, []uint64{0, 127, 128, 255, r.Uint64N(256), r.Uint64N(256), r.Uint64N(256), r.Uint64N(256)}[r.IntN(8)])
	}
	return x
}

// byteModel collects a value for each of its inputs.
type byteModel struct {
	model
	r      *rand.Rand
	inputs []*tensor.Tensor
}

func (m *byteModel) codes(constant bool, dtype tensor.DType, axes ...int) value {
	x := anyBytes(m.r, dtype, axes...)
	if constant {
		return m.Constant(x)
	}
	m.inputs = append(m.inputs, x)
	return m.Param(graph.TypeOf(x))
}

func checkOnBytes(t *testing.T, write func(m *byteModel) values) {
	t.Helper()
	b := &byteModel{r: rand.New(rand.NewPCG(1, 8))}
	source := build(t, func(m model) values { b.model = m; return write(b) })
	checkWithWords(t, source, b.inputs)
}

func TestIntegerDots(t *testing.T) {
	for _, c := range []struct{ b, m, k, n []int }{
		{nil, []int{1}, []int{2}, []int{1}},
		{nil, []int{1}, []int{5}, []int{33}},
		{nil, []int{13}, []int{18}, []int{48}},
		{nil, []int{7}, []int{1}, []int{17}},
		{nil, []int{4}, []int{0}, []int{4}},
		{nil, []int{5}, nil, []int{9}},
		{[]int{2}, []int{2, 3}, []int{4, 3}, []int{3, 7}},
	} {
		left, right := slices.Concat(c.b, c.m, c.k), slices.Concat(c.b, c.k, c.n)
		t.Run(fmt.Sprint(left, right), func(t *testing.T) {
			checkOnBytes(t, func(m *byteModel) (results values) {
				for constants := range 4 {
					types := []tensor.DType{tensor.U8, tensor.I8}
					xType, yType := types[m.r.IntN(2)], types[m.r.IntN(2)]
					x, y := m.codes(constants&1 != 0, xType, left...), m.codes(constants&2 != 0, yType, right...)
					xZero, yZero := m.codes(constants&1 != 0, xType), m.codes(constants&2 != 0, yType, c.n...)
					results = append(results,
						m.Dot(m.Centre(x, nil), m.Centre(y, nil), len(c.b), len(c.k)),
						m.Dot(m.Centre(x, xZero), m.Centre(y, yZero), len(c.b), len(c.k)))
				}
				return results
			})
		})
	}
}

func TestIntegerDotWithDynamicSizes(t *testing.T) {
	var at []sizes
	for n := range 12 {
		at = append(at, sizes{"m": n, "k": (n + 2) % 7, "n": (7*n + 5) % 38})
	}
	check(t, build(t, func(m model) values {
		x := m.Centre(m.input(tensor.U8, "m", "k"), m.input(tensor.U8, "m", 1))
		return values{m.MatMul(x, m.Centre(m.input(tensor.I8, "k", "n"), m.input(tensor.I8, "n")))}
	}), exactly, at...)
}

// Scales that are powers of two leave the sums in floats exact too.
func (m *byteModel) dequantized(codes value, axis int) value {
	scales := must(tensor.New(f32, 1))
	if axis >= 0 {
		scales = must(tensor.New(f32, int(codes.Shape[axis].Guess())))
	}
	for i := range scales.Len() {
		scales.SetFloat(i, 1/float64(int(1)<<m.r.IntN(3)))
	}
	q := nn.Quantization{Scale: m.Constant(scales), Zero: m.codes(true, codes.DType, scales.Len()), Axis: max(axis, 0)}
	return m.Dequantize(codes, q, f32)
}

func TestQuantizedConvolutions(t *testing.T) {
	for _, c := range []struct{ channels, filters, groups, taps, stride, dilation int }{
		{3, 16, 1, 3, 2, 1},
		{1, 5, 1, 2, 1, 2},
		{8, 24, 1, 1, 1, 1},
		{6, 10, 2, 3, 1, 1},
		{9, 9, 9, 3, 1, 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			window := nn.Window{Taps: dim.Const(c.taps), Stride: c.stride, Dilation: c.dilation, Low: c.taps / 2, High: c.taps / 2}
			pool := nn.Window{Taps: dim.Const(2), Stride: 2, Dilation: 1, Low: 2, High: 1} // the first is all padding
			checkOnBytes(t, func(m *byteModel) values {
				layer := func(x value, channels int, dtype tensor.DType) value {
					filters := m.dequantized(m.codes(true, dtype, c.filters, channels/c.groups, c.taps, c.taps), 0)
					y := m.Conv(x, filters, nil, []nn.Window{window, window}, c.groups)
					return m.dequantized(m.Quantize(y, nn.Quantization{Scale: m.Scalar(f32, 128), Zero: m.Integer(tensor.U8, 99)}, tensor.U8), -1)
				}
				x := layer(m.dequantized(m.codes(false, tensor.U8, 2, c.channels, 7, 9), -1), c.channels, tensor.I8)
				return values{layer(x, c.filters, tensor.U8), m.MaxPool(x, []nn.Window{pool, pool})}
			})
		})
	}
}

// A scale that varies along the sum cannot be applied after it.
func TestScalesAlongEachAxis(t *testing.T) {
	checkOnBytes(t, func(m *byteModel) (results values) {
		for axes := range 4 {
			x, y := m.dequantized(m.codes(false, tensor.U8, 6, 4), axes&1), m.dequantized(m.codes(true, tensor.I8, 4, 10), axes>>1)
			results = append(results, m.MatMul(x, y), m.MatMul(m.Reshape(x, shape(12, 2)), m.SliceAxis(y, 0, dim.Const(1), dim.Const(2))))
		}
		return results
	})
}

func TestQuantizedWeightsStayInBytes(t *testing.T) {
	const side = 256
	for _, target := range pipeline.Targets() {
		source := build(t, func(m model) values {
			b := &byteModel{model: m, r: rand.New(rand.NewPCG(1, 8))}
			return values{m.MatMul(b.dequantized(m.input(tensor.U8, "n", side), -1), b.dequantized(b.codes(true, tensor.U8, side, side), 1))}
		})
		if size := compile(t, source, target).Public().WeightBytes(); size > side*side*5/4 {
			t.Errorf("%s: %d weights take %d bytes", target.Level, side*side, size)
		}
	}
}
