package mlir

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/reference"
)

var tosaOperand = regexp.MustCompile(`%\w|\{[^}]*\}`)

// tosaFunction applies an op to parameters %a, %b, ... of the inputs' types, to constants
// such as {5 : 1xi8}, and to shapes such as {1, 2}. Its results have the types of want.
func tosaFunction(t *testing.T, op, inputs, want string) string {
	t.Helper()
	var params, lines, operands, results, returned []string
	types := map[string]string{}
	for i, x := range literals(t, inputs) {
		name := fmt.Sprintf("%%%c", 'a'+i)
		types[name], params = typeText(x), append(params, name+": "+typeText(x))
	}
	op = tosaOperand.ReplaceAllStringFunc(op, func(name string) string {
		if text, isLiteral := strings.CutPrefix(strings.TrimSuffix(name, "}"), "{"); isLiteral {
			name = fmt.Sprint("%k", len(lines))
			if values, typ, isTensor := strings.Cut(text, " : "); isTensor {
				types[name] = "tensor<" + typ + ">"
				lines = append(lines, fmt.Sprintf("%s = tosa.const values(dense<%s> : %s) : () -> %[3]s", name, values, types[name]))
			} else {
				length := strings.Count(text, ",") + 1
				types[name] = fmt.Sprintf("!tosa.shape<%d>", length)
				lines = append(lines, fmt.Sprintf("%s = tosa.const_shape {values = dense<[%s]> : tensor<%dxindex>} : () -> %s", name, text, length, types[name]))
			}
		}
		operands = append(operands, types[name])
		return name
	})
	for i, x := range literals(t, want) {
		results, returned = append(results, typeText(x)), append(returned, fmt.Sprint("%r#", i))
	}
	join := func(list []string) string { return strings.Join(list, ", ") }
	return fmt.Sprintf("func.func @f(%s) -> (%s) {\n%s\n%%r:%d = tosa.%s : (%s) -> (%[2]s)\nreturn %[7]s : %[2]s\n}",
		join(params), join(results), strings.Join(lines, "\n"), len(results), op, join(operands), join(returned))
}

