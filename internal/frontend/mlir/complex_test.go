package mlir

import (
	"fmt"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
)

func TestComplexOps(t *testing.T) {
	const pair = "2xc64=3+4i 1+1i; 2xc64=3-4i 2i"
	for _, c := range [][3]string{
		{"stablehlo.complex %a, %b : R", "2xf32=1 2; 2xf32=3 -0", "2xc64=1+3i 2-0i"},
		{"stablehlo.imag %a : (A) -> R", "2xc128=1+2i 3", "2xf64=2 0"},
		{"stablehlo.imag %a : A", "2xf32=1 nan", "2xf32=0 0"},
		{"stablehlo.abs %a : (A) -> R", "2xc64=3+4i nan+infi", "2xf32=5 inf"},
		{"stablehlo.multiply %a, %b : A", pair, "2xc64=25 -2+2i"},
		{"stablehlo.divide %a, %b : A", pair, "2xc64=-0.28+0.96i 0.5-0.5i"},
		{"stablehlo.minimum %a, %b : A", "3xc64=1+2i 1+nani 5; 3xc64=1+1i 0 nan", "3xc64=1+1i 1+nani nan"},
		{"stablehlo.compare GE, %a, %b : (A, B) -> R", "3xc64=1+2i 1 0+9i; 3xc64=1+1i 1 1", "3xbool=1 1 0"},
		{"stablehlo.clamp %a, %b, %c : (A, B, C) -> R", "c64=1i; 3xc64=0 1 2+1i; c64=2", "3xc64=1i 1 2"},
		{"stablehlo.convert %a : (A) -> R", "2xc128=1.5+2i 7i", "2xi8=1 0"},
		{"stablehlo.convert %a : (A) -> R", "2xc128=1.5+2i 7i", "2xc64=1.5+2i 7i"},
		{"stablehlo.convert %a : (A) -> R", "2xbool=1 0", "2xc64=1 0"},
		{"stablehlo.iota dim = 0 : R", "", "3xc64=0 1 2"},
		{"stablehlo.dot %a, %b : (A, B) -> R", pair, "c64=23+2i"},
		{"stablehlo.dot_general %a, %b, contracting_dims = [0] x [1] : (A, B) -> R", "2xc64=1i 2; 2x2xc64=1 1i 1i 3", "2xc64=3i 5"},
		{"stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (A, B) -> R", "9xc64=1+1i; 9xc64=2i", "c64=-18+18i"},
		{"stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (A, B) -> R", "2xf32=1 2; 2xc64=1i 3", "c64=6+1i"},
		{"stablehlo.convolution(%a, %b) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} " +
			"{batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (A, B) -> R", "1x1x3xc64=1 1i 2; 1x1x2xc64=1i 1", "1x1x2xc64=2i 1"},
		{"stablehlo.cholesky %a, lower = true : A", "2x2xc64=4 -2i 2i 10", "2x2xc64=2 0 1i 3"},
		{"stablehlo.atan2 %a, %b : A", "2xf32=-0 1; 2xf32=-1 0", "2xf32=-3.1415927 1.5707964"},

		{"stablehlo.fft %a, type = FFT, length = [4] : (A) -> R", "4xc64=1 1i 2 3", "4xc64=6+1i 3i 0-1i -2-3i"},
		{"stablehlo.fft %a, type = IFFT, length = [2, 2] : (A) -> R", "2x2xc64=4+8i 4 12 8", "2x2xc64=7+2i 1+2i -3+2i -1+2i"},
		{"stablehlo.fft %a, type = RFFT, length = [2, 2] : (A) -> R", "2x2xf32=1 2 4 8", "2x2xc64=15 -5 -9 3"},
		{"stablehlo.fft %a, type = IRFFT, length = [4] : (A) -> R", "3xc64=10+9i -2+2i -2+9i", "4xf32=1 2 3 4"},
		{"stablehlo.fft %a, type = RFFT, length = [0] : (A) -> R", "2x0xf32=", "2x0xc64="},
	} {
		wantOp(t, c[0], c[1], c[2])
	}
}

