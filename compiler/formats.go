package compiler

import (
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx"
	"github.com/eyrie-ml/eyrie/tensor"
)

// withFile calls use with a model file's bytes, which are valid only until it returns.
func withFile[T any](path string, o options, use func(model []byte, o options) (T, error)) (none T, _ error) {
	files, err := frontend.Open(path)
	if err != nil {
		return none, err
	}
	o.frontend.Path, o.frontend.ReadExternal = path, files.ReadExternal
	result, err := use(files.Model, o)
	o.stats.Files = files.Paths()
	if closeErr := files.Close(); err == nil && closeErr != nil {
		return none, closeErr
	}
	return result, err
}

// ReadTensorProto reads a serialised ONNX TensorProto, such as a test case's
// input_0.pb. The tensor may share memory with data.
func ReadTensorProto(data []byte) (*tensor.Tensor, error) { return onnx.ReadTensor(data) }
