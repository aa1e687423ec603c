package onnx

import (
	"fmt"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// These are runs of nodes that PyTorch writes for common layers.

func TestGroupNormAsInstanceNorm(t *testing.T) {
	m := onnxtest.New(17).Input("x", tensor.F32, "batch", "length", 4).
		Constant("groups", literal(t, "3xi64=0 2 -1")).
		Constant("scale", literal(t, "2xf32=1 2")).Constant("bias", literal(t, "2xf32=0 10")).
		Node("Transpose", "x", "image", attrs{"perm": []int{0, 2, 1}}).Node("Reshape", "image groups", "flat", nil).
		Node("InstanceNormalization", "flat scale bias", "y", attrs{"epsilon": 0.0}).Output("y")
	inputs := []*tensor.Tensor{literal(t, "1x2x4xf32=1 3 9 1 1 3 1 9")}
	everywhere(t, m, frontend.Options{}, inputs, func(t *testing.T, got []*tensor.Tensor, err error) {
		checkResults(t, got, err, "1x2x4xf32=-1 -1 1 1 12 8 8 12")
	})
}

// withMargins adds the two halves of what x is longer than y, as low and high.
func withMargins(m *onnxtest.Model, x, y, low, high string) *onnxtest.Model {
	return m.Node("Shape", x, low+"x", nil).Node("Shape", y, low+"y", nil).
		Node("Sub", low+"x "+low+"y", low+"excess", nil).
		Node("Div", low+"excess two", low, nil).Node("Sub", low+"excess "+low, high, nil)
}

func vectorsAndTwo(t *testing.T) *onnxtest.Model {
	return onnxtest.New(17).Input("x", tensor.F32, "n").Input("y0", tensor.F32, "m").Constant("two", literal(t, "1xi64=2"))
}

func TestPadToMatch(t *testing.T) {
	m := withMargins(vectorsAndTwo(t), "x", "y0", "low", "high").
		Node("Concat", "low high", "pads", attrs{"axis": 0}).Node("Pad", "y0 pads", "y", nil).Output("y")
	if got := mustImport(t, m).Funcs[0].Results[0].Shape[0]; got.Name() != "n" {
		t.Errorf("the padded size is %s, want n", got)
	}
	for y, want := range map[string]string{"1xf32=7": "4xf32=0 7 0 0", "7xf32=1 2 3 4 5 6 7": "4xf32=2 3 4 5"} {
		inputs := []*tensor.Tensor{literal(t, "4xf32=0"), literal(t, y)}
		everywhere(t, m, frontend.Options{}, inputs, func(t *testing.T, got []*tensor.Tensor, err error) {
			checkResults(t, got, err, want)
		})
	}
}

// Each level of a U-Net crops to the size that the one before it left.
func TestCropsOfCrops(t *testing.T) {
	const levels = 8
	m := vectorsAndTwo(t)
	for i := range levels {
		y, low := fmt.Sprint("y", i), fmt.Sprint("low", i)
		withMargins(m, "x", y, low, low+"high").Node("Add", low+" "+low+"y", low+"end", nil).
			Node("Slice", "x "+low+" "+low+"end", fmt.Sprint("y", i+1), nil)
	}
	inputs := []*tensor.Tensor{literal(t, "7xf32=1 2 3 4 5 6 7"), literal(t, "2xf32=0")}
	everywhere(t, m.Output(fmt.Sprint("y", levels)), frontend.Options{}, inputs, func(t *testing.T, got []*tensor.Tensor, err error) {
		checkResults(t, got, err, "2xf32=3 4")
	})
}

func TestConcatTakesTheShortestSize(t *testing.T) {
	m := onnxtest.New(17).Input("x", tensor.F32, "n", 1).Input("y", tensor.F32, "m", 1).
		Constant("start", literal(t, "1xi64=1")).Constant("end", literal(t, "1xi64=-1")).
		Node("Slice", "x start end", "inner", nil).Node("Concat", "inner y", "z", attrs{"axis": 1}).Output("z")
	if got := mustImport(t, m).Funcs[0].Results[0].Shape[0]; got.Name() != "m" {
		t.Errorf("the size is %s, want m", got)
	}
	_, err := evaluate(m, frontend.Options{}, literal(t, "4x1xf32=0"), literal(t, "3x1xf32=0"))
	checkError(t, err, "cannot join [2, 1] and [3, 1]")
}
