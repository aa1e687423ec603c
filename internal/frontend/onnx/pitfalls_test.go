package onnx

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// long repeats a pattern until it fills several vectors of any target and leaves a tail.
func long(dtype, pattern string) string {
	const times = 35
	return fmt.Sprintf("%dx%s=%s", times*len(strings.Fields(pattern)), dtype, strings.Repeat(" "+pattern, times)[1:])
}

// Faults that other compilers have shipped. The short forms are among each operator's own cases.
// These reach the vector code, and the code that is chosen when only some of the inputs are constants.
var pitfallCases = []nodeCase{
	{"Min", 13, nil, long("f32", "3 nan") + "; 1xf32=10", long("f32", "3 nan")},
	{"Min", 13, nil, "!1xf32=10; " + long("f32", "3 nan"), long("f32", "3 nan")},
	{"Max", 13, nil, long("f32", "3 nan") + "; !1xf32=10", long("f32", "10 nan")},
	{"Relu", 14, nil, long("f32", "-1 nan 2"), long("f32", "0 nan 2")},
	{"Clip", 13, nil, long("f32", "-1 nan 7") + "; !f32=0; !f32=6", long("f32", "0 nan 6")},
	{"ReduceMax", 18, nil, long("f32", "nan nan nan 42"), "1xf32=nan"},
	{"ReduceMin", 18, nil, "70xf32=nan" + strings.Repeat(" 42", 69), "1xf32=nan"},
	{"ReduceMax", 20, nil, long("bool", "0 1"), "1xbool=1"},
	{"ReduceMin", 20, nil, long("bool", "1 0"), "1xbool=0"},

	{"Attention", 23, nil, "1x1x2x2xf32=1; 1x1x2x2xf32=1; 1x1x2x2xf32=1; !2x2xbool=0 0 1 1", "1x1x2x2xf32=0 0 1 1"},
	{"Attention", 23, nil, "1x1x2x1xf32=1; 1x1x70x1xf32=1; 1x1x70x1xf32=1; 2x70xbool=0", "1x1x2x1xf32=0"},
	{"Softmax", 13, nil, long("f32", "-inf"), long("f32", "nan")},
	{"MatMul", 13, nil, "4x0xf32=; !0x4xf32=", "4x4xf32=0"},
	{"ReduceSum", 13, nil, "2x0x4xf32=; #1xi64=1", "2x1x4xf32=0"},
	{"ReduceMax", 18, nil, "2x0x4xf32=; #1xi64=1", "2x1x4xf32=-inf"},

	{"GatherND", 13, nil, "!" + threeBy4 + "; #2x2xi64=-1 -1 0 -2", "2xf32=11 2"},
	{"GatherElements", 13, nil, "3xf32=1 2 3; " + long("i64", "-1 -3"), long("f32", "3 1")},
	{"ScatterND", 13, nil, twoBy3 + "; !2x2xi64=-1 -1 0 -2; 2xf32=8 9", "2x3xf32=1 9 3 4 5 8"},
	{"OneHot", 11, nil, "2xi64=-1 -3; !i64=3; !2xf32=0 1", "2x3xf32=0 0 1 1 0 0"},

	{"Mod", 13, nil, long("i32", "-5 5") + "; !i32=3", long("i32", "1 2")},
	{"Mod", 13, nil, long("i64", "-5 5") + "; i64=4", long("i64", "3 1")},
	{"Mod", 13, attrs{"fmod": 1}, long("f32", "-5.5 5.5") + "; !f32=3", long("f32", "-2.5 2.5")},
	{"Div", 14, nil, long("i32", "-7 7") + "; !i32=3", long("i32", "-2 2")},
	{"Div", 14, nil, long("i32", "-7 7") + "; !i32=4", long("i32", "-1 1")},
	{"Pow", 15, nil, long("f32", "-2 2") + "; f32=3", long("f32", "-8 8")},
	{"Pow", 15, nil, long("f32", "-2 2") + "; !f32=3", long("f32", "-8 8")},
	{"Pow", 15, nil, long("f16", "10000") + "; !f16=.5", long("f16", "100")},
	{"Softplus", 7, nil, long("f32", "200 -200"), long("f32", "200 0")},

	{"QuantizeLinear", 13, nil, long("f32", ".25 .75 1.25 1.75") + "; !f32=.5", long("u8", "0 2 2 4")},
	{"QuantizeLinear", 13, nil, long("f32", ".5 1.5") + "; !f32=1; !u8=1", long("u8", "1 3")},
	{"MatMulInteger", 10, nil, "1x2xu8=255; !2x1xi8=127", "1x1xi32=64770"},
	{"MatMulInteger", 10, nil, "9x70xu8=255; 70x35xi8=127", "9x35xi32=2266950"},
	{"MatMulInteger", 10, nil, "9x70xu8=255; !70x35xi8=-128", "9x35xi32=-2284800"},

	{"Resize", 13, attrs{"nearest_mode": "floor"}, "4xf32=1 2 3 4; _; !1xf32=2", "8xf32=1 1 1 2 2 3 3 4"},
	{"LayerNormalization", 17, nil, long("f32", "40000 40001 40002 40003") + "; !140xf32=1", long("f32", "-1.3416 -.4472 .4472 1.3416")},
}

var pitfallFaults = []nodeCase{
	{"ScatterElements", 13, nil, "4xf32=0; !1xi64=4; 1xf32=1", "index 4 is out of range"},
	{"ScatterND", 13, nil, "4xf32=0; 1x1xi64=-5; 1xf32=1", "out of range"},
	{"GatherND", 13, nil, threeBy4 + "; #1x2xi64=0 4", "out of range"},
	{"GatherElements", 13, nil, "3xf32=1 2 3; " + long("i64", "0 3"), "out of range"},
}

func TestUnalignedExternalWeights(t *testing.T) {
	for _, offset := range []int{12, 13} {
		file := slices.Concat(make([]byte, offset), literal(t, "2x2xf32=1 2 3 4").Bytes())
		place := map[string]string{"location": "w.bin", "offset": fmt.Sprint(offset)}
		m := onnxtest.New(17).Input("x", tensor.F32, "n", 2).External("w", tensor.F32, []int{2, 2}, place).
			Node("MatMul", "x w", "y", nil).Node("Neg", "w", "z", nil).Output("y", "z")
		opt := frontend.Options{ReadExternal: func(string) ([]byte, error) { return file, nil }}
		everywhere(t, m, opt, []*tensor.Tensor{literal(t, "1x2xf32=1 10")}, func(t *testing.T, got []*tensor.Tensor, err error) {
			checkResults(t, got, err, "1x2xf32=31 42", "2x2xf32=-1 -2 -3 -4")
		})
	}
}

// A pass that followed every path through this chain would never end.
func TestChainThatUsesEachValueTwice(t *testing.T) {
	const length = 400
	x := literal(t, "2xf32=3 -5")
	for _, inputs := range [][]*tensor.Tensor{nil, {x}} {
		m := onnxtest.New(17).Output(fmt.Sprint("v", length))
		if inputs == nil {
			m.Constant("v0", x)
		} else {
			declare(m, "v0", x, true)
		}
		for i := range length {
			m.Node("Mean", fmt.Sprintf("v%d v%d", i, i), fmt.Sprint("v", i+1), nil)
		}
		everywhere(t, m, frontend.Options{}, inputs, func(t *testing.T, got []*tensor.Tensor, err error) {
			checkResults(t, got, err, "2xf32=3 -5")
		})
	}
}
