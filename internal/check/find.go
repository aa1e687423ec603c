package check

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/module"
)

var errNoCheck = errors.New("the file has no check in it")

// A Test is one function of a self-checking program, or one ONNX test folder.
type Test struct {
	File, Name string
	Unreadable bool // it stands for a file whose tests are not known, and fails

	compile  func(context.Context) (*eyrie.Module, error)
	function string          // empty for the module's only one
	onnx     string          // the folder with the data, for an ONNX test
	runLine  *runLine        // for a file that has its checks in comments
	modules  []*eyrie.Module // that came with the test
}

// broken returns a test that fails, so that no bad file goes unreported.
func broken(path string, err error) []Test {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read %q: %w", cause.Path, cause.Err)
	}
	return []Test{{File: path, Name: filepath.Base(path), Unreadable: true, compile: func(context.Context) (*eyrie.Module, error) { return nil, err }}}
}

// A Finder finds tests.
type Finder struct {
	Compile []compiler.Option
	Except  []string // files to pass over in folders
}

// Find yields the tests in files and, recursively, folders. It reads each file only when its turn comes.
func (f Finder) Find(ctx context.Context, paths ...string) iter.Seq[Test] {
	return func(yield func(Test) bool) {
		for _, root := range paths {
			for path, err := range Walk(root) {
				if path != root && f.excepts(path) {
					continue
				}
				var tests []Test
				if err == nil {
					tests, err = f.readFile(ctx, path)
				}
				if err != nil {
					tests = broken(TestPath(path), err)
				}
				if slices.ContainsFunc(tests, func(t Test) bool { return !yield(t) }) {
					return
				}
			}
		}
	}
}

func (f Finder) excepts(path string) bool {
	return slices.ContainsFunc(f.Except, func(other string) bool {
		a, errA := os.Stat(path)
		b, errB := os.Stat(other)
		return errA == nil && errB == nil && os.SameFile(a, b)
	})
}

func (f Finder) readFile(ctx context.Context, path string) (tests []Test, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	isModule, err := module.IsCompiledFile(path)
	switch {
	case err != nil:
		return nil, err
	case isModule:
		return readModule(path)
	case filepath.Base(path) == manifestName:
		return readSaved(filepath.Dir(path))
	case filepath.Base(path) == onnxModel:
		return f.readONNX(filepath.Dir(path))
	}
	found, err := compiler.Tests(ctx, path)
	if err == nil && len(found) == 0 {
		return f.readRunLines(path)
	}
	for _, t := range found {
		tests = append(tests, Test{File: path, Name: t.Name, compile: func(ctx context.Context) (*eyrie.Module, error) {
			return t.Compile(ctx, f.Compile...)
		}})
	}
	return tests, err
}

// readModule takes each function without inputs as a test.
func readModule(path string) (tests []Test, err error) {
	mod, err := eyrie.Open(path)
	if err != nil {
		return nil, err
	}
	for _, f := range mod.Functions() {
		if len(f.Inputs) == 0 {
			compiled := func(context.Context) (*eyrie.Module, error) { return mod, nil }
			tests = append(tests, Test{File: path, Name: f.Name, compile: compiled, function: f.Name})
		}
	}
	if !slices.ContainsFunc(tests, func(t Test) bool { return mayCheck(mod, t.function) }) {
		return nil, errNoCheck
	}
	return tests, nil
}