func TestComplexDialect(t *testing.T) {
	wantRun(t, `func.func @f(%x: f32, %n: i32) -> (complex<f32>, f32, i1, i64, complex<f32>) {
		%i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
		%z = complex.create %x, %x : complex<f32>
		%w = complex.mul %z, %i fastmath<nnan,contract> : complex<f32>
		%c = complex.conj %w : complex<f32>
		%angle = complex.angle %i : complex<f32>
		%differ = complex.neq %z, %w : complex<f32>
		%bits = complex.bitcast %i : complex<f32> to i64
		%back = complex.bitcast %bits : i64 to complex<f32>
		%power = complex.powi %back, %n : complex<f32>, i32
		return %c, %angle, %differ, %bits, %power : complex<f32>, f32, i1, i64, complex<f32>
	}`, "f32=2; i32=0", "c64=-2-2i; f32=1.5707964; bool=1; i64=4575657221408423936; c64=1")
}

func TestCHLO(t *testing.T) {
	ragged := func(numbers string) string {
		return `"chlo.ragged_dot"(%a, %b, %c) {ragged_dot_dimension_numbers = #chlo.ragged_dot<` + numbers + `>} : (A, B, C) -> R`
	}
	for _, c := range [][3]string{
		{"chlo.broadcast_add %a, %b : (A, B) -> R", "2x1xi32=1 2; 2xi32=10 20", "2x2xi32=11 21 12 22"},
		{"chlo.broadcast_subtract %a, %b {broadcast_dimensions = array<i64: 0>} : (A, B) -> R", "2xc64=1i 2; 2x2xc64=1", "2x2xc64=-1+1i -1+1i 1 1"},
		{"chlo.broadcast_compare %a, %b {comparison_direction = #chlo<comparison_direction LT>} : (A, B) -> R", "2xf32=1 3; f32=2", "2xbool=1 0"},
		{"chlo.broadcast_select %a, %b, %c : (A, B, C) -> R", "2xbool=1 0; c64=1i; 2x1xc64=2 3", "2x2xc64=1i 2 1i 3"},
		{"chlo.broadcast_complex %a, %b : (A, B) -> R", "2xf32=1 2; f32=3", "2xc64=1+3i 2+3i"},
		{"chlo.broadcast_zeta %a, %b : (A, B) -> R", "f32=2; 2xf32=1 0", "2xf32=1.644934 inf"},
		{"chlo.polygamma %a, %b : A, B -> R", "3xf32=0 0 1; 3xf32=1 0 1", "3xf32=-0.5772157 nan 1.644934"},
		{`"chlo.constant_like"(%a) <{value = 2.5 : f32}> : (A) -> R`, "2xi8=0", "2xf32=2.5"},
		{`"chlo.constant_like"(%a) {value = #complex.number<:f32 1.0, -2.0> : complex<f32>} : (A) -> R`, "2xc64=0", "2xc64=1-2i"},
		{"mhlo.cosh %a : A", "c64=0", "c64=1"},
		{"stablehlo.custom_call @mhlo.acosh(%a) : (A) -> R", "c64=0", "c64=1.5707964i"},
		{"stablehlo.custom_call @cpu_lgamma_ffi(%a) : (A) -> R", "2xf32=1 3", "2xf32=0 0.6931472"},
		{"stablehlo.fma %a, %b, %c : A", "2xf32=4097 1; 2xf32=4097 inf; 2xf32=1e-30 1", "2xf32=16785410 inf"},
		{"chlo.is_neg_inf %a : A -> R", "3xf16=-inf inf nan", "3xbool=1 0 0"},
		{"chlo.next_after %a, %b : A, B -> R", "2xbf16=1 0; 2xbf16=0 -1", "2xbf16=0.996 -9e-41"},
		{"chlo.mulhi %a, %b : A, B -> R", "2xi64=-1 9223372036854775807; 2xi64=5 -8", "2xi64=-1 -4"},
		{"chlo.mulhi %a, %b : A, B -> R", "u32=4294967295; u32=4294967295", "u32=4294967294"},
		{ragged("lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]"),
			"4x1xf32=1 2 3 4; 3x1x1xf32=10 nan 100; 3xi32=1 0 2", "4x1xf32=10 200 300 0"},
		{ragged("lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]"),
			"1x4xi32=1 2 3 4; 4x1xi32=1 10 100 1000; 2xi32=1 2", "2x1x1xi32=1 320"},
	} {
		wantOp(t, c[0], c[1], c[2])
	}
	wantRun(t, `func.func @f(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<2xi32>) {
		%top, %at = chlo.top_k(%x, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
		return %top, %at : tensor<2xf32>, tensor<2xi32>
	}`, "4xf32=-0 -1 0 0", "2xf32=0 0; 2xi32=2 3")
}

