package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A pitfall is a fault that other compilers have shipped, as MLIR. Those of ONNX are in its front end's tests.
type pitfall struct {
	name string
	// The body takes %a, %b, ... of types A, B, ..., and gives %y, %z of types Y, Z. A type is written as $A.
	body         string
	inputs, want string // literals, with "; " between
}

// long repeats a pattern until it fills several vectors of any target and leaves a tail.
func long(dtype, pattern string) string {
	const times = 35
	return fmt.Sprintf("%dx%s=%s", times*len(strings.Fields(pattern)), dtype, strings.Repeat(" "+pattern, times)[1:])
}

func binaryOp(op string) string { return `%y = "` + op + `"(%a, %b) : ($A, $B) -> $Y` }

func reduction(op, axis string) string {
	return "%y = stablehlo.reduce(%a init: %b) applies " + op + " across dimensions = [" + axis + "] : ($A, $B) -> $Y"
}

// quantising gives the codes of a quantised type.
func quantising(quantised string) string {
	return "%q = stablehlo.uniform_quantize %a : ($A) -> " + quantised + "\n%y = stablehlo.bitcast_convert %q : (" + quantised + ") -> $Y"
}

func scattering(numbers string) string {
	return `%y = "stablehlo.scatter"(%a, %b, %c) ({
		^bb0(%old: tensor<f32>, %new: tensor<f32>):
			stablehlo.return %new : tensor<f32>
		}) {scatter_dimension_numbers = #stablehlo.scatter<` + numbers + `, scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : ($A, $B, $C) -> $Y`
}

const (
	product    = "%y = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ($A, $B) -> $Y"
	accumulate = "%y = linalg.matmul ins(%a, %b : $A, $B) outs(%c : $C) -> $Y"
)

