package compiler

import (
	"context"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/formats"
)

// A Test is a function of a self-checking program.
type Test struct {
	Name string // the function's, with #2 and so on if an earlier case of the file has it too
	// Compile gives a module whose only function is the test. Its checks are imports,
	// which "eyrie check" supplies. Compiles share nothing, and may run at the same time.
	Compile func(context.Context, ...Option) (*eyrie.Module, error)
}

// Tests lists the tests in the model at path, which has none if it makes no
// check. Each compiles by itself, so what one lacks does not bear on the others.
// The file is not needed afterwards.
func Tests(ctx context.Context, path string) ([]Test, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return withFile(path, collect(nil), func(model []byte, _ options) (tests []Test, _ error) {
		f, err := formats.Of(model, path)
		if err != nil || f.Tests == nil {
			return nil, err
		}
		for _, t := range f.Tests(path, model) {
			tests = append(tests, Test{t.Name, func(ctx context.Context, opts ...Option) (*eyrie.Module, error) {
				o := collect(opts)
				o.frontend.Path = path
				return compileImported(ctx, f.Name, t.Import, o)
			}})
		}
		return tests, ctx.Err()
	})
}
