package onnx

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	oneTo4   = "4xf32=1 2 3 4"
	twoBy2   = "1x1x2x2xf32=1 2 3 4"
	oneTo3   = "1x1x3xf32=1 2 3"
	rampRow  = "1x1x1x4xf32=10 20 30 40"
	farPoint = "1x1x3x2xf32=0 0 -1.25 0 1.75 0" // at 1.5, -1 and 5 along a row of 4
)

func resizeBy(mode, coordinates string, more ...any) attrs {
	all := attrs{"mode": mode, "coordinate_transformation_mode": coordinates}
	for i := 0; i < len(more); i += 2 {
		all[more[i].(string)] = more[i+1]
	}
	return all
}

var visionCases = []nodeCase{
	{"Resize", 13, attrs{"nearest_mode": "floor"}, oneTo4 + "; _; 1xf32=2", "8xf32=1 1 1 2 2 3 3 4"},
	{"Resize", 11, nil, "1x2xbool=1 0; !0xf32=; 2xf32=2 2", "2x4xbool=1 1 0 0 1 1 0 0"},
	{"Resize", 13, nil, "0x2xf32=; _; !2xf32=1 1.5", "0x3xf32="},
	{"Resize", 13, resizeBy("nearest", "asymmetric", "nearest_mode", "floor"), "7xi64=0 1 2 3 4 5 6; _; 1xf32=.6", "4xi64=0 1 3 5"},
	{"Resize", 13, nil, "10xi32=7; _; 1xf32=.7", "7xi32=7"},
	{"Resize", 11, resizeBy("nearest", "tf_half_pixel_for_nn"), oneTo4 + "; _; _; 1xi64=2", "2xf32=2 4"},
	{"Resize", 13, resizeBy("linear", "half_pixel"), "2xf32=0 4; _; 1xf32=2", "4xf32=0 1 3 4"},
	{"Resize", 13, resizeBy("linear", "half_pixel"), "2xu8=0 3; _; 1xf32=2", "4xu8=0 1 2 3"},
	{"Resize", 13, resizeBy("linear", "half_pixel"), "2x1xf32=1 inf; _; 2xf32=1 2", "2x2xf32=1 1 inf inf"},
	{"Resize", 13, resizeBy("linear", "align_corners"), "2xf32=0 3; _; _; 1xi64=4", "4xf32=0 1 2 3"},
	{"Resize", 13, resizeBy("linear", "pytorch_half_pixel"), oneTo4 + "; _; _; 1xi64=1", "1xf32=1"},
	{"Resize", 19, resizeBy("linear", "half_pixel_symmetric"), oneTo4 + "; _; 1xf32=.625", "2xf32=1.7 3.3"},
	{"Resize", 13, resizeBy("cubic", "asymmetric", "cubic_coeff_a", -0.5), "4xf32=0 16 0 0; _; 1xf32=2", "8xf32=0 9 16 9 0 -1 0 0"},
	{"Resize", 18, resizeBy("linear", "half_pixel", "antialias", 1), oneTo4 + "; _; 1xf32=.5", "2xf32=1.625 3.375"},
	{"Resize", 18, resizeBy("linear", "half_pixel", "antialias", 1, "exclude_outside", 1), oneTo4 + "; _; _; 1xi64=2", "2xf32=1.7143 3.2857"},
	{"Resize", 13, resizeBy("linear", "tf_crop_and_resize", "extrapolation_value", 9.0), oneTo4 + "; 2xf32=.5 1.5; _; 1xi64=3", "3xf32=2.5 4 9"},
	{"Resize", 18, attrs{"keep_aspect_ratio_policy": "not_larger", "axes": []int{-1, 1}}, "1x1x2xf32=1 2; _; _; 2xi64=9 2", "1x2x4xf32=1 1 2 2 1 1 2 2"},
	{"Resize", 10, nil, oneTo4 + "; 1xf32=.6", "2xf32=1 3"},
	{"Upsample", 7, attrs{"scales": []float64{1.5}}, oneTo4, "6xf32=1 1 2 3 3 4"},
	{"Upsample", 9, attrs{"mode": "linear"}, "2xf32=0 4; 1xf32=2", "4xf32=0 2 4 4"},

	{"GridSample", 16, nil, rampRow + "; " + farPoint, "1x1x1x3xf32=25 0 0"},
	{"GridSample", 20, attrs{"padding_mode": "border"}, rampRow + "; 1x1x2x2xf32=-inf 0 1.75 0", "1x1x1x2xf32=10 40"},
	{"GridSample", 20, attrs{"padding_mode": "reflection", "mode": "nearest"}, rampRow + "; " + farPoint, "1x1x1x3xf32=30 10 30"},
	{"GridSample", 20, attrs{"mode": "cubic", "align_corners": 1}, "1x1x4xf32=32 0 0 0; 1x2x1xf32=0 -1", "1x1x2xf32=-3 32"},
	{"GridSample", 20, nil, "1x1x2x1x1xf32=2 6; 1x1x1x1x3xf32=0 0 .25", "1x1x1x1x1xf32=5"},
	{"AffineGrid", 20, nil, "1x2x3xf32=2 0 1 0 1 5; !4xi64=1 3 1 2", "1x1x2x2xf32=0 5 2 5"},
	{"AffineGrid", 20, attrs{"align_corners": 1}, "1x3x4xf32=0 0 1 0 0 0 0 7 0 0 2 1; !5xi64=1 1 2 1 1", "1x2x1x1x3xf32=-1 7 -1 1 7 3"},

	{"ConvTranspose", 11, nil, oneTo3 + "; 1x1x2xf32=1 10", "1x1x4xf32=1 12 23 30"},
	{"ConvTranspose", 11, attrs{"strides": []int{2}, "pads": []int{1, 1}, "output_padding": []int{1}}, oneTo3 + "; 1x1x3xf32=1 10 100; 1xf32=.5", "1x1x6xf32=10.5 102.5 20.5 203.5 30.5 300.5"},
	{"ConvTranspose", 11, attrs{"strides": []int{3}}, "1x2x2xf32=1 inf 2 0; 2x1x1xf32=1 10", "1x1x4xf32=21 0 0 inf"},
	{"ConvTranspose", 11, attrs{"strides": []int{2}, "dilations": []int{3}}, oneTo3 + "; 1x1x2xf32=1 10", "1x1x8xf32=1 0 2 10 3 20 0 30"},
	{"ConvTranspose", 11, attrs{"strides": []int{2}, "dilations": []int{2}}, oneTo3 + "; 1x1x2xf32=1 10; 1xf32=1", "1x1x7xf32=2 1 13 1 24 1 31"},
	{"ConvTranspose", 11, attrs{"strides": []int{2}, "group": 2}, "1x2x1xf32=1 2; 2x2x2xf32=1 2 3 4 5 6 7 8; 4xf32=0 0 0 1", "1x4x2xf32=1 2 3 4 10 12 15 17"},
	{"ConvTranspose", 11, attrs{"auto_pad": "SAME_UPPER"}, oneTo3 + "; 1x1x2xf32=1 10", "1x1x3xf32=1 12 23"},
	{"ConvTranspose", 11, attrs{"output_shape": []int{3}}, oneTo3 + "; 1x1x2xf32=1 10", "1x1x3xf32=12 23 30"},
	{"ConvTranspose", 11, attrs{"strides": []int{2, 2}}, "1x1x1x2xf32=1 10; " + twoBy2, "1x1x2x4xf32=1 2 10 20 3 4 30 40"},
	{"ConvTranspose", 22, attrs{"strides": []int{2}}, "1x1x2xf16=1 2; 1x2x1xf16=1 10; 2xf16=0 1", "1x2x3xf16=1 0 2 11 1 21"},
	{"ConvTranspose", 11, attrs{"strides": []int{2}}, "1x1x0xf32=; 1x2x2xf32=1", "1x2x0xf32="},
	{"DeformConv", 19, nil, oneTo3 + "; 1x1x2xf32=1 10; 1x2x2xf32=.5 0 0 .5; 1xf32=1; 1x2x2xf32=1 2 1 1", "1x1x2xf32=22.5 20"},
	{"DeformConv", 19, attrs{"offset_group": 2}, "1x2x1x2xf32=1 2 3 4; 1x2x1x1xf32=1 10; 1x4x1x2xf32=0 0 1 -1 .5 0 0 0", "1x1x1x2xf32=17 41"},

	{"RoiAlign", 16, attrs{"output_width": 2}, rampRow + "; 1x4xf32=0 0 4 1; 1xi64=0", "1x1x1x2xf32=15 35"},
	{"RoiAlign", 16, nil, rampRow + "; 2x4xf32=-96 0 4 1 1 1 1 1; 2xi64=0", "2x1x1x1xf32=1.1 0"},
	{"RoiAlign", 10, attrs{"sampling_ratio": 1, "spatial_scale": 0.5, "mode": "max"}, rampRow + "; 1x4xf32=0 0 6 0; 1xi64=0", "1x1x1x1xf32=15"},
	{"RoiAlign", 16, nil, rampRow + "; 0x4xf32=; 0xi64=", "0x1x1x1xf32="},
	{"MaxRoiPool", 22, attrs{"pooled_shape": []int{1, 2}}, oneTo9 + "; 2x5xf32=0 0 0 2 .5 0 5 5 6 6", "2x1x1x2xf32=5 6 0 0"},

	{"LpPool", 18, attrs{"kernel_shape": []int{2}, "strides": []int{2}, "ceil_mode": 1}, "1x1x3xf32=3 -4 -2", "1x1x2xf32=5 2"},
	{"LpPool", 7, attrs{"kernel_shape": []int{2}, "p": 1, "pads": []int{1, 0}}, "1x1x2xf32=3 -4", "1x1x2xf32=3 7"},
	{"LRN", 13, attrs{"size": 2, "alpha": 2.0, "beta": 1.0}, "1x3x1xf32=1 2 3", "1x3x1xf32=.166667 .142857 .3"},
	{"DepthToSpace", 13, attrs{"blocksize": 2}, "1x8x1x1xi32=0 1 2 3 4 5 6 7", "1x2x2x2xi32=0 2 4 6 1 3 5 7"},
	{"DepthToSpace", 13, attrs{"blocksize": 2, "mode": "CRD"}, "1x4x1x2xi32=0 1 2 3 4 5 6 7", "1x1x2x4xi32=0 2 1 3 4 6 5 7"},
	{"SpaceToDepth", 13, attrs{"blocksize": 2}, "1x2x2x2xi32=0 1 2 3 4 5 6 7", "1x8x1x1xi32=0 4 1 5 2 6 3 7"},
	{"CenterCropPad", 18, nil, "1x5xf32=1 2 3 4 5; 2xi64=2 2", "2x2xf32=2 3 0 0"},
	{"Conv", 7, attrs{"pads": []int{1, 0, 0, 0, 0, 0}}, "1x1x2x1x2xf32=1 2 3 4; 1x1x2x1x1xf32=10 1", "1x1x2x1x2xf32=1 2 13 24"},
}

