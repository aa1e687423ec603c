package onnx

import (
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
)

func TestSparseTensors(t *testing.T) {
	for _, c := range []struct {
		values, indices string
		shape           []int
		want            string
	}{
		{"2xf32=5 6", "2xi64=1 5", []int{2, 3}, "2x3xf32=0 5 0 0 0 6"},
		{"2xi4=5 -6", "2x2xi64=0 2 1 0", []int{2, 3}, "2x3xi4=0 0 5 -6 0 0"},
		{"0xi32=", "0xi64=", []int{2}, "2xi32=0 0"},
		{"1xf32=5", "1x2xi64=0 3", []int{2, 3}, "index 3 is out of range"},
		{"1xf32=5", "1xi64=-1", []int{2, 3}, "index -1 is out of range"},
		{"2xf32=5", "1xi64=0", []int{2, 3}, "not the indices of 2 values"},
		{"1xf32=5", "1xi64=0", []int{-1}, "size -1 is out of range"},
		{"1xf32=5", "1xi64=0", []int{1 << 13, 1 << 13}, "268435456 bytes when dense"},
	} {
		fields := [][]byte{
			onnxtest.Message(1, onnxtest.Tensor(mustParse(c.values)), onnxtest.Text(8, "w")),
			onnxtest.Message(2, onnxtest.Tensor(mustParse(c.indices))), onnxtest.Integer(3, c.shape...),
		}
		attribute := onnxtest.Message(5, onnxtest.Text(1, "sparse_value"), onnxtest.Integer(20, int(kindSparse)), onnxtest.Message(22, fields...))
		for _, m := range []*onnxtest.Model{part().Raw(15, fields...), part().Raw(1, onnxtest.Text(2, "w"), onnxtest.Text(4, "Constant"), attribute)} {
			if got, err := evaluate(m.Output("w"), frontend.Options{}); strings.Contains(c.want, "=") {
				checkResults(t, got, err, c.want)
			} else {
				checkError(t, err, c.want)
			}
		}
	}
}
