package onnx

import (
	"errors"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

var elementwiseCases = []nodeCase{
	{"Acos", 7, nil, "4xf32=-1 .5 1 2", "4xf32=3.14159 1.04720 0 nan"},
	{"Acosh", 9, nil, "4xf32=1 2 1e30 -1e30", "4xf32=0 1.31696 69.7707 nan"},
	{"Asin", 7, nil, "3xf32=-1 .5 2", "3xf32=-1.57080 .52360 nan"},
	{"Asinh", 9, nil, "2xf32=1 -1e30", "2xf32=.88137 -69.7707"},
	{"Atan", 7, nil, "2xf32=1 -inf", "2xf32=.78540 -1.57080"},
	{"Atanh", 9, nil, "3xf32=.5 -1 2", "3xf32=.54931 -inf nan"},
	{"Cosh", 9, nil, "2xf32=-1 89", "2xf32=1.54308 2.2448e38"},
	{"Sinh", 9, nil, "2xf32=1 -89", "2xf32=1.17520 -2.2448e38"},
	{"Tan", 7, nil, "f32=1", "f32=1.55741"},
	{"Expm1", 29, nil, "f32=1", "f32=1.71828"},
	{"Log1p", 29, nil, "f32=1", "f32=.69315"},
	{"BitCast", 26, attrs{"to": tensor.I32}, "f32=1", "i32=1065353216"},
	{"BitCast", 26, attrs{"to": tensor.I8}, "2xbool=0 1", "2xi8=0 1"},
	{"BitCast", 26, attrs{"to": tensor.Bool}, "2xi8=0 1", "2xbool=0 1"},
	{"BitShift", 11, attrs{"direction": "LEFT"}, "u8=129; 2xu8=1 8", "2xu8=2 0"},
	{"BitShift", 28, attrs{"direction": "RIGHT"}, "i32=-8; 3xi32=1 32 -1", "3xi32=-4 -1 -1"},

	{"Celu", 12, attrs{"alpha": 2.0}, "2xf32=-2 300", "2xf32=-1.26424 300"},
	{"GeGLU", 29, nil, "2xf32=1 -2; 2xf32=2 10", "2xf32=1.68269 -.45500"},
	{"Hardmax", 11, nil, "1x2x2xf32=1 3 3 0", "1x2x2xf32=0 1 0 0"},
	{"Hardmax", 13, nil, "1x2x2xf32=1 3 3 3", "1x2x2xf32=0 1 1 0"},
	{"Hardmax", 13, nil, "2x0xf32=", "2x0xf32="},
	{"Mish", 18, nil, "3xf32=1 200 -200", "3xf32=.86510 200 0"},
	{"Selu", 7, nil, "2xf32=-1 1", "2xf32=-1.11133 1.05070"},
	{"Shrink", 9, attrs{"lambd": 1.5, "bias": 1.0}, "4xi32=-3 -1 1 2", "4xi32=-2 0 0 1"},
	{"Softsign", 7, nil, "2xf32=-3 1", "2xf32=-.75 .5"},
	{"SwiGLU", 28, nil, "f32=1; f32=10", "f32=7.3106"},
	{"Swish", 24, attrs{"alpha": 0.5}, "2xf32=2 -400", "2xf32=1.46212 0"},
	{"ThresholdedRelu", 10, nil, "3xf32=1 1.5 -2", "3xf32=0 1.5 0"},
	{"Softmax", 13, nil, "65536xf16=0", "65536xf16=1.52587890625e-5"},

	{"Not", 1, nil, "2xbool=0 1", "2xbool=1 0"},
	{"Add", 6, nil, "2xf32=1 2; 2xf32=3 4", "2xf32=4 6"},
}

var elementwiseFaults = []nodeCase{
	{"BitCast", 26, attrs{"to": tensor.I64}, "f32=1", "cannot read f32 as i64"},
	{"BitShift", 11, nil, "u8=1; u8=1", `"direction" cannot be ""`},
	{"SwiGLU", 28, nil, "2xf32=1; 1xf32=1", "input 2 must have shape"},
}

func TestOldMeaningsAreRefused(t *testing.T) {
	for _, c := range []nodeCase{
		{"Dropout", 6, nil, "2xf32=1", "opset 7 or later"},
		{"Add", 6, attrs{"broadcast": 1, "axis": 0}, "2x2xf32=1; 2xf32=1 2", "attribute"},
	} {
		c.eachBinding(t, 1, func(t *testing.T, _ []*tensor.Tensor, err error) {
			if checkError(t, err, c.want); !errors.Is(err, errors.ErrUnsupported) {
				t.Errorf("%v is not a refusal", err)
			}
		})
	}
}

func TestLogOfASumOfExponentials(t *testing.T) {
	for _, c := range []struct {
		keep    int
		x, want string
	}{
		{1, "2x2xf32=0 -20 5 5", "2x1xf32=2.0612e-9 .69315"},
		// Without its axis, each row's maximum is taken from a column, and no term need be 1.
		{0, "2x2xf32=0 0 -30 -40", "2x1xf32=30 -9.99999"},
	} {
		m := onnxtest.New(11).Input("x", tensor.F32, 2, 2).Node("ReduceMax", "x", "top", attrs{"axes": []int{1}, "keepdims": c.keep}).
			Node("Sub", "x top", "shifted", nil).Node("Exp", "shifted", "terms", nil).
			Node("ReduceSum", "terms", "sum", attrs{"axes": []int{1}}).Node("Log", "sum", "y", nil).Output("y")
		got, err := evaluate(m, frontend.Options{}, literal(t, c.x))
		if err == nil {
			err = tensor.Compare(got[0], literal(t, c.want), tensor.Tolerance{Rel: 1e-4})
		}
		if err != nil {
			t.Errorf("for %s: %v", c.x, err)
		}
	}
}
