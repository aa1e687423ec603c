package eyrie

import (
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Signature is what a function takes and gives.
type Signature struct {
	Name    string
	Inputs  []Param
	Outputs []Param
	// Optional are further inputs that have defaults. By position they follow Inputs, and may be nil or left off.
	Optional []Param
}

// A Param is an input or an output.
type Param struct {
	Name  string
	DType tensor.DType
	Dims  []Dim
	// Unranked means that the number of axes is unknown, as for an output whose rank
	// depends on a branch. An invalid DType occurs only in the description of a model that cannot be compiled.
	Unranked bool
}

// A Dim is the size of an axis: Size when Name is empty, and otherwise known
// only at run time. Input axes of one name must have one size. The name of an
// output axis may be an expression, such as 2*batch.
type Dim struct {
	Size int
	Name string
}

// IsFixed reports whether the size is the same in every call.
func (d Dim) IsFixed() bool { return d.internal().IsFixed() }

// String returns the size or its name.
func (d Dim) String() string { return d.internal().String() }

func (d Dim) internal() host.Dim { return host.Dim{Size: int64(d.Size), Name: d.Name} }

// Type returns the element type and sizes, such as f32[batch,128].
func (p Param) Type() string {
	switch {
	case !p.DType.Valid():
		return "unknown"
	case p.Unranked:
		return p.DType.String() + "[...]"
	}
	return host.Param{DType: p.DType, Dims: convert(p.Dims, Dim.internal)}.Type()
}

func publicSignature(sig *host.Signature) Signature {
	return Signature{Name: sig.Name, Inputs: convert(sig.Inputs, publicParam), Outputs: convert(sig.Outputs, publicParam)}
}

func signatureOf(f *host.Function) Signature {
	sig, required := publicSignature(&f.Signature), f.Required()
	if len(f.Defaults) > 0 {
		sig.Inputs, sig.Optional = sig.Inputs[:required:required], sig.Inputs[required:]
	}
	return sig
}

func publicParam(p host.Param) Param {
	if p = p.Whole(); p.HasAnyRank() {
		return Param{Name: p.Name, DType: p.DType, Unranked: true}
	}
	return Param{Name: p.Name, DType: p.DType, Dims: convert(p.Dims, func(d host.Dim) Dim { return Dim{int(d.Size), d.Name} })}
}

func convert[From, To any](items []From, one func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, one(item))
	}
	return converted
}
