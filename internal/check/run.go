package check

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/eyrie-ml/eyrie"
	ops "github.com/eyrie-ml/eyrie/internal/frontend/mlir/check"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/result"
	"github.com/eyrie-ml/eyrie/internal/testgen"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A setUpError is a fault of a test, and not of what it tests.
type setUpError struct{ error }

func (e setUpError) Unwrap() error { return e.error }

// Run compiles and runs a test, and returns why it did not pass.
func (t Test) Run(ctx context.Context, options ...eyrie.Option) (err error) {
	mod, err := t.compile(ctx)
	if err != nil {
		return err
	}
	var checked atomic.Bool
	session, err := eyrie.NewSession(mod, slices.Concat(options, supply(&checked),
		[]eyrie.Option{eyrie.WithModules(t.modules...), eyrie.WithFunction(t.function)})...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if t.onnx != "" {
		return excuseRandom(mod, runONNX(ctx, session, t.onnx))
	}
	if t.runLine != nil {
		return t.runLine.run(ctx, session)
	}
	if inputs := session.Signature().Inputs; len(inputs) > 0 {
		return setUpError{fmt.Errorf("a test takes no inputs, but this one has %q", inputs[0].Name)}
	}
	if _, err := session.Run(ctx, nil); err != nil {
		return err
	}
	// A function that imports nothing is a test that just has to run, in a file whose other tests check.
	if !checked.Load() && mayCheck(mod, session.Signature().Name) {
		return setUpError{errors.New("the test made no check")}
	}
	return nil
}

// supply gives a session the runner's imports, and notes when one that checks is called.
func supply(checked *atomic.Bool) (options []eyrie.Option) {
	imports := Imports()
	maps.Copy(imports, testgen.Imports())
	for name, f := range imports {
		options = append(options, eyrie.WithImport(name, func(ctx context.Context, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
			if strings.HasPrefix(name, ops.ExpectPrefix) || strings.HasPrefix(name, testgen.CheckPrefix) {
				checked.Store(true)
			}
			return f(ctx, args)
		}))
	}
	return options
}

// mayCheck reports whether a function calls an import other than the one that hides values.
func mayCheck(mod *eyrie.Module, function string) bool {
	def := (*module.Shared)(mod).Get()
	callsOut := func(in host.Instr) bool {
		return in.Op == host.OpCallImport && def.Imports[in.Imms[0]].Name != ops.Opaque
	}
	return slices.ContainsFunc(def.Variants, func(v module.Variant) bool {
		return slices.ContainsFunc(v.Functions, func(f *host.Function) bool { return f.Name == function && slices.ContainsFunc(f.Code, callsOut) })
	})
}

// Judge returns the result of a test that ended with err.
func Judge(file, name string, err error) result.Result {
	r := result.Result{File: file, Name: name, Status: result.Pass}
	recorded, isRecorded := errors.AsType[*failure](err)
	switch {
	case err == nil:
		return r
	case isRecorded:
		r.Status = recorded.Status
	case errors.Is(err, eyrie.ErrNoCode):
		r.Status = result.NotRun
	case errors.Is(err, errors.ErrUnsupported):
		r.Status = result.Unsupported
	default:
		r.Status = result.Fail
	}
	_, badSetUp := errors.AsType[setUpError](err)
	r.Message, r.Broken = err.Error(), r.Status == result.Fail && (badSetUp || errors.Is(err, eyrie.ErrMissingImport))
	return r
}
