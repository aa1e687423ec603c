package onnx

import (
	"maps"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	pairs    = "4xbool=0 0 1 1; 4xbool=0 1 0 1"
	ordered  = "3xf32=1 2 nan; f32=2"
	twoBy3   = "2x3xf32=1 2 3 4 5 6"
	signed   = "2x2xf32=3 -4 5 12"
	oneTo5   = "1x1x5xf32=1 2 3 4 5"
	oneTo9   = "1x1x3x3xf32=1 2 3 4 5 6 7 8 9"
	threeBy4 = "3x4xf32=0 1 2 3 4 5 6 7 8 9 10 11"
)

var operatorCases = slices.Concat(
	basicCases,
	pitfallCases,
	mlCases,
	elementwiseCases,
	normCases,
	lossCases,
	algebraCases,
	trainingCases,
	randomCases,
	visionCases,
	signalCases,
	serialCases,
	integerCases,
	recurrentCases,
	attentionCases,
	microsoftCases,
	quantizeCases,
	packedCases,
)

var basicCases = []nodeCase{
	{"Abs", 13, nil, "2xi32=-3 4", "2xi32=3 4"},
	{"Add", 7, nil, "2x1xf32=1 2; 3xf32=10 20 30", "2x3xf32=11 21 31 12 22 32"},
	{"Add", 14, nil, "0x1xf32=; 1x3xf32=1", "0x3xf32="},
	{"Add", 14, nil, "1xi64=9007199254740993; i64=2", "1xi64=9007199254740995"},
	{"And", 7, nil, pairs, "4xbool=0 0 0 1"},
	{"Or", 7, nil, pairs, "4xbool=0 1 1 1"},
	{"Xor", 7, nil, pairs, "4xbool=0 1 1 0"},
	{"Not", 7, nil, "2xbool=0 1", "2xbool=1 0"},
	{"BitwiseAnd", 18, nil, "u8=12; u8=10", "u8=8"},
	{"BitwiseOr", 18, nil, "u8=12; u8=10", "u8=14"},
	{"BitwiseXor", 18, nil, "u8=12; u8=10", "u8=6"},
	{"BitwiseNot", 18, nil, "u8=12", "u8=243"},
	{"Cast", 19, attrs{"to": tensor.I8, "saturate": 1}, "4xf32=-1.9 300 nan 2.5", "4xi8=-1 127 0 2"},
	{"CastLike", 15, nil, "2xi64=0 256; 1xbool=0", "2xbool=0 1"},
	{"Ceil", 13, nil, "2xf32=-1.5 1.2", "2xf32=-1 2"},
	{"Floor", 13, nil, "2xf32=-1.5 1.2", "2xf32=-2 1"},
	{"Round", 11, nil, "3xf32=.5 1.5 -2.5", "3xf32=0 2 -2"},
	{"Clip", 7, attrs{"min": 0.0, "max": 6.0}, "4xf32=-1 3 7 nan", "4xf32=0 3 6 nan"},
	{"Clip", 13, nil, "2xi8=-5 5; _; i8=2", "2xi8=-5 2"},
	{"Clip", 13, nil, "2xf32=0 9; f32=5; f32=2", "2xf32=2 2"},
	{"Cos", 7, nil, "f32=1", "f32=.54030"},
	{"Sin", 7, nil, "f32=1", "f32=.84147"},
	{"Div", 14, nil, "2xi32=-7 7; i32=3", "2xi32=-2 2"},
	{"Equal", 13, nil, ordered, "3xbool=0 1 0"},
	{"Greater", 13, nil, "3xf32=3 2 nan; f32=2", "3xbool=1 0 0"},
	{"GreaterOrEqual", 16, nil, ordered, "3xbool=0 1 0"},
	{"Less", 13, nil, ordered, "3xbool=1 0 0"},
	{"LessOrEqual", 16, nil, ordered, "3xbool=1 1 0"},
	{"Erf", 13, nil, "f32=1", "f32=.84270"},
	{"Exp", 13, nil, "f32=1", "f32=2.7183"},
	{"Log", 13, nil, "2xf32=2 0", "2xf32=.69315 -inf"},
	{"IsInf", 10, nil, "3xf32=-inf nan inf", "3xbool=1 0 1"},
	{"IsInf", 10, attrs{"detect_negative": 0}, "3xf32=-inf nan inf", "3xbool=0 0 1"},
	{"IsInf", 10, attrs{"detect_positive": 0}, "3xf32=-inf nan inf", "3xbool=1 0 0"},
	{"IsNaN", 13, nil, "3xf32=1 nan inf", "3xbool=0 1 0"},
	{"Max", 13, nil, "2xi64=1 9; i64=4; 2x1xi64=0 5", "2x2xi64=4 9 5 9"},
	{"Min", 13, nil, "2xf32=3 nan; 1xf32=10", "2xf32=3 nan"},
	{"Mean", 13, nil, "f16=60000; f16=60000", "f16=60000"},
	{"Sum", 13, nil, "2xf32=1 2; f32=10; f32=100", "2xf32=111 112"},
	{"Mod", 13, nil, "4xi64=-5 5 -6 -5; 4xi64=3 -3 3 -3", "4xi64=1 -1 0 -2"},
	{"Mod", 13, attrs{"fmod": 1}, "f32=-5.5; f32=3", "f32=-2.5"},
	{"Mod", 28, nil, "3xf32=-5.5 5.5 -1; 3xf32=3 -3 inf", "3xf32=.5 -.5 inf"},
	{"Mul", 14, nil, "2xf32=2 3; f32=4", "2xf32=8 12"},
	{"Sub", 14, nil, "f32=1; 2xf32=2 3", "2xf32=-1 -2"},
	{"Neg", 13, nil, "2xi64=1 -2", "2xi64=-1 2"},
	{"Pow", 15, nil, "f32=-2; f32=3", "f32=-8"},
	{"Pow", 15, nil, "2xf32=-2 4; 1x1xi64=2", "1x2xf32=4 16"},
	{"Pow", 15, nil, "f32=4; f32=-1", "f32=.25"},
	{"Pow", 15, nil, "f16=10000; f16=.5", "f16=100"},
	{"Pow", 15, nil, "f32=-1; i64=16777217", "f32=-1"},
	{"Pow", 15, nil, "4xi64=3 2 -1 0; 4xi32=39 -1 -3 0", "4xi64=4052555153018976267 0 -1 1"},
	{"Pow", 15, nil, "2xi32=7 10; 2xf32=5 .5", "2xi32=16807 3"},
	{"Reciprocal", 13, nil, "2xf32=4 -0", "2xf32=.25 -inf"},
	{"Sign", 13, nil, "4xf32=-3 0 2 nan", "4xf32=-1 0 1 nan"},
	{"Sign", 13, nil, "2xu8=0 200", "2xu8=0 1"},
	{"Sqrt", 13, nil, "2xf32=9 -1", "2xf32=3 nan"},
	{"Where", 16, nil, "2x1xbool=1 0; 2xi32=1 2; i32=9", "2x2xi32=1 2 9 9"},

	{"Elu", 7, attrs{"alpha": 2.0}, "2xf32=-1 3", "2xf32=-1.2642 3"},
	{"Gelu", 20, nil, "2xf32=1 -2", "2xf32=.84134 -.045500"},
	{"Gelu", 20, attrs{"approximate": "tanh"}, "2xf32=1 -2", "2xf32=.84119 -.045402"},
	{"HardSigmoid", 7, nil, "3xf32=-9 1 9", "3xf32=0 .7 1"},
	{"HardSwish", 14, nil, "3xf32=-4 1.5 4", "3xf32=0 1.125 4"},
	{"LeakyRelu", 16, nil, "2xf32=-100 3", "2xf32=-1 3"},
	{"PRelu", 16, nil, "2x2xf32=-1 -1 2 -4; 2xf32=.5 .25", "2x2xf32=-.5 -.25 2 -1"},
	{"Relu", 14, nil, "3xf32=-1 2 nan", "3xf32=0 2 nan"},
	{"Sigmoid", 13, nil, "3xf32=-200 1 200", "3xf32=0 .73106 1"},
	{"Softplus", 7, nil, "3xf32=200 0 -200", "3xf32=200 .69315 0"},
	{"Tanh", 13, nil, "f32=1", "f32=.76159"},
	{"Softmax", 12, nil, "2x3x4xf32=0", "2x3x4xf32=.083333"},
	{"Softmax", 13, nil, "2x3x4xf32=0", "2x3x4xf32=.25"},
	{"Softmax", 13, attrs{"axis": 0}, "2x2xf32=1000 -inf 1001 -inf", "2x2xf32=.26894 nan .73106 nan"},
	{"LogSoftmax", 13, nil, "3xf32=5 5 -inf", "3xf32=-.69315 -.69315 -inf"},
	{"LogSoftmax", 13, nil, "2xf32=1000 1001", "2xf32=-1.3133 -.31326"},

	{"AveragePool", 19, attrs{"kernel_shape": []int{2}, "strides": []int{2}, "ceil_mode": 1, "count_include_pad": 1}, oneTo5, "1x1x3xf32=1.5 3.5 5"},
	{"AveragePool", 11, attrs{"kernel_shape": []int{3}, "pads": []int{1, 0}}, oneTo5, "1x1x4xf32=1.5 2 3 4"},
	{"AveragePool", 11, attrs{"kernel_shape": []int{2}, "auto_pad": "SAME_LOWER", "count_include_pad": 1}, oneTo5, "1x1x5xf32=.5 1.5 2.5 3.5 4.5"},
	{"MaxPool", 12, attrs{"kernel_shape": []int{2}, "dilations": []int{2}}, "1x1x4xi8=-4 -1 -3 -2", "1x1x2xi8=-3 -1; 1x1x2xi64=2 1"},
	{"MaxPool", 12, attrs{"kernel_shape": []int{2}, "pads": []int{1, 0}}, "1x1x3xf32=-inf nan 1", "1x1x3xf32=-inf nan nan; 1x1x3xi64=0 1 1"},
	{"MaxPool", 12, attrs{"kernel_shape": []int{2, 2}, "storage_order": 1}, "1x2x2x3xf32=0 0 9 8 0 0 0 7 0 0 0 0", "1x2x1x2xf32=8 9 7 7; 1x2x1x2xi64=1 4 8 8"},
	{"MaxPool", 22, attrs{"kernel_shape": []int{1}, "strides": []int{2}, "ceil_mode": 1}, "1x1x2xf32=1 2", "1x1x1xf32=1"},
	{"GlobalAveragePool", 7, nil, oneTo9, "1x1x1x1xf32=5"},
	{"GlobalMaxPool", 7, nil, oneTo9, "1x1x1x1xf32=9"},
	{"GlobalLpPool", 7, nil, "1x1x2xf32=3 -4", "1x1x1xf32=5"},
	{"Conv", 11, attrs{"pads": []int{1, 0, 0, 0}, "strides": []int{2, 1}}, oneTo9 + "; 1x1x2x2xf32=1 0 0 10; 1xf32=100", "1x1x2x2xf32=120 130 184 195"},
	{"Conv", 11, attrs{"auto_pad": "SAME_UPPER", "kernel_shape": []int{2}}, oneTo5 + "; 1x1x2xf32=1 10", "1x1x5xf32=21 32 43 54 5"},
	{"Conv", 11, attrs{"group": 2}, "1x2x3xf16=1 2 3 4 5 6; 2x1x2xf16=1 1 1 -1; 2xf16=0 10", "1x2x2xf16=3 5 9 9"},
	{"Gemm", 13, attrs{"transA": 1, "transB": 1, "alpha": 2.0, "beta": 0.5}, twoBy3 + "; 1x2xf32=1 10; 3x1xf32=2 4 6", "3x1xf32=83 106 129"},
	{"Gemm", 13, attrs{"beta": 0.0}, "1x1xf32=2; 1x1xf32=3; f32=nan", "1x1xf32=6"},
	{"Gemm", 29, nil, "2xf32=1 10; " + twoBy3, "3xf32=41 52 63"},
	{"MatMul", 13, nil, "4x0xf32=; 0x4xf32=", "4x4xf32=0"},
	{"MatMul", 13, nil, "2xi32=1 2; 2xi32=3 4", "i32=11"},
	{"BatchNormalization", 15, attrs{"epsilon": 1.0, "momentum": 0.5}, "1x2x2xf32=1 3 5 8; 2xf32=4 3; 2xf32=0 10; 2xf32=1 2; 2xf32=3 8", "1x2x2xf32=0 4 13 16"},
	{"InstanceNormalization", 7, attrs{"epsilon": 0.0}, "1x2x2xf32=1 3 9 1; 2xf32=2 3; 2xf32=0 10", "1x2x2xf32=-2 2 13 7"},
	{"LayerNormalization", 17, nil, "4xf32=40000 40001 40002 40003; 4xf32=1", "4xf32=-1.3416 -.4472 .4472 1.3416; 1xf32=40001.5; 1xf32=.89442"},
	{"LayerNormalization", 17, attrs{"axis": 0}, "2x2xf16=0 0 1000 1000; 2xf16=1 2; 2x1xf16=0 10", "2x2xf16=-1 -2 11 12; 1x1xf32=500"},
	{"RMSNormalization", 23, nil, "2xf32=1 7; 2xf32=1 10", "2xf32=.2 14"},
	{"Dropout", 13, nil, "2xf32=1 2; f32=.5; !bool=0", "2xf32=1 2; 2xbool=1"},
	{"Dropout", 7, attrs{"ratio": 0.5}, "2xf32=1 2", "2xf32=1 2; 2xf32=1"},

	{"ArgMax", 13, attrs{"axis": -1, "keepdims": 0}, "3x3xf32=1 5 5 2 nan 9 -inf -inf -inf", "3xi64=1 1 0"},
	{"ArgMin", 13, attrs{"select_last_index": 1}, "3xu8=255 255 255", "1xi64=2"},
	{"ReduceL1", 13, attrs{"axes": []int{1}}, signed, "2x1xf32=7 17"},
	{"ReduceL2", 18, attrs{"keepdims": 0}, signed + "; !1xi64=-1", "2xf32=5 13"},
	{"ReduceLogSum", 18, nil, signed, "1x1xf32=2.7726"},
	{"ReduceLogSumExp", 18, nil, "3x2xf32=100 100 -inf -inf inf 0; !1xi64=1", "3x1xf32=100.69315 -inf inf"},
	{"ReduceMax", 20, nil, "2xbool=0 1", "1xbool=1"},
	{"ReduceMax", 18, nil, "4xf32=nan nan nan 42", "1xf32=nan"},
	{"ReduceMax", 18, nil, "2x0x4xf32=; !1xi64=1", "2x1x4xf32=-inf"},
	{"ReduceMean", 13, attrs{"axes": []int{0}}, twoBy3, "1x3xf32=2.5 3.5 4.5"},
	{"ReduceMean", 18, nil, "4096xf16=100", "1xf16=100"},
	{"ReduceMin", 18, nil, signed + "; !0xi64=", "1x1xf32=-4"},
	{"ReduceProd", 18, attrs{"keepdims": 0}, "3xi64=2 3 4", "i64=24"},
	{"ReduceSum", 13, nil, "2x0x4xf32=; !1xi64=1", "2x1x4xf32=0"},
	{"ReduceSum", 11, attrs{"axes": []int{1, 0}}, twoBy3, "1x1xf32=21"},
	{"ReduceSumSquare", 18, attrs{"noop_with_empty_axes": 1}, signed, "2x2xf32=9 16 25 144"},

	{"Constant", 13, attrs{"value": tensor.Scalar[int16](7)}, "", "i16=7"},
	{"Constant", 13, attrs{"value_int": -7}, "", "i64=-7"},
	{"Constant", 13, attrs{"value_ints": []int{1, 2}}, "", "2xi64=1 2"},
	{"Constant", 13, attrs{"value_float": 0.5}, "", "f32=.5"},
	{"Constant", 13, attrs{"value_floats": []float64{0.5, 2, 3}}, "", "3xf32=.5 2 3"},
	{"ConstantOfShape", 9, nil, "!2xi64=2 3", "2x3xf32=0"},
	{"ConstantOfShape", 9, attrs{"value": tensor.Scalar(true)}, "!0xi64=", "bool=1"},
	{"Range", 11, nil, "!i64=10; !i64=3; !i64=-3", "3xi64=10 7 4"},
	{"Range", 11, nil, "!i32=5; !i32=1; !i32=1", "0xi32="},
	{"Range", 11, nil, "!f32=1; !f32=2.1; !f32=.5", "3xf32=1 1.5 2"},
	{"Shape", 15, attrs{"start": -2, "end": 9}, "2x3x4xf32=0", "2xi64=3 4"},
	{"Shape", 13, nil, "f32=0", "0xi64="},
	{"Size", 13, nil, twoBy3, "i64=6"},

	{"Concat", 13, attrs{"axis": -1}, "2x1xf32=1 2; 2x0xf32=; 2x2xf32=3 4 5 6", "2x3xf32=1 3 4 2 5 6"},
	{"Expand", 13, nil, "2x1xf32=1 2; !3xi64=1 1 2", "1x2x2xf32=1 1 2 2"},
	{"Flatten", 13, attrs{"axis": 2}, twoBy3, "6x1xf32=1 2 3 4 5 6"},
	{"Gather", 13, attrs{"axis": 1}, twoBy3 + "; 1x2xi32=-1 0", "2x1x2xf32=3 1 6 4"},
	{"Gather", 13, nil, twoBy3 + "; i64=-1", "3xf32=4 5 6"},
	{"GatherElements", 13, attrs{"axis": 1}, twoBy3 + "; 1x2xi64=-1 1", "1x2xf32=3 2"},
	{"GatherND", 13, nil, threeBy4 + "; !2x2xi64=-1 -1 0 -2", "2xf32=11 2"},
	{"GatherND", 13, attrs{"batch_dims": 1}, "2x2x2xi32=0 1 2 3 4 5 6 7; !2x1xi64=1 0", "2x2xi32=2 3 4 5"},
	{"Identity", 13, nil, twoBy3, twoBy3},
	{"Pad", 10, attrs{"pads": []int{1, -1}, "value": 9.0}, "3xf32=1 2 3", "3xf32=9 1 2"},
	{"Pad", 18, nil, "3xi32=1 2 3; !2xi64=-4 2; i32=-1", "1xi32=-1"},
	{"Pad", 18, attrs{"mode": "reflect"}, "1x3xf32=1 2 3; !2xi64=5 1; _; !1xi64=-1", "1x9xf32=2 1 2 3 2 1 2 3 2"},
	{"Pad", 18, attrs{"mode": "edge"}, "3xf32=1 2 3; !2xi64=2 1", "6xf32=1 1 1 2 3 3"},
	{"Pad", 19, attrs{"mode": "wrap"}, "3xf32=1 2 3; !2xi64=3 -1", "5xf32=2 1 2 1 2"},
	{"Reshape", 13, nil, twoBy3 + "; !3xi64=0 1 -1", "2x1x3xf32=1 2 3 4 5 6"},
	{"Reshape", 14, attrs{"allowzero": 1}, "0x3xf32=; !2xi64=5 0", "5x0xf32="},
	{"Slice", 9, attrs{"starts": []int{1, -2}, "ends": []int{2, 99}}, threeBy4, "1x2xf32=6 7"},
	{"Slice", 13, nil, twoBy3 + "; !1xi64=-1; !1xi64=-9223372036854775808; !1xi64=1; !1xi64=-2", "2x2xf32=3 1 6 4"},
	{"Slice", 13, nil, twoBy3 + "; !1xi64=1; !1xi64=9223372036854775807; _; !1xi64=9223372036854775807", "1x3xf32=4 5 6"},
	{"Split", 11, attrs{"axis": 1, "split": []int{1, 2}}, twoBy3, "2x1xf32=1 4; 2x2xf32=2 3 5 6"},
	{"Split", 13, nil, twoBy3, "1x3xf32=1 2 3; 1x3xf32=4 5 6"},
	{"Split", 18, attrs{"num_outputs": 3}, "5xf32=1 2 3 4 5", "2xf32=1 2; 2xf32=3 4; 1xf32=5"},
	{"Squeeze", 11, attrs{"axes": []int{-2}}, oneTo5, "1x5xf32=1 2 3 4 5"},
	{"Squeeze", 13, nil, "!" + oneTo5, "5xf32=1 2 3 4 5"},
	{"Unsqueeze", 13, nil, "2xf32=1 2; !2xi64=-1 0", "1x2x1xf32=1 2"},
	{"Tile", 13, nil, "2x1xf32=1 2; !2xi64=2 2", "4x2xf32=1 1 2 2 1 1 2 2"},
	{"Transpose", 13, nil, twoBy3, "3x2xf32=1 4 2 5 3 6"},
	{"Transpose", 13, attrs{"perm": []int{1, 2, 0}}, "2x1x3xf32=1 2 3 4 5 6", "1x3x2xf32=1 4 2 5 3 6"},
	{"Trilu", 14, nil, twoBy3, "2x3xf32=1 2 3 0 5 6"},
	{"Trilu", 14, attrs{"upper": 0}, twoBy3 + "; i64=1", "2x3xf32=1 2 0 4 5 6"},
}

