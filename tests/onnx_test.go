package tests

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/eyrietest"
	"github.com/eyrie-ml/eyrie/internal/result"
	"github.com/eyrie-ml/eyrie/internal/testenv"
)

var (
	update = flag.Bool("update", false, "write "+passingFile+" from the results of the default target")
	neon   = flag.Bool("neon", false, "also run ONNX's node tests on NEON, under qemu")
)

const passingFile = "onnx_passing.txt"

// docs/onnx.md says why these tests' expected values are not ours.
var knownDifferences = []string{
	"test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
	"test_dft_inverse", "test_dft_inverse_opset19",
}

func TestONNXNodes(t *testing.T) {
	if testing.Short() {
		t.Skip("not a short test")
	}
	folder := testenv.Folder(t, "EYRIE_ONNX_TESTS", "ONNX's node tests")
	command := eyrietest.Build(t, runtime.GOOS, runtime.GOARCH)
	t.Run("cpu", func(t *testing.T) {
		if !*update { // or else it ends before the others start
			t.Parallel()
		}
		results := runChecks(t, command, "check", "--json", folder)
		if *update {
			writePassing(t, results)
		}
		holdToList(t, results)
	})
	t.Run("vmvx", func(t *testing.T) {
		t.Parallel()
		holdToList(t, runChecks(t, command, "check", "--json", "--target=vmvx", folder))
	})
	t.Run("neon", func(t *testing.T) {
		if !*neon {
			t.Skip("needs -neon")
		}
		t.Parallel()
		qemu, compiled := testenv.Tool(t, "qemu-aarch64"), t.TempDir()
		// The tests that do not compile are reported again by the run.
		runChecks(t, command, "check", "--json", "--arch=arm64", "--compile-to="+compiled, folder)
		holdToList(t, runChecks(t, qemu, eyrietest.Build(t, "linux", "arm64"), "check", "--json", compiled))
	})
}

// runChecks returns the results that a command prints, by name. Status 1 only means that some test did not pass.
func runChecks(t *testing.T, program string, args ...string) map[string]result.Result {
	t.Helper()
	var messages bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	results := map[string]result.Result{}
	var last string
	for line := range bytes.Lines(out) {
		var r result.Result
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		results[r.Name], last = r, r.Name
	}
	if err != nil && (cmd.ProcessState.ExitCode() != 1 || len(results) == 0) {
		t.Fatalf("%v, after the test %q:\n%s", err, last, &messages)
	}
	t.Log(strings.TrimSpace(messages.String()))
	return results
}

func writePassing(t *testing.T, results map[string]result.Result) {
	t.Helper()
	var list bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(results)) {
		if results[name].Status == result.Pass {
			list.WriteString(name + "\n")
		}
	}
	if err := os.WriteFile(passingFile, list.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
}

func holdToList(t *testing.T, results map[string]result.Result) {
	t.Helper()
	list, err := os.ReadFile(passingFile)
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]bool{}
	for name := range strings.FieldsSeq(string(list)) {
		listed[name] = true
		if _, ran := results[name]; !ran {
			t.Errorf("%s is in %s, but there is no such test", name, passingFile)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		switch r := results[name]; {
		case r.Status == result.Pass && !listed[name]:
			t.Errorf("%s passes, but is not in %s; -update adds it", name, passingFile)
		case r.Status != result.Pass && listed[name], r.Status == result.Fail && !slices.Contains(knownDifferences, name):
			t.Errorf("%s: %s: %s", name, r.Status, r.Message)
		}
	}
}
