package mlir

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/minifloat"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// function returns a function of %a and %b whose result is %r.
func function(from, to, ops string) string {
	text := "func.func @f(%a: A, %b: A) -> R {\n" + ops + "\nreturn %r : R\n}"
	return strings.NewReplacer(" A", " tensor<"+from+">", "(A", "(tensor<"+from+">", " R", " tensor<"+to+">").Replace(text)
}

func TestNarrowIntegers(t *testing.T) {
	for op, want := range map[string]string{
		"add %a, %b":                    "-8 -7 1",
		"multiply %a, %b":               "7 -8 -2",
		"shift_right_logical %a, %b":    "3 4 3",
		"shift_right_arithmetic %a, %b": "3 -4 -1",
		"popcnt %a":                     "3 1 4",
		"count_leading_zeros %a":        "1 0 0",
		"abs %a":                        "7 -8 1",
	} {
		wantRun(t, function("3xi4", "3xi4", "%r = mhlo."+op+" : A"), "3xi4=7 -8 -1; 3xi4=1 1 2", "3xi4="+want)
	}
	wantRun(t, function("2xui2", "2xui2", "%r = stablehlo.not %a : A"), "2xu2=0 2; 2xu2", "2xu2=3 1")
	wantRun(t, function("i48", "i48", "%r = stablehlo.add %a, %b : A"), "i64=140737488355327; i64=1", "i64=-140737488355328")
	wantRun(t, function("3xi4", "i4", `%z = stablehlo.constant dense<1> : tensor<i4>
		%r = stablehlo.reduce(%a init: %z) applies stablehlo.add across dimensions = [0] : (A, tensor<i4>) -> R`), "3xi4=7 7 2; 3xi4", "i4=1")
}

// Each number, each midpoint and their neighbours must round as package minifloat says.
func TestNarrowFloatsRound(t *testing.T) {
	for name, format := range map[string]string{
		"f4E2M1FN": "f4e2m1", "f6E2M3FN": "f6e2m3", "f6E3M2FN": "f6e3m2", "f8E3M4": "f8e3m4", "f8E4M3": "f8e4m3", "f8E4M3FN": "f8e4m3fn",
		"f8E4M3FNUZ": "f8e4m3fnuz", "f8E4M3B11FNUZ": "f8e4m3b11fnuz", "f8E5M2": "f8e5m2", "f8E5M2FNUZ": "f8e5m2fnuz", "f8E8M0FNU": "f8e8m0", "tf32": "tf32",
	} {
		f, numbers := minifloat.Named(format), []float64{math.Inf(1)}
		for code := 0; code < f.Largest; code += 1 + f.Largest/300 {
			middle := (f.Decode(code) + f.Decode(code+1)) / 2
			numbers = append(numbers, f.Decode(code), -middle, math.Nextafter(middle, 0), math.Nextafter(middle, math.Inf(1)))
		}
		m := mustImport(t, function("?xf64", "?xf64", fmt.Sprintf(`%%0 = stablehlo.convert %%a : (A) -> tensor<?x%s>
			%%r = stablehlo.convert %%0 : (tensor<?x%[1]s>) -> R`, name)), frontend.Options{})
		x, _ := tensor.FromSlice(numbers, len(numbers))
		got, err := reference.Run(m, m.Funcs[0], []*tensor.Tensor{x, x})
		if err != nil {
			t.Fatal(err)
		}
		for i, number := range numbers {
			if want := f.Decode(f.Encode(number)); fmt.Sprint(got[0].Float(i)) != fmt.Sprint(want) {
				t.Errorf("%s of %g is %g, want %g", name, number, got[0].Float(i), want)
			}
		}
	}
}

