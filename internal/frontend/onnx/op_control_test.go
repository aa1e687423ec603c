package onnx

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A modelCase is a whole model, and calls of it: inputs, " -> ", and outputs or part of an error.
type modelCase struct {
	name  string
	model *onnxtest.Model
	calls []string
}

func part() *onnxtest.Model { return onnxtest.New(21) }

func mustParse(text string) *tensor.Tensor {
	t, err := tensor.Parse(text)
	if err != nil {
		panic(err)
	}
	return t
}

// giving returns a branch of one node.
func giving(operator, inputs string) *onnxtest.Model {
	return part().Node(operator, inputs, "r", nil).Output("r")
}

func branches(then, otherwise *onnxtest.Model) attrs {
	return attrs{"then_branch": then, "else_branch": otherwise}
}

func vectorAndFlag() *onnxtest.Model {
	return part().Input("x", tensor.F32, "n").Input("c", tensor.Bool)
}

// squeezeIfOne is what PyTorch writes for x.squeeze(0).
func squeezeIfOne(m *onnxtest.Model, x, y string) *onnxtest.Model {
	return m.Node("Shape", x, y+"size", attrs{"end": 1}).Node("Equal", y+"size one", y+"is", nil).
		Node("If", y+"is", y, branches(giving("Squeeze", x+" zero"), giving("Identity", x)))
}

func matrix() *onnxtest.Model {
	return part().Input("x", tensor.F32, "n", 2).Constant("zero", mustParse("1xi64=0")).Constant("one", mustParse("1xi64=1"))
}

func loopBody(carried ...string) *onnxtest.Model {
	return part().Untyped(append([]string{"i", "go"}, carried...)...)
}

var sumBody = part().Untyped("sum", "next").Node("Add", "sum next", "total", nil).Output("total", "total")

