package graph

import (
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

func mustParse(t *testing.T, text string) *Module {
	t.Helper()
	m, err := Parse(text)
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return m
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

// everyForm is as the printer writes it, and has each op that is not elementwise.
const everyForm = `module example
global "run count" = i32=0
global table = random f16[64]
func main(%x: f32[batch, 4], %"1": i64["seq, len"], %"a\n\"b": bool[]) {
  require offsets=[batch-1, batch] text=["a batch of ", " is\nempty"] @ "m.onnx":0:0 "check"
  %0 = constant 2x2xf32=[1 -0][nan -inf] @ "m.mlir":3:14
  %2 = constant random f32[4, 9]
  %3 = dot %x, %2 contract=1 : f32[batch, 9]
  %4 = pack %2 steps=[8] : f32[2, 4, 8]
  %5 = packed_dot %x, %4 shape=[9] contract=1 : f32[batch, 9]
  %6 = concat %3, %5 axes=[0] : f32[2*batch, 9]
  %7 = slice %6 offsets=[batch, 8] steps=[1, -2] : f32[div(batch, 2), 5]
  %8 = window %7 shape=[2, 3] axes=[1] steps=[2, 1] : f32[div(batch, 2), 2, 3]
  %9 = reduce %8 axes=[1, 2] with=max : f32[div(batch, 2)]
  %10 = size offsets=[batch] : f32[]
  %11 = pad %9, %10 offsets=[1] : f32[batch+1]
  %12 = gather %11, %"1" : f32["seq, len"]
  %13 = reduce %12, %10 axes=[0] with=add : f32[]
  %14 = transpose %0 axes=[1, 0] : f32[2, 2]
  %15 = reshape %14 : f32[4]
  %16 = broadcast %15 axes=[1] : f32[batch, 4]
  %17 = iota axes=[1] : i32[batch, 4]
  %18 = load_global text=["run count"] : i32[]
  %19, %20 = reduce %16, %17, %13, %18 axes=[0, 1] with=(%21: f32[], %22: i32[], %23: f32[], %24: i32[]) {
    %25 = lt %21, %23 : bool[]
    %26 = select %25, %24, %22 : i32[]
    %27 = max %21, %23 : f32[]
    return %27, %26
  } : f32[], i32[]
  store_global %20 text=["run count"]
  %28 = convert %19 : u8[]
  return %28, "the best"=%20
}
func "dot.batched"(%x: i8[2, 3]) {
  %0 = dot %x, %x batch=1 contract=1 : i8[2]
  %1 = constant 0x3xu8=
  return y=%0, %1
}
private func part(%x: f32[2*n], %y: f32[n]) {
  call text=["m.f"]
  call text=["m.f"]
  %0, %1 = call %x, %y text=["m.f"] : i8[k, 2], f32[]
  %2 = size offsets=[k] : i64[]
  %3 = call %2 text=["unused"] : f32[]
  return
}
func control(%x: f32[n], %k: i64[], %on: bool[]) {
  %0, %1 = measure %k axes=[0] : bool[above, 0], bool[below, 0]
  %2 = if %on, %x block=(%3: f32[n]) {
    return %3
  } block=(%4: f32[n]) {
    %5 = iota axes=[0] : f32[above]
    return %5
  } : f32[either]
  %6 = constant 0xi64=
  %7, %8 = loop %k, %on, %2, %6, %on block=(%9: i64[], %10: f32[grown], %11: bool[]) {
    %12 = concat %10, %10 axes=[0] : f32[2*grown]
    return %11, %12, %9
  } : f32[last], i64[steps]
  %13 = any_rank %7, %8 : f32[last]
  %14 = broadcast %on : bool[0, 0, n]
  %15 = load_state %14 axes=[0] text=["cache"] : f32[past, n]
  store_state %15 text=["cache"]
  return %13
}
func serial(%x: f32[n], %i: i64[n]) {
  %0 = scatter %x, %x, %i : f32[n]
  %1 = scatter %0, %x, %i with=add : f32[n]
  %2 = scan %1 axes=[0] with=mul : f32[n]
  %3 = sort %2 shape=[min(n, 3)] axes=[0] with=(%4: f32[], %5: f32[]) {
    %6 = lt %4, %5 : bool[]
    return %6
  } : f32[min(n, 3)]
  %7 = map %3 with=(%8: f32[]) {
    %9 = neg %8 : f32[]
    return %9
  } : f32[min(n, 3)]
  return %7
}
func nothing() {
  return
}
`

func TestTextRoundTrips(t *testing.T) {
	m := mustParse(t, everyForm)
	if got := m.StringWithLocs(); got != everyForm {
		t.Errorf("printed\n%s\nwant\n%s", got, everyForm)
	}
	plain := m.String()
	if strings.Contains(plain, "@") || mustParse(t, plain).StringWithLocs() != plain {
		t.Errorf("the text without locations does not come back:\n%s", plain)
	}
	if f := m.Funcs[0]; !slices.Equal(f.Inputs, []string{"x", "1", "a\n\"b"}) || !slices.Equal(f.Outputs, []string{"output0", "the best"}) {
		t.Errorf("inputs %q, outputs %q", f.Inputs, f.Outputs)
	}
	for _, op := range Ops() {
		if !op.IsElementwise() && !strings.Contains(plain, " "+op.String()+" ") {
			t.Errorf("the text has no %s", op)
		}
	}
}

func TestTextByHand(t *testing.T) {
	got := mustParse(t, "// A comment.\r\nfunc f(%x: f32[2, n]) {\r\n\r\n"+`
		%zero = constant f32=0  // also the identity below
		%flat = reshape %x shape=[n*2]
		%sum = reduce %flat axes=[0] with=add
		%unused = neg %x
		%less = lt %sum, %zero
		%int = convert %less dtype=i8
		return %int }`).Funcs[0].String()
	want := `func f(%x: f32[2, n]) {
  %0 = constant f32=0
  %1 = reshape %x : f32[2*n]
  %2 = reduce %1 axes=[0] with=add : f32[]
  %3 = lt %2, %0 : bool[]
  %4 = convert %3 : i8[]
  return %4
}
`
	if got != want {
		t.Errorf("printed\n%s\nwant\n%s", got, want)
	}
}

func TestRandomConstants(t *testing.T) {
	const text = "global a = random f32[99]\nglobal b = random f32[99]"
	first, second := mustParse(t, text).Globals, mustParse(t, text).Globals
	if err := tensor.Compare(first[1].Initial, second[1].Initial, tensor.Tolerance{}); err != nil {
		t.Errorf("two readings differ: %v", err)
	}
	if tensor.Compare(first[0].Initial, first[1].Initial, tensor.Tolerance{}) == nil {
		t.Error("two constants are the same")
	}
}

func TestParseErrors(t *testing.T) {
	for line, want := range map[string]string{
		"%0 = frob %x":                      `line 2: unknown op "frob"`,
		"%0 = neg %y":                       `line 2: value "y" is not defined`,
		"%x = neg %x":                       `line 2: value "x" is defined twice`,
		"%0 = neg %x : f32[3]":              "line 2: neg gives f32[n], not f32[3]",
		"%0, %1 = neg %x":                   "line 2: neg has 1 results, not 2",
		"%0 = not %x":                       "line 2: not does not take f32",
		"%0 = neg %x size=1":                `line 2: unknown attribute "size"`,
		"%0 = reshape %x shape=[n/2]":       `line 2: "n/2" is not a size expression`,
		"%0 = reduce %x axes=[0] with=sub":  "line 2: sub has no identity",
		"%0 = constant random f32[n]":       "line 2: a constant cannot be f32[n]",
		"%0 = reshape %x shape=[m]":         `no input gives the size "m"`,
		strings.Repeat("neg with=() {", 99): "nested more than 64 deep",
	} {
		_, err := Parse("func f(%x: f32[n]) {\n" + line + "\nreturn %0\n}")
		wantError(t, err, want)
	}
}

func TestParseSurvivesTruncation(t *testing.T) {
	for end := strings.Index(everyForm, "func") + 1; end < strings.Index(everyForm, "\n}"); end++ {
		if _, err := Parse(everyForm[:end]); err == nil {
			t.Fatalf("accepted\n%s", everyForm[:end])
		}
	}
}
