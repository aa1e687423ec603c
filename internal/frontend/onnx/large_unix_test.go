//go:build unix

package onnx

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The file is sparse and mapped, so it takes neither disk nor memory.
func TestExternalDataPast4GiB(t *testing.T) {
	const offset = 1<<32 + 12
	path := filepath.Join(t.TempDir(), "model.onnx")
	place := map[string]string{"location": "model.onnx.data", "offset": strconv.FormatInt(offset, 10)}
	m := onnxtest.New(17).External("w", tensor.F32, []int{2}, place).Output("w")
	weights, err := os.Create(path + ".data")
	if err != nil {
		t.Fatal(err)
	}
	_, err = weights.WriteAt(literal(t, "2xf32=1 2").Bytes(), offset)
	if err := errors.Join(err, weights.Close(), os.WriteFile(path, m.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	files, err := frontend.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	everywhere(t, m, frontend.Options{ReadExternal: files.ReadExternal}, nil, func(t *testing.T, got []*tensor.Tensor, err error) {
		checkResults(t, got, err, "2xf32=1 2")
	})
	if err := files.Close(); err != nil {
		t.Error(err)
	}
}
