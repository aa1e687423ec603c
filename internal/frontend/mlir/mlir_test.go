package mlir

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

func mustImport(t *testing.T, text string, opt frontend.Options) *graph.Module {
	t.Helper()
	m, _, err := Import([]byte(text), opt)
	if err == nil {
		err = m.Verify()
	}
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, text)
	}
	return m
}

// literals reads tensors that are separated by semicolons.
func literals(t *testing.T, text string) (tensors []*tensor.Tensor) {
	t.Helper()
	for _, literal := range strings.FieldsFunc(text, func(r rune) bool { return r == ';' }) {
		x, err := tensor.Parse(literal)
		if err != nil {
			t.Fatal(err)
		}
		tensors = append(tensors, x)
	}
	return tensors
}

// wantCall compares text, which tells the zeros apart, and drops the sign of a NaN.
func wantCall(t *testing.T, e *reference.Evaluator, fn *graph.Func, inputs, want string) {
	t.Helper()
	parts := func(text string) (all []*tensor.Tensor) {
		for _, x := range literals(t, text) {
			all = append(all, x.Parts())
		}
		return all
	}
	outputs, err := e.Run(fn, parts(inputs))
	if got := strings.ReplaceAll(fmt.Sprint(outputs), "-nan", "nan"); err != nil || got != fmt.Sprint(parts(want)) {
		t.Errorf("got %s, %v; want %s from %s and\n%s", got, err, want, inputs, fn)
	}
}

func wantRun(t *testing.T, text, inputs, want string) {
	t.Helper()
	m := mustImport(t, text, frontend.Options{})
	wantCall(t, reference.NewEvaluator(m), m.Funcs[0], inputs, want)
}

func typeText(x *tensor.Tensor) string {
	return "tensor<" + strings.NewReplacer("bool", "i1", "u", "ui", "c64", "complex<f32>", "c128", "complex<f64>").Replace(x.Type()) + ">"
}

// wantOp runs one op on %a, %b and %c. In its text A, B and C stand for their types, and R for the result's.
func wantOp(t *testing.T, op, inputs, want string) {
	t.Helper()
	types := map[string]string{"R": typeText(literals(t, want)[0])}
	var params []string
	for i, x := range literals(t, inputs) {
		types[string(rune('A'+i))] = typeText(x)
		params = append(params, fmt.Sprintf("%%%c: %s", 'a'+i, typeText(x)))
	}
	text := fmt.Sprintf("func.func @f(%s) -> R {\n%%r = %s\nreturn %%r : R\n}", strings.Join(params, ", "), op)
	wantRun(t, regexp.MustCompile(`\b[ABCR]\b`).ReplaceAllStringFunc(text, func(name string) string { return types[name] }), inputs, want)
}

func TestLiterals(t *testing.T) {
	for literal, want := range map[string]string{
		"dense<[[1, -2], [0x7F, 255]]>":          "2x2xi8=1 -2 127 -1",
		"dense<18446744073709551615>":            "2xu64=18446744073709551615",
		"dense<[1.5e+01, -0.0, 0xFF800000, 2.]>": "4xf32=15 -0 -inf 2",
		"dense<[0x3C00, 1.0E-1]>":                "2xf16=1 0.1",
		`dense<"0x0000803F00000040">`:            "2xf32=1 2",
		`dense<"0x803F">`:                        "3xbf16=1",
		"dense<[true, false]>":                   "2xbool=1 0",
		`dense<"0x0501">`:                        "9xbool=1 0 1 0 0 0 0 0 1",
		`dense<"0x010001">`:                      "3xbool=1 0 1",
		`dense<"0xFF">`:                          "9xbool=1",
		"dense<>":                                "0x3xf32",
		"dense<[[], []]>":                        "2x0xf32",
	} {
		wantOp(t, "arith.constant "+literal+" : R", "", want)
	}
}