func TestOperators(t *testing.T) {
	for _, c := range operatorCases {
		want := splitList(c.want)
		c.eachBinding(t, len(want), func(t *testing.T, got []*tensor.Tensor, err error) {
			checkResults(t, got, err, want...)
		})
	}
}

// Here want is part of the error, which comes from the import or else from the run.
var faultyNodes = slices.Concat(
	basicFaults,
	pitfallFaults,
	mlFaults,
	elementwiseFaults,
	normFaults,
	lossFaults,
	algebraFaults,
	trainingFaults,
	randomFaults,
	visionFaults,
	signalFaults,
	serialFaults,
	integerFaults,
	recurrentFaults,
	attentionFaults,
	microsoftFaults,
	quantizeFaults,
	packedFaults,
)

var basicFaults = []nodeCase{
	{"Add", 14, nil, "2xf32=0; 3xf32=0", "cannot broadcast"},
	{"Add", 14, nil, "f32=0; i32=0", "element types differ"},
	{"Add", 14, nil, "f32=0; _", "lacks input 2"},
	{"Add", 14, nil, "f32=0; f32=0; f32=0", "at most 2 inputs"},
	{"ArgMax", 13, nil, "0xf32=", "no element to choose"},
	{"Cast", 13, nil, "f32=0", `lacks the attribute "to"`},
	{"Concat", 13, attrs{"axis": 0}, "1x2xf32=0; 1x3xf32=0", "cannot join"},
	{"ConstantOfShape", 9, nil, "!2xi64=2147483647", "more than the limit"},
	{"ConstantOfShape", 9, nil, "!1xi64=-1", "negative size"},
	{"Conv", 11, attrs{"strides": []int{0}}, oneTo5 + "; 1x1x1xf32=1", "stride 0"},
	{"Conv", 11, attrs{"pads": []int{0, 2147483647}}, oneTo5 + "; 1x1x1xf32=1", "out of range"},
	{"Conv", 11, attrs{"pads": []int{1}}, oneTo5 + "; 1x1x1xf32=1", `"pads" has 1 values`},
	{"Conv", 11, attrs{"group": 0}, oneTo5 + "; 1x1x1xf32=1", "0 groups"},
	{"Conv", 11, attrs{"kernel_shape": []int{2}}, oneTo5 + "; 1x1x3xf32=1", "do not have 2 taps"},
	{"Conv", 11, attrs{"auto_pad": "ALL"}, oneTo5 + "; 1x1x1xf32=1", `cannot be "ALL"`},
	{"Conv", 11, nil, oneTo5 + "; 1x2x1xf32=1", "cannot convolve"},
	{"Expand", 13, nil, "2xf32=0; !1xi64=3", "cannot"},
	{"Gather", 13, nil, twoBy3 + "; 1xi64=2", "out of range"},
	{"Gather", 13, nil, twoBy3 + "; i64=-3", "out of range"},
	{"GatherElements", 13, nil, twoBy3 + "; 1x4xi64=0", "larger than data"},
	{"MatMul", 13, nil, twoBy3 + "; " + twoBy3, "cannot multiply"},
	{"MaxPool", 12, attrs{"kernel_shape": []int{2147483647}}, oneTo5, "too short"},
	{"MaxPool", 12, attrs{"kernel_shape": []int{0}}, oneTo5, "cannot have size 0"},
	{"Range", 11, nil, "!i64=0; !i64=3; !i64=0", "steps of 0"},
	{"Range", 11, nil, "!f32=0; !f32=nan; !f32=1", "NaN"},
	{"ReduceSum", 13, nil, twoBy3 + "; !2xi64=1 -1", "given twice"},
	{"Reshape", 13, nil, twoBy3 + "; !2xi64=4 -1", "cannot reshape"},
	{"Reshape", 13, nil, twoBy3 + "; !2xi64=-1 -1", "negative size"},
	{"Slice", 13, nil, twoBy3 + "; !1xi64=0; !1xi64=1; _; !1xi64=0", "step along axis 0 is 0"},
	{"Softmax", 13, attrs{"axis": 2}, twoBy3, "axis 2 is out of range"},
	{"Softmax", 13, attrs{"axis": 1.0}, twoBy3, "wrong type"},
	{"Split", 13, nil, twoBy3 + "; !1xi64=1", "add up to 1"},
	{"Squeeze", 13, nil, twoBy3 + "; !1xi64=0", "cannot remove axis 0"},
}

func TestFaultyNodes(t *testing.T) {
	for _, c := range faultyNodes {
		c.eachBinding(t, 1, func(t *testing.T, _ []*tensor.Tensor, err error) { checkError(t, err, `node "it"`, c.want) })
	}
}

func TestEveryOperatorIsTested(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(operators)) {
		if !slices.ContainsFunc(operatorCases, func(c nodeCase) bool { return c.operator == name }) && !usedByAModel(name) {
			t.Errorf("%s has no test", name)
		}
	}
}