var modelCases = []modelCase{
	{"If with results of different sizes",
		vectorAndFlag().Node("If", "c", "y", branches(giving("Neg", "x"), part().Node("Concat", "x x", "r", attrs{"axis": 0}).Output("r"))).
			Node("Shape", "y", "s", nil).Output("y", "s"),
		[]string{"2xf32=1 2; bool=1 -> 2xf32=-1 -2; 1xi64=2", "2xf32=1 2; bool=0 -> 4xf32=1 2 1 2; 1xi64=4"}},
	{"a branch that cannot be built",
		matrix().Input("c", tensor.Bool).Node("If", "c", "y", branches(giving("Neg", "x"), giving("Reshape", "x x"))).Output("y"),
		[]string{"1x2xf32=1 2; bool=1 -> 1x2xf32=-1 -2", "1x2xf32=1 2; bool=0 -> not a list of integers"}},
	{"an output whose rank differs",
		squeezeIfOne(matrix(), "x", "s").Node("Neg", "s", "y", nil).Output("y", "x"),
		[]string{"1x2xf32=1 2 -> 2xf32=-1 -2; 1x2xf32=1 2", "2x2xf32=1 2 3 4 -> 2x2xf32=-1 -2 -3 -4; 2x2xf32=1 2 3 4"}},
	{"ranks that differ inside a branch",
		matrix().Input("c", tensor.Bool).Node("If", "c", "s", branches(squeezeIfOne(part(), "x", "inner").Output("inner"), giving("Neg", "x"))).
			Node("Shape", "s", "y", nil).Output("y"),
		[]string{"1x2xf32=1; bool=1 -> 1xi64=2", "3x2xf32=1; bool=1 -> 2xi64=3 2", "1x2xf32=1; bool=0 -> 2xi64=1 2"}},
	{"Loop that grows a value and stops by itself",
		part().Input("x", tensor.F32, 1).Input("limit", tensor.I64).Input("start", tensor.Bool).
			Node("Loop", "_ start x", "y sizes", attrs{"body": loopBody("v").Node("Concat", "v x", "w", attrs{"axis": 0}).
				Node("Size", "w", "size", nil).Node("Less", "size limit", "more", nil).Output("more", "w", "size")}).Output("y", "sizes"),
		[]string{"1xf32=7; i64=5; bool=1 -> 5xf32=7; 4xi64=2 3 4 5", "1xf32=7; i64=5; bool=0 -> 1xf32=7; 0xi64="}},
	{"Loop whose steps give different sizes",
		part().Input("n", tensor.I64).Constant("one", mustParse("i64=1")).
			Node("Loop", "n _", "y", attrs{"body": loopBody().Node("Range", "i n one", "r", nil).Output("go", "r")}).Output("y"),
		[]string{"i64=1 -> 1x1xi64=0", "i64=-1 -> 0x0xi64=", "i64=2 -> step 1 gives 1xi64, which does not stack on 2xi64"}},
	{"Loop that swaps what it carries",
		part().Input("n", tensor.I64).Input("a", tensor.I32).Input("b", tensor.I32).
			Node("Loop", "n _ a b", "y z", attrs{"body": loopBody("p", "q").Node("Add", "p q", "r", nil).Output("go", "q", "r")}).Node("Identity", "y", "same", nil).Output("y", "z", "same"),
		[]string{"i64=10; i32=0; i32=1 -> i32=55; i32=89; i32=55", "i64=0; i32=0; i32=1 -> i32=0; i32=1; i32=0"}},
	{"Scan along other axes, backward",
		part().Input("s", tensor.F32, 2).Input("x", tensor.F32, 2, "n").
			Node("Scan", "s x", "y z", attrs{"body": sumBody, "num_scan_inputs": 1, "scan_input_axes": []int{-1},
				"scan_input_directions": []int{1}, "scan_output_axes": []int{1}, "scan_output_directions": []int{1}}).Output("y", "z"),
		[]string{"2xf32=0; 2x3xf32=1 2 3 4 5 6 -> 2xf32=6 15; 2x3xf32=6 5 3 15 11 6", "2xf32=1; 2x0xf32= -> 2xf32=1; 2x0xf32="}},
	{"Scan with a length for each batch",
		onnxtest.New(8).Input("lengths", tensor.I64, 2).Input("s", tensor.F32, 2).Input("x", tensor.F32, 2, 3).
			Node("Scan", "lengths s x", "y z", attrs{"body": sumBody, "num_scan_inputs": 1}).Output("y", "z"),
		[]string{"2xi64=3 1; 2xf32=0; 2x3xf32=1 2 3 4 5 6 -> 2xf32=6 4; 2x3xf32=1 3 6 4 0 0"}},
	{"a list that a loop fills",
		matrix().Input("n", tensor.I64).Node("SequenceEmpty", "", "none", nil).
			Node("Loop", "n _ none", "all", attrs{"body": loopBody("s").Node("Cast", "i", "f", attrs{"to": tensor.F32}).Node("Add", "x f", "v", nil).
				Node("SequenceInsert", "s v", "more", nil).Output("go", "more")}).
			Node("ConcatFromSequence", "all", "y", attrs{"axis": 1}).Node("SequenceLength", "all", "length", nil).Output("y", "length"),
		[]string{"1x2xf32=1 2; i64=3 -> 1x6xf32=1 2 2 3 3 4; i64=3", "1x2xf32=1 2; i64=0 -> the sequence is empty"}},
	{"a list of several ranks",
		vectorAndFlag().Input("n", tensor.I64).Node("SequenceConstruct", "c", "first", nil).Node("Cast", "x", "flags", attrs{"to": tensor.Bool}).
			Node("Loop", "n _ first", "all", attrs{"body": loopBody("s").Node("SequenceInsert", "s flags", "more", nil).Output("go", "more")}).Output("all"),
		[]string{"2xf32=0 1; bool=1; i64=2 -> 5xbool=1 0 1 0 1; 3x1xi64=-1 2 2", "2xf32=0 1; bool=1; i64=0 -> 1xbool=1; 1x1xi64=-1"}},
	{"branches that give lists of different ranks",
		matrix().Input("c", tensor.Bool).Node("If", "c", "y", branches(giving("SequenceConstruct", "one"), part().Node("Cast", "x", "m", attrs{"to": tensor.I64}).
			Node("SequenceConstruct", "m", "r", nil).Output("r"))).Output("y"),
		[]string{"1x2xf32=3 4; bool=1 -> 1xi64=1; 1x2xi64=1 -1", "1x2xf32=3 4; bool=0 -> 2xi64=3 4; 1x2xi64=1 2"}},
	{"a sequence as an input",
		part().Raw(11, onnxtest.Text(1, "s"), onnxtest.Message(2, onnxtest.Message(4, onnxtest.Message(1, onnxtest.Message(1, onnxtest.Integer(1, 1), onnxtest.Message(2, onnxtest.Message(1))))))).
			Input("at", tensor.I64).Node("SequenceAt", "s at", "y", nil).Node("SequenceErase", "s", "z", nil).Output("y", "z"),
		[]string{"4xf32=1 2 3 4; 3x1xi64=1 2 1; i64=1 -> 2xf32=2 3; 3xf32=1 2 3; 2x1xi64=1 2", "4xf32=1; 2x1xi64=1 2; i64=0 -> has 4 numbers, but its shapes hold 3"}},
	{"positions that come from data",
		part().Input("x", tensor.I32, "n").Input("at", tensor.I64).Constant("two", mustParse("i64=2")).
			Node("SplitToSequence", "x two", "s", nil).Node("SequenceAt", "s at", "y", nil).Node("SequenceErase", "s at", "z", nil).Output("y", "z"),
		[]string{"5xi32=1 2 3 4 5; i64=-2 -> 2xi32=3 4; 3xi32=1 2 5; 2x1xi64=2 1", "3xi32=1; i64=2 -> position 2 is out of range for a sequence of length 2"}},
	{"PyTorch's unbind drops its axis",
		part().Input("x", tensor.I32, "n", 2).Input("at", tensor.I64).Constant("one", mustParse("i64=1")).
			Node("SplitToSequence", "x one", "s", attrs{"keepdims": 0}).Node("SequenceAt", "s at", "y", nil).Output("y"),
		[]string{"3x2xi32=1 2 3 4 5 6; i64=1 -> 2xi32=3 4"}},
	{"rows of a sequence are joined",
		part().Input("x", tensor.I32, "n", "m").Constant("two", mustParse("i64=2")).
			Node("SplitToSequence", "x two", "s", nil).Node("ConcatFromSequence", "s", "y", attrs{"axis": 0}).Output("y"),
		[]string{"3x2xi32=1 2 3 4 5 6 -> 3x2xi32=1 2 3 4 5 6", "3x0xi32= -> 3x0xi32=", "0x2xi32= -> the sequence is empty"}},
	{"a sequence is stacked",
		part().Input("x", tensor.I32, "n", "m").Constant("two", mustParse("i64=2")).
			Node("SplitToSequence", "x two", "s", nil).Node("ConcatFromSequence", "s", "y", attrs{"axis": 2, "new_axis": 1}).Output("y"),
		[]string{"4x1xi32=1 2 3 4 -> 2x1x2xi32=1 3 2 4", "3x1xi32=1 -> cannot join elements that have sizes 1 and 2 along axis 0"}},
	{"a sequence of scalars is stacked",
		part().Input("x", tensor.I32, "n").Node("SplitToSequence", "x", "s", attrs{"keepdims": 0}).
			Node("ConcatFromSequence", "s", "y", attrs{"axis": 0, "new_axis": 1}).Output("y"),
		[]string{"3xi32=1 2 3 -> 3xi32=1 2 3"}},
	{"SequenceMap",
		vectorAndFlag().Node("Neg", "x", "m", nil).Node("SequenceConstruct", "x m", "s", nil).
			Node("SequenceMap", "s x", "t", attrs{"body": part().Untyped("a", "b").Node("Mul", "a b", "r", nil).TypedOutput("r", tensor.F32)}).
			Node("ConcatFromSequence", "t", "y", attrs{"axis": -1, "new_axis": 1}).Output("y"),
		[]string{"2xf32=2 3; bool=0 -> 2x2xf32=4 -4 9 -9"}},
	{"optional values",
		vectorAndFlag().Node("Optional", "x", "o", nil).Node("OptionalHasElement", "o", "has", nil).
			Node("OptionalHasElement", "_", "lacks", nil).Node("OptionalGetElement", "o", "y", nil).Output("has", "lacks", "y", "o"),
		[]string{"1xf32=2; bool=0 -> bool=1; bool=0; 1xf32=2; 1xf32=2; bool=1"}},
	{"functions with attributes",
		vectorAndFlag().
			Function("my.Leak", "a unused", "b", attrs{"slope": 0.5}, part().Node("LeakyRelu", "a", "b", attrs{"alpha": onnxtest.Reference("slope")})).
			Function("my.Twice", "x", "y", nil, part().Node("my.Leak", "x", "t", nil).Node("my.Leak", "t", "y", attrs{"slope": onnxtest.Reference("second")})).
			Node("my.Twice", "x", "y", attrs{"second": 0.25}).Node("my.Twice", "x", "z", nil).Output("y", "z"),
		[]string{"2xf32=-8 1; bool=0 -> 2xf32=-1 1; 2xf32=-2 1"}},
	{"ranks that differ inside a function",
		matrix().Function("my.Squeeze", "x zero one", "s", nil, squeezeIfOne(part(), "x", "s")).
			Node("my.Squeeze", "x zero one", "s", nil).Node("Shape", "s", "y", nil).Output("y"),
		[]string{"1x2xf32=1 -> 1xi64=2", "3x2xf32=1 -> 2xi64=3 2"}},
}

