package onnx

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// encoder does what transformer exports do with sizes: it adds a table of four
// positions cut to the sequence, and splits the features into two heads.
func encoder(t *testing.T) *onnxtest.Model {
	return onnxtest.New(17).
		Input("x", tensor.F32, "batch", "length", 2).
		Constant("table", literal(t, "1x4x2xf32=10 20 30 40 50 60 70 80")).
		Constant("zero", literal(t, "1xi64=0")).
		Constant("one", literal(t, "1xi64=1")).
		Constant("heads", literal(t, "2xi64=2 -1")).
		Node("Shape", "x", "outer", attrs{"end": 2}).
		Node("Gather", "outer one", "length", nil).
		Node("Slice", "table zero length one", "positions", nil).
		NamedNode("embed", "Add", "x positions", "sum", nil).
		Node("Concat", "outer heads", "shape", attrs{"axis": 0}).
		Node("Reshape", "sum shape", "y", nil).
		Output("y")
}

func TestSizesStaySimple(t *testing.T) {
	fn := mustImport(t, encoder(t)).Funcs[0]
	if got, want := fmt.Sprint(fn.Name, fn.Inputs, fn.Outputs, fn.Results[0].Type), "main[x] [y] f32[batch, length, 2, 1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if checks := slices.DeleteFunc(slices.Clone(fn.Nodes), func(n *graph.Node) bool { return n.Op != graph.OpRequire }); len(checks) != 1 {
		t.Errorf("want one check of sizes in\n%s", fn)
	}
	got, err := evaluate(encoder(t), frontend.Options{}, literal(t, "2x1x2xf32=1 2 3 4"))
	checkResults(t, got, err, "2x1x2x1xf32=11 22 13 24")
	got, err = evaluate(encoder(t), frontend.Options{}, literal(t, "0x0x2xf32="))
	checkResults(t, got, err, "0x0x2x1xf32=")
	_, err = evaluate(encoder(t), frontend.Options{}, literal(t, "1x5x2xf32=0"))
	checkError(t, err, `node "embed"`, "size length is 5, but the model allows at most 4")
}

func TestRangeOverASize(t *testing.T) {
	m := onnxtest.New(17).Input("x", tensor.F32, "n").
		Constant("one", literal(t, "f32=1")).
		Node("Size", "x", "n", nil).
		Node("Cast", "n", "limit", attrs{"to": tensor.F32}).
		Node("Range", "one limit one", "y", nil).Output("y")
	got, err := evaluate(m, frontend.Options{}, literal(t, "4xf32=0"))
	checkResults(t, got, err, "3xf32=1 2 3")
}

func TestDynamicSizesThatWouldChangeTheMeaning(t *testing.T) {
	squeeze := onnxtest.New(17).Input("x", tensor.F32, "n", 1).Node("Squeeze", "x", "y", nil).Output("y")
	got, err := evaluate(squeeze, frontend.Options{}, literal(t, "2x1xf32=1 2"))
	checkResults(t, got, err, "2xf32=1 2")
	_, err = evaluate(squeeze, frontend.Options{}, literal(t, "1x1xf32=1"))
	checkError(t, err, "would remove the dynamic axis 0")

	reshape := onnxtest.New(17).Input("x", tensor.F32, 2, "n").
		Node("Transpose", "x", "flipped", nil).Node("Shape", "flipped", "shape", nil).
		Node("Reshape", "x shape", "y", nil).Output("y")
	_, err = evaluate(reshape, frontend.Options{}, literal(t, "2x0xf32="))
	checkError(t, err, "size n cannot be 0")
}

func TestSignature(t *testing.T) {
	m := onnxtest.New(17).
		Input("a", tensor.F32, nil, "a_dim0", "?").
		Input("w", tensor.F32, 1).Constant("w", literal(t, "1xf32=2")).
		Node("Mul", "a w", "y", nil).Output("y", "w")
	module, summary, err := Import(m.Bytes(), frontend.Options{Path: "m.onnx", Dims: map[string]int{"a_dim0": 7}})
	if err != nil {
		t.Fatal(err)
	}
	fn, declared := module.Funcs[0], summary.Signatures[0]
	if got, want := fmt.Sprint(fn.Inputs, fn.Params[0].Type, declared.Inputs[0].Type),
		"[a w] f32[a_dim0_3, 7, a_dim2] f32[a_dim0_3, a_dim0, a_dim2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := fn.Results[0].Node.Loc, (graph.Loc{File: "m.onnx", Node: "Mul:y"}); got != want {
		t.Errorf("got location %v, want %v", got, want)
	}
}

func TestInputWithoutAShape(t *testing.T) {
	const float = 1
	m := onnxtest.New(17).Output("x").
		Raw(11, onnxtest.Text(1, "x"), onnxtest.Message(2, onnxtest.Message(1, onnxtest.Integer(1, float))))
	_, err := evaluate(m, frontend.Options{})
	checkError(t, err, "no shape is declared", `"x"`)
	got, err := evaluate(m, frontend.Options{Shapes: map[string][]int{"x": {2}}}, literal(t, "2xf32=1 2"))
	checkResults(t, got, err, "2xf32=1 2")
}

func TestNodesInAnyOrder(t *testing.T) {
	m := onnxtest.New(17).Input("x", tensor.F32).
		Node("Mul", "b b", "c", nil).Node("Add", "a x", "b", nil).Node("ai.onnx.Abs", "x", "a", nil).Output("c")
	got, err := evaluate(m, frontend.Options{}, literal(t, "f32=3"))
	checkResults(t, got, err, "f32=36")
}

