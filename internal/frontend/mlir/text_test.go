package mlir

import (
	"encoding/hex"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/reference"
)

func TestErrorsPointAtTheirPlace(t *testing.T) {
	long := "%0 = arith.constant dense<[" + strings.Repeat("1, ", 100) + "x" + strings.Repeat(", 1", 100) + "]> : tensor<201xi8>"
	for op, want := range map[string]string{
		"  %0 = arith.negf %x ; f32":             "m:2:22: expected \":\", found \";\"\n  %0 = arith.negf %x ; f32\n                     ^",
		"\t%0 = arith.negf %x : f32 // \x1b[31m": "m:2:2: operand 0 of arith.negf is f32[2], but is declared \"f32\"\n %0 = arith.negf %x : f32 //  [31m\n ^",
		long:                                     "m:2:328: \"x\" is not a value of type i8\n..." + strings.Repeat("1, ", 20) + "x" + strings.Repeat(", 1", 33) + "...\n" + strings.Repeat(" ", 63) + "^",
	} {
		for _, text := range []string{inFunction(op), "\uFEFF" + strings.ReplaceAll(inFunction(op), "\n", "\r\n")} {
			if _, _, err := Import([]byte(text), frontend.Options{Path: "m"}); fmt.Sprint(err) != want {
				t.Errorf("got\n%v\nwant\n%s", err, want)
			}
		}
	}
	tests := Tests("m", []byte("// -----\nfunc.func @f() {\n check.expect_true(%y) : i1\nreturn }"))
	if _, _, err := tests[0].Import(frontend.Options{}); !strings.HasSuffix(fmt.Sprint(err), "\n check.expect_true(%y) : i1\n ^") {
		t.Errorf("a later case gives %v", err)
	}
}

func TestMoreLiterals(t *testing.T) {
	for literal, want := range map[string]string{
		"sparse<[[0, 1], [1, 0]], [5, 6]>":  "2x2xi32=0 5 6 0",
		"sparse<[0, 2], 1.5>":               "3xf32=1.5 0 1.5",
		"sparse<1, 7>":                      "2x2xi8=0 0 0 7",
		"sparse<>":                          "2xi8=0 0",
		"#util.byte_pattern<1>":             "2xi16=257",
		`dense<"0x0123456789abcdefABCDEF">`: "11xu8=1 35 69 103 137 171 205 239 171 205 239",
	} {
		wantOp(t, "arith.constant "+literal+" : R", "", want)
	}
}

func TestOnlyHexDigitsAreRead(t *testing.T) {
	for c := range 256 {
		for _, at := range []int{3, 9} {
			digits := []byte("0123456789")
			digits[at] = byte(c)
			_, wantErr := hex.DecodeString(string(digits))
			_, _, err := Import([]byte(inFunction(`%0 = arith.constant dense<"0x`+string(digits)+`"> : tensor<5xi8>`)), frontend.Options{})
			if (err == nil) != (wantErr == nil) {
				t.Errorf("%q gives %v", digits, err)
			}
		}
	}
}

func withBlob(size int) []byte {
	return fmt.Appendf(nil, `func.func @f() -> tensor<%[1]dxi8> {
  %%0 = arith.constant dense_resource<w> : tensor<%[1]dxi8>
  return %%0 : tensor<%[1]dxi8>
}
{-# dialect_resources: { builtin: { w: "0x40000000%s" } } #-}`, size, strings.Repeat("0A9f", size/2))
}

