package check

import (
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/module"
)

// Walk yields the files that hold tests: root if it is not a folder, or else
// those in it at any depth. An ONNX test folder is yielded as its model, and a
// folder of compiled tests as its manifest. A path that may hide tests comes
// with an error. Links are followed, and each folder is read once.
func Walk(root string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		w := walker{yield: yield, seen: map[string]bool{}, pending: []string{root}}
		for len(w.pending) > 0 && w.visit(w.pending[0]) {
			w.pending = w.pending[1:]
		}
	}
}

// TestPath returns the path by which the tests in a file from [Walk] are known.
func TestPath(file string) string {
	if name := filepath.Base(file); name == onnxModel || name == manifestName {
		return filepath.Dir(file)
	}
	return file
}

// IsCompiled reports whether a file from [Walk] stands for code that is already compiled.
func IsCompiled(file string) (bool, error) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() { // a pipe may never end
		return false, err
	}
	isModule, err := module.IsCompiledFile(file)
	return isModule || filepath.Base(file) == manifestName, err
}

// The methods of a walker report whether to go on.
type walker struct {
	yield   func(string, error) bool
	seen    map[string]bool // the real paths of folders
	pending []string        // links to folders, which come last so that a folder keeps its own name
}

func (w *walker) visit(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return w.yield(path, err)
	}
	entries, err := w.readOnce(path)
	if err != nil {
		return w.yield(path, err)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	if has(manifestName) {
		return w.yield(filepath.Join(path, manifestName), nil)
	}
	if !has(onnxModel) && slices.ContainsFunc(entries, isDataSet) &&
		!w.yield(path, fmt.Errorf("there is a test_data_set_N, but no %s beside it", onnxModel)) {
		return false
	}
	return !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !w.visitEntry(filepath.Join(path, e.Name()), e) })
}

// readOnce finds nothing in a folder that it has read before.
func (w *walker) readOnce(dir string) ([]fs.DirEntry, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || w.seen[resolved] {
		return nil, err
	}
	w.seen[resolved] = true
	return os.ReadDir(dir)
}

func (w *walker) visitEntry(path string, entry fs.DirEntry) bool {
	info, err := os.Stat(path)
	switch {
	case isDataSet(entry):
	case err != nil:
		return w.yield(path, err)
	case entry.IsDir():
		return w.visit(path)
	case info.IsDir():
		w.pending = append(w.pending, path)
	case entry.Name() == onnxModel, slices.Contains([]string{".mlir", ".mlirbc", ".eyrie"}, strings.ToLower(filepath.Ext(path))):
		return w.yield(path, nil)
	}
	return true
}

func isDataSet(entry fs.DirEntry) bool {
	matches, _ := filepath.Match(onnxDataSets, entry.Name()) // the pattern is valid
	return matches && !entry.Type().IsRegular()
}
