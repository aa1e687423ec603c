package compiler_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// withDefaults gives x*scale + sum(table), where the last two have defaults.
func withDefaults(t *testing.T, tableSize int, opts ...compiler.Option) *eyrie.Session {
	t.Helper()
	table, err := tensor.Parse(fmt.Sprintf("%dxf32=1", tableSize))
	if err != nil {
		t.Fatal(err)
	}
	model := onnxtest.New(21).Input("scale", tensor.F32).Input("x", tensor.F32).Input("table", tensor.F32, "n").
		Constant("scale", tensor.Scalar[float32](2)).Constant("table", table).Node("Mul", "x scale", "scaled", nil).
		Node("ReduceSum", "table", "sum", onnxtest.Attrs{"keepdims": 0}).Node("Add", "scaled sum", "y", nil).Output("y")
	mod, err := compiler.Compile(t.Context(), model.Bytes(), opts...)
	var file bytes.Buffer
	if err == nil {
		_, err = mod.WriteTo(&file)
	}
	if err == nil {
		mod, err = eyrie.Load(file.Bytes())
	}
	if err != nil {
		t.Fatal(err)
	}
	sess, err := eyrie.NewSession(mod)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = sess.Close() })
	return sess
}

func TestInputsWithDefaults(t *testing.T) {
	ten := tensor.Scalar[float32](10)
	empty, _ := tensor.New(tensor.F32, 0)
	small, large := withDefaults(t, 3), withDefaults(t, 100_000)
	for _, c := range []struct {
		sess   *eyrie.Session
		inputs eyrie.Values
		want   string
	}{
		{small, eyrie.Values{"x": ten}, "f32=23"},
		{small, eyrie.Values{"x": ten, "scale": ten}, "f32=103"},
		{small, eyrie.Values{"x": ten, "table": empty}, "f32=20"},
		{small, eyrie.Values{"scale": ten}, `missing input "x"`},
		{large, eyrie.Values{"x": ten}, "f32=100020"},
		{large, eyrie.Values{"x": ten, "scale": ten}, `unknown input "scale"`},
		{withDefaults(t, 100_000, compiler.WithOverridable("scale")), eyrie.Values{"x": ten, "scale": ten}, "f32=100100"},
		{withDefaults(t, 3, compiler.WithOverridable()), eyrie.Values{"x": ten, "scale": ten}, `unknown input "scale"`},
	} {
		if got := fmt.Sprint(c.sess.Run(t.Context(), c.inputs)); !strings.Contains(got, c.want) {
			t.Errorf("%v: got %s, want %s", c.inputs, got, c.want)
		}
	}
	if sig := small.Signature(); len(sig.Inputs) != 1 || len(sig.Optional) != 2 {
		t.Errorf("the signature is %v", sig)
	}
	outputs := make([]*tensor.Tensor, 1)
	for want, inputs := range map[string][]*tensor.Tensor{"f32=23": {ten}, "f32=103": {ten, ten}, "f32=20": {ten, nil, empty}} {
		if err := small.RunInto(t.Context(), inputs, outputs); err != nil || outputs[0].String() != want {
			t.Errorf("%v: got %v and error %v, want %s", inputs, outputs, err, want)
		}
	}
}

func TestProgressNamesEachStep(t *testing.T) {
	var got, want []compiler.Progress
	var stats compiler.Stats
	withDefaults(t, 3, compiler.WithStats(&stats), compiler.WithProgress(func(p compiler.Progress) { got = append(got, p) }))
	for i, pass := range stats.Passes {
		want = append(want, compiler.Progress{Pass: pass.Name, Done: i, Total: len(stats.Passes)})
	}
	if len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
