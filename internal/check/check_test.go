package check

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/internal/result"
	"github.com/eyrie-ml/eyrie/tensor"
)

// folder writes files, given as names and contents in turn.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(pair[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func runAll(t *testing.T, path string, options ...compiler.Option) (results []result.Result) {
	for test := range (Finder{Compile: options}).Find(t.Context(), path) {
		results = append(results, Judge(test.File, test.Name, test.Run(t.Context())))
	}
	return results
}

// wantResults takes for each test "name status" and perhaps ": " and a part of its message.
func wantResults(t *testing.T, got []result.Result, want ...string) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(r result.Result, want string) bool {
		head, message, _ := strings.Cut(want, ": ")
		return fmt.Sprint(r.Name, " ", r.Status) == head && strings.Contains(r.Message, message)
	}) {
		t.Errorf("got %+v\nwant %q", got, want)
	}
}

const operands = `func.func @f() {
  %x = stablehlo.constant dense<[0.0, 1.0, 100.0, 0x7FC00000]> : T
  %minus = stablehlo.constant dense<[-0.0, 1.0, 100.0, 0x7FC00000]> : T
  %ulps3 = stablehlo.constant dense<[0x80000003, 0x3F800003, 100.0, 0xFFC00001]> : T
  %ulps4 = stablehlo.constant dense<[0.0, 0x3F800004, 100.0, 0x7FC00000]> : T
  %near = util.unfoldable_constant dense<[0.0, 1.0005, 100.0005, 0x7FC00000]> : T
  %far = util.unfoldable_constant dense<[0.0, 1.0, 101.0, 0x7FC00000]> : T
  %max = arith.constant dense<0x7F7FFFFF> : T
  %inf = arith.constant dense<0x7F800000> : T
  %yes = util.unfoldable_constant 2 : i32
  %no = arith.constant false
`

func TestEveryFormPassesAndFails(t *testing.T) {
	for op, message := range map[string]string{
		"check.expect_true(%yes) : i32":  "",
		"check.expect_true(%no) : i1":    "got 0, want true",
		"check.expect_false(%no) : i1":   "",
		"check.expect_false(%yes) : i32": "got 2, want false",
		"check.expect_all_true(%x) : T":  "1 of 4 elements differ, first at [0]",

		"check.expect_eq(%x, %x) : T":                   "",
		"check.expect_eq(%x, %minus) : T":               "1 of 4 elements differ, first at [0]: got 0, want -0",
		"check.expect_eq %x, %minus : T":                "",
		"check.expect_eq %x, %far : T":                  "1 of 4 elements differ, first at [2]: got 100, want 101",
		"check.expect_eq_const(%x, dense<1.0> : T) : T": "3 of 4 elements differ, first at [0]: got 0, want 1",
		"check.expect_eq_const %x, dense<0.0> : T":      "3 of 4 elements differ, first at [1]",

		"check.expect_almost_eq(%x, %ulps4) : T":                    "",
		"check.expect_almost_eq(%x, %near) : T":                     "2 of 4 elements differ",
		"check.expect_almost_eq(%x, %near, atol 1.0e-03) : T":       "",
		"check.expect_almost_eq(%x, %far, atol 0.0, rtol 0.01) : T": "",
		"check.expect_almost_eq(%far, %x, rtol 0.00995) : T":        "(atol 0.0001, rtol 0.00995)",
		"check.expect_almost_eq(%x, %far, atol -1.0) : T":           "0 or more",
		"check.expect_almost_eq %x, %near : T":                      "2 of 4 elements differ",
		"check.expect_almost_eq %x, %near, tolerance = 0.1 : T":     "",

		"check.expect_almost_eq_const(%x, dense<1.0> : T, atol 200.0) : T":             "first at [3]: got nan, want 1",
		"check.expect_almost_eq_const %max, dense<0.0> : T {tolerance = 1.0e39 : f64}": "",
		`"check.expect_almost_eq_const"(%max) <{value = dense<0.0> : T}> : (T) -> ()`:  "4 of 4",

		"check.expect_close %x, %ulps3, max_ulp_difference = 3 : T, T":                         "",
		"check.expect_close %x, %ulps3 : T, T":                                                 "2 of 4",
		"check.expect_close %max, %inf, max_ulp_difference = 3 : T, T":                         "4 of 4",
		"check.expect_close %x, %ulps3, max_ulp_difference = 3, min_ulp_difference = 1 : T, T": "first at [2]",

		"stablehlo.custom_call @check.expect_eq(%x, %minus) : (T, T) -> ()":       "",
		"stablehlo.custom_call @check.expect_eq(%x, %ulps4) : (T, T) -> ()":       "first at [1]",
		"stablehlo.custom_call @check.expect_close(%x, %ulps3) : (T, T) -> ()":    "",
		"stablehlo.custom_call @check.expect_close(%x, %ulps4) : (T, T) -> ()":    "0 to 3 ULPs",
		"stablehlo.custom_call @check.expect_almost_eq(%x, %near) : (T, T) -> ()": "",
		"stablehlo.custom_call @check.expect_almost_eq(%x, %far) : (T, T) -> ()":  "atol 0.001",
		"stablehlo.custom_call @check.expect_eq(%x) : (T) -> ()":                  "takes 2 operands",
		"%r = stablehlo.custom_call @check.eq(%x, %ulps4) : (T, T) -> tensor<i1>": "",
		"%r = stablehlo.custom_call @check.eq(%x, %near) : (T, T) -> tensor<i1>":  "atol 0.0001",
	} {
		t.Run(op, func(t *testing.T) {
			want := "f pass"
			if message != "" {
				want = "f fail: " + message
			}
			text := strings.ReplaceAll(operands+op+"\nreturn\n}", "T", "tensor<4xf32>")
			wantResults(t, runAll(t, folder(t, "a.mlir", text)), want)
		})
	}
}