func TestLongChainStaysLinear(t *testing.T) {
	const length = 5000
	m := onnxtest.New(17).Input("x", tensor.F32, "n").Node("Shape", "x", "v0", nil).Output(fmt.Sprint("v", length))
	for i := range length {
		m.Node([]string{"Mul", "Add"}[i%2], fmt.Sprintf("v%d v%d", i, i), fmt.Sprint("v", i+1), nil)
	}
	if nodes := len(mustImport(t, m).Funcs[0].Nodes); nodes > length+2 {
		t.Errorf("%d nodes became %d", length, nodes)
	}
}

func TestFaultyGraphs(t *testing.T) {
	start := func(opset int) *onnxtest.Model { return onnxtest.New(opset).Input("x", tensor.F32, 2).Output("y") }
	for want, m := range map[string]*onnxtest.Model{
		"depends on a cycle":          start(17).Node("Abs", "z", "y", nil).Node("Abs", "y", "z", nil),
		`"z", which nothing defines`:  start(17).Node("Abs", "z", "y", nil),
		`nothing computes the output`: start(17),
		`"x" is defined twice`:        start(17).Node("Abs", "y", "x", nil),
		"has no output 2":             start(17).Node("Abs", "x", "z y", nil),
		`two outputs are named "y"`:   start(17).Node("Abs", "x", "y", nil).Output("y"),
		"has no outputs":              onnxtest.New(17),
		"opset 0":                     start(0).Node("Abs", "x", "y", nil),
		"opset 1000":                  start(1000).Node("Abs", "x", "y", nil),
		"limit of 2147483647":         start(17).Input("y", tensor.F32, 1<<31),
		"limit of 1099511627776":      start(17).Input("y", tensor.F32, 1<<31-1, 1<<31-1),
		`tensor "y"`:                  start(17).Raw(5, onnxtest.Text(8, "y"), onnxtest.TensorType(tensor.F32, 1<<31-1)),
	} {
		_, _, err := Import(m.Bytes(), frontend.Options{Path: "m.onnx"})
		checkError(t, err, "m.onnx: ", want)
	}
}

func TestUnsupportedNodesAreAllListed(t *testing.T) {
	const complexType = 14
	m := onnxtest.New(17).Input("x", tensor.F32, 4).Input("s", tensor.I64, "n").
		Node("StringSplit", "x", "a", nil).
		Node("Abs", "a", "b", nil).
		Node("StringSplit", "b", "c", nil).Hint("c", tensor.I64, 1, nil).
		Node("Cast", "c", "d", attrs{"to": complexType}).
		Node("com.example.Abs", "x", "e", nil).
		Node("Reshape", "x s", "f", nil).
		Node("ReduceSum", "x", "g", attrs{"axes": []int{0}}).
		Output("d", "e", "f", "g")
	_, summary, err := Import(m.Bytes(), frontend.Options{Path: "m.onnx"})
	const want = `m.onnx: the model has 6 unsupported nodes:
  "StringSplit" at "StringSplit:a", "StringSplit:c"
  "Cast" (element type complex64) at "Cast:d"
  "com.example.Abs" at "Abs:e"
  "Reshape" (sizes that are given as i64[n], which is not a short list of fixed length) at "Reshape:f"
  "ReduceSum" (attribute "axes" in opset 17) at "ReduceSum:g"`
	if !errors.Is(err, errors.ErrUnsupported) || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
	counts := map[string]int{"StringSplit": 2, "Abs": 1, "Cast": 1, "com.example.Abs": 1, "Reshape": 1, "ReduceSum": 1}
	if !maps.Equal(summary.Operators, counts) || len(summary.Signatures[0].Inputs) != 2 {
		t.Errorf("the summary is %v", summary)
	}
}

func TestEveryTruncationFails(t *testing.T) {
	data := encoder(t).Bytes()
	for length := range data {
		_, _, err := Import(data[:length], frontend.Options{})
		checkError(t, err, "truncated")
	}
}

func TestDamageGivesAnErrorOrAValidGraph(t *testing.T) {
	data := encoder(t).Bytes()
	for i := range data {
		for _, flip := range []byte{1, 2, 8, 0x80, 0xff} {
			damaged := slices.Clone(data)
			damaged[i] ^= flip
			if module, _, err := Import(damaged, frontend.Options{}); err == nil && module.Verify() != nil {
				t.Errorf("byte %d xor %#x: %v", i, flip, module.Verify())
			}
		}
	}
}

func TestDeepNesting(t *testing.T) {
	const startGroup = 7<<3 | 3
	_, _, err := Import(slices.Repeat([]byte{startGroup}, 1<<20), frontend.Options{})
	checkError(t, err, "not an ONNX model")
}

func TestRecognise(t *testing.T) {
	if data := encoder(t).Bytes(); !Recognise(data) || !Recognise(data[:10]) {
		t.Error("missed a model")
	}
	pb := onnxtest.Tensor(literal(t, "2xf32=1 2"))
	for _, other := range []string{"", "func.func @main", "ML\xefR", "\x08\x00\x00\x00TFL3", "\x93NUMPY", string(pb)} {
		if Recognise([]byte(other)) {
			t.Errorf("took %q for a model", other)
		}
	}
}
