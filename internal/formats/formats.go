package formats

import (
	"bytes"
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx"
	"github.com/eyrie-ml/eyrie/internal/frontend/tflite"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/module"
)

// Format is one front end.
type Format struct {
	Name      string
	recognise func(model []byte) bool
	Import    func(model []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error)
	Tests     func(path string, model []byte) []frontend.Test // nil if the format has no checks
}

var formats = []Format{
	{"tflite", tflite.Recognise, tflite.Import, nil},
	{"mlir", mlir.Recognise, mlir.Import, mlir.Tests},
	{"mlirbc", mlir.RecogniseBytecode, mlir.ImportBytecode, mlir.BytecodeTests},
	{"onnx", onnx.Recognise, onnx.Import, nil},
}

// Of returns a model's format. The path is for errors, and may be empty.
func Of(model []byte, path string) (Format, error) {
	cause := "is not an ONNX model, a TFLite model or MLIR text"
	switch {
	case len(model) == 0:
		cause = "is empty"
	case module.IsCompiled(model):
		cause = "is already compiled: give the model that it came from"
	case bytes.HasPrefix(model, []byte("version https://git-lfs.")):
		cause = `is a Git LFS pointer, not a model: fetch the real file with "git lfs pull"`
	default:
		for _, f := range formats {
			if f.recognise(model) {
				return f, nil
			}
		}
	}
	if path == "" {
		return Format{}, fmt.Errorf("the input %s", cause)
	}
	return Format{}, fmt.Errorf("%q %s", path, cause)
}