func TestTOSAOps(t *testing.T) {
	const (
		none    = "{0 : 1xi8}, {0 : 1xi8}"
		noneF   = "{0.0 : 1xf32}, {0.0 : 1xf32}"
		plain   = " stride([1, 1]) dilation([1, 1]) acc_type(i32)"
		scale32 = " scale32(true) per_channel(false) rounding_mode"
	)
	for _, c := range []struct{ op, inputs, want string }{
		{"add %a, %b", "2x1xi32=1 2; 1x2xi32=10 20", "2x2xi32=11 21 12 22"},
		{"arithmetic_right_shift %a, %b round(true)", "4xi8=5 -1 7 127; 4xi8=0 3 1 7", "4xi8=5 0 4 1"},
		{"logical_right_shift %a, %b", "1xi16=-1; 1xi16=4", "1xi16=4095"},
		{"intdiv %a, %b", "1xi32=-7; 1xi32=2", "1xi32=-3"},
		{"mul %a, %b, {1 : 1xi8}", "2xi32=1 3; 2xi32=5 -3", "2xi32=3 -4"},
		{"mul %a, %b, {0 : 1xi8}", "1xi8=-128; 1xi8=-128", "1xi32=16384"},
		{"negate %a, {-10 : 1xi8}, {5 : 1xi8}", "2xi8=0 127", "2xi8=-5 -128"},
		{"maximum %a, %b", "2xf32=nan 1; 2xf32=2 3", "2xf32=nan 3"},
		{"minimum %a, %b nan_mode<IGNORE>", "3xf32=nan 1 nan; 3xf32=2 nan nan", "3xf32=2 1 nan"},
		{"clamp %a min_val(0.0 : f32) max_val(6.0 : f32) nan_mode<IGNORE>", "3xf32=nan -1 7", "3xf32=0 0 6"},
		{"clamp %a min_val(-128 : i8) max_val(6 : i8)", "2xi8=-128 7", "2xi8=-128 6"},
		{"cast %a", "4xf32=0.5 1.5 -300 300", "4xi8=0 2 -128 127"},
		{"cast %a input_unsigned(true)", "1xi8=-1", "1xf32=255"},
		{"reduce_min %a axis(1) nan_mode<IGNORE>", "3x2xf32=nan 1 nan nan nan inf", "3x1xf32=1 nan inf"},
		{"reduce_any %a axis(0)", "2xbool=false true", "1xbool=true"},
		{"argmax %a axis(1)", "2x3xf32=1 nan 3 4 4 0", "2xi32=1 0"},
		{"argmax %a axis(1) nan_mode<IGNORE>", "3x2xf32=nan -inf nan nan 1 nan", "3xi32=1 0 0"},

		{"rescale %a, {1583594044 : 1xi32}, {40 : 1xi8}, {0 : 1xi32}, {1 : 1xi8}" + scale32 + "<SINGLE_ROUND>", "2xi32=7984 -999999", "2xi8=12 -128"},
		{"rescale %a, {1583594044 : 1xi32}, {40 : 1xi8}, {0 : 1xi32}, {1 : 1xi8}" + scale32 + "<DOUBLE_ROUND>", "2xi32=7984 -7984", "2xi8=13 -11"},
		{"rescale %a, %b, %c, {0 : 1xi32}, {1 : 1xi8}" + scale32 + "<DOUBLE_ROUND>", "3xi32=7984 -7984 999999; 1xi32=1583594044; 1xi8=40", "3xi8=13 -11 127"},
		{"rescale %a, {[1, 3] : 2xi16}, {2 : 2xi8}, {-128 : 1xi8}, {-128 : 1xi8} scale32(false) per_channel(true) rounding_mode<SINGLE_ROUND> input_unsigned(true) output_unsigned(true)",
			"2x2xi8=-1 -1 0 0", "2x2xi8=-96 -33 96 32"},

		{"conv2d %a, %b, {100 : 1xi32}, {1 : 1xi8}, {2 : 1xi8} pad([0, 0, 1, 0])" + plain, "1x1x2x1xi8=3 5; 2x1x2x1xi8=3 4 2 1", "1x1x2x2xi32=104 98 110 96"},
		{"depthwise_conv2d %a, %b, {0 : 1xi32}, " + none + " pad([0, 0, 0, 0])" + plain, "1x1x1x2xi8=1 10; 1x1x2x2xi8=1 2 3 4", "1x1x1x4xi32=1 2 30 40"},
		{"conv3d %a, %b, {1.0 : 1xf32}, " + noneF + " pad([0, 1, 0, 0, 0, 0]) stride([1, 1, 1]) dilation([1, 1, 1])", "1x2x1x1x1xf32=1 2; 1x2x1x1x1xf32=10 100", "1x2x1x1x1xf32=211 21"},
		{"transpose_conv2d %a, %b, {1 : 1xi32}, " + none + " out_pad([1, 0, -1, 1]) stride([1, 2])", "1x1x2x1xi8=1 10; 1x1x3x1xi8=1 2 3", "1x2x5x1xi32=1 1 1 1 1 3 14 21 31 1"},
		{"matmul %a, %b, {1 : 1xi8}, {-1 : 1xi8}", "1x1x2xi8=2 3; 1x2x1xi8=4 5", "1x1x1xi32=17"},
		{"avg_pool2d %a, {1 : 1xi8}, {10 : 1xi8} kernel([1, 2]) stride([1, 1]) pad([0, 0, 1, 0])", "1x1x3x1xi8=4 -7 2", "1x1x3x1xi8=13 7 6"},
		{"max_pool2d %a kernel([1, 2]) stride([1, 1]) pad([0, 0, 1, 0]) nan_mode<IGNORE>", "1x1x2x1xf32=nan 1", "1x1x2x1xf32=nan 1"},
		{"rfft2d %a", "1x2x2xf32=1 2 3 5", "1x2x2xf32=11 -3 -5 1; 1x2x2xf32=0 0 0 0"},
		{"fft2d %a, %b inverse(true)", "1x1x4xf32=0 1 0 0; 1x1x4xf32=2 0 0 0", "1x1x4xf32=1 0 -1 0; 1x1x4xf32=2 3 2 1"},

		{"pad %a, {1, 0, 0, 1}, {9 : 1xi8}", "1x1xi8=1", "2x2xi8=9 9 1 9"},
		{"slice %a, {1, 1}, {1, -1}", "2x3xi8=1 2 3 4 5 6", "1x2xi8=5 6"},
		{"tile %a, {2, 2}", "1x2xi8=1 2", "2x4xi8=1 2 1 2 1 2 1 2"},
		{"concat %a, %b axis(1)", "2x1xi8=1 2; 2x1xi8=3 4", "2x2xi8=1 3 2 4"},
		{"reverse %a axis(0)", "3xi8=1 2 3", "3xi8=3 2 1"},
		{"transpose %a perms([2, 0, 1])", "1x2x3xi8=1 2 3 4 5 6", "3x1x2xi8=1 4 2 5 3 6"},
		{"gather %a, %b", "2x2x1xi8=1 2 3 4; 2x1xi32=1 0", "2x1x1xi8=2 3"},
		{"scatter %a, %b, %c", "2x2x1xi8=1 2 3 4; 2x1xi32=1 0; 2x1x1xi8=8 9", "2x2x1xi8=1 8 9 4"},
		{"resize %a, {1, 1, 4, 2}, {0, -1}, {0, 1} mode<BILINEAR>", "1x1x2x1xi8=4 8", "1x1x4x1xi32=16 20 28 32"},
		{"resize %a, {1, 1, 4, 2}, {0, -1}, {0, 1} mode<BILINEAR>", "1x1x2x1xf32=4 8", "1x1x4x1xf32=4 5 7 8"},
		{"resize %a, {2, 1, 1, 1}, {0, 0}, {1, 0} mode<NEAREST_NEIGHBOR>", "1x2x1x1xi8=4 8", "1x4x1x1xi8=4 8 8 8"},
	} {
		wantRun(t, tosaFunction(t, c.op, c.inputs, c.want), c.inputs, c.want)
	}
}