func TestArith(t *testing.T) {
	const signs, floats = "4xi8=7 -7 7 -6; 4xi8=2 2 -2 -2", "4xf32=1 2 3 nan; 4xf32=2"
	for _, c := range [][3]string{
		{"arith.addf %a, %b fastmath<nnan,ninf> : A", floats, "4xf32=3 4 5 nan"},
		{"arith.maximumf %a, %b : A", floats, "4xf32=2 2 3 nan"},
		{"arith.minnumf %a, %b : A", floats, "4xf32=1 2 2 2"},
		{"arith.cmpf oge, %a, %b : A", floats, "4xbool=0 1 1 0"},
		{"arith.cmpf ult, %a, %b : A", floats, "4xbool=1 0 0 1"},
		{"arith.cmpf one, %a, %b : A", floats, "4xbool=1 0 1 0"},
		{"arith.cmpf une, %a, %b : A", floats, "4xbool=1 0 1 1"},
		{"arith.cmpf ord, %a, %b : A", floats, "4xbool=1 1 1 0"},
		{`"arith.cmpf"(%a, %b) <{predicate = 14 : i64}> : (A, B) -> R`, floats, "4xbool=0 0 0 1"},
		{"arith.cmpi sgt, %a, %b : A", signs, "4xbool=1 0 1 0"},
		{`"arith.cmpi"(%a, %b) {predicate = 8} : (A, B) -> R`, signs, "4xbool=1 1 0 0"},
		{"arith.muli %a, %b overflow<nsw> : A", signs, "4xi8=14 -14 -14 12"},
		{"arith.divsi %a, %b : A", signs, "4xi8=3 -3 -3 3"},
		{"arith.divui %a, %b : A", signs, "4xi8=3 124 0 0"},
		{"arith.remui %a, %b : A", signs, "4xi8=1 1 7 -6"},
		{"arith.floordivsi %a, %b : A", signs, "4xi8=3 -4 -4 3"},
		{"arith.ceildivsi %a, %b : A", signs, "4xi8=4 -3 -3 3"},
		{"arith.ceildivui %a, %b : A", signs, "4xi8=4 125 1 1"},
		{"arith.maxui %a, %b : A", signs, "4xi8=7 -7 -2 -2"},
		{"arith.shrui %a, %b : A", "i8=-128; i8=1", "i8=64"},
		{"arith.addi %a, %b : A", "2xbool=1 1; 2xbool=0 1", "2xbool=1 0"},
		{"arith.cmpi slt, %a, %b : A", "bool=1; bool=0", "bool=1"},
		{"arith.select %a, %b, %c : A, B", "bool=0; 2xi8=1 2; 2xi8=3 4", "2xi8=3 4"},
		{"arith.extsi %a : A to R", "bool=1", "i32=-1"},
		{"arith.extui %a : A to R", "i8=-1", "i32=255"},
		{"arith.extf %a : A to R", "bf16=1.5", "f64=1.5"},
		{"arith.sitofp %a : A to R", "i8=-1", "f32=-1"},
		{"arith.index_castui %a : A to index", "i8=-1", "i64=255"},
		{"arith.trunci %a : A to R", "2xi32=2 3", "2xbool=0 1"},
		{"arith.uitofp %a : A to R", "i8=-1", "f32=255"},
		{"arith.fptoui %a : A to R", "f32=200.5", "i8=-56"},
		{"arith.fptosi %a : A to R", "2xf32=-2.5 1e9", "2xi8=-2 127"},
		{"arith.truncf %a to_nearest_even : A to R", "f32=2049", "f16=2048"},
		{"arith.bitcast %a : A to R", "f16=1", "i16=15360"},
		{"math.round %a : A", "4xf32=2.5 -0.5 0.49999997 -0.25", "4xf32=3 -1 0 -0"},
		{"math.copysign %a, %b : A", "2xf32=1 -2; 2xf32=-0 0", "2xf32=-1 2"},
		{"math.exp2 %a : A", "f32=-3", "f32=0.125"},
		{"math.log2 %a : A", "f32=8", "f32=3"},
		{"math.log10 %a : A", "f32=1000", "f32=3"},
		{"math.cbrt %a : A", "2xf32=-27 -0", "2xf32=-3 -0"},
		{"math.absi %a : A", "i8=-3", "i8=3"},
		{"math.ipowi %a, %b : A", "i32=-3; i32=5", "i32=-243"},
		{"math.ctlz %a : A", "3xi32=0 -1 5", "3xi32=32 0 29"},
		{"math.ctpop %a : A", "2xi64=-1 5", "2xi64=64 2"},
	} {
		wantOp(t, c[0], c[1], c[2])
	}
}