func TestNumberFormats(t *testing.T) {
	for _, c := range [][5]string{
		{"2xf8E4M3FN", "2xf8E4M3FN", "add %a, %b", "2xf8e4m3fn=16 448; 2xf8e4m3fn=3 448", "2xf8e4m3fn=20 nan"},
		{"2xf8E3M4", "2xf8E3M4", "maximum %a, %b", "2xf32=1.03 99; 2xf32", "2xf32=1 inf"},
		{"2xf4E2M1FN", "2xi4", "bitcast_convert %a", "2xf4e2m1=-0.5 6; 2xf4e2m1", "2xi4=-7 7"},
		{"1xi32", "1x2xi16", "bitcast_convert %a", "1xi32=-65535; 1xi32", "1x2xi16=1 -1"},
		{"2xi4", "ui8", "bitcast_convert %a", "2xi4=-1 2; 2xi4", "u8=47"},
		{"ui2", "2xi1", "bitcast_convert %a", "u2=2; u2", "2xbool=0 1"},
		{"6xf32", "6xf32", "reduce_precision %a, format = e5m2", "6xf32=1.125 1.375 -61440 3e-5 nan 57344; 6xf32", "6xf32=1 1.5 -inf 0 nan 57344"},
		// The zero point is added before rounding.
		{"3xf32", "3x!quant.uniform<i8:f32, 1.0:1>", "uniform_quantize %a", "3xf32=0.5 1.5 999; 3xf32", "3xi8=2 2 127"},
		{"2xf32", "2x!quant.uniform<u8<1:9>:f32:0, {0.5:2, 2.0}>", "uniform_quantize %a", "2xf32=2 -5; 2xf32", "2xu8=6 1"},
		{"2x!quant.uniform<i4:f32:0, {0.5:2, 2.0}>", "2xf32", "uniform_dequantize %a", "2xi4=-8 3; 2xi4", "2xf32=-5 6"},
		{"2x!quant.uniform<i8:f32, 0.5:1>", "!quant.uniform<i32:f32, 0.25>", "dot %a, %b", "2xi8=127 -128; 2xi8=127 3", "i32=15618"},
	} {
		signature := " : (A" + strings.Repeat(", A", strings.Count(c[2], "%b")) + ") -> R"
		wantRun(t, function(c[0], c[1], "%r = stablehlo."+c[2]+signature), c[3], c[4])
	}
}

const controlFlow = `!pair = tuple<tensor<i32>, tuple<tensor<i4>, !stablehlo.token>>
func.func @f(%n: tensor<i32>, %x: tensor<i4>, %t: !stablehlo.token) -> !pair {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %y = "stablehlo.case"(%n) ({
    %0 = stablehlo.negate %x : tensor<i4>
    stablehlo.return %0 : tensor<i4>
  }, {
    %0 = stablehlo.composite "my.twice" %x {decomposition = @twice} : (tensor<i4>) -> tensor<i4>
    stablehlo.return %0 : tensor<i4>
  }, {
    %0:2 = stablehlo.while(%i = %zero, %v = %x) : tensor<i32>, tensor<i4> attributes {a.b}
    cond {
      %1 = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %1 : tensor<i1>
    } do {
      %1 = stablehlo.add %i, %one : tensor<i32>
      %2 = stablehlo.add %v, %x : tensor<i4>
      stablehlo.return %1, %2 : tensor<i32>, tensor<i4>
    }
    stablehlo.return %0#1 : tensor<i4>
  }) : (tensor<i32>) -> tensor<i4>
  %later = stablehlo.after_all %t, %t : !stablehlo.token
  %inner = stablehlo.tuple %y, %later : tuple<tensor<i4>, !stablehlo.token>
  %negative = mhlo.compare LT, %n, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %r = "mhlo.if"(%negative) ({
    %0 = mhlo.tuple %zero, %inner : !pair
    mhlo.return %0 : !pair
  }, {
    %0 = mhlo.tuple %n, %inner : !pair
    mhlo.return %0 : !pair
  }) : (tensor<i1>) -> !pair
  %kept = stablehlo.optimization_barrier %r : !pair
  return %kept : !pair
}
func.func private @twice(%x: tensor<i4>) -> tensor<i4> {
  %0 = stablehlo.add %x, %x : tensor<i4>
  return %0 : tensor<i4>
}`

func TestControlFlowOnCompounds(t *testing.T) {
	m := mustImport(t, controlFlow, frontend.Options{})
	for n, want := range map[int]string{-1: "i32=0; i4=3", 0: "i32=0; i4=-3", 1: "i32=1; i4=6", 2: "i32=2; i4=-7", 5: "i32=5; i4=2"} {
		wantCall(t, reference.NewEvaluator(m), m.Funcs[0], fmt.Sprintf("i32=%d; i4=3", n), want)
	}
	if got := fmt.Sprint(m.Funcs[0].Inputs, m.Funcs[0].Outputs); got != "[n x] [output0.0 output0.1.0]" {
		t.Errorf("the names are %s", got)
	}
}

func TestOpsThatOnlyMHLOHas(t *testing.T) {
	wantRun(t, function("f16", "f16", `%t = mhlo.create_token : !mhlo.token
		%0 = mhlo.add_dependency %a, %t : (A, !mhlo.token) -> R
		%1 = mhlo.copy %0 : A
		%r = mhlo.erf %1 : A`), "f16=0.25; f16", "f16=0.276326")
}