var pitfalls = []pitfall{
	{"NaN in a minimum", binaryOp("stablehlo.minimum"), long("f32", "3 nan") + "; 70xf32=10", long("f32", "3 nan")},
	{"NaN in a maximum", binaryOp("arith.maximumf"), "70xf32=0; " + long("f32", "-1 nan"), long("f32", "0 nan")},
	{"NaN in a maximum of numbers", binaryOp("arith.maxnumf"), "70xf32=0; " + long("f32", "1 nan"), long("f32", "1 0")},
	{"NaN in a reduction", reduction("stablehlo.maximum", "0"), long("f32", "nan nan nan 42") + "; f32=-inf", "f32=nan"},
	{"booleans are not signed", reduction("stablehlo.maximum", "0"), long("bool", "0 1") + "; bool=0", "bool=1"},
	{"booleans in order", "%y = stablehlo.compare LT, %a, %b : ($A, $B) -> $Y", long("bool", "0 1") + "; " + long("bool", "1 0"), long("bool", "1 0")},

	{"empty product", product, "4x0xf32=; 0x4xf32=", "4x4xf32=0"},
	{"empty product into an accumulator", accumulate, "4x0xf32=; 0x4xf32=; 4x4xf32=7", "4x4xf32=7"},
	{"empty sum", reduction("stablehlo.add", "1"), "2x0x4xf32=; f32=0", "2x4xf32=0"},
	{"empty maximum", reduction("stablehlo.maximum", "1"), "2x0x4xf32=; f32=-inf", "2x4xf32=-inf"},

	{"a scatter skips what is outside", scattering("inserted_window_dims = [0]"), "4xf32=0; 4x1xi64=4 -1 2 4294967297; 4xf32=1 2 3 4", "4xf32=0 0 3 0"},
	{"a scatter skips windows outside", scattering("update_window_dims = [1]"), "4xf32=0; 3x1xi32=4 1 -2; 3x2xf32=1 2 3 4 5 6", "4xf32=0 3 4 0"},
	{
		"a gather clamps", `%y = "stablehlo.gather"(%a, %b) {slice_sizes = array<i64: 1>,
			dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>} : ($A, $B) -> $Y`,
		"3xf32=1 2 3; " + long("i64", "-1 3 4294967297"), long("f32", "1 3 3"),
	},
	{"a slice clamps", "%y = stablehlo.dynamic_slice %a, %b, sizes = [2] : ($A, $B) -> $Y", "4xf32=1 2 3 4; i32=-1", "2xf32=1 2"},

	{"sign of a remainder", binaryOp("stablehlo.remainder"), long("i32", "-5 5") + "; 70xi32=4", long("i32", "-1 1")},
	{"sign of a float's remainder", binaryOp("stablehlo.remainder"), long("f32", "-5.5 5.5") + "; 70xf32=3", long("f32", "-2.5 2.5")},
	{"division truncates", binaryOp("stablehlo.divide"), long("i32", "-7 7") + "; 70xi32=4", long("i32", "-1 1")},
	{"floor division", binaryOp("arith.floordivsi"), long("i32", "-7 7") + "; 70xi32=3", long("i32", "-3 2")},
	{"power of a negative number", binaryOp("stablehlo.power"), long("f32", "-2 2") + "; 70xf32=3", long("f32", "-8 8")},
	{"power in f16", binaryOp("stablehlo.power"), "70xf16=10000; 70xf16=.5", "70xf16=100"},

	{"ties in quantisation", quantising("tensor<140x!quant.uniform<i8:f32, 0.5>>"), long("f32", ".25 .75 1.25 1.75"), long("i8", "0 2 2 4")},
	{"the zero point comes before rounding", quantising("tensor<70x!quant.uniform<i8:f32, 1.0:1>>"), long("f32", ".5 1.5"), long("i8", "2 2")},
	{"no saturation in 16 bits", product, "9x70xu8=255; 70x35xi8=127", "9x35xi32=2266950"},

	{
		"an accumulator is returned too", accumulate + "\n%z = stablehlo.reshape %c : ($C) -> $Z",
		"9x2xf32=1; 2x35xf32=3; 9x35xf32=10", "9x35xf32=16; 9x35xf32=10",
	},
	{
		"a computed accumulator is used again", `%old = arith.addf %c, %c : $C
			%y = linalg.matmul ins(%a, %b : $A, $B) outs(%old : $C) -> $Y
			%z = linalg.matmul ins(%a, %b : $A, $B) outs(%old : $C) -> $Z`,
		"9x2xf32=1; 2x35xf32=3; 9x35xf32=10", "9x35xf32=26; 9x35xf32=26",
	},
	{
		"an updated tensor is returned too", `%z = stablehlo.negate %a : $A
			%y = stablehlo.dynamic_update_slice %z, %b, %c : ($A, $B, $C) -> $Y`,
		"3xf32=1 2 3; 1xf32=9; i32=1", "3xf32=-1 9 -3; 3xf32=-1 -2 -3",
	},
	{"a chain that uses each value twice", chain(400), "2xf32=3 -5", "2xf32=3 -5"},
}

func chain(length int) string {
	var body strings.Builder
	body.WriteString("%half = stablehlo.constant dense<0.5> : $A\n%v0 = stablehlo.multiply %a, %half : $A\n")
	for i := range length {
		fmt.Fprintf(&body, "%%s%d = stablehlo.add %%v%[1]d, %%v%[1]d : $A\n%%v%d = stablehlo.multiply %%s%[1]d, %%half : $A\n", i, i+1)
	}
	return fmt.Sprintf("%s%%y = stablehlo.add %%v%d, %%v%[2]d : $A", &body, length)
}

// Each runs with every choice of which inputs are constants.
func TestPitfallsInMLIR(t *testing.T) {
	for _, p := range pitfalls {
		inputs, want := literals(t, p.inputs), literals(t, p.want)
		for constants := range 1 << len(inputs) {
			t.Run(fmt.Sprintf("%s/constants=%03b", p.name, constants), func(t *testing.T) {
				model, given := p.program(inputs, want, constants)
				wantOnEveryTarget(t, []byte(model), given, want)
			})
		}
	}
}