func compiled(t *testing.T, m *onnxtest.Model, target pipeline.Target) pipeline.Result {
	t.Helper()
	result, err := pipeline.Run(t.Context(), mustImport(t, m), pipeline.Options{Target: target})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestModels(t *testing.T) {
	native, _ := pipeline.DefaultTarget()
	for _, c := range modelCases {
		t.Run(c.name, func(t *testing.T) {
			programs := []pipeline.Result{compiled(t, c.model, native), compiled(t, c.model, pipeline.Portable)}
			for _, call := range c.calls {
				given, want, _ := strings.Cut(call, " -> ")
				var inputs []*tensor.Tensor
				for _, text := range splitList(given) {
					inputs = append(inputs, literal(t, text))
				}
				check := func(got []*tensor.Tensor, err error) {
					if strings.Contains(want, "=") {
						checkResults(t, got, err, splitList(want)...)
					} else {
						checkError(t, err, want)
					}
				}
				check(evaluate(c.model, frontend.Options{}, inputs...))
				for _, p := range programs {
					check(p.Call(t.Context(), inputs))
				}
			}
		})
	}
}

// usedByAModel reports whether one of modelCases has an operator.
func usedByAModel(operator string) bool {
	return slices.ContainsFunc(modelCases, func(c modelCase) bool {
		_, summary, _ := Import(c.model.Bytes(), frontend.Options{})
		return summary.Operators[operator] > 0
	})
}

func TestAnEndlessLoopStopsWithItsContext(t *testing.T) {
	m := part().Input("x", tensor.F32).Node("Loop", "_ _ x", "y", attrs{"body": loopBody("v").Output("go", "v")}).Output("y")
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := compiled(t, m, pipeline.Portable).Call(ctx, []*tensor.Tensor{mustParse("f32=1")}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got error %v", err)
	}
}

func TestAppendingCopiesNothing(t *testing.T) {
	body := loopBody("s").Node("Cast", "i", "later", attrs{"to": tensor.Bool}).Node("Neg", "x", "v", nil).
		Node("If", "later", "some", branches(part().Node("Abs", "x", "a", nil).Node("SequenceInsert", "s a", "r", nil).Output("r"), giving("Identity", "s"))).
		Node("SequenceInsert", "some v", "more", nil).Output("go", "more")
	m := vectorAndFlag().Constant("n", mustParse("i64=10")).Node("SequenceEmpty", "", "none", nil).
		Node("Loop", "n _ none", "all", attrs{"body": body}).Output("all")
	session, err := eyrie.NewSession(compiled(t, m, pipeline.Portable).Public(), eyrie.WithProfiling())
	if err != nil {
		t.Fatal(err)
	}
	outputs := make([]*tensor.Tensor, 2)
	err = session.RunInto(t.Context(), []*tensor.Tensor{mustParse("1xf32=0"), mustParse("bool=0")}, outputs)
	checkResults(t, outputs[1:], err, "19x1xi64=1")
	for _, d := range session.Profile() {
		if d.Name == "copy" && d.Calls > 1 {
			t.Errorf("%q copies %d times", d.Nodes, d.Calls)
		}
	}
	if err := session.Close(); err != nil {
		t.Error(err)
	}
}

func TestFaultySubgraphsAndFunctions(t *testing.T) {
	bomb, forks := vectorAndFlag().Function("my.F0", "x", "x", nil, part()), matrix().Node("Identity", "x", "y0", nil)
	for i := range 40 {
		inner := fmt.Sprint("my.F", i)
		bomb.Function(fmt.Sprint("my.F", i+1), "x", "y", nil, part().Node(inner, "x", "t", nil).Node(inner, "t", "y", nil))
		c, y := fmt.Sprint("c", i), fmt.Sprint("y", i)
		forks.Input(c, tensor.Bool).Node("If", c, y+"s", branches(giving("Unsqueeze", "x zero"), giving("Identity", "x"))).
			Node("ReduceSum", y+"s", y+"t", attrs{"keepdims": 0}).Node("Add", y+" "+y+"t", fmt.Sprint("y", i+1), nil)
	}
	either := func(then, otherwise *onnxtest.Model) *onnxtest.Model {
		return vectorAndFlag().Node("If", "c", "y", branches(then, otherwise)).Output("y")
	}
	for want, m := range map[string]*onnxtest.Model{
		`uses "nowhere", which nothing defines`: either(giving("Neg", "nowhere"), giving("Neg", "x")),
		"depends on a cycle":                    either(giving("Neg", "y"), giving("Neg", "x")),
		"both f32[n] and bool[]":                either(giving("Neg", "x"), giving("Not", "c")),
		"2 unsupported nodes":                   either(giving("Odd", "x"), giving("Even", "x")),
		"has the wrong type": vectorAndFlag().Raw(1, onnxtest.Text(1, "c"), onnxtest.Text(2, "y"), onnxtest.Text(4, "Loop"),
			onnxtest.Message(5, onnxtest.Text(1, "body"), onnxtest.Integer(20, int(kindGraph)))).Output("y"),
		"calls itself":                       vectorAndFlag().Function("my.F", "x", "r", nil, giving("my.F", "x")).Node("my.F", "x", "y", nil).Output("y"),
		"once its functions are written out": bomb.Node("my.F40", "x", "y", nil).Output("y"),
		"too many ways":                      forks.Output("y40"),
	} {
		_, _, err := Import(m.Bytes(), frontend.Options{})
		checkError(t, err, want)
	}
}
