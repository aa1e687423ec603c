package compiler_test

import (
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// anyMachine makes a compile work on machines that cannot run its code.
var anyMachine = []compiler.Option{compiler.WithArch("amd64"), compiler.WithCPUFeatures("baseline")}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func literal(text string) *tensor.Tensor { return must(tensor.Parse(text)) }

// embedder looks tokens up in a table of 3 rows, and scales them by a mask.
func embedder() []byte {
	return onnxtest.New(17).
		Input("ids", tensor.I64, "batch", "length").
		Input("mask", tensor.F32, "batch", "length", 1).
		Constant("table", literal("3x2xf32=1 2 3 4 5 6")).
		NamedNode("embed", "Gather", "table ids", "rows", nil).
		Node("Mul", "rows mask", "vectors", nil).
		Output("vectors").Bytes()
}

func compile(t testing.TB, model []byte, opts ...compiler.Option) *eyrie.Module {
	t.Helper()
	mod, err := compiler.Compile(t.Context(), model, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return mod
}

// start compiles for this machine and opens a session.
func start(t testing.TB, model []byte) *eyrie.Session {
	t.Helper()
	return open(t, compile(t, model))
}

func open(t testing.TB, mod *eyrie.Module, opts ...eyrie.Option) *eyrie.Session {
	sess := must(eyrie.NewSession(mod, opts...))
	t.Cleanup(func() { must(0, sess.Close()) })
	return sess
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func wantOutput(t *testing.T, sess *eyrie.Session, inputs eyrie.Values, name string, want *tensor.Tensor) {
	t.Helper()
	out, err := sess.Run(t.Context(), inputs)
	if err == nil {
		err = tensor.Compare(out[name], want, tensor.Tolerance{})
	}
	if err != nil {
		t.Errorf("%s: %v", name, err)
	}
}
