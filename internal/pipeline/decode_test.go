package pipeline_test

import (
	"math"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// fields returns random codes of some bits, which are stored with no gaps.
func (m model) fields(bits int, axes ...int) value {
	count := dim.Fixed(axes...).Count()
	bytes := must(tensor.New(tensor.U8, int(count.Guess())*bits/8))
	for i := range bytes.Len() {
		bytes.SetBits(i, m.random.Uint64())
	}
	return m.Reshape(m.Unpack(m.Constant(bytes), bits, count), dim.Fixed(axes...))
}

func storedBytes(t *testing.T, source *graph.Module) (total int) {
	for _, data := range compile(t, source, pipeline.Portable).Module.Constants {
		total += len(data)
	}
	return total
}

func TestWeightsStayNarrow(t *testing.T) {
	const terms, columns, block = 256, 288, 32
	blocked := func(m model, codes, zero value) value {
		scale := m.weights(tensor.F32, columns, terms/block)
		return m.Dequantize(codes, nn.Quantization{Scale: scale, Zero: zero, Axis: 1, Block: block}, tensor.F32)
	}
	for name, c := range map[string]struct {
		bits  float64 // for each weight, with its share of scales and zero points
		table func(m model) value
	}{
		"4 bits": {5, func(m model) value { return blocked(m, m.fields(4, columns, terms), m.Integer(tensor.U8, 8)) }},
		"2 bits with zero points": {3.25, func(m model) value {
			return blocked(m, m.fields(2, columns, terms), m.fields(2, columns, terms/block))
		}},
		"blocks of 4": {12, func(m model) value {
			q := nn.Quantization{Scale: m.weights(tensor.F32, columns, terms/4), Axis: 1, Block: 4}
			return m.Dequantize(m.fields(4, columns, terms), q, tensor.F32)
		}},
		"i4": {5, func(m model) value { return blocked(m, m.Bitcast(m.fields(4, columns, terms), tensor.I4), nil) }},
		"blocks across the sum": {6, func(m model) value {
			q := nn.Quantization{Scale: m.weights(tensor.F32, columns/16, terms), Block: 16}
			return m.Dequantize(m.fields(4, columns, terms), q, tensor.F32)
		}},
		"a short last block": {8.5, func(m model) value {
			q := nn.Quantization{Scale: m.weights(tensor.F32, columns, 4), Axis: 1, Block: 75}
			return m.Dequantize(m.weights(tensor.I8, columns, terms), q, tensor.F32)
		}},
		"i8 by channel": {8.125, func(m model) value {
			return m.Dequantize(m.weights(tensor.I8, columns, terms), nn.Quantization{Scale: m.weights(tensor.F32, columns)}, tensor.F32)
		}},
		"float8": {8, func(m model) value {
			return m.Cast(m.weights(tensor.F8E4M3FN, columns, terms), tensor.F32, nn.Rounding{})
		}},
		"f16": {16, func(m model) value { return m.Convert(m.weights(tensor.F16, columns, terms), tensor.F32) }},
		"f32": {32, func(m model) value { return m.weights(tensor.F32, columns, terms) }},
	} {
		t.Run(name, func(t *testing.T) {
			// The table is read by two products and a gather, and must be stored once.
			source := build(t, func(m model) values {
				table, x := c.table(m), m.input(tensor.F32, "n", terms)
				weights := m.Transpose(table, []int{1, 0})
				rows := m.Take(table, m.input(tensor.I64, "n"), 0)
				return values{m.Relu(m.MatMul(x, weights)), m.MatMul(m.Relu(x), weights), rows}
			})
			check(t, source, exactly, each("n", 0, 1, 2, 4, 7)...)
			if got, want := float64(storedBytes(t, source)), terms*columns*c.bits/8; got > 1.05*want {
				t.Errorf("the module stores %v bytes for %v of weights", got, want)
			}
		})
	}
}

func TestFoldingLeavesLongWork(t *testing.T) {
	source := build(t, func(m model) values {
		square := m.BroadcastTo(m.weights(tensor.F32, 4096), dim.Fixed(1<<16, 4096, 4096))
		return values{m.ReduceWith(graph.OpMax, m.Apply(graph.OpExp, m.Apply(graph.OpAdd, square, m.Iota(square.Type, 0))), []int{0, 1, 2})}
	})
	if compile(t, source, pipeline.Portable).Dispatches == 0 {
		t.Error("nothing is left to run")
	}
}

// neighbourhood returns every number of a type, the ties between them, and the f32 on either side of each.
func neighbourhood(dtype tensor.DType) *tensor.Tensor {
	code := must(tensor.New(dtype, 2))
	points := []float32{float32(math.Inf(1)), float32(math.Inf(-1)), math.MaxFloat32, 1e-45}
	for bits := range uint64(1) << dtype.Bits() {
		code.SetBits(0, bits)
		code.SetBits(1, bits+1)
		for _, v := range []float32{float32(code.Float(0)), float32((code.Float(0) + code.Float(1)) / 2), float32(code.Float(0) * 1.0625)} {
			points = append(points, v, math.Nextafter32(v, 0), math.Nextafter32(v, 2*v))
		}
	}
	return must(tensor.FromSlice(points, len(points)))
}

// Package tensor converts by other means, one element at a time.
func TestCastsToAndFromStorageFloats(t *testing.T) {
	for _, dtype := range tensor.StorageDTypes() {
		if !dtype.IsFloat() {
			continue
		}
		t.Run(dtype.String(), func(t *testing.T) {
			x := neighbourhood(dtype)
			source := build(t, func(m model) values {
				x := m.input(tensor.F32, "n")
				codes := m.Cast(x, dtype, nn.Rounding{})
				return values{codes, m.Cast(m.Convert(x, tensor.F64), dtype, nn.Rounding{}), m.Cast(codes, tensor.F32, nn.Rounding{})}
			})
			checkCalls(t, source, func(got, _ *tensor.Tensor) error {
				code, want := must(tensor.New(dtype)), must(tensor.New(got.DType(), x.Len()))
				for i := range x.Len() {
					code.SetFloat(0, x.Float(i))
					want.SetFloat(i, code.Float(0))
				}
				return exactly(got, want)
			}, []*tensor.Tensor{x})
		})
	}
}

func TestStorageTypesMove(t *testing.T) {
	for _, dtype := range []tensor.DType{tensor.F8E5M2, tensor.I4} {
		check(t, build(t, func(m model) values {
			x := m.input(dtype, "n", 5)
			padded := m.Pad(m.Transpose(x, []int{1, 0}), m.Scalar(dtype, -2), dim.Fixed(1, 0), dim.Fixed(0, 2))
			chosen := m.Apply(graph.OpSelect, m.input(tensor.Bool, "n", 5), x, m.Like(x, 1))
			return values{padded, m.Concat(0, x, chosen), m.Take(x, m.input(tensor.I32, 3), 1)}
		}), exactly, sizes{"n": 0}, sizes{"n": 19})
	}
}