func TestArithmeticByName(t *testing.T) {
	for inputs, results := range map[string]map[string]string{
		"f32=-7.5; f32=2": {
			"arith.subf": "-9.5", "arith.divf": "-3.75", "arith.remf": "-1.5", "arith.minimumf": "-7.5", "arith.maxnumf": "2", "math.powf": "56.25",
		},
		"i8=-7; i8=3": {
			"arith.subi": "-10", "arith.remsi": "-1", "arith.minsi": "-7", "arith.minui": "3", "arith.maxsi": "3",
			"arith.shli": "-56", "arith.shrsi": "-1", "arith.andi": "1", "arith.ori": "-5", "arith.xori": "-6",
		},
		"3xf16=-2.5 1.5 0.25": {
			"arith.negf": "2.5 -1.5 -0.25", "math.floor": "-3 1 0", "math.ceil": "-2 2 1", "math.trunc": "-2 1 0", "math.roundeven": "-2 2 0",
		},
		"f16=0.25": {
			"math.sqrt": "0.5", "math.rsqrt": "2", "math.exp": "1.284025", "math.expm1": "0.284025", "math.log": "-1.386294", "math.log1p": "0.223144",
			"math.tanh": "0.244919", "math.erf": "0.276326", "math.sin": "0.247404", "math.cos": "0.968912", "math.tan": "0.255342",
		},
	} {
		typ, _, _ := strings.Cut(inputs, "=")
		for op, want := range results {
			wantOp(t, op+" %a"+strings.Repeat(", %b", strings.Count(inputs, ";"))+" : A", inputs, typ+"="+want)
		}
	}
}

func TestStableHLO(t *testing.T) {
	const matrix = "2x3xi32=1 2 3 4 5 6"
	for _, c := range [][3]string{
		{"stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [1] : (A, B) -> R", matrix + "; i32=10", "2xi32=16 25"},
		{"stablehlo.slice %a [1:2, 0:3:2] : (A) -> R", matrix, "1x2xi32=4 6"},
		{`"stablehlo.transpose"(%a) {permutation = dense<[1, 0]> : tensor<2xi64>} : (A) -> R`, matrix, "3x2xi32=1 4 2 5 3 6"},
		{"stablehlo.dot %a, %b, precision = [DEFAULT, HIGHEST] : (A, B) -> R", "2xi8=100 100; 2xi8=100 1", "i32=10100"},
		{"stablehlo.dot_general %a, %a, batching_dims = [1] x [1], contracting_dims = [0] x [0] : (A, A) -> R", matrix, "3xi32=17 29 45"},
		{"stablehlo.compare LT, %a, %b, TOTALORDER : (A, B) -> R", "4xf32=-0 inf -2 -nan; 4xf32=0 nan -3 -inf", "4xbool=1 1 0 1"},
		{"stablehlo.clamp %a, %b, %c : (A, B, C) -> R", "i32=2;" + matrix + "; i32=5", "2x3xi32=2 2 3 4 5 5"},
	} {
		wantOp(t, c[0], c[1], c[2])
	}
}

