package torch_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func mustImport(t *testing.T, text string) *graph.Module {
	t.Helper()
	m, _, err := mlir.Import([]byte(text), frontend.Options{})
	if err == nil {
		err = m.Verify()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// tolerances are a few roundings, both relative and absolute. Other types must be equal.
var tolerances = map[tensor.DType]float64{tensor.F64: 1e-6, tensor.F32: 1e-5, tensor.F16: 1e-3, tensor.BF16: 8e-3}

func wantClose(t *testing.T, what string, got, want *tensor.Tensor) {
	t.Helper()
	near := got.Type() == want.Type()
	for i := 0; near && i < want.Len(); i++ {
		g, w := got.Float(i), want.Float(i)
		near = g == w || math.IsNaN(g) && math.IsNaN(w) || math.Abs(g-w)/(1+math.Abs(w)) <= tolerances[want.DType()]
	}
	if !near {
		t.Errorf("%s:\n got %.300s\nwant %.300s", what, got, want)
	}
}

// exported returns the programs that testdata/generate.py has written.
func exported() []string {
	file := bytes.NewReader(must(os.ReadFile("testdata/exported.mlir.gz")))
	return strings.Split(string(must(io.ReadAll(must(gzip.NewReader(file))))), "// -----\n")
}

func notes(text, kind string) (found []string) {
	for _, match := range regexp.MustCompile(`(?m)^// `+kind+` (.*)$`).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestOperatorsMatchPyTorch(t *testing.T) {
	for _, text := range exported() {
		t.Run(notes(text, "group")[0], func(t *testing.T) {
			var inputs []*tensor.Tensor
			for _, literal := range notes(text, "input") {
				inputs = append(inputs, must(tensor.Parse(literal)))
			}
			m, wanted := mustImport(t, text), notes(text, "output")
			outputs, err := reference.Run(m, m.Funcs[0], inputs)
			if err != nil || len(outputs) != len(wanted) {
				t.Fatalf("got %d outputs of %d: %v", len(outputs), len(wanted), err)
			}
			for i, note := range wanted {
				literal, expression, _ := strings.Cut(note, " from ")
				wantClose(t, expression, outputs[i], must(tensor.Parse(strings.TrimSuffix(literal, "="))))
			}
		})
	}
}