const mixed = `util.global private mutable @count = dense<0> : tensor<i32>
func.func @step() -> tensor<i32> {
  %one = arith.constant dense<1> : tensor<i32>
  %old = util.global.load @count : tensor<i32>
  %new = arith.addi %old, %one : tensor<i32>
  util.global.store %new, @count : tensor<i32>
  return %new : tensor<i32>
}
func.func @first() {
  %n = call @step() : () -> tensor<i32>
  check.expect_eq_const(%n, dense<1> : tensor<i32>) : tensor<i32>
  return
}
func.func @lacking() {
  %x = strange.op : tensor<i32>
  check.expect_true(%x) : tensor<i32>
  return
}
func.func @afresh() {
  call @first() : () -> ()
  return
}
func.func @smoke() { return }
func.func @needy(%x: i1) {
  check.expect_true(%x) : i1
  return
}
// -----
func.func @broken( {
// -----
func.func @first() {
  %x = flow.tensor.dynamic_constant dense<[1, 2]> : tensor<2xi32> -> tensor<?xi32>
  %y = util.optimization_barrier %x : tensor<?xi32>
  %z = arith.addi %x, %y : tensor<?xi32>
  check.expect_eq_const(%z, dense<[2, 5]> : tensor<2xi32>) : tensor<?xi32>
  return
}
`

func TestTestsOfAFileStandAlone(t *testing.T) {
	wantResults(t, runAll(t, folder(t, "a.mlir", mixed)),
		"first pass", `lacking unsupported: "strange.op" at "line 15"`, "afresh pass", "smoke pass", "needy fail: takes no inputs",
		"line 29 fail: a.mlir:29:20: ", `first#2 fail: line 35: import "check.expect_eq": 1 of 2 elements differ, first at [1]: got 4, want 5`)
}

func TestNoCheckFails(t *testing.T) {
	dir := folder(t,
		"a/b/plain.mlir", "func.func @f() { return }", "empty.mlir", "", "notes.txt", "passed over",
		"m/model.onnx", "", "vain.mlir", `func.func private @check.opaque()
			func.func private @check.expect_true(i1)
			func.func @f() { return }`)
	wantResults(t, runAll(t, dir), "plain.mlir fail: no check in it", "empty.mlir fail: is empty", "m fail: no test_data_set_N", "vain.mlir fail: no check in it")
	wantResults(t, runAll(t, filepath.Join(dir, "absent")), "absent fail: cannot read")
}