// everySyntax has an argmax, whose body uses a constant from outside, and two simple reductions in one.
const everySyntax = "\uFEFF// A comment.\r\n" + `!row = tensor<?xf32>
#there = loc("a \"b\".py":1:2)
#values = dense_resource<blob$1> : tensor<2xi32>
module @m attributes {a.b = #a.c<(d0) -> (d0 >= 1), "x>">, u, s = @x::@y, f = -1.0e-3 : f32} {
  func.func private @declared(f32 {a.b}) -> i1
  func.func public @"the main"(%x: !row {a.b = [1, {c = "d"}]} loc(#there), %y.1: !row) -> (tensor<i32> {a.b}, tensor<f32>, tensor<f32>, i64) {
    %sum, %i = call @prepare(%x, %y.1) : (!row, !row) -> (tensor<2xf32>, tensor<2xi32>) loc(#later)
    %low = "stablehlo.constant"() <{value = dense<0xFF800000> : tensor<f32>}> : () -> tensor<f32>
    %none = stablehlo.constant dense<-1> : tensor<i32>
    %0:2 = stablehlo.reduce(%sum init: %low), (%i init: %none) across dimensions = [0] : (tensor<2xf32>, tensor<2xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
     reducer(%a: tensor<f32>, %b: tensor<f32>) (%ai: tensor<i32>, %bi: tensor<i32>) {
      %better = stablehlo.compare GT, %b, %a, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %1 = stablehlo.maximum %a, %b : tensor<f32>
      %2 = stablehlo.select %better, %bi, %ai : tensor<i1>, tensor<i32>
      %3 = stablehlo.maximum %2, %none : tensor<i32>
      stablehlo.return %1, %3 : tensor<f32>, tensor<i32>
    }
    %1:2 = "stablehlo.reduce"(%sum, %sum, %0#0, %0#0) ({
    ^bb0(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>, %d: tensor<f32>):
      %2 = stablehlo.add %c, %a : tensor<f32>
      %3 = stablehlo.multiply %b, %d : tensor<f32>
      "stablehlo.return"(%2, %3) : (tensor<f32>, tensor<f32>) -> ()
    }) {dimensions = array<i64: 0>} : (tensor<2xf32>, tensor<2xf32>, tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
    %c-3 = arith.constant -3 : index
    %wide = arith.index_cast %c-3 : index to i64
    return %0#1, %1#0, %1#1, %wide : tensor<i32>, tensor<f32>, tensor<f32>, i64
  } loc(#there)
  "func.func"() <{function_type = (!row, !row) -> (tensor<2xf32>, tensor<2xi32>), sym_name = "prep\61re", sym_visibility = "private"}> ({
  ^bb0(%x: !row, %y: !row):
    %0 = stablehlo.add %x, %y : (!row, !row) -> tensor<2xf32>
    %1 = arith.constant #values
    "func.return"(%0, %1) : (tensor<2xf32>, tensor<2xi32>) -> ()
  }) : () -> ()
}
#later = loc(callsite(#there at unknown))
{-#
  dialect_resources: { builtin: { blob$1: "0x040000000700000009000000" } },
  external_resources: { tool: { key: true } }
#-}
`

func TestEverySyntax(t *testing.T) {
	for _, text := range []string{everySyntax, strings.ReplaceAll(everySyntax, "\n", "\r\n")} {
		wantRun(t, text, "2xf32=1 2; 2xf32=2 3", "i32=9; f32=13; f32=75; i64=-3")
		if !Recognise([]byte(text)) {
			t.Error("not recognised")
		}
	}
	// An initial value that is not the identity must stay out of the reduction.
	text := mustImport(t, everySyntax, frontend.Options{}).String()
	if !regexp.MustCompile(`reduce %\d+ axes=\[0\] with=add(?s:.*)reduce %\d+ axes=\[0\] with=mul`).MatchString(text) {
		t.Errorf("the reductions are not simple in\n%s", text)
	}
}

