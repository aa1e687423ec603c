package vm

import (
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/tensor"
)

// loadDefaults copies them to the heap, since a Go function that is handed one may keep it.
func (f *Function) loadDefaults() error {
	for i, d := range f.def.Defaults {
		p := f.def.Inputs[f.def.Required()+i]
		t, err := tensor.FromBytes(p.DType, f.program.module.Constants[d.Constant], d.Shape...)
		if err != nil {
			return module.Mark(module.ErrBad, fmt.Errorf("invalid module: the default of input %q: %w", p.Name, err))
		}
		f.defaults = append(f.defaults, t.Clone())
	}
	return nil
}

// complete returns the inputs with a default for each that is nil or left off their end.
func (f *Function) complete(fr *frame, inputs []*tensor.Tensor) []*tensor.Tensor {
	required := f.def.Required()
	if len(f.defaults) == 0 || len(inputs) < required || len(inputs) > len(f.def.Inputs) {
		return inputs
	}
	fr.inputs = append(append(fr.inputs[:0], inputs[:required]...), f.defaults...)
	for i, t := range inputs[required:] {
		if t != nil {
			fr.inputs[required+i] = t
		}
	}
	return fr.inputs
}