var visionFaults = []nodeCase{
	{"Resize", 13, nil, oneTo4, "either scales or sizes"},
	{"Resize", 13, nil, oneTo4 + "; _; 1xf32=0", "out of range"},
	{"Resize", 13, nil, oneTo4 + "; _; 1xf32=nan", "out of range"},
	{"Resize", 13, nil, oneTo4 + "; _; 1xf32=1e30", "out of range"},
	{"Resize", 13, nil, oneTo4 + "; _; 2xf32=1", "scales must have 1 elements"},
	{"Resize", 13, nil, oneTo4 + "; _; _; 1xi64=-1", "cannot resize"},
	{"Resize", 13, nil, "0xf32=; _; _; 1xi64=1", "no element to sample"},
	{"GridSample", 20, nil, rampRow + "; 1x1x1x3xf32=0", "the grid must have shape"},
	{"GridSample", 20, attrs{"mode": "bilinear"}, rampRow + "; " + farPoint, `cannot be "bilinear"`},
	{"ConvTranspose", 11, attrs{"strides": []int{0}}, oneTo3 + "; 1x1x2xf32=1", "stride 0"},
	{"ConvTranspose", 11, attrs{"pads": []int{3, 3}}, oneTo3 + "; 1x1x2xf32=1", "too short"},
	{"ConvTranspose", 11, nil, oneTo3 + "; 2x1x2xf32=1", "cannot convolve"},
	{"DeformConv", 19, nil, oneTo3 + "; 1x1x2xf32=1; 1x2x3xf32=0", "the offsets must have shape"},
	{"RoiAlign", 16, nil, rampRow + "; 1x4xf32=0 0 4 1; 1xi64=1", "out of range"},
	{"DepthToSpace", 13, attrs{"blocksize": 2}, twoBy2, "not a multiple of 4"},
	{"SpaceToDepth", 13, attrs{"blocksize": 0}, twoBy2, "blocks of 0"},
	{"LRN", 13, attrs{"size": 0}, oneTo3, "out of range"},
}

func TestConstantScalesKeepSizesSymbolic(t *testing.T) {
	n := dim.Symbol("n")
	for scale, want := range map[string]dim.Expr{
		"300": n.Times(300), "1.5": dim.Div(n.Times(3), dim.Const(2)), ".0033333334": dim.Div(n, dim.Const(300)),
	} {
		m := onnxtest.New(13)
		m.Input("x", tensor.F32, "n")
		m.Constant("s", literal(t, "1xf32="+scale))
		m.NamedNode("it", "Resize", "x _ s", "y", nil).Output("y")
		y := mustImport(t, m).Funcs[0].Results[0]
		if !y.Shape[0].Equal(want) {
			t.Errorf("scale %s gives size %s, want %s", scale, y.Shape[0], want)
		}
		if scale == "300" && y.Base().Node != nil {
			t.Errorf("a whole scale gives %s, not a view of the input", y.Base().Node.Op)
		}
	}
}