func TestDynamicSizes(t *testing.T) {
	const text = `func.func @f(%x: tensor<?x2xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
		%0 = stablehlo.add %x, %y : (tensor<?x2xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
		return %0 : tensor<?x?xf32>
	}`
	wantRun(t, text, "1x2xf32=1 2; 1x2xf32=3 4", "1x2xf32=4 6")
	m, summary, _ := Import([]byte(text), frontend.Options{Path: "m.mlir"})
	_, err := reference.Run(m, m.Funcs[0], literals(t, "1x2xf32; 3x2xf32"))
	if want := "m.mlir:2:3: the operands of stablehlo.add differ in shape: [1, 2] and [3, 2]"; fmt.Sprint(err) != want {
		t.Errorf("got %v, want %s", err, want)
	}
	s := summary.Signatures[0]
	got := fmt.Sprintf("%s: %s %s, %s %s", s.Name, s.Inputs[1].Name, s.Inputs[1].Type, s.Outputs[0].Name, s.Outputs[0].Type)
	if got != "f: y f32[y_dim0, y_dim1], output0 f32[output0_dim0, output0_dim1]" || !maps.Equal(summary.Operators, map[string]int{"stablehlo.add": 1}) {
		t.Errorf("the summary has %s and %v", got, summary.Operators)
	}
	fixed := mustImport(t, text, frontend.Options{Dims: map[string]int{"x_dim0": 5}, Shapes: map[string][]int{"y": {5, 2}}})
	if f := fixed.Funcs[0]; len(f.Nodes) != 1 || f.Results[0].String() != "f32[5, 2]" {
		t.Errorf("with fixed sizes got\n%s", f)
	}
}

const counter = `util.global private @step {noinline} = dense<[1, 2]> : tensor<2xi32>
util.global private mutable @total = dense<10> : tensor<2xi32>
util.global private mutable @last : i32
util.func public @advance(%x: i32) -> i32 {
  %step = util.global.load immutable @step : tensor<2xi32>
  %p = util.global.address @total : !util.ptr<tensor<2xi32>>
  util.call @add(%p, %step) : (!util.ptr<tensor<2xi32>>, tensor<2xi32>) -> ()
  %last = util.global.load @last : i32
  util.global.store %x, @last : i32
  util.return %last : i32
}
util.func private @add(%p: !util.ptr<tensor<2xi32>>, %x: tensor<2xi32>) {
  %0 = util.global.load.indirect %p : !util.ptr<tensor<2xi32>> -> tensor<2xi32>
  %1 = arith.addi %0, %x : tensor<2xi32>
  util.global.store.indirect %1, %p : tensor<2xi32> -> !util.ptr<tensor<2xi32>>
  util.return
}
func.func @read() -> tensor<2xi32> {
  %0 = util.global.load @total : tensor<2xi32>
  return %0 : tensor<2xi32>
}`

func TestGlobals(t *testing.T) {
	m := mustImport(t, counter, frontend.Options{})
	if len(m.Globals) != 2 || len(m.Funcs) != 2 {
		t.Fatalf("want two globals and two functions in\n%s", m)
	}
	e := reference.NewEvaluator(m)
	wantCall(t, e, m.Funcs[0], "i32=7", "i32=0")
	wantCall(t, e, m.Funcs[0], "i32=8", "i32=7")
	wantCall(t, e, m.Funcs[1], "", "2xi32=12 14")
}

// inFunction puts ops on the second line of a function.
func inFunction(ops string) string {
	return "func.func @f(%x: tensor<2xf32>) {\n" + ops + "\nreturn\n}\n"
}

// chain makes functions that each call the next, some number of times.
func chain(length, calls int) string {
	text := "func.func @main() {\ncall @f0() : () -> ()\nreturn\n}\n"
	for i := range length {
		text += fmt.Sprintf("func.func private @f%d() {\n%sreturn\n}\n", i, strings.Repeat(fmt.Sprintf("call @f%d() : () -> ()\n", i+1), calls))
	}
	return text + fmt.Sprintf("func.func private @f%d() { return }", length)
}

