package check

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/tensor"
)

// What an ONNX test folder holds.
const (
	onnxModel     = "model.onnx"
	onnxTolerance = "data.json"
	onnxDataSets  = "test_data_set_*"
)

func (f Finder) readONNX(dir string) ([]Test, error) {
	sets, err := fs.Glob(os.DirFS(dir), onnxDataSets)
	if err == nil && len(sets) == 0 {
		err = fmt.Errorf("there is no test_data_set_N beside %s, so nothing to check", onnxModel)
	}
	full, errAbs := filepath.Abs(dir) // "." has a name too
	return []Test{{File: dir, Name: filepath.Base(full), onnx: dir, compile: func(ctx context.Context) (*eyrie.Module, error) {
		return compiler.CompileFile(ctx, filepath.Join(dir, onnxModel), f.Compile...)
	}}}, errors.Join(err, errAbs)
}

func runONNX(ctx context.Context, session *eyrie.Session, dir string) error {
	tolerance, err := readTolerance(filepath.Join(dir, onnxTolerance))
	if err != nil {
		return setUpError{fmt.Errorf("%s: %w", onnxTolerance, err)}
	}
	sets, err := fs.Glob(os.DirFS(dir), onnxDataSets)
	if err != nil {
		return err
	}
	if len(sets) == 0 {
		return setUpError{fmt.Errorf("%q has no test data", dir)}
	}
	for _, set := range sets {
		if err := runDataSet(ctx, session, filepath.Join(dir, set), tolerance); err != nil {
			return fmt.Errorf("%s: %w", set, err)
		}
	}
	return nil
}

func readTolerance(path string) (tensor.Tolerance, error) {
	settings := struct{ Atol, Rtol float64 }{1e-7, 1e-3}
	text, err := readRegular(path)
	if err == nil {
		err = json.Unmarshal(text, &settings)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil && min(settings.Atol, settings.Rtol) < 0 {
		err = errors.New("atol and rtol must be 0 or more")
	}
	return tensor.Tolerance{Abs: settings.Atol, Rel: settings.Rtol}, err
}

func runDataSet(ctx context.Context, session *eyrie.Session, dir string, tolerance tensor.Tolerance) error {
	sig := session.Signature()
	inputs, err := readTensors(dir, "input", sig.Inputs)
	if err != nil {
		return setUpError{err}
	}
	expected, err := readTensors(dir, "output", sig.Outputs)
	if err != nil {
		return setUpError{err}
	}
	outputs := make([]*tensor.Tensor, len(expected))
	if err := session.RunInto(ctx, inputs, outputs); err != nil {
		return err
	}
	var other error
	for i, want := range expected {
		if want == nil {
			continue
		}
		tolerance := tolerance
		if want.DType() == tensor.BF16 { // ONNX's own runner allows these two units in the last place
			tolerance.Rel = max(tolerance.Rel, 0x1p-6)
		}
		err := tensor.Compare(outputs[i], want, tolerance)
		if err == nil {
			continue
		}
		err = fmt.Errorf("output %q: %w (atol %g, rtol %g)", sig.Outputs[i].Name, err, tolerance.Abs, tolerance.Rel)
		if outputs[i].DType() != want.DType() || !slices.Equal(outputs[i].Shape(), want.Shape()) {
			return err
		}
		other = cmp.Or[error](other, valuesError{err})
	}
	return other
}

// A valuesError says that the outputs have the right types and shapes, but other values.
type valuesError struct{ error }

// excuseRandom turns other values into no verdict, if the model draws random numbers: ONNX does not say which.
func excuseRandom(mod *eyrie.Module, err error) error {
	operators := (*module.Shared)(mod).Get().Metadata[module.RandomKey]
	if _, differs := errors.AsType[valuesError](err); differs && operators != "" {
		return fmt.Errorf("the expected values need another generator's random numbers for %s%.0w", operators, errors.ErrUnsupported)
	}
	return err
}

// readRegular refuses a pipe or a device, which may never end.
func readRegular(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file")
	}
	return os.ReadFile(path)
}
