package crosscheck

import (
	"context"
	"fmt"
	"strings"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Runner compiles a module of one function, which it may change, and calls that.
type Runner func(ctx context.Context, m *graph.Module, inputs []*tensor.Tensor) ([]*tensor.Tensor, error)

// Compiled returns the runner for a target and a session's options.
func Compiled(compile pipeline.Options, session ...eyrie.Option) Runner {
	return func(ctx context.Context, m *graph.Module, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
		compiled, err := pipeline.Run(ctx, m, compile)
		if err != nil {
			return nil, err
		}
		return compiled.Call(ctx, inputs, session...)
	}
}

// A Trial is one call of a function, with the results that it should have.
type Trial struct {
	outer     graph.Module // the function's module, less its functions
	function  *graph.Func
	inputs    []*tensor.Tensor
	tolerance tensor.Tolerance
	want      []*tensor.Tensor
}

// NewTrial runs the reference evaluator, which may take many seconds.
func NewTrial(ctx context.Context, m *graph.Module, f *graph.Func, inputs []*tensor.Tensor, tolerance tensor.Tolerance) (*Trial, error) {
	t := &Trial{outer: *m, function: f, tolerance: tolerance}
	for _, input := range inputs {
		t.inputs = append(t.inputs, input.Parts())
	}
	t.outer.Funcs = nil
	var err error
	if t.want, err = reference.NewEvaluator(m).RunContext(ctx, f, t.inputs); err != nil {
		return nil, err
	}
	return t, nil
}

// module returns a copy, since passes replace the function's block.
func (t *Trial) module() *graph.Module {
	m, f := t.outer, *t.function
	m.Funcs, f.ComplexInputs, f.ComplexOutputs = []*graph.Func{&f}, nil, nil // trials deal in parts
	return &m
}

// Check returns nil if the runner gives the right results. Otherwise the error
// names the outputs that differ and the first node that does.
func (t *Trial) Check(ctx context.Context, run Runner) error {
	differences, err := t.differences(ctx, run)
	if err != nil || differences == nil {
		return err
	}
	var lines []string
	for _, d := range differences {
		lines = append(lines, fmt.Sprintf("output %q: %v", t.function.Outputs[d.result], d.err))
	}
	cause, err := t.locate(ctx, run)
	if err != nil {
		cause = fmt.Sprintf("the search for the first node that differs failed: %v", err)
	}
	return fmt.Errorf("%s\n%s", strings.Join(lines, "\n"), cause)
}

type difference struct {
	result int
	err    error
}

func (t *Trial) differences(ctx context.Context, run Runner) (found []difference, _ error) {
	got, err := run(ctx, t.module(), t.inputs)
	if err != nil {
		return nil, err
	}
	for i, want := range t.want {
		if err := compare(got[i], want, t.tolerance); err != nil {
			found = append(found, difference{i, err})
		}
	}
	return found, nil
}