func TestWeightsAreCopiedOnce(t *testing.T) {
	const size = 4 << 20
	text := withBlob(size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, _, err := Import(text, frontend.Options{})
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; err != nil || bytes > size+size/8 {
		t.Fatalf("allocated %d bytes for %d of weights: %v", bytes, size, err)
	}
	if clear(text); !strings.Contains(m.Funcs[0].Name, "f") || m.Funcs[0].Results[0].Node.Tensor.Int(size-2) != 10 {
		t.Error("the module shares memory with the text")
	}
}

func BenchmarkWeights(b *testing.B) {
	text := withBlob(128 << 20)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, _, err := Import(text, frontend.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

const nested = `module { module @outer {
  func.func @main(%x: !later) -> !later {
    %0 = call @a::@f(%x) : (i32) -> i32
    %1 = call @b::@f(%0) : (i32) -> i32
    return %1 : i32
  }
  module @a {
    func.func private @g(%x: i32) -> i32 { %0 = arith.addi %x, %x : i32 return %0 : i32 }
    func.func nested @f(%x: i32) -> i32 { %0 = call @g(%x) : (i32) -> i32 return %0 : i32 }
  }
  module @b {
    util.func @f(%x: i32) -> %x { %c = arith.constant #one %0 = arith.addi %x, %c : i32 util.return %0 : i32 }
  }
} }
!later = !last
!last = i32
#one = 1 : i32
`

func TestNestedModulesAndLaterAliases(t *testing.T) {
	wantRun(t, nested, "i32=5", "i32=11")
	if m := mustImport(t, nested, frontend.Options{}); m.Name != "outer" || len(m.Funcs) != 2 || m.Funcs[1].Name != "b::f" {
		t.Errorf("got\n%s", m)
	}
}

const initialized = `util.global private @steps : tensor<2xi32>
util.global private mutable @total : tensor<2xi32>
ml_program.global private mutable @small(dense<6> : tensor<i4>) : tensor<i4>
util.initializer {
  %0 = stablehlo.iota dim = 0 : tensor<2xi32>
  util.global.store %0, @steps : tensor<2xi32>
  util.return
}
util.initializer attributes {a.b} {
  %0 = util.global.load @steps : tensor<2xi32>
  %1 = stablehlo.not %0 : tensor<2xi32>
  util.global.store %1, @total : tensor<2xi32>
  util.return
}
func.func @f() -> (tensor<2xi32>, tensor<i4>) {
  %0 = util.global.load @steps : tensor<2xi32>
  %1 = util.global.load @total : tensor<2xi32>
  %2 = stablehlo.add %0, %1 : tensor<2xi32>
  util.global.store %2, @total : tensor<2xi32>
  %3 = ml_program.global_load @small : tensor<i4>
  %4 = stablehlo.add %3, %3 : tensor<i4>
  ml_program.global_store @small = %4 : tensor<i4>
  return %2, %4 : tensor<2xi32>, tensor<i4>
}`

func TestInitializersRunOnce(t *testing.T) {
	m := mustImport(t, initialized, frontend.Options{Evaluate: reference.Run})
	e := reference.NewEvaluator(m)
	wantCall(t, e, m.Funcs[0], "", "2xi32=-1 -1; i4=-4")
	wantCall(t, e, m.Funcs[0], "", "2xi32=-1 0; i4=-8")
	huge := strings.ReplaceAll(initialized, "2xi32", "999999999xi32")
	if _, _, err := Import([]byte(huge), frontend.Options{Evaluate: reference.Run}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("a huge initializer gives %v", err)
	}
}

func TestUtilOnNumbers(t *testing.T) {
	for _, c := range [][3]string{
		{"util.align %a, %b : A", "i64=17; i64=8", "i64=24"},
		{"util.sizeof f16", "", "i64=2"},
		{"util.switch f32 from [%b, %c] at %a else %b : f32", "i64=1; f32=2; f32=3", "f32=3"},
		{"util.switch f32 from [%c] at %a else %b : f32", "i64=-1; f32=2; f32=3", "f32=2"},
		{"util.assume.int %a[<umin = 1, udiv = 2>, <umax = 9>] : index", "i64=4", "i64=4"},
		{"util.numeric.optional_narrow %a : A as ui7 {min_value = 1 : ui7}", "f32=4", "f32=4"},
	} {
		wantOp(t, c[0], c[1], c[2])
	}
}

func TestExporterNames(t *testing.T) {
	const text = `func.func @f(%arg0: tensor<?xf32> {tf_saved_model.index_path = ["in", 0]}, %y: f32) ->
	  (f32 {jax.result_info = "result", iree.abi.name = "loss"}, f32 {jax.result_info = ""}) { return %y, %y : f32, f32 }`
	for _, c := range []struct {
		text string
		on   bool
		want string
	}{
		{text, false, "[arg0 y] [output0 output1] f32[arg0_dim0]"},
		{text, true, "[in.0 y] [loss output1] f32[in.0_dim0]"},
		{strings.Replace(text, `""`, `"loss"`, 1), true, "[in.0 y] [output0 output1] f32[in.0_dim0]"},
	} {
		f := mustImport(t, c.text, frontend.Options{ExporterNames: c.on}).Funcs[0]
		if got := strings.ReplaceAll(fmt.Sprint(f.Inputs, f.Outputs, f.Params[0].Type), `"`, ""); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestBadText(t *testing.T) {
	doubling := "!t0 = f32\n"
	for i := range 40 {
		doubling += fmt.Sprintf("!t%d = tuple<!t%d, !t%[2]d>\n", i+1, i)
	}
	constant := func(literal string) string { return inFunction("%0 = arith.constant " + literal) }
	quantised := func(t string) string { return "!t = !quant.uniform<" + t + ">" }
	for _, c := range [][2]string{
		{doubling, "expands to more than the limit"},
		{"!a = tuple<!b>\n!b = tuple<!a>", "is not defined"},
		{"!a = " + strings.Repeat("tuple<", 1e5), "nesting is deeper"},
		{constant("sparse<[[2]], [1]> : tensor<2xi8>"), "the index 2 is beyond axis 0"},
		{constant("sparse<> : tensor<9999999999xi8>"), "more than the limit of 1 GiB"},
		{constant("dense<16> : tensor<i4>"), `"16" is not a value of type i4`},
		{constant(`dense<"0x00000000"> : tensor<complex<f32>>`), "do not make complex numbers"},
		{quantised("i8:f32, 0.0"), "a scale must be a positive number"},
		{quantised("i8<-200:0>:f32, 1.0"), "expected an integer from -128 to 127"},
		{inFunction("%0 = stablehlo.uniform_quantize %x : (tensor<2xf32>) -> tensor<2x!quant.uniform<i8:f32:0, {1.0}>>"), "has 1 scales along axis 0"},
		{inFunction("%0 = stablehlo.bitcast_convert %x : (tensor<2xf32>) -> tensor<2xf64>"), "is declared"},
		{inFunction("%0 = stablehlo.get_tuple_element %x[0] : (tensor<2xf32>) -> f32"), "has no member 0"},
		{strings.Replace(controlFlow, "stablehlo.negate %x", "stablehlo.negate %nothing", 1), `"%nothing" is not defined`},
	} {
		if _, _, err := Import([]byte(c[0]), frontend.Options{}); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("got %v, want %s", err, c[1])
		}
	}
}
