package check

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/testenv"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

func TestExportedProgramsGiveTheirFrameworksOutputs(t *testing.T) {
	models, err := filepath.Glob(filepath.Join(testenv.Corpus(t, "exported"), "*", "model.*"))
	if err != nil || len(models) == 0 {
		t.Fatalf("no programs: %v", err)
	}
	for _, model := range models {
		dir := filepath.Dir(model)
		for _, target := range hostAndPortable() {
			t.Run(filepath.Base(dir)+"/"+target, func(t *testing.T) {
				t.Parallel()
				got, want := runMain(t, model, target, readArrays(t, dir, "input")), readArrays(t, dir, "output")
				if len(got) != len(want) {
					t.Fatalf("got %d outputs, want %d", len(got), len(want))
				}
				for i := range want {
					if err := tensor.Compare(got[i], want[i], tensor.Tolerance{Abs: 1e-5, Rel: 1e-4}); err != nil {
						t.Errorf("output %d: %v", i, err)
					}
				}
			})
		}
	}
}

func runMain(t *testing.T, model, target string, inputs []*tensor.Tensor) []*tensor.Tensor {
	t.Helper()
	mod, err := compiler.CompileFile(t.Context(), model, compiler.WithTarget(target))
	if err != nil {
		t.Fatal(err)
	}
	session, err := eyrie.NewSession(mod, eyrie.WithFunction("main"))
	if err != nil {
		t.Fatal(err)
	}
	outputs, err := session.NewOutputs(inputs)
	if err == nil {
		err = session.RunInto(t.Context(), inputs, outputs)
	}
	if err := errors.Join(err, session.Close()); err != nil {
		t.Fatal(err)
	}
	return outputs
}

// readArrays reads kind_0.npy, kind_1.npy and so on.
func readArrays(t *testing.T, dir, kind string) (arrays []*tensor.Tensor) {
	t.Helper()
	for {
		data, err := os.ReadFile(filepath.Join(dir, fmt.Sprintf("%s_%d.npy", kind, len(arrays))))
		if errors.Is(err, os.ErrNotExist) {
			return arrays
		}
		array, errRead := npy.Read(bytes.NewReader(data))
		if err := errors.Join(err, errRead); err != nil {
			t.Fatal(err)
		}
		arrays = append(arrays, array)
	}
}
