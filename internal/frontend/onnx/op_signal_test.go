package onnx

import (
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	realSignal = "1x4x1xf32=1 2 3 4"
	spectrum   = "1x4x2xf32=10 0 -2 2 -2 0 -2 -2"
)

var signalCases = []nodeCase{
	{"DFT", 17, nil, realSignal, spectrum},
	{"DFT", 20, attrs{"inverse": 1}, spectrum, "1x4x2xf32=1 0 2 0 3 0 4 0"},
	{"DFT", 20, attrs{"onesided": 1}, "2x1x1xf32=1 2; i64=4; i64=-3", "3x1x2xf32=3 0 1 -2 -1 0"},
	{"DFT", 17, attrs{"axis": 0}, "3x1xf32=1 2 3; i64=2", "2x2xf32=3 0 -1 0"},
	{"DFT", 20, attrs{"inverse": 1, "onesided": 1}, "1x3x2xf32=10 0 -2 2 -2 0", realSignal},
	{"DFT", 20, nil, "0x4x1xf32=", "0x4x2xf32="},
	{"STFT", 17, nil, "1x5x1xf32=1 2 3 4 5; i64=2; 2xf32=1 10", "1x2x2x2xf32=21 0 -19 0 43 0 -37 0"},
	{"STFT", 17, attrs{"onesided": 0}, "1x4xf32=1 2 3 4; i64=1; _; i64=4", "1x1x4x2xf32=10 0 -2 2 -2 0 -2 -2"},
	{"HannWindow", 17, nil, "i64=4", "4xf32=0 .5 1 .5"},
	{"HannWindow", 17, nil, "i64=0", "0xf32="},
	{"HammingWindow", 17, attrs{"periodic": 0, "output_datatype": 11}, "i32=3", "3xf64=.086957 1 .086957"},
	{"HammingWindow", 29, nil, "i64=2", "2xf32=.08 1"},
	{"BlackmanWindow", 17, nil, "i64=4", "4xf32=0 .34 1 .34"},
	// 1 + f/700 goes 1, 2, 4: the points are 0, 700 and 2100 Hz, in bins 0, 1 and 4.
	{"MelWeightMatrix", 17, nil, "i64=1; i64=8; i64=4200; f32=0; f32=4900", "5x1xf32=0 1 .66667 .33333 0"},
}

var signalFaults = []nodeCase{
	{"DFT", 20, nil, realSignal + "; i64=0", "cannot have length 0"},
	{"DFT", 20, nil, realSignal + "; _; i64=-1", "not a signal's axis"},
	{"DFT", 20, nil, "1x4x3xf32=0", "real or complex"},
	{"STFT", 17, nil, realSignal + "; i64=0", "step 0"},
	{"STFT", 17, nil, realSignal + "; i64=1; 2xf32=1; i64=3", "does not suit frames"},
	{"HannWindow", 17, nil, "i64=-1", "cannot have size -1"},
}

// The lengths take two stages, three, a stage for a prime, and a convolution.
func TestLongTransforms(t *testing.T) {
	for _, length := range []int{400, 2048, 2 * 101, 131} {
		for _, size := range []any{length, "n"} {
			t.Run(fmt.Sprint(length, "/", size), func(t *testing.T) {
				signal, want := make([]float64, 2*length), make([]float64, 2*length)
				for i := range signal {
					signal[i] = math.Sin(float64(i * i))
				}
				for k := range length {
					var sum complex128
					for j := range length {
						sum += complex(signal[2*j], signal[2*j+1]) * cmplx.Rect(1, -2*math.Pi*float64(j*k%length)/float64(length))
					}
					want[2*k], want[2*k+1] = real(sum), imag(sum)
				}
				m := onnxtest.New(20)
				m.Input("x", tensor.F64, size, 2)
				m.NamedNode("it", "DFT", "x", "y", nil).Output("y")
				got, err := evaluate(m, frontend.Options{}, complexTensor(t, signal))
				if err == nil {
					err = tensor.Compare(got[0], complexTensor(t, want), tensor.Tolerance{Abs: 1e-11})
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func complexTensor(t *testing.T, parts []float64) *tensor.Tensor {
	t.Helper()
	x, err := tensor.FromSlice(parts, len(parts)/2, 2)
	if err != nil {
		t.Fatal(err)
	}
	return x
}
