package compiler

import (
	"context"
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/formats"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/plan"
)

// A Description is what a model holds.
type Description struct {
	Format    string // "onnx", "mlir" or "tflite"
	Functions []eyrie.Signature
	Operators map[string]int // how often each occurs, by the format's own names
	Problem   error          // lists what Eyrie lacks to compile the model, or is nil
}

// Describe reads the model at path without compiling it. Types are as Eyrie
// infers them, or as the model declares them if it has a [Description.Problem].
func Describe(ctx context.Context, path string, opts ...Option) (*Description, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return withFile(path, collect(opts), func(model []byte, o options) (*Description, error) {
		f, err := formats.Of(model, path)
		if err != nil {
			return nil, err
		}
		source, summary, err := f.Import(model, o.frontend)
		if err == nil {
			err = o.keepState(source)
		}
		d := &Description{Format: f.Name, Operators: summary.Operators, Problem: err}
		switch {
		case err == nil:
			for _, fn := range source.Funcs {
				required := len(fn.Params) - len(fn.Defaults)
				d.Functions = append(d.Functions, eyrie.Signature{
					Name: fn.Name, Inputs: inferred(fn.Inputs, fn.ComplexInputs, fn.Params[:required]),
					Outputs:  inferred(fn.Outputs, fn.ComplexOutputs, fn.Results),
					Optional: inferred(fn.Inputs[required:], fn.ComplexInputs, fn.Params[required:]),
				})
			}
		case errors.Is(err, errors.ErrUnsupported):
			for _, s := range summary.Signatures {
				d.Functions = append(d.Functions, eyrie.Signature{Name: s.Name, Inputs: declared(s.Inputs), Outputs: declared(s.Outputs)})
			}
		default:
			return nil, err
		}
		return d, nil
	})
}

// param spells sizes as a compiled module does.
func param(name string, t graph.Type) eyrie.Param {
	p := eyrie.Param{Name: name, DType: t.DType}
	for _, d := range plan.Param(name, t).Dims {
		p.Dims = append(p.Dims, eyrie.Dim{Size: int(d.Size), Name: d.Name})
	}
	return p
}

func inferred(names, complexNames []string, values []*graph.Value) (params []eyrie.Param) {
	for i, v := range values {
		t := v.Type
		if slices.Contains(complexNames, names[i]) {
			t = graph.Type{DType: t.DType.Complex(), Shape: t.Shape[:t.Rank()-1]}
		}
		if params = append(params, param(names[i], t)); v.From(graph.OpAnyRank) != nil {
			params[i].Dims, params[i].Unranked = nil, true
		}
	}
	return params
}

func declared(ports []frontend.Port) (params []eyrie.Param) {
	for _, port := range ports {
		p := param(port.Name, port.Type)
		p.Unranked = port.Unranked
		params = append(params, p)
	}
	return params
}