func TestTOSARefuses(t *testing.T) {
	for _, c := range []struct{ op, want string }{
		{"reduce_sum %a axis(4)", "has no axis 4"},
		{"reverse %a axis(0) axis(1)", "given twice"},
		{"reshape %a, %a", "must be a shape"},
		{"pad %a, {0, 0}, {0 : 1xi8}", "must have 8 sizes"},
		{"transpose %a perms([0, 0, 1, 2])", "transpose"},
		{"max_pool2d %a kernel([1, 1]) stride([0, 1]) pad([0, 0, 0, 0])", "stride 0"},
		{"resize %a, {0, 1, 1, 1}, {0, 0}, {0, 0} mode<BILINEAR>", "out of range"},
		{"table %a, {0 : 255xi8}", "255 entries"},
		{"rescale %a, {1 : 1xi32}, {63 : 1xi8}, {0 : 1xi8}, {0 : 1xi8} scale32(true) rounding_mode<SINGLE_ROUND>", "shift 63"},
		{`custom %a operator_name("mine") domain_name("here")`, `custom operator "mine"`},
	} {
		_, _, err := Import([]byte(tosaFunction(t, c.op, "1x1x1x1xi8", "1x1x1x1xi8")), frontend.Options{})
		if !strings.Contains(fmt.Sprint(err), c.want) || errors.Is(err, errors.ErrUnsupported) != strings.HasPrefix(c.op, "custom") {
			t.Errorf("%s: got %v, want %q", c.op, err, c.want)
		}
	}
}

