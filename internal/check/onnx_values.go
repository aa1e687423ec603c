package check

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx"
	"github.com/eyrie-ml/eyrie/tensor"
)

// readTensors reads kind_0.pb and so on, as a tensor for each of params. It leaves nil
// those of a value that is absent, and makes those of an empty sequence empty.
func readTensors(dir, kind string, params []eyrie.Param) (tensors []*tensor.Tensor, err error) {
	files, err := fs.Glob(os.DirFS(dir), kind+"_*.pb")
	if err != nil {
		return nil, err
	}
	groups := groupByValue(params)
	if len(files) != len(groups) {
		return nil, fmt.Errorf("the model has %d %ss, but there are files for %d", len(groups), kind, len(files))
	}
	for i, g := range groups {
		name := fmt.Sprintf("%s_%d.pb", kind, i)
		own, err := g.read(filepath.Join(dir, name), kind == "input")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		tensors = append(tensors, own...)
	}
	return tensors, nil
}

// A valueGroup is the parameters that stand for one ONNX value.
type valueGroup struct {
	params                 []eyrie.Param
	isSequence, isOptional bool
}

func groupByValue(params []eyrie.Param) (groups []valueGroup) {
	for len(params) > 0 {
		count := 1
		follows := func(suffix string) bool {
			found := count < len(params) && params[count].Name == params[0].Name+suffix
			if found {
				count++
			}
			return found
		}
		isSequence, isOptional := follows(onnx.ShapesSuffix), follows(onnx.PresentSuffix)
		groups, params = append(groups, valueGroup{params[:count], isSequence, isOptional}), params[count:]
	}
	return groups
}

func (g valueGroup) read(path string, fillAbsent bool) ([]*tensor.Tensor, error) {
	data, err := readRegular(path)
	if err != nil {
		return nil, err
	}
	tensors, err := onnx.ReadValue(data, g.isSequence, g.isOptional)
	if err != nil || !fillAbsent && g.isOptional && tensors[len(tensors)-1].Int(0) == 0 {
		return tensors, err
	}
	for i, p := range g.params {
		if tensors[i] != nil {
			continue
		}
		shape := make([]int, len(p.Dims))
		for axis, d := range p.Dims {
			shape[axis] = d.Size
		}
		if tensors[i], err = tensor.New(p.DType, shape...); err != nil {
			return nil, err
		}
	}
	return tensors, nil
}