func TestCHLOScan(t *testing.T) {
	const program = `func.func @f(%%x: tensor<2x?xi32>, %%init: tensor<2xi32>) -> (tensor<2x?xi32>, tensor<2xi32>) {
		%%r:2 = chlo.scan(%%x) inits(%%init) dimension=1 attributes {is_reverse = %t} {
		^bb0(%%next: tensor<2xi32>, %%total: tensor<2xi32>):
			%%sum = stablehlo.add %%next, %%total : tensor<2xi32>
			stablehlo.return %s, %%sum : tensor<2xi32>, tensor<2xi32>
		} : (tensor<2x?xi32>, tensor<2xi32>) -> (tensor<2x?xi32>, tensor<2xi32>)
		return %%r#0, %%r#1 : tensor<2x?xi32>, tensor<2xi32>
	}`
	const inputs, totals = "2x3xi32=1 2 3 4 5 6; 2xi32=10 20", "; 2xi32=16 35"
	wantRun(t, fmt.Sprintf(program, false, "%sum"), inputs, "2x3xi32=11 13 16 24 29 35"+totals)
	wantRun(t, fmt.Sprintf(program, true, "%sum"), inputs, "2x3xi32=16 15 13 35 31 26"+totals)
	wantRun(t, fmt.Sprintf(program, true, "%total"), inputs, "2x3xi32=15 13 10 31 26 20"+totals)
	wantRun(t, fmt.Sprintf(program, true, "%sum"), "2x0xi32=; 2xi32=10 20", "2x0xi32=; 2xi32=10 20")
}

func TestComplexAndCHLOErrors(t *testing.T) {
	const z, x = "tensor<4xcomplex<f32>>", "tensor<4xf32>"
	for op, want := range map[string]string{
		"stablehlo.add %z, %x : (Z, X) -> Z":                                                   "must be complex and of one type",
		"stablehlo.remainder %z, %z : Z":                                                       "complex<f32>",
		"stablehlo.fft %z, type = FFT, length = [8] : (Z) -> Z":                                "length 8",
		"stablehlo.fft %z, type = FFT, length = [4, 4] : (Z) -> Z":                             "cannot transform 2 of 1 axes",
		"stablehlo.fft %x, type = IFFT, length = [4] : (X) -> Z":                               "must be complex",
		"chlo.broadcast_add %x, %z : (X, Z) -> Z":                                              "must be complex",
		"complex.create %z, %z : Z":                                                            "declared",
		"complex.bitcast %x : X to Z":                                                          "cannot make",
		`"chlo.constant_like"(%z) {value = #complex.number<:f32 1.0>} : (Z) -> Z`:              `expected ","`,
		`"chlo.scan"(%x) ({}) {dimension = 3, operandSegmentSizes = array<i32: 1>} : (X) -> X`: "chlo.scan needs",
	} {
		text := strings.NewReplacer("Z", z, "X", x).Replace("func.func @f(%z: Z, %x: X) {\n%r = " + op + "\nreturn\n}")
		if _, _, err := Import([]byte(text), frontend.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", op, err, want)
		}
	}
}
