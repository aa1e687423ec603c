package reference_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

func parse(t *testing.T, text string) *graph.Module {
	t.Helper()
	m, err := graph.Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return m
}

// literals reads tensors that are separated by semicolons.
func literals(t *testing.T, text string) (tensors []*tensor.Tensor) {
	t.Helper()
	for literal := range strings.SplitSeq(text, ";") {
		x, err := tensor.Parse(literal)
		if err != nil {
			t.Fatal(err)
		}
		tensors = append(tensors, x)
	}
	return tensors
}

// apply runs one node, given as an op and what follows its operands.
func apply(t *testing.T, node, operands string, results int) ([]*tensor.Tensor, error) {
	t.Helper()
	inputs := literals(t, operands)
	var params, args, names []string
	for i, x := range inputs {
		params, args = append(params, fmt.Sprintf("%%x%d: %s", i, graph.TypeOf(x))), append(args, fmt.Sprintf("%%x%d", i))
	}
	for i := range results {
		names = append(names, fmt.Sprintf("%%y%d", i))
	}
	name, attrs, _ := strings.Cut(node, " ")
	var op graph.Op
	for op.String() != name {
		op++
	}
	if op.Arity() == 0 {
		args = nil
	}
	m := parse(t, fmt.Sprintf("func f(%s) {\n%s = %s %s %s\nreturn %[2]s\n}",
		strings.Join(params, ", "), strings.Join(names, ", "), op, strings.Join(args, ", "), attrs))
	return reference.Run(m, m.Funcs[0], inputs)
}

