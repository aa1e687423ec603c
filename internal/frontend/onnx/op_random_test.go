package onnx

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These leave nothing to chance. The distributions are tested on compiled code, in package compiler.
var randomCases = []nodeCase{
	{"Bernoulli", 15, attrs{"dtype": tensor.I32}, "2xf32=0 1", "2xi32=0 1"},
	{"Dropout", 13, nil, "2xf32=1 2; f32=.99; bool=0", "2xf32=1 2; 2xbool=1"},
	{"Dropout", 13, attrs{"seed": 3}, "2xf32=1 2; f32=0; bool=1", "2xf32=1 2; 2xbool=1"},
	{"Multinomial", 7, attrs{"sample_size": 2}, "2x3xf32=-inf 1e30 -inf -inf -inf 0", "2x2xi32=1 1 2 2"},
	{"RandomNormal", 7, attrs{"shape": []int{2}, "mean": 3.0, "scale": 0.0}, "", "2xf32=3"},
	{"RandomNormalLike", 7, attrs{"dtype": tensor.F64, "scale": 0.0}, "2xi32=1", "2xf64=0"},
	{"RandomUniform", 7, attrs{"shape": []int{2}, "low": 2.0, "high": 2.0, "seed": 1.0}, "", "2xf32=2"},
	{"RandomUniformLike", 7, nil, "0x2xf16=", "0x2xf16="},
}

var randomFaults = []nodeCase{
	{"Multinomial", 7, attrs{"sample_size": -1}, "1x2xf32=0", "negative size"},
	{"RandomNormal", 7, attrs{"shape": []int{2147483647, 2147483647}}, "", "more than the limit"},
	{"RandomUniformLike", 7, nil, "2xi32=0", "of type i32"},
}

func TestOnlyDrawingMakesAModelStateful(t *testing.T) {
	for mode, globals := range map[string]int{"bool=0": 0, "bool=1": 1} {
		m := onnxtest.New(13).Input("x", tensor.F32, 2).Constant("training", literal(t, mode)).
			Node("Dropout", "x _ training", "y", nil).Output("y")
		if got := len(mustImport(t, m).Globals); got != globals {
			t.Errorf("with training_mode %s there are %d globals", mode, got)
		}
	}
}
