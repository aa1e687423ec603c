package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/result"
)

func TestWalkMissesNoTest(t *testing.T) {
	dir := t.TempDir()
	for name := range strings.FieldsSeq(`in/B.MLIR in/notes.txt in/lost/test_data_set_0/input_0.pb in/onnx/model.onnx in/onnx/more.mlir
		in/onnx/test_data_set_0/input_0.pb in/saved/eyrie-check.json in/saved/test-0.eyrie in/z/c.mlir out/model.onnx`) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{"in/A": "../out", "in/again": "z", "in/gone": "nowhere", "in/z/loop": ".."} {
		if err := os.Symlink(filepath.FromSlash(target), filepath.Join(dir, link)); err != nil {
			t.Skip("no links here:", err)
		}
	}
	t.Chdir(dir)
	var got []string
	for path, err := range Walk("in") {
		if err != nil {
			path += "!"
		}
		got = append(got, filepath.ToSlash(path))
	}
	const want = "in/B.MLIR in/gone! in/lost! in/onnx/model.onnx in/onnx/more.mlir in/saved/eyrie-check.json in/z/c.mlir in/A/model.onnx"
	if got := strings.Join(got, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestInnerModulesHaveTestsToo(t *testing.T) {
	const test = `func.func @test() {
  %x = util.unfoldable_constant dense<1> : tensor<i32>
  check.expect_eq_const(%x, dense<1> : tensor<i32>) : tensor<i32>
  return
}
`
	wantResults(t, runAll(t, folder(t, "a.mlir", test+"module @inner {\n"+test+"}")), "test pass", "inner::test pass")
}

func TestMissingDataIsBrokenButAWrongValueIsNot(t *testing.T) {
	dir := onnxFolder(t, "3xf32=1 2 3")
	if r := runAll(t, dir)[0]; r.Status != result.Fail || r.Broken {
		t.Errorf("a wrong value gave %+v", r)
	}
	if err := os.Remove(filepath.Join(dir, "neg", "test_data_set_0", "output_0.pb")); err != nil {
		t.Fatal(err)
	}
	if r := runAll(t, dir)[0]; !r.Broken {
		t.Errorf("a missing file gave %+v", r)
	}
}