// The values are those of LiteRT's reference kernels: see models/rounding.py.
func TestPitfallsOfRoundingInTFLite(t *testing.T) {
	want := literals(t, "1x35xi8=11; 1x1x1x35xi8=12; 1x1x1x35xi8=12")
	for file, inputs := range map[string][]*tensor.Tensor{"rounding.tflite": literals(t, "1x1x1x1xi8=1"), "rounding_constant.tflite": nil} {
		t.Run(file, func(t *testing.T) {
			model, err := os.ReadFile(filepath.Join("models", file))
			if err != nil {
				t.Fatal(err)
			}
			wantOnEveryTarget(t, model, inputs, want)
		})
	}
}

func literals(t *testing.T, text string) (tensors []*tensor.Tensor) {
	t.Helper()
	for literal := range strings.SplitSeq(text, "; ") {
		x, err := tensor.Parse(literal)
		if err != nil {
			t.Fatal(err)
		}
		tensors = append(tensors, x)
	}
	return tensors
}

// program makes input i a constant if bit i is set, and returns the inputs that are left.
func (p pitfall) program(inputs, outputs []*tensor.Tensor, constants int) (text string, given []*tensor.Tensor) {
	var params, lines, results, resultTypes, types []string
	declare := func(letter rune, x *tensor.Tensor) (name, typeText string) {
		typeText = "tensor<" + strings.NewReplacer("bool", "i1", "u", "ui").Replace(x.Type()) + ">"
		types = append(types, "$"+strings.ToUpper(string(letter)), typeText)
		return "%" + string(letter), typeText
	}
	for i, x := range inputs {
		if name, typeText := declare('a'+rune(i), x); constants>>i&1 != 0 {
			lines = append(lines, fmt.Sprintf(`%s = stablehlo.constant dense<"0x%X"> : %s`, name, x.Bytes(), typeText))
		} else {
			params, given = append(params, name+": "+typeText), append(given, x)
		}
	}
	for i, y := range outputs {
		name, typeText := declare('y'+rune(i), y)
		results, resultTypes = append(results, name), append(resultTypes, typeText)
	}
	lines = append(lines, strings.NewReplacer(types...).Replace(p.body))
	return fmt.Sprintf("func.func @main(%s) -> (%s) {\n%s\nreturn %s : %[2]s\n}",
		strings.Join(params, ", "), strings.Join(resultTypes, ", "), strings.Join(lines, "\n"), strings.Join(results, ", ")), given
}

func wantOnEveryTarget(t *testing.T, model []byte, inputs, want []*tensor.Tensor) {
	t.Helper()
	for _, target := range pipeline.Targets() {
		if !target.RunsHere() {
			continue
		}
		options := []compiler.Option{compiler.WithTarget(target.Kind)}
		if target.Kind == pipeline.CPU {
			options = append(options, compiler.WithCPUFeatures(target.Level))
		}
		got, err := compileAndRun(t, model, inputs, options)
		for i := 0; err == nil && i < len(want); i++ {
			err = tensor.Compare(got[i], want[i], tensor.Tolerance{Rel: 1e-6})
		}
		if err != nil {
			t.Errorf("%s: %v", target.Level, err)
		}
	}
}

func compileAndRun(t *testing.T, model []byte, inputs []*tensor.Tensor, options []compiler.Option) ([]*tensor.Tensor, error) {
	mod, err := compiler.Compile(t.Context(), model, options...)
	if err != nil {
		return nil, err
	}
	session, err := eyrie.NewSession(mod, eyrie.WithThreads(1))
	if err != nil {
		return nil, err
	}
	outputs, err := session.NewOutputs(inputs)
	if err == nil {
		err = session.RunInto(t.Context(), inputs, outputs)
	}
	return outputs, errors.Join(err, session.Close())
}
