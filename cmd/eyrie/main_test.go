package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/internal/testenv"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"eyrie": main}) }

// Every script starts in a folder that holds the files of testdata/models.
func TestScripts(t *testing.T) {
	examples := filepath.Join(testenv.Root(t), "examples")
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.CopyFS(env.WorkDir, os.DirFS(filepath.Join("testdata", "models")))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "positive": positive, "await": await, "truncate": truncate, "external": external, "defaulted": defaulted,
		},
	})
}

// exits STATUS COMMAND... runs a command that must fail with that status and print no result.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
	if ts.ReadFile("stdout") != "" || strings.Contains(ts.ReadFile("stderr"), "panic") {
		ts.Fatalf("want only an error message")
	}
}

// positive KEY... wants the last output to be one JSON object with a number above 0 for each key.
func positive(ts *testscript.TestScript, _ bool, keys []string) {
	var object map[string]any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &object))
	for _, key := range keys {
		if number, _ := object[key].(float64); number <= 0 {
			ts.Fatalf("%s is %v", key, object[key])
		}
	}
}

// await PATH waits for a background command to create a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}

// truncate PATH cuts the last byte off a file.
func truncate(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-1)))
}

// external MODEL DATA writes a model whose one weight is the first four bytes of DATA.
func external(ts *testscript.TestScript, _ bool, args []string) {
	m := onnxtest.New(17).External("w", tensor.F32, []int{1}, map[string]string{"location": args[1], "length": "4"}).
		Node("Neg", "w", "y", nil).Output("y")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), m.Bytes(), 0o600))
}

// defaulted MODEL writes a model that adds two vectors x and w, of which w has a default of one element.
func defaulted(ts *testscript.TestScript, _ bool, args []string) {
	w, err := tensor.Parse("1xf32=1")
	ts.Check(err)
	m := onnxtest.New(21).Input("x", tensor.F32, "n").Input("w", tensor.F32, "n").Constant("w", w).Node("Add", "x w", "y", nil).Output("y")
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), m.Bytes(), 0o600))
}

func TestDevicesSayWhyOneIsMissing(t *testing.T) {
	var text strings.Builder
	err := devicesPage([]eyrie.Device{{Name: "gpu", Err: errors.New("no driver")}}).writeTo(&text)
	if want := "gpu  not available: no driver\n"; err != nil || text.String() != want {
		t.Errorf("got %q, %v; want %q", text.String(), err, want)
	}
}

func TestProfileIsPerRun(t *testing.T) {
	r := benchReport{Profile: profileOf([]eyrie.DispatchProfile{
		{Name: "copy", Nodes: []string{"a b\x1b"}, Calls: 10, Time: 10 * time.Millisecond},
		{Name: "matmul", Nodes: []string{"/q", "/k", "/v", "/bias"}, Calls: 10, Time: 30 * time.Millisecond, Flops: 6e8},
	}, 10)}
	var p page
	r.addProfile(&p)
	const want = "ms\tshare\tGFLOP/s\tkernel\tnodes\n" +
		"3.0000\t75.0%\t20.0\tmatmul\t/q /k /v (1 more)\n" +
		"1.0000\t25.0%\t-\tcopy\t\"a b\\x1b\"\n"
	if got := strings.Join(p.lines, ""); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestByteCount(t *testing.T) {
	for n, want := range map[int64]string{0: "0 B", 1023: "1023 B", 1536: "1.50 KiB", 90 << 20: "90.0 MiB", 2000 << 30: "2000 GiB"} {
		if got := byteCount(n); got != want {
			t.Errorf("byteCount(%d) = %q, want %q", n, got, want)
		}
	}
}