func TestErrors(t *testing.T) {
	constant := func(literal string) string { return inFunction("%0 = arith.constant " + literal) }
	for _, c := range [][2]string{
		{"", "m: the module has no public function"},
		{"hello, world", `m:1:1: expected an operation, found "hello,"`},
		{inFunction("%0 = arith.negf %x tensor<2xf32>"), `m:2:20: expected ":", found "tensor<2xf32>"`},
		{inFunction("%0 = arith.negf %y : tensor<2xf32>"), `m:2:1: the value "%y" is not defined`},
		{inFunction("%0 = arith.negf %x#1 : tensor<2xf32>"), `m:2:1: "%x" has no result 1`},
		{inFunction("%x = arith.negf %x : tensor<2xf32>"), `m:2:1: the value "%x" is defined twice`},
		{inFunction("%0 = arith.negf %x : !t"), `m:2:22: the alias "!t" is not defined`},
		{inFunction("%0 = arith.negf %x : tensor<3xf32>"), `m:2:1: operand 0 of arith.negf is f32[2], but is declared "tensor<3xf32>"`},
		{inFunction("%0 = stablehlo.abs %x : (tensor<2xf32>) -> f32"), `m:2:1: result 0 of stablehlo.abs is f32[2], but is declared "f32"`},
		{inFunction("%0 = arith.addi %x, %x : tensor<2xf32>"), "m:2:1: arith.addi does not take f32"},
		{inFunction("%0 = arith.addf %x : tensor<2xf32>"), "m:2:1: arith.addf takes 2 operands, not 1"},
		{inFunction("%0:2 = stablehlo.abs %x : tensor<2xf32>"), `m:2:1: "stablehlo.abs" has 1 results, but names for 2`},
		{inFunction(`%0 = "stablehlo.iota"() : () -> tensor<2xf32>`), "m:2:1: stablehlo.iota needs the attribute iota_dimension"},
		{inFunction("%0 = stablehlo.slice %x [0:3:4] : (tensor<2xf32>) -> tensor<1xf32>"), "m:2:1: the slice's limit 3 is beyond axis 0 of [2]"},
		{inFunction("call @g() : () -> ()"), `m:2:1: the module has no function named "g"`},
		{inFunction("call @f(%x) : (tensor<2xf32>) -> ()"), `m:2:1: the function "f" calls itself`},
		{inFunction("") + inFunction(""), `m:5:1: the symbol "f" is defined twice`},
		{"func.func @f() -> f32 { return }", "m:1:25: func.return has 0 returned values where 1 are declared"},
		{"func.func @f() { %0 = arith.constant true }", "m:1:1: the body of func.func does not end with a return"},
		{strings.Replace(counter, "mutable @last", "@last", 1), `m:9:3: the global "last" is not mutable`},
		{strings.ReplaceAll(strings.Replace(counter, "[1, 2]", "1", 1), "2xi32", "9999999999xi32"), "more than the limit of 1 GiB"},
		{constant("dense<[1, 256]> : tensor<2xi8>"), `m:2:31: "256" is not a value of type i8`},
		{constant("dense<[[1], [2, 3]]> : tensor<2x1xi8>"), "m:2:33: the list is too long for axis 1 of 2x1xi8"},
		{constant("dense<[1]> : tensor<9999999999xi8>"), "m:2:27: the literal has too few elements"},
		{constant(`dense<"0x0000"> : tensor<3xi8>`), "3xi8 takes 3 bytes, got 2"},
		{constant("dense<1> : tensor<9999999999x9999999999xi8>"), "more than the limit of"},
		{constant("dense_resource<gone> : tensor<2xi8>"), `m:2:36: the file does not hold the resource "gone"`},
		{constant(strings.Repeat("[", 1e5)), "nesting is deeper than the limit of 200"},
		{constant("1 : " + strings.Repeat("tensor<", 1e5)), "nesting is deeper than the limit of 200"},
		{strings.Repeat("module {", 1e5), "nesting is deeper than the limit of 200"},
		{strings.Repeat("a.b { ", 1e5), "nesting is deeper than the limit of 200"},
		{chain(300, 1), "calls are nested deeper than the limit of 200"},
		{chain(100, 2), "inlining calls would add more than the limit"},
	} {
		_, _, err := Import([]byte(c[0]), frontend.Options{Path: "m"})
		if err == nil || !strings.Contains(err.Error(), c[1]) || errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want %s from\n%.200s", err, c[1], c[0])
		}
	}
}

