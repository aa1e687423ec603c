package mlir

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
)

// artifacts returns the files of the test data that match a pattern.
func artifacts(t *testing.T, pattern string) map[string][]byte {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("vhlo", "testdata", pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	files := map[string][]byte{}
	for _, path := range paths {
		if files[filepath.Base(path)], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	return files
}

func TestArtifactsRun(t *testing.T) {
	for _, c := range []struct{ pattern, inputs, want string }{
		{"*.mlirbc", "2x3xf32=1 2 3 4 5 6; i32=0", "2xf32=3 6; 2x2xf32=30 70 72 166; 3xbool=1; 10xbool=1 0 0 1 1 0 0 0 0 1"},
		{"*.jax", "2xf32=2 3", "2xf32=9 25"},
	} {
		for name, data := range artifacts(t, c.pattern) {
			m, _, err := ImportBytecode(data, frontend.Options{})
			if err != nil || !RecogniseBytecode(data) {
				t.Fatalf("%s: %v", name, err)
			}
			got, err := reference.Run(m, m.Funcs[0], literals(t, c.inputs))
			if want := literals(t, c.want); err != nil || fmt.Sprint(got) != fmt.Sprint(want) || m.Funcs[0].Inputs[0] != "arg0" {
				t.Errorf("%s of %v: got %v, %v; want %v", name, m.Funcs[0].Inputs, got, err, want)
			}
		}
	}
}

func TestRefusedArtifacts(t *testing.T) {
	data := artifacts(t, "*.mlirbc")["program-1.27.0.mlirbc"]
	for _, c := range []struct{ from, to, want string }{
		{"_v1.27.0", "_v1.99.0", "version 1.99.0 of StableHLO"},
		{"_v1.27.0", "_v2.0.0", "version 2.0.0 of StableHLO"},
		{"ML\xefR\x0d", "ML\xefR\x0f", `version 7 of MLIR bytecode, written by "StableHLO_v1.27.0"`},
		{"slice_v1", "slice_v9", "vhlo.slice_v9"},
		{"vhlo\x00", "tosa\x00", `"iree-opt x.mlirbc -o model.mlir"`},
	} {
		_, _, err := ImportBytecode(bytes.Replace(data, []byte(c.from), []byte(c.to), 1), frontend.Options{Path: "x.mlirbc"})
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want a refusal with %s", c.to, err, c.want)
		}
	}
}

func TestTruncatedArtifacts(t *testing.T) {
	for name, data := range artifacts(t, "*.mlirbc") {
		for size := range data {
			if _, _, err := ImportBytecode(data[:size], frontend.Options{}); err == nil {
				t.Errorf("the first %d bytes of %s give no error", size, name)
			}
		}
	}
}

// A changed byte may give another valid program, but never a panic or invalid IR.
func TestDamagedArtifacts(t *testing.T) {
	for _, pattern := range []string{"*.mlirbc", "*.jax"} {
		for name, data := range artifacts(t, pattern) {
			random := rand.New(rand.NewPCG(1, uint64(len(data))))
			for trial := range 1000 {
				damaged := bytes.Clone(data)
				for range 1 + random.IntN(3) {
					damaged[random.IntN(len(damaged))] ^= byte(1 << random.IntN(8))
				}
				m, _, err := ImportBytecode(damaged[:len(damaged)-trial%2*random.IntN(40)], frontend.Options{})
				if _, placed := errors.AsType[*graph.Error](err); err == nil {
					err = m.Verify()
				} else if placed || errors.Is(err, errors.ErrUnsupported) {
					continue
				}
				if err != nil {
					t.Errorf("%s, trial %d: %v", name, trial, err)
				}
			}
		}
	}
}
