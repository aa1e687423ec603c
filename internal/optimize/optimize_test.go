package optimize

import (
	"errors"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestLayout(t *testing.T) {
	testPass(t, "testdata/layout", func(f *graph.Func) error { return Layout(f, target.AVX2, Model) })
}

func TestQuantized(t *testing.T) { testPass(t, "testdata/quantized", Quantized) }

func evaluate(part *graph.Func, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	return reference.Run(&graph.Module{}, part, inputs)
}

func TestFoldNorms(t *testing.T) {
	testPass(t, "testdata/norms", func(f *graph.Func) error { return FoldNorms(f, evaluate) })
}

func TestFold(t *testing.T) {
	testPass(t, "testdata/fold", func(f *graph.Func) error { return Fold(f, evaluate) })
}

func TestForwardGlobals(t *testing.T) { testPass(t, "testdata/globals", ForwardGlobals) }

// testPass checks the text that a pass makes, and that the results stay the same.
func testPass(t *testing.T, dir string, pass func(*graph.Func) error) {
	graphtest.Golden(t, dir, func(t *testing.T, m *graph.Module) string {
		want := results(t, m)
		if err := errors.Join(pass(m.Funcs[0]), m.Verify()); err != nil {
			t.Fatal(err)
		}
		for i, got := range results(t, m) {
			if err := tensor.Compare(got, want[i], tensor.Tolerance{}); err != nil {
				t.Errorf("result %d: %v", i, err)
			}
		}
		return m.String()
	})
}

// results are those of several calls in a row, so that what a call stores shows too.
func results(t *testing.T, m *graph.Module) (all []*tensor.Tensor) {
	t.Helper()
	f, evaluator := m.Funcs[0], reference.NewEvaluator(m)
	for _, sizes := range []map[string]int{{"n": 3}, {"n": 1}, {"n": 0}} {
		outputs, err := evaluator.Run(f, graphtest.Inputs(f, sizes))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, outputs...)
	}
	return all
}