// wantExactly compares text, which tells the zeros apart, and drops the sign of a NaN.
func wantExactly(t *testing.T, what string, got, want []*tensor.Tensor) {
	t.Helper()
	if unsigned := strings.NewReplacer("-nan", "nan"); unsigned.Replace(fmt.Sprint(got)) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const (
	matrix = "2x3xi32=1 2 3 4 5 6"
	argMax = `reduce axes=[1] with=(%best: f32[], %at: i32[], %x: f32[], %i: i32[]) {
		%better = lt %best, %x
		%0 = select %better, %x, %best
		%1 = select %better, %i, %at
		return %0, %1 }`
)

var workedByHand = []struct{ node, operands, want string }{
	{"constant 2xu8=1 2", "f32", "2xu8=1 2"},
	{"size offsets=[2049] : f16[]", "f32", "f16=2048"},
	{"iota axes=[1] : f32[2, 2, 2]", "f32", "2x2x2xf32=0 0 1 1 0 0 1 1"},
	{"add", "2xi8=127 -3; 2xi8=1 1", "2xi8=-128 -2"},
	{"add", "2xf16=2048 65504; 2xf16=3 16", "2xf16=2052 inf"},
	{"sub", "2xu16=0 5; 2xu16=1 3", "2xu16=65535 2"},
	{"mul", "i64=4294967297; i64=4294967297", "i64=8589934593"},
	{"mul", "2xbf16=17 0; 2xbf16=17 -1", "2xbf16=288 -0"},
	{"div", "4xi32=-7 7 5 -2147483648; 4xi32=2 -2 0 -1", "4xi32=-3 -3 -1 -2147483648"},
	{"div", "i64=-9223372036854775808; i64=-1", "i64=-9223372036854775808"},
	{"div", "2xu64=18446744073709551615 1; 2xu64=2 0", "2xu64=9223372036854775807 18446744073709551615"},
	{"div", "3xf32=1 -1 0; 3xf32=4 0 0", "3xf32=0.25 -inf nan"},
	{"rem", "4xi8=-7 7 5 -128; 4xi8=2 -2 0 -1", "4xi8=-1 1 5 0"},
	{"rem", "4xf32=-7.5 -4 1 3; 4xf32=2 2 0 inf", "4xf32=-1.5 -0 nan 3"},
	{"pow", "5xf32=2 -2 -2 nan 1; 5xf32=-1 3 0.5 0 nan", "5xf32=0.5 -8 nan 1 1"},
	{"min", "3xf32=nan 0 1; 3xf32=-inf -0 2", "3xf32=nan -0 1"},
	{"max", "3xf64=inf -0 1; 3xf64=nan 0 2", "3xf64=nan 0 2"},
	{"max", "u64=18446744073709551615; u64=1", "u64=18446744073709551615"},
	{"min", "2xbool=1 1; 2xbool=0 1", "2xbool=0 1"},
	{"and", "i8=-4; i8=6", "i8=4"},
	{"or", "u8=12; u8=6", "u8=14"},
	{"xor", "2xbool=1 1; 2xbool=0 1", "2xbool=1 0"},
	{"not", "2xbool=0 1", "2xbool=1 0"},
	{"not", "u8=5", "u8=250"},
	{"shl", "3xi8=3; 3xi8=6 8 -1", "3xi8=-64 0 0"},
	{"mul_high", "3xi32=-1 -2147483648 196608; 3xi32=1 -2147483648 65536", "3xi32=-1 1073741824 3"},
	{"shr", "3xi8=-8; 3xi8=1 8 -1", "3xi8=-4 -1 -1"},
	{"shr", "2xu8=248; 2xu8=1 8", "2xu8=124 0"},
	{"neg", "2xf32=0 -2", "2xf32=-0 2"},
	{"neg", "u8=1", "u8=255"},
	{"abs", "2xi8=-3 -128", "2xi8=3 -128"},
	{"abs", "2xf32=-0 -2", "2xf32=0 2"},
	{"floor", "2xf32=-0.5 1.5", "2xf32=-1 1"},
	{"ceil", "2xf32=-0.5 1.5", "2xf32=-0 2"},
	{"trunc", "2xf32=-1.5 1.5", "2xf32=-1 1"},
	{"round", "3xf32=-0.5 1.5 2.5", "3xf32=-0 2 2"},
	{"sqrt", "3xf32=9 -0 -1", "3xf32=3 -0 nan"},
	{"exp", "3xf32=1 -inf 89", "3xf32=2.718281828 0 inf"},
	{"expm1", "2xf32=1 1e-20", "2xf32=1.718281828 1e-20"},
	{"log", "3xf32=2 0 -1", "3xf32=0.693147181 -inf nan"},
	{"log1p", "2xf32=1 1e-20", "2xf32=0.693147181 1e-20"},
	{"tanh", "2xf32=1 -inf", "2xf32=0.761594156 -1"},
	{"erf", "2xf32=1 -0", "2xf32=0.842700793 -0"},
	{"logistic", "4xf32=1 -1 inf -inf", "4xf32=0.731058579 0.268941421 1 0"},
	{"atan", "2xf32=1 -inf", "2xf32=0.785398163 -1.570796327"},
	{"sin", "f32=1", "f32=0.841470985"},
	{"cos", "f32=1", "f32=0.540302306"},
	{"eq", "3xf32=nan 0 1; 3xf32=nan -0 2", "3xbool=0 1 0"},
	{"ne", "2xf32=nan 1; 2xf32=nan 1", "2xbool=1 0"},
	{"lt", "2xu64=1 18446744073709551615; 2xu64=2 1", "2xbool=1 0"},
	{"le", "3xi64=-1 9007199254740993 2; 3xi64=1 9007199254740992 2", "3xbool=1 0 1"},
	{"select", "2xbool=1 0; 2xi8=1 2; 2xi8=3 4", "2xi8=1 4"},
	{"convert dtype=i8", "4xf32=-1.9 300 -inf nan", "4xi8=-1 127 -128 0"},
	{"convert dtype=u8", "2xi32=-1 257", "2xu8=255 1"},
	{"convert dtype=bool", "3xf32=-0 0.25 nan", "3xbool=0 1 1"},
	{"convert dtype=bool", "2xi32=0 256", "2xbool=0 1"},
	// Each lies just above a halfway point, by less than a float64 can hold.
	{"convert dtype=f32", "i64=4611686293305294849", "f32=4611686568183201792"},
	{"convert dtype=f32", "u64=9223372586610589697", "f32=9223373136366403584"},
	{"bitcast dtype=i32", "f32=-2", "i32=-1073741824"},
	{"reshape shape=[3, 2]", matrix, "3x2xi32=1 2 3 4 5 6"},
	{"transpose axes=[2, 0, 1]", "1x2x3xi32=1 2 3 4 5 6", "3x1x2xi32=1 4 2 5 3 6"},
	{"broadcast axes=[2, 0] shape=[2, 2, 2]", "2x1xi32=1 2", "2x2x2xi32=1 2 1 2 1 2 1 2"},
	{"slice offsets=[1, 2] steps=[1, -2] shape=[1, 2]", matrix, "1x2xi32=6 4"},
	{"slice offsets=[9, 0] steps=[1, 1] shape=[0, 2]", matrix, "0x2xi32"},
	{"window axes=[0] steps=[2, 3] shape=[2, 2]", "6x1xi32=1 2 3 4 5 6", "2x2x1xi32=1 4 3 6"},
	{"pad offsets=[1, 0] shape=[3, 4]", matrix + "; i32=9", "3x4xi32=9 9 9 9 1 2 3 9 4 5 6 9"},
	{"concat axes=[1]", matrix + "; 2x0xi32; 2x1xi32=7 8", "2x4xi32=1 2 3 7 4 5 6 8"},
	{"gather", matrix + "; 3xi8=0 -1 1; 3xu64=2 0 1", "3xi32=3 4 5"},
	{"scatter", matrix + "; 3xi32=7 8 9; 3xi8=0 -1 0; 3xi64=2 0 2", "2x3xi32=1 2 9 8 5 6"},
	{"scatter with=mul", "2xi32=2 3; 2xi32=5 7; 2xi64=1", "2xi32=2 105"},
	{"map with=(%a: i32[], %b: i32[]) {\n%0 = add %a, %b\n%1 = mul %0, %b\nreturn %0, %1\n}", "2xi32=1 2; 2xi32=3 4", "2xi32=4 6; 2xi32=12 24"},
	{"scan axes=[0] with=add", matrix, "2x3xi32=1 2 3 5 7 9"},
	{"scan axes=[1] with=mul", matrix + "; i32=2", "2x3xi32=2 4 12 8 40 240"},
	{"sort axes=[1] shape=[3] with=(%a: i8[], %i: u8[], %b: i8[], %j: u8[]) {\n%0 = lt %b, %a\nreturn %0\n}",
		"2x4xi8=1 5 5 9 4 3 2 1; 2x4xu8=0 1 2 3 4 5 6 7", "2x3xi8=9 5 5 4 3 2; 2x3xu8=3 1 2 4 5 6"},
	{"reduce axes=[0] with=mul", matrix, "3xi32=4 10 18"},
	{"reduce axes=[0, 2] with=add", "2x2x2xi8=1 2 3 4 5 6 7 127", "2xi8=14 -115"},
	{"reduce axes=[0] with=add", "3xf32=16777216 1 1", "f32=16777218"},
	{"reduce axes=[1] with=max", "2x0xf32", "2xf32=-inf"},
	{argMax, "2x2xf32=1 2 4 3; 2x2xi32=0 1 0 1; f32=-inf; i32=0", "2xf32=2 4; 2xi32=1 0"},
	{"dot contract=1", matrix + "; 3x2xi32=1 0 0 1 2 -1", "2x2xi32=7 -1 16 -1"},
	{"dot batch=1 contract=1", matrix + ";" + matrix, "2xi32=14 77"},
	{"dot contract=2", matrix + ";" + matrix, "i32=91"},
	{"dot", "2xf32=1 2; 2xf32=3 4", "2x2xf32=3 4 6 8"},
	{"dot contract=1", "3xf16=2048 1 1; 3xf16=1", "f16=2050"},
	{"dot contract=1", "2x0xf32; 0x1xf32", "2x1xf32=0"},
	{"pack steps=[2]", matrix, "2x2x2xi32=1 2 4 5 3 0 6 0"},
	{"pack steps=[2] batch=1", matrix, "2x2x2xi32=1 2 3 0 4 5 6 0"},
	{"packed_dot shape=[3] contract=1", "2xi32=1 10; 2x2x2xi32=1 2 4 5 3 0 6 0", "3xi32=41 52 63"},
	{"packed_dot shape=[3] batch=1", "2xi32=1 10; 2x2x2xi32=1 2 3 0 4 5 6 0", "2x3xi32=1 2 3 40 50 60"},
}

func TestOps(t *testing.T) {
	tested := map[string]bool{}
	for _, c := range workedByHand {
		want := literals(t, c.want)
		got, err := apply(t, c.node, c.operands, len(want))
		if err != nil {
			t.Fatalf("%s: %v", c.node, err)
		}
		wantExactly(t, c.node+" of "+c.operands, got, want)
		tested[strings.Fields(c.node)[0]] = true
	}
	for _, op := range graph.Ops() {
		if !tested[op.String()] && !op.HasEffect() {
			t.Errorf("%s has no case", op)
		}
	}
}

func TestFailingNodes(t *testing.T) {
	for _, c := range []struct{ node, operands, want string }{
		{`gather @ "m":0:0 "lookup"`, "2xf32; i32=2", `m: node "lookup": index 2 is out of range for an axis of size 2`},
		{"gather", "2xf32; i32=-3", "index -3 is out of range for an axis of size 2"},
		{"gather", "2xf32; u64=18446744073709551615", "index 18446744073709551615 is out of range for an axis of size 2"},
		{"gather", "0xf32; i32=0", "index 0 is out of range for an axis of size 0"},
		{"reshape shape=[5]", matrix, "reshape: 2x3xi32 and 5xi32 differ in length"},
		{"broadcast axes=[0, 1] shape=[2, 4]", matrix, "broadcast: [2 3] does not fit [2 4]"},
		{"slice offsets=[0, 2] steps=[1, 1] shape=[2, 2]", matrix, "slice: index 3 is outside axis 1 of [2 3]"},
		{"pad offsets=[1, 0] shape=[2, 3]", matrix + "; i32", "pad: 2x3xi32 at [1 0] is not inside 2x3xi32"},
	} {
		if _, err := apply(t, c.node, c.operands, 1); fmt.Sprint(err) != c.want {
			t.Errorf("%s: got %v, want %s", c.node, err, c.want)
		}
	}
}

const accumulator = `global total = f32=100
	func add(%x: f32[n], %y: f32[n]) {
		require offsets=[3-n, n] text=["", " is too long"] @ "m":7:1
		%before = load_global text=["total"] : f32[]
		%product = dot %x, %y contract=1
		%sum = add %before, %product
		store_global %sum text=["total"]
		%after = load_global text=["total"] : f32[]
		return %before, %after
	}`

func TestCalls(t *testing.T) {
	m := parse(t, accumulator)
	e := reference.NewEvaluator(m)
	for _, c := range []struct{ inputs, want string }{
		{"2xf32=1 2; 2xf32=3 4", "[f32=100 f32=111]"},
		{"4xf32=1; 4xf32=1", "m:7:1: 4 is too long"},
		{"2xf32", `function "add" takes 2 inputs, got 1`},
		{"2xf32; 2xf64", `input "y" must be f32[n], got f64[2]`},
		{"2xf32; 3xf32", `input "y" must be f32[n], with size 2 along axis 0, got f32[3]`},
		{"1xf32=2; 1xf32=3", "[f32=111 f32=117]"},
	} {
		outputs, err := e.Run(m.Funcs[0], literals(t, c.inputs))
		got := fmt.Sprint(outputs)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.inputs, got, c.want)
		}
		for _, out := range outputs {
			clear(out.Bytes()) // which must not reach the global
		}
	}
	fresh, err := reference.Run(m, m.Funcs[0], literals(t, "0xf32; 0xf32"))
	if err != nil {
		t.Fatal(err)
	}
	wantExactly(t, "a fresh evaluator", fresh, literals(t, "f32=100; f32=100"))
}
