package eyrie

import (
	"context"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Compiled code knows only real numbers, so a complex tensor goes in and out as its parts.

func isComplex(p host.Param) bool { return p.Complex }

func hasComplex(f *host.Function) bool {
	return slices.ContainsFunc(f.Inputs, isComplex) || slices.ContainsFunc(f.Outputs, isComplex)
}

func (s *Session) runComplex(ctx context.Context, inputs, outputs []*tensor.Tensor) error {
	f := s.function.Definition()
	inputs, err := toParts("input", f.Inputs, inputs)
	if err != nil {
		return err
	}
	parts, err := toParts("output", f.Outputs, outputs)
	if err != nil {
		return err
	}
	if err := s.function.Call(ctx, s.state.globals, inputs, parts); err != nil {
		return err
	}
	return fillFromParts(f.Outputs, outputs, parts)
}

func (s *Session) newComplexOutputs(inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	f := s.function.Definition()
	inputs, err := toParts("input", f.Inputs, inputs)
	if err != nil {
		return nil, err
	}
	parts, err := s.function.NewOutputs(inputs)
	if err != nil {
		return nil, err
	}
	outputs := make([]*tensor.Tensor, len(parts))
	return outputs, fillFromParts(f.Outputs, outputs, parts)
}

func toParts(kind string, params []host.Param, tensors []*tensor.Tensor) ([]*tensor.Tensor, error) {
	parts := slices.Clone(tensors)
	for i, t := range tensors[:min(len(tensors), len(params))] {
		if t == nil || !params[i].Complex {
			continue
		}
		want, got := params[i].Whole(), host.Param{DType: t.DType(), Dims: convert(t.Shape(), func(n int) host.Dim { return host.Fixed(int64(n)) })}
		if !want.Fits(got) {
			return nil, module.Mark(ErrBadInput, fmt.Errorf("%s %q: want %s, got %s", kind, want.Name, want.Type(), got.Type()))
		}
		parts[i] = t.Parts()
	}
	return parts, nil
}

// fillFromParts sets the outputs that are nil.
func fillFromParts(params []host.Param, outputs, parts []*tensor.Tensor) (err error) {
	for i, t := range parts {
		if outputs[i] != nil {
			continue
		}
		if outputs[i] = t; t != nil && params[i].Complex {
			if outputs[i], err = tensor.FromParts(t); err != nil {
				return err
			}
		}
	}
	return nil
}
