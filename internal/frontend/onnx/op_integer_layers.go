package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// ONNX Runtime's quantiser writes these for whole layers.
var integerLayerOperators = table{
	"com.microsoft.DynamicQuantizeLSTM":      {12, dynamicQuantizeLSTM},
	"com.microsoft.QAttention":               {9, qAttention},
	"com.microsoft.QEmbedLayerNormalization": {18, qEmbedLayerNorm},
}

func qAttention(n *node) *graph.Value {
	refuseFlags(n, "past_present_share_buffer", "do_rotary")
	if n.in(0).Rank() != 3 || n.in(1).Rank() != 2 {
		n.Failf("cannot project %s by %s", n.in(0).Type, n.in(1).Type)
	}
	product := n.Rescale(n.integerProduct(6, 1, 7), n.scalar(3), n.perColumn(n.in(4)))
	return attendProjected(n, n.Convert(product, n.in(2).DType), n.optional(5), n.optional(8), nil)
}

func qEmbedLayerNorm(n *node) *graph.Value {
	const toScale, toZero = 6, 11 // from each table's input
	return embedAndNormalize(n, nil, func(i int, codes *graph.Value) *graph.Value {
		return n.decoded(codes, n.scalar(i+toScale), n.scalar(i+toZero))
	})
}

// dynamicQuantizeLSTM is LSTM with transposed 8-bit weights, which multiply inputs and states that are quantised too.
func dynamicQuantizeLSTM(n *node) *graph.Value {
	const w, r, firstScale = 1, 2, 8
	weights := func(i, scale int) *graph.Value {
		byColumn := func(v *graph.Value) *graph.Value {
			if n.in(i).Rank() != 3 || v.Rank() != 1 && v.Rank() != 2 {
				n.Failf("%s does not suit the weights %s", v.Type, n.in(i).Type)
			}
			return n.AssumeShape(v, dim.Shape{v.Shape[0], dim.Const(1), v.Shape[1:].Count()})
		}
		return n.Transpose(n.decoded(n.in(i), byColumn(n.in(scale)), byColumn(n.in(scale+1))), []int{0, 2, 1})
	}
	coarse := func(x *graph.Value) *graph.Value {
		q := n.QuantizationFor(x)
		return n.Dequantize(n.Quantize(x, q, tensor.U8), q, x.DType)
	}
	decoded := []*graph.Value{coarse(n.floatInput()), weights(w, firstScale), weights(r, firstScale+2)}
	n.inputs = append(decoded, n.inputs[r+1:firstScale]...)
	layer := readLSTM(n)
	return layer.run(2, func(d int, weights *graph.Value) (nn.Cell, *graph.Value) {
		cell := layer.lstmCell(d, weights)
		return func(input *graph.Value, states []*graph.Value) []*graph.Value {
			return cell(input, []*graph.Value{coarse(states[0]), states[1]})
		}, layer.summedBias(d)
	})
}