const sum = `func.func @main() {
  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %y = stablehlo.exponential %x : tensor<2xf32>
  check.expect_almost_eq_const %y, dense<[2.71828, 7.38906]> : tensor<2xf32>
  return
}`

// Without the check the exponential is folded; with it, it must be in a kernel of the saved module.
func TestKernelsReallyRun(t *testing.T) {
	hasExponential := func(text string) bool {
		dir := t.TempDir()
		mod, err := compiler.Compile(t.Context(), []byte(text), compiler.WithDumpDir(dir))
		if err == nil {
			err = mod.Save(filepath.Join(dir, "m.eyrie"))
		}
		if err != nil {
			t.Fatal(err)
		}
		if len(mod.Imports()) > 0 {
			wantResults(t, runAll(t, dir), "main pass")
		}
		dumps, _ := filepath.Glob(filepath.Join(dir, "*-fold.txt"))
		program, err := os.ReadFile(strings.Join(dumps, ""))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(string(program), "= exp")
	}
	model := `func.func @main() -> tensor<2xf32> {
	  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
	  %y = stablehlo.exponential %x : tensor<2xf32>
	  return %y : tensor<2xf32>
	}`
	if inTest, inModel := hasExponential(sum), hasExponential(model); !inTest || inModel {
		t.Errorf("a kernel computes the exponential in the test: %t, in the model: %t", inTest, inModel)
	}
	if !hasExponential(strings.Replace(model, "stablehlo.constant", "util.unfoldable_constant", 1)) {
		t.Error("an unfoldable constant in a model was folded")
	}
}

func onnxFolder(t *testing.T, want string, more ...string) string {
	proto := func(literal string) string {
		x, err := tensor.Parse(literal)
		if err != nil {
			t.Fatal(err)
		}
		return string(onnxtest.Tensor(x))
	}
	model := onnxtest.New(17).Input("x", tensor.F32, "n").Node("Neg", "x", "y", nil).Output("y")
	return folder(t, append(more, "neg/model.onnx", string(model.Bytes()),
		"neg/test_data_set_0/input_0.pb", proto("1xf32=1"), "neg/test_data_set_0/output_0.pb", proto("1xf32=-1"),
		"neg/test_data_set_1/input_0.pb", proto("3xf32=nan 0 100"), "neg/test_data_set_1/output_0.pb", proto(want))...)
}

func TestONNXFolders(t *testing.T) {
	for _, c := range []struct {
		output, want string
		more         []string
	}{
		{"3xf32=nan 9e-8 -100.09", "neg pass", nil},
		{"3xf32=nan 2e-7 -100", "neg fail: first at [1]", nil},
		{"3xf32=nan 0 -100.2", `neg fail: test_data_set_1: output "y": 1 of 3 elements differ, first at [2]: got -100, want -100.2`, nil},
		{"3xf32=nan 9e-8 -100.2", "neg pass", []string{"neg/data.json", `{"rtol": 0.01}`}},
		{"3xf32=nan 0 -100", "neg fail: data.json", []string{"neg/data.json", `{"rtol": "x"}`}},
		{"3xf32=nan 0 -100", "neg fail: 1 outputs, but there are files for 2", []string{"neg/test_data_set_0/output_1.pb", ""}},
		{"3xf64=nan 0 -100", "neg fail: got 3xf32, want 3xf64", nil},
	} {
		wantResults(t, runAll(t, onnxFolder(t, c.output, c.more...)), c.want)
	}
}

