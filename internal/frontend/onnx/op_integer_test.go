package onnx

const (
	// These codes stand for -1, 0, 1 and 2.
	fourCodes = "4xu8=8 10 12 14; f32=.5; u8=10"
	// These stand for 0 to 3, and 4 to 7.
	twoPlanes = "1x2x2x2xu8=1 3 5 7 9 11 13 15; f32=.5; u8=1"
	// Less their zero points, these are [[2, 4]] and [[1, 3], [2, 4]].
	codedRow    = "1x2xu8=3 5; f32=.5; u8=1"
	codedMatrix = "2x2xi8=1 4 2 5; 2xf32=1 .5; 2xi8=0 1"
)

var integerCases = []nodeCase{
	{"MatMulInteger", 10, nil, "1x2xu8=255; 2x1xi8=127", "1x1xi32=64770"},
	{"MatMulInteger", 10, nil, "2x2xu8=1 2 3 4; 2x2xi8=1 2 3 4; 2xu8=1 2; 2xi8=0 1", "2x2xi32=3 3 7 7"},
	{"MatMulInteger", 10, nil, "2x1x1xi8=-128 127; 1xu8=0; 1xi8=127; u8=255", "2x1xi32=65025 0"},
	{"MatMulInteger", 10, nil, "2x0xu8=; 0x1xu8=", "2x1xi32=0"},
	{"ConvInteger", 10, attrs{"pads": []int{1, 0}}, "1x1x3xu8=2 3 4; 2x1x2xu8=1 1 2 0; u8=1; 2xu8=0 1", "1x2x3xi32=1 3 5 -1 -1 -1"},
	{"QLinearMatMul", 21, nil, codedRow + "; 2x3xi8=1 100 -1 0 100 1; 3xf32=.5 1 1.5; 3xi8=0; f32=1; u8=1", "1x3xu8=1 255 3"},
	{"QLinearConv", 10, attrs{"group": 2},
		"1x2x2xu8=10 20 30 40; f32=.5; u8=10; 2x1x2xi8=1 2 -1 -2; 2xf32=1 .25; 2xi8=0; f32=2; u8=100; 2xi32=4 0", "1x2x1xu8=106 95"},

	{"com.microsoft.QGemm", 13, nil, codedRow + "; " + codedMatrix, "1x2xf32=5 5.5"},
	{"com.microsoft.QGemm", 13, attrs{"transA": 1, "transB": 1, "alpha": 2.0},
		"2x1xu8=3 5; f32=.5; u8=1; 2x2xi8=1 2 4 5; 2xf32=1 .5; 2xi8=0 1; 2xi32=-20 2; f32=2; i8=-1", "1x2xi8=-6 5"},
	{"com.microsoft.MatMulIntegerToFloat", 13, nil, "1x2xu8=3 5; 2x2xi8=1 4 2 5; f32=.5; 2xf32=1 .5; u8=1; 2xi8=0 1; 2xf32=10 20", "1x2xf32=15 25.5"},
	{"com.microsoft.DynamicQuantizeMatMul", 13, nil, "1x2xf32=1.4 255; " + codedMatrix + "; 2xf32=1 0", "1x2xf32=512 511.5"},
	{"com.microsoft.QLinearAdd", 13, nil, fourCodes + "; 1xu8=3; f32=2; _; f32=.5; u8=241", "4xu8=251 253 255 255"},
	{"com.microsoft.QLinearMul", 13, nil, "2xi8=-3 4; f32=2; i8=1; 2xi8=5 6; f32=1; _; f32=4", "2xi8=-10 9"},
	{"com.microsoft.QLinearSigmoid", 13, nil, fourCodes + "; f32=.01; u8=0", "4xu8=27 50 73 88"},
	{"com.microsoft.QLinearLeakyRelu", 13, attrs{"alpha": 0.25}, fourCodes + "; f32=.25; u8=5", "4xu8=4 5 9 13"},
	{"com.microsoft.QLinearSoftmax", 13, attrs{"opset": 13}, fourCodes + "; f32=.01; u8=0", "4xu8=3 9 24 64"},
	{"com.microsoft.QLinearSoftmax", 13, attrs{"opset": 11, "axis": 0}, "2x2xu8=7; f32=1; _; f32=.01; u8=0", "2x2xu8=25"},
	{"com.microsoft.QLinearGlobalAveragePool", 13, nil, twoPlanes + "; f32=.5; u8=0", "1x2x1x1xu8=3 11"},
	{"com.microsoft.QLinearGlobalAveragePool", 13, attrs{"channels_last": 1}, twoPlanes + "; f32=.5; u8=0", "1x1x1x2xu8=6 8"},
	{"com.microsoft.QLinearAveragePool", 13, attrs{"kernel_shape": []int{2, 1}}, twoPlanes + "; f32=1; u8=1", "1x2x1x2xu8=2 3 6 7"},
	{"com.microsoft.QLinearConcat", 13, attrs{"axis": -1}, "f32=1; u8=1; " + fourCodes + "; 1xu8=9; f32=2; u8=4", "5xu8=0 1 2 3 11"},
	{"com.microsoft.QLinearWhere", 13, nil, "4xbool=1 0 1 0; " + fourCodes + "; u8=9; f32=2; u8=4; f32=1; u8=1", "4xu8=0 11 2 11"},

	{"com.microsoft.QAttention", 13, attrs{"num_heads": 1}, "1x1x1xu8=3; 1x3xi8=1 2 4; 3xf32=0 0 1; f32=.5; f32=.25; _; u8=1", "1x1x1xf32=2"},
	{"com.microsoft.QEmbedLayerNormalization", 13, nil,
		"1x1xi32=1; _; 2x2xu8=0 0 1 5; 1x2xu8=4 0; _; 2xu8=2 4; 2xu8=3 3; _; f32=1; f32=.5; _; f32=.5; f32=1; u8=1; u8=0; _; u8=0; u8=2", "1x1x2xf32=0 3"},
	{"com.microsoft.DynamicQuantizeLSTM", 13, nil,
		"1x1x1xf32=1; 1x1x4xi8=2; 1x1x4xi8=9; _; _; _; _; _; 1xf32=.5; 1xi8=0; 1xf32=1; 1xi8=0", "1x1x1x1xf32=.36961"},
}

var integerFaults = []nodeCase{
	{"MatMulInteger", 10, nil, "1x1xi32=0; 1x1xi8=0", "not of 8-bit integers"},
	{"MatMulInteger", 10, nil, "1x1xu8=0; 1x1xi8=0; i8=0", "not a zero point"},
	{"MatMulInteger", 10, nil, "1x1xu8=0; 1x3xi8=0; _; 2xi8=0", "cannot broadcast"},
	{"ConvInteger", 10, nil, "1x1x1xu8=0; u8=0; u8=0; 2xu8=0", "cannot broadcast"},
	{"QLinearMatMul", 21, nil, codedRow + "; " + codedMatrix + "; f32=1; i32=0", "cannot give i32"},
	{"com.microsoft.QLinearConcat", 13, attrs{"axis": 0}, "f32=1; u8=1", "lacks input 3"},
	{"com.microsoft.DynamicQuantizeLSTM", 13, nil, "1x1x1xf32=1; 1x1x4xi8=2; 1x1x4xi8=9", "lacks input 9"},
}