const unsupported = `my.global private @g(dense<1> : tensor<i32>) : tensor<i32>
func.func @f(%x: tensor<2xf32>) {
  %0 = my.generic {a.b = 1, maps = [affine_map<(d0) -> (d0)>]}
      ins(%x : tensor<2xf32>)
      outs(%x : tensor<2xf32>) {
    ^bb0(%a: f32, %b: f32):
      %1 = my.atan %a : f32
      my.yield %1 : f32
  } -> tensor<2xf32>
  %1 = "my.op"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = arith.truncf %1 upward : tensor<2xf32> to tensor<2xf16>
  %3 = mhlo.unheard_of %2 : tensor<2xf16>
  %4 = stablehlo.constant dense<1.0> : tensor<f80>
  my.print %x
  return
}`

func TestUnsupportedAreListedTogether(t *testing.T) {
	_, summary, err := Import([]byte(unsupported), frontend.Options{})
	list, ok := errors.AsType[*frontend.UnsupportedError](err)
	if !ok {
		t.Fatalf("got %v", err)
	}
	var got []string
	for _, n := range list.Nodes {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s", n.Loc, n.Operator, n.Reason)))
	}
	want := `1:1 my.global
3:3 my.generic
7:7 my.atan
8:7 my.yield
10:3 my.op
11:3 arith.truncf rounding other than to nearest even
12:3 mhlo.unheard_of
13:3 stablehlo.constant type "f80"
14:3 my.print`
	if text := strings.Join(got, "\n"); text != want || len(summary.Signatures) != 1 || summary.Operators["my.op"] != 1 {
		t.Errorf("got\n%s\nwant\n%s\nwith summary %v", text, want, summary)
	}
}

func TestHugeSplatTakesNoRoom(t *testing.T) {
	const huge = "tensor<100000x100000xf32>"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m := mustImport(t, "func.func @f() -> "+huge+" { %0 = arith.constant dense<1.0> : "+huge+" return %0 : "+huge+" }", frontend.Options{})
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes > 1<<20 || m.Funcs[0].Results[0].Splat() == nil {
		t.Errorf("allocated %d bytes for\n%s", bytes, m)
	}
}

// Whatever is cut from a model, the result is an error or a valid module.
func TestDamage(t *testing.T) {
	for _, text := range []string{everySyntax, counter, unsupported, nested, initialized, controlFlow} {
		for i := range len(text) {
			importsOrFails(t, text[:i])
			importsOrFails(t, text[:i]+text[i+1:])
		}
	}
}

func importsOrFails(t *testing.T, text string) {
	t.Helper()
	if m, _, err := Import([]byte(text), frontend.Options{}); err == nil && m.Verify() != nil {
		t.Fatalf("%v from\n%s", m.Verify(), text)
	}
}

func FuzzImport(f *testing.F) {
	for _, text := range []string{everySyntax, counter, unsupported, nested, initialized, controlFlow} {
		f.Add(text)
	}
	f.Fuzz(importsOrFails)
}

func TestRecogniseRefusesOtherFiles(t *testing.T) {
	for _, text := range []string{"", "\x08\x07\x12\x07pytorch", "module example.com/m\n", "#include <a.h>", "// only a comment", `{"a.b": 1}`} {
		if Recognise([]byte(text)) {
			t.Errorf("recognised %q", text)
		}
	}
}