func TestRandomValuesGetNoVerdict(t *testing.T) {
	model := onnxtest.New(22).Node("RandomUniform", "", "y", onnxtest.Attrs{"shape": []int{}}).Output("y")
	for want, output := range map[string]*tensor.Tensor{
		"draw unsupported: RandomUniform": tensor.Scalar[float32](2),
		"draw fail: want f64":             tensor.Scalar[float64](2),
	} {
		path := folder(t, "draw/model.onnx", string(model.Bytes()), "draw/test_data_set_0/output_0.pb", string(onnxtest.Tensor(output)))
		wantResults(t, runAll(t, path), want)
	}
}

func TestSavedTestsRunWithoutTheirSources(t *testing.T) {
	sources, out := onnxFolder(t, "3xf32=nan 0 -100.2", "neg/data.json", `{"rtol": 0.01}`, "a.mlir", mixed), t.TempDir()
	direct := runAll(t, sources)
	saver, err := NewSaver(out, nil)
	if err != nil {
		t.Fatal(err)
	}
	compiled := 0
	for test := range (Finder{}).Find(t.Context(), sources) {
		if saver.Add(t.Context(), test) == nil {
			compiled++
		}
	}
	if err := errors.Join(saver.Finish(), os.RemoveAll(sources)); err != nil {
		t.Fatal(err)
	}
	if got := runAll(t, out); compiled != 6 || len(got) != 8 || !reflect.DeepEqual(got, direct) {
		t.Errorf("%d tests compiled, want 6 of 8; got %+v\nwant %+v", compiled, got, direct)
	}
	if _, err := NewSaver(out, nil); err == nil {
		t.Error("a folder that is in use was taken")
	}
}

func TestCodeForAnotherMachineIsNotRun(t *testing.T) {
	other := "amd64"
	if runtime.GOARCH == other {
		other = "arm64"
	}
	wantResults(t, runAll(t, folder(t, "a.mlir", sum), compiler.WithArch(other)), "main not-run: "+other)
}

func TestChecksInAnotherModuleNeedKernelsToo(t *testing.T) {
	var stats compiler.Stats
	dir := folder(t, "a.mlir", `func.func private @h.same(tensor<2xf32>)
		func.func @f() {
		  %x = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
		  %y = stablehlo.exponential %x : tensor<2xf32>
		  call @h.same(%y) : (tensor<2xf32>) -> ()
		  return
		}`)
	wantResults(t, runAll(t, dir, compiler.WithStats(&stats)), "f fail: h.same")
	if stats.Dispatches != 1 {
		t.Errorf("got %d dispatches, want 1", stats.Dispatches)
	}
}

func TestMakingInputsIsNoCheck(t *testing.T) {
	const text = `func.func private @testgen.random_2d_f32(tensor<5xi64>) -> tensor<?x?xf32>
		func.func @vain() {
		  %recipe = stablehlo.constant dense<[2, 2, 2, 2, 2]> : tensor<5xi64>
		  %x = call @testgen.random_2d_f32(%recipe) : (tensor<5xi64>) -> tensor<?x?xf32>
		  return
		}
		func.func @smoke() { return }`
	dir := folder(t, "a.mlir", text)
	mod, err := compiler.Compile(t.Context(), []byte(text))
	if err == nil {
		err = mod.Save(filepath.Join(dir, "b.eyrie"))
	}
	if err != nil {
		t.Fatal(err)
	}
	wantResults(t, runAll(t, dir), "vain fail: made no check", "smoke pass", "vain fail: made no check", "smoke pass")
}

func TestUncalledPrivateChecksAreReported(t *testing.T) {
	forgotten := strings.Replace(sum, "@main", "private @forgotten", 1)
	wantResults(t, runAll(t, folder(t, "a.mlir", sum+forgotten+"func.func private @spare() { return }")),
		"main pass", "forgotten fail: nothing calls it")
}

func TestBadManifestsAreRefused(t *testing.T) {
	for text, message := range map[string]string{
		`{"tests": []}`:  "version 0",
		`{"version": 2}`: "compile the tests again",
		`{"version": 1, "tests": [{"failure": {"status": "pass"}}]}`: `cannot be "pass"`,
	} {
		wantResults(t, runAll(t, folder(t, "out/"+manifestName, text)), "out fail: "+message)
	}
}
