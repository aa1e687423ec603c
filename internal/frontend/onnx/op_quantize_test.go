package onnx

import "github.com/eyrie-ml/eyrie/tensor"

var quantizeCases = []nodeCase{
	{"QuantizeLinear", 10, nil, "4xf32=.25 .75 1.25 1.75; f32=.5", "4xu8=0 2 2 4"},
	{"QuantizeLinear", 13, nil, "f32=.5; f32=1; u8=1", "u8=1"},
	{"QuantizeLinear", 13, nil, "3xf32=-1e9 inf 3; !1xf32=1; !1xi8=-5", "3xi8=-128 127 -2"},
	{"QuantizeLinear", 13, attrs{"axis": 0}, "2x2xf32=2 4 6 9; 2xf32=2 3; 2xu8=0 10", "2x2xu8=1 2 12 13"},
	{"QuantizeLinear", 21, attrs{"axis": -1, "block_size": 2, "output_dtype": tensor.I16}, "1x3xf16=2 4 6; 1x2xf16=2 3", "1x3xi16=1 2 2"},
	{"QuantizeLinear", 13, nil, "0x2xf32=; f32=1", "0x2xu8="},
	{"com.microsoft.QuantizeLinear", 17, nil, "2xf32=1 70000; f32=.5; u16=1", "2xu16=3 65535"},
	{"DequantizeLinear", 10, nil, "2xu8=0 255; f32=.5; u8=128", "2xf32=-64 63.5"},
	{"DequantizeLinear", 13, nil, "2xi32=-70000 3; f32=2", "2xf32=-140000 6"},
	{"DequantizeLinear", 13, nil, "1x2xi8=-128 127; 2xf32=1 2; 2xi8=127 -128", "1x2xf32=-255 510"},
	{"DequantizeLinear", 23, attrs{"axis": 0, "block_size": 2, "output_dtype": tensor.F16}, "3x1xi8=1 2 3; 2x1xf32=2 10; 2x1xi8=0 1", "3x1xf16=2 4 20"},
	{"com.microsoft.DequantizeLinear", 17, nil, "i16=-300; f32=2; i16=1", "f32=-602"},
	{"DynamicQuantizeLinear", 11, nil, "3xf32=-10 500 7", "3xu8=0 255 9; f32=2; u8=5"},
	{"DynamicQuantizeLinear", 11, nil, "2xf32=0", "2xu8=0; f32=1; u8=0"},
}

var quantizeFaults = []nodeCase{
	{"DequantizeLinear", 21, attrs{"block_size": 2}, "1x5xu8=0; 1x2xf32=1", "need scales and zero points of shape"},
	{"DequantizeLinear", 13, nil, "u8=0; f32=1; i8=0", "of one narrow type"},
	{"QuantizeLinear", 21, attrs{"output_dtype": tensor.I8}, "f32=0; f32=1; u8=0", "the zero point is u8"},
}
