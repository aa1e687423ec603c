package onnx

import (
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

const oneTo12 = "2x3x2xf32=1 2 3 4 5 6 7 8 9 10 11 12"

// In these cases an input that starts with ! comes at run time, with fixed sizes.
var movingCases = []nodeCase{
	{"Pad", 18, nil, "1x1x1x1x1x1x1x2xf32=1 2; !16xi64=0 0 0 0 0 0 1 -1 0 0 0 0 0 0 0 1", "1x1x1x1x1x1x2x2xf32=0 0 2 0"},
	{"Range", 11, nil, "!i64=9000000000000; !i64=9000000000003; !i64=2", "2xi64=9000000000000 9000000000002"},
	{"Range", 11, nil, "!i64=-9000000000000000000; !i64=9000000000000000000; !i64=9000000000000000000", "2xi64=-9000000000000000000 0"},
	{"ReduceMean", 18, attrs{"keepdims": 0}, oneTo12 + "; !2xi64=-1 0", "3xf32=4.5 6.5 8.5"},
	{"ReduceMax", 18, attrs{"keepdims": 0}, "2xi32=3 5; !1xi64=0", "i32=5"},
	{"Reshape", 13, nil, "2x0xf32=; !2xi64=0 -1", "2x0xf32="},
	{"Slice", 13, nil, oneTo12 + "; !2xi64=9 -2; !2xi64=-9 3; !2xi64=-1 1; !2xi64=-1 5", "2x1x2xf32=4 3 10 9"},
	{"Slice", 13, nil, "0xf32=; !1xi64=-1; !1xi64=-9; _; !1xi64=-1", "0xf32="},
	{"Split", 13, attrs{"axis": 1}, twoBy3 + "; !2xi64=0 3", "2x0xf32=; " + twoBy3},
	{"Squeeze", 13, nil, "1x2x1x1xf32=1 2; !2xi64=-1 0", "2x1xf32=1 2"},
}

// eachMoving runs a case with its lists given at run time, on data of fixed and of dynamic sizes.
func (c nodeCase) eachMoving(t *testing.T, outputs int, check func(*testing.T, []*tensor.Tensor, error)) {
	for _, dynamic := range []bool{false, true} {
		t.Run(c.operator, func(t *testing.T) {
			m, names, results := onnxtest.New(c.opset), strings.Fields("a b c d e"), strings.Fields("x y z")[:outputs]
			var values []*tensor.Tensor
			inputs := splitList(c.inputs)
			for i, text := range inputs {
				if text, list := strings.CutPrefix(text, "!"); text == "_" {
					names[i] = text
				} else {
					values = append(values, declare(m, names[i], literal(t, text), dynamic && !list))
				}
			}
			m.NamedNode("it", c.operator, strings.Join(names[:len(inputs)], " "), strings.Join(results, " "), c.attrs).Output(results...)
			got, err := evaluate(m, frontend.Options{}, values...)
			check(t, got, err)
		})
	}
}

func TestListsThatComeAtRunTime(t *testing.T) {
	for _, c := range slices.Concat(basicCases, movingCases) {
		if want := splitList(c.want); strings.Contains(c.inputs, "!") {
			c.eachMoving(t, len(want), func(t *testing.T, got []*tensor.Tensor, err error) { checkResults(t, got, err, want...) })
		}
	}
}

func TestFaultyListsAtRunTime(t *testing.T) {
	for _, c := range append(slices.Clone(basicFaults),
		nodeCase{"ReduceSum", 13, nil, twoBy3 + "; !1xi64=2", "axis 2 is out of range"},
		nodeCase{"Reshape", 13, nil, twoBy3 + "; !2xi64=-2 -3", "negative size"},
		nodeCase{"Pad", 13, nil, "2xf32=0; !2xi64=-2 -1", "negative"},
		nodeCase{"Unsqueeze", 13, nil, twoBy3 + "; !2xi64=0 -4", "given twice"},
	) {
		if strings.Contains(c.inputs, "!") {
			c.eachMoving(t, 1, func(t *testing.T, _ []*tensor.Tensor, err error) { checkError(t, err, `node "it"`) })
		}
	}
}

func TestReshapeCodesChosenByASize(t *testing.T) {
	const want = "1x4xf32=7"
	for _, code := range []string{"1xi64=-1", "1xi64=0"} {
		m := onnxtest.New(17).Input("x", tensor.F32, 1, 4).Input("other", tensor.F32, "n").
			Constant("code", literal(t, code)).Constant("one", literal(t, "1xi64=1")).
			Node("Shape", "other", "n", nil).Node("Equal", "n one", "single", nil).Node("Where", "single code n", "last", nil).
			Node("Concat", "one last", "shape", attrs{"axis": 0}).Node("Reshape", "x shape", "y", nil).Output("y")
		for _, other := range []string{"1xf32=0", "4xf32=0"} {
			got, err := evaluate(m, frontend.Options{}, literal(t, want), literal(t, other))
			checkResults(t, got, err, want)
		}
	}
}
