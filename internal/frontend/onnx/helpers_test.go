package onnx

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

type attrs = onnxtest.Attrs

func literal(t *testing.T, text string) *tensor.Tensor {
	t.Helper()
	parsed, err := tensor.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func mustImport(t *testing.T, m *onnxtest.Model) *graph.Module {
	t.Helper()
	module, _, err := Import(m.Bytes(), frontend.Options{})
	if err == nil {
		err = module.Verify()
	}
	if err != nil {
		t.Fatal(err)
	}
	return module
}

func evaluate(m *onnxtest.Model, opt frontend.Options, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	opt.Evaluate = reference.Run
	module, _, err := Import(m.Bytes(), opt)
	if err != nil {
		return nil, err
	}
	if err := module.Verify(); err != nil {
		panic(err) // a test that expects an error must not pass on this one
	}
	return reference.Run(module, module.Funcs[0], inputs)
}

// everywhere runs a model in the reference evaluator, and compiled for each target that runs here.
func everywhere(t *testing.T, m *onnxtest.Model, opt frontend.Options, inputs []*tensor.Tensor, check func(*testing.T, []*tensor.Tensor, error)) {
	got, err := evaluate(m, opt, inputs...)
	check(t, got, err)
	for _, target := range pipeline.Targets() {
		if target.RunsHere() {
			t.Run(target.Level, func(t *testing.T) {
				got, err := runCompiled(t.Context(), m, opt, target, inputs)
				check(t, got, err)
			})
		}
	}
}

func runCompiled(ctx context.Context, m *onnxtest.Model, opt frontend.Options, target pipeline.Target, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	opt.Evaluate = reference.Run
	module, _, err := Import(m.Bytes(), opt)
	if err != nil {
		return nil, err
	}
	compiled, err := pipeline.Run(ctx, module, pipeline.Options{Target: target})
	if err != nil {
		return nil, err
	}
	sess, err := eyrie.NewSession(compiled.Public(), eyrie.WithThreads(1))
	if err != nil {
		return nil, err
	}
	outputs, err := sess.NewOutputs(inputs)
	if err == nil {
		err = sess.RunInto(ctx, inputs, outputs)
	}
	if err := sess.Close(); err != nil {
		return nil, err
	}
	return outputs, err
}

// Expected values are written to five digits.
var tolerance = tensor.Tolerance{Abs: 1e-6, Rel: 1e-4}

func checkResults(t *testing.T, got []*tensor.Tensor, err error, want ...string) {
	t.Helper()
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %v and error %v, want %v", got, err, want)
	}
	for i := range want {
		if err := tensor.Compare(got[i], literal(t, want[i]), tolerance); err != nil {
			t.Errorf("result %d is %v, want %s: %v", i, got[i], want[i], err)
		}
	}
}

func checkError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// nodeCase is a model of one node. Its inputs and results are literals between
// semicolons. An input that starts with ! is always a constant, one that starts
// with # never has dynamic sizes, and _ is left out.
type nodeCase struct {
	operator string
	opset    int
	attrs    attrs
	inputs   string
	want     string
}

func splitList(list string) []string {
	if list == "" {
		return nil
	}
	return strings.Split(list, "; ")
}

// eachBinding runs the node on constants, on inputs of fixed sizes and on inputs of dynamic sizes.
func (c nodeCase) eachBinding(t *testing.T, outputs int, check func(*testing.T, []*tensor.Tensor, error)) {
	for _, binding := range []string{"constant", "fixed", "dynamic"} {
		t.Run(c.operator+"/"+binding, func(t *testing.T) {
			t.Parallel()
			m := onnxtest.New(c.opset)
			var names, results []string
			var values []*tensor.Tensor
			for i, text := range splitList(c.inputs) {
				name := fmt.Sprint("x", i)
				text, fixed := strings.CutPrefix(text, "#")
				switch text, always := strings.CutPrefix(text, "!"); {
				case text == "_":
					name = text
				case always || binding == "constant":
					m.Constant(name, literal(t, text))
				default:
					values = append(values, declare(m, name, literal(t, text), binding == "dynamic" && !fixed))
				}
				names = append(names, name)
			}
			for i := range outputs {
				results = append(results, fmt.Sprint("y", i))
			}
			m.NamedNode("it", c.operator, strings.Join(names, " "), strings.Join(results, " "), c.attrs).Output(results...)
			everywhere(t, m, frontend.Options{}, values, check)
		})
	}
}

func declare(m *onnxtest.Model, name string, value *tensor.Tensor, dynamic bool) *tensor.Tensor {
	sizes := make([]any, value.Rank())
	for axis, size := range value.Shape() {
		if !dynamic {
			sizes[axis] = size
		}
	}
	m.Input(name, value.DType(), sizes...)
	return value
}