func TestTOSANarrowAndQuantisedTypes(t *testing.T) {
	wantRun(t, `
!in = tensor<?x1x2x!quant.uniform<i16:f32, 0.5>>
!out = tensor<?x1x1x!quant.uniform<u8:f32, 0.25:200>>
!weights = tensor<1x2x1x!quant.uniform<i4:f32, 0.1>>
func.func @f(%x: !in) -> !out {
  %w = "tosa.const"() <{values = dense<[[[7], [-8]]]> : tensor<1x2x1xi4>}> : () -> !weights
  %xz = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %wz = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  %sum = tosa.matmul %x, %w, %xz, %wz : (!in, !weights, tensor<1xi16>, tensor<1xi4>) -> tensor<?x1x1xi48>
  %m = "tosa.const"() <{values = dense<16384> : tensor<1xi16>}> : () -> tensor<1xi16>
  %s = "tosa.const"() <{values = dense<28> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sz = "tosa.const"() <{values = dense<0> : tensor<1xi48>}> : () -> tensor<1xi48>
  %yz = "tosa.const"() <{values = dense<200> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.rescale %sum, %m, %s, %sz, %yz {scale32 = false, rounding_mode = "SINGLE_ROUND", per_channel = false, input_unsigned = false, output_unsigned = true}
    : (tensor<?x1x1xi48>, tensor<1xi16>, tensor<1xi8>, tensor<1xi48>, tensor<1xi8>) -> !out
  return %y : !out
}`, "2x1x2xi16=32767 -32768 0 2048", "2x1x1xu8=230 199")
}

func TestTOSAShapesFollowSizes(t *testing.T) {
	wantRun(t, `
func.func @f(%x: tensor<?xi8>) -> tensor<?x?xi8> {
  %n = tosa.dim %x axis(0) : (tensor<?xi8>) -> !tosa.shape<1>
  %one = tosa.const_shape values(dense<1> : tensor<1xindex>) : () -> !tosa.shape<1>
  %two = tosa.exp2_shape %one : (!tosa.shape<1>) -> !tosa.shape<1>
  %half = tosa.div_floor_shape %n, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %even = tosa.mul_shape %half, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  tosa.assert_equal_shape %n, %even allow_broadcast(false) : (!tosa.shape<1>, !tosa.shape<1>) -> ()
  %shape = tosa.concat_shape %half, %two : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %y = tosa.reshape %x, %shape : (tensor<?xi8>, !tosa.shape<2>) -> tensor<?x?xi8>
  return %y : tensor<?x?xi8>
}`, "6xi8=1 2 3 4 5 6", "3x2xi8=1 2 3 4 5 6")
}

func TestTOSAControlFlowAndVariables(t *testing.T) {
	for _, declaration := range []string{
		"tosa.variable @total = dense<1> : tensor<1xi32>",
		`"tosa.variable"() <{sym_name = "total", var_shape = dense<1> : tensor<1xindex>, type = i32, initial_value = dense<1> : tensor<1xi32>}> : () -> ()`,
	} {
		m := mustImport(t, declaration+`
!t = tensor<1xi32>
func.func @f(%limit: !t, %negates: tensor<i1>) -> !t {
  %start = tosa.variable_read @total : !t
  %end = tosa.while_loop (%x = %start) : (!t) -> !t {
    %more = tosa.greater %limit, %x : (!t, !t) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  } do {
  ^bb0(%x: !t):
    %twice = tosa.add %x, %x : (!t, !t) -> !t
    tosa.yield %twice : !t
  }
  tosa.variable_write @total, %end : !t
  %y = tosa.cond_if %negates (%x = %end) : tensor<i1> (!t) -> !t {
  ^bb0(%x: !t):
    %not = tosa.bitwise_not %x : (!t) -> !t
    tosa.yield %not : !t
  } else {
  ^bb0(%x: !t):
    tosa.yield %x : !t
  }
  return %y : !t
}`, frontend.Options{})
		e := reference.NewEvaluator(m)
		wantCall(t, e, m.Funcs[0], "1xi32=5; bool=false", "1xi32=8")
		wantCall(t, e, m.Funcs[0], "1xi32=0; bool=true", "1xi32=-9")
	}
}
