package onnx

import (
	"fmt"
	"strings"

	"github.com/eyrie-ml/eyrie/tensor"
)

// ggufCase decodes one block, given its first bytes and the numbers that start its halves. The other bytes are zeros.
func ggufCase(format string, size int, start, low, high, rest string) nodeCase {
	bytes := fmt.Sprintf("%dxu8=%s%s", size, start, strings.Repeat(" 0", size-len(strings.Fields(start))))
	others := strings.Repeat(" "+rest, 15)
	return nodeCase{"DequantizePacked", 29, attrs{"format": "gguf:" + format, "shape": []int{32}}, bytes, "32xf32=" + low + others + " " + high + others}
}

// The bytes 0 64 and 0 60 are the f16 numbers 2 and 1.
var packedCases = []nodeCase{
	{"Cast", 19, attrs{"to": tensor.F8E4M3FN}, "4xf32=1.0625 -1e9 inf nan", "4xf8e4m3fn=1 -448 448 nan"},
	{"Cast", 19, attrs{"to": tensor.F8E5M2, "saturate": 0}, "2xi64=9 -99999", "2xf8e5m2=8 -inf"},
	{"Cast", 24, attrs{"to": tensor.F8E8M0}, "3xf32=2 2.1 inf", "3xf8e8m0=2 4 1.7014118e38"},
	{"Cast", 24, attrs{"to": tensor.F8E8M0, "round_mode": "down"}, "2xf32=3.9 .3", "2xf8e8m0=2 .25"},
	{"Cast", 21, attrs{"to": tensor.I4}, "4xf32=2.5 -1.7 8 nan", "4xi4=2 -2 0 0"},
	{"Cast", 25, attrs{"to": tensor.U2}, "3xi4=-1 2 5", "3xu2=3 2 1"},
	{"Cast", 28, attrs{"to": tensor.F6E3M2}, "5xf6e2m3=7.5 -.125 1 0 2", "5xf6e3m2=8 -.125 1 0 2"},
	{"Cast", 21, attrs{"to": tensor.I8}, "3x101xi4=-3", "3x101xi8=-3"},
	{"QuantizeLinear", 21, nil, "3xf32=-99 3 99; f32=2; i4=1", "3xi4=-8 3 7"},
	{"QuantizeLinear", 24, attrs{"output_dtype": tensor.F4E2M1}, "2xf32=10 -99; f8e8m0=4", "2xf4e2m1=2 -6"},
	{"DequantizeLinear", 25, attrs{"output_dtype": tensor.F32}, "2xi2=-2 1; f8e8m0=.5; i2=1", "2xf32=-1.5 0"},

	{"Pack", 29, attrs{"bits": 3}, "8xu8=0 1 2 3 4 5 6 7", "3xu8=136 198 250"},
	{"Pack", 29, attrs{"bits": 5, "axis": 0, "output_type": tensor.U32}, "3x1xu8=1 2 3", "1x1xu32=3137"},
	{"Pack", 29, attrs{"radix": 3, "group_size": 5}, "7xu8=0 1 2 0 1 1 2", "2xu8=102 7"},
	{"Unpack", 29, attrs{"bits": 4}, "2xu8=33 3; !i64=3", "3xu8=1 2 3"},
	{"Unpack", 29, attrs{"radix": 3, "group_size": 5}, "2xu8=102 7; !i64=7", "7xu8=0 1 2 0 1 1 2"},

	ggufCase("q4_0", 18, "0 64 249", "2", "14", "-16"),
	ggufCase("q4_1", 20, "0 64 0 60 249", "19", "31", "1"),
	ggufCase("q5_0", 22, "0 64 1 0 0 0 249", "18", "-2", "-32"),
	ggufCase("q5_1", 24, "0 64 0 60 0 0 1 0 249", "19", "63", "1"),
	ggufCase("q8_0", 34, "0 64 255", "-2", "0", "0"),
	ggufCase("q8_1", 36, "0 64 9 9 5", "10", "0", "0"),
	ggufCase("iq4_nl", 18, "0 64 249", "26", "226", "-254"),
	ggufCase("mxfp4", 17, "128 243", "3", "-12", "0"),
	// Scales of 3 and offsets of 1, on codes whose four planes are 0, 1, 2 and 3.
	{"DequantizePacked", 29, attrs{"format": "gguf:q2_k", "shape": []int{256}},
		"84xu8=" + strings.Repeat("19 ", 16) + strings.Repeat("228 ", 64) + "0 64 0 60",
		"256xf32=" + strings.Repeat(strings.Repeat("-1 ", 32)+strings.Repeat("5 ", 32)+strings.Repeat("11 ", 32)+strings.Repeat("17 ", 32), 2)},

	{"com.microsoft.MatMulNBits", 21, attrs{"K": 2, "N": 1, "block_size": 16}, "1x2xf32=1 10; 1x1x8xu8=249 0 0 0 0 0 0 0; 1x1xf32=2", "1x1xf32=142"},
	{"com.microsoft.MatMulNBits", 21, attrs{"K": 32, "N": 1, "block_size": 16, "bits": 2}, "32xf16=1; 1x2x4xu8=255; 2xf16=1 10; 1xu8=9; _; 1xf16=.5", "1xf16=192.5"},
	{"com.microsoft.MatMulNBits", 21, attrs{"K": 16, "N": 2, "block_size": 16, "bits": 8}, "1x16xf32=1; 2x1x16xu8=3; 2xf32=1 2; 2xf32=.5 4", "1x2xf32=40 -32"},
	{"com.microsoft.GatherBlockQuantized", 21, attrs{"block_size": 16}, "2x1xu8=0 249; 3xi64=1 -2 2; 2x1xf32=1 2", "3x2xf32=2 14 -8 -8 0 0"},
	{"com.microsoft.GatherBlockQuantized", 21, attrs{"block_size": 16}, "2x2xi4=1 2 3 -4; i32=1; 2x1xf16=1 2; 2x1xi4=0 1", "2xf16=4 -10"},
}

var packedFaults = []nodeCase{
	{"Add", 21, nil, "i4=0; i4=0", "add does not take i4"},
	{"Pack", 29, attrs{"bits": 3, "radix": 3}, "1xu8=0", `either "bits"`},
	{"Pack", 29, attrs{"radix": 3, "group_size": 40}, "1xu8=0", "do not fit in 63 bits"},
	{"Unpack", 29, attrs{"bits": 4}, "1xu8=0; !i64=3", "3 codes take 2 words"},
	{"DequantizePacked", 29, attrs{"format": "q4_0", "shape": []int{32}}, "18xu8=0", `cannot decode the format "q4_0"`},
	{"DequantizePacked", 29, attrs{"format": "gguf:q4_0", "shape": []int{32}}, "17xu8=0", "cannot reshape"},
	{"com.microsoft.MatMulNBits", 21, attrs{"K": 16, "N": 1, "block_size": 16}, "15xf32=0; 8xu8=0; 1xf32=1", "cannot multiply"},
}
