package lower

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// hostType returns the element type in which callers and imports see a tensor, or each part of a complex one.
// A narrow type that package tensor lacks is seen as what it computes in, and a quantised one as its codes.
func hostType(t *syntax.Type) tensor.DType {
	stored := t.Stored()
	if !stored.IsNarrow() {
		return t.Held()
	}
	if own, err := tensor.ParseDType(cmp.Or(stored.NarrowFloat(), stored.Name)); err == nil {
		return own
	}
	return numberType(stored).DType()
}

// ports returns the tensors that stand for a value outside the module.
func ports(name string, t *syntax.Type) (all []frontend.Port) {
	switch {
	case isTuple(t):
		for i, member := range t.Params {
			all = append(all, ports(fmt.Sprintf("%s.%d", name, i), member)...)
		}
		return all
	case t.IsComplex():
		p := port(name, t)
		if p.DType.Complex().Valid() {
			p.DType = p.DType.Complex()
		} else { // package tensor has no such complex type
			p.Shape = append(p.Shape, dim.Const(2))
		}
		return []frontend.Port{p}
	}
	return []frontend.Port{port(name, t)}
}

// realType returns a port's type in graph IR, where the parts of complex numbers lie along one more axis.
func realType(p frontend.Port) graph.Type {
	if !p.DType.IsComplex() {
		return p.Type
	}
	return graph.Type{DType: p.DType.Part(), Shape: slices.Concat(p.Shape, dim.Fixed(2))}
}

func complexNames(ports []frontend.Port) (names []string) {
	for _, p := range ports {
		if p.DType.IsComplex() {
			names = append(names, p.Name)
		}
	}
	return names
}

// port gives each dynamic size a name of its own.
func port(name string, t *syntax.Type) frontend.Port {
	p := frontend.Port{Name: name, DType: hostType(t), Shape: dim.Fixed(t.Shape...), Unranked: t.Unranked}
	for axis, size := range t.Shape {
		if size == syntax.Dynamic {
			p.Shape[axis] = dim.Symbol(fmt.Sprintf("%s_dim%d", name, axis))
		}
	}
	return p
}

// fromHost returns the values of some types that tensors from outside stand for.
func (s *Site) fromHost(types []*syntax.Type, tensors []*graph.Value) []Value {
	var take func(types []*syntax.Type) []Value
	take = func(types []*syntax.Type) (values []Value) {
		for _, t := range types {
			switch {
			case isTuple(t):
				values = append(values, Tuple(take(t.Params)))
				continue
			case t.IsComplex():
				values = append(values, Complex(s.Deinterleave(tensors[0])))
			default:
				values = append(values, FromParts(t, tensors[0]))
			}
			tensors = tensors[1:]
		}
		return values
	}
	return eachEncoded(take(types), func(e Encoded) *graph.Value {
		switch stored := e.Element.Stored(); {
		case !e.Codes.DType.IsStorage():
			return Parts(s.Encode(e.Codes, stored))[0]
		case e.Codes.DType.IsFloat():
			return s.Bitcast(e.Codes, stored.Held())
		default:
			return s.Cast(e.Codes, stored.Held(), nn.Rounding{})
		}
	})
}

// toHost undoes fromHost.
func (s *Site) toHost(values []Value) []*graph.Value {
	return s.Flatten(eachEncoded(s.interleaved(values), func(e Encoded) *graph.Value {
		if host := hostType(e.Element); host.IsStorage() {
			return s.Bitcast(e.Codes, host)
		}
		return s.Decode(Encoded{e.Codes, e.Element.Stored()})
	}))
}

// interleaved makes one tensor of each complex value.
func (s *Site) interleaved(values []Value) []Value {
	values = slices.Clone(values)
	for i, value := range values {
		switch v := value.(type) {
		case Complex:
			values[i] = s.Interleave(nn.Complex(v))
		case Tuple:
			values[i] = Tuple(s.interleaved(v))
		}
	}
	return values
}

// eachEncoded replaces the codes in some values.
func eachEncoded(values []Value, codes func(Encoded) *graph.Value) []Value {
	replaced := make([]Value, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case Encoded:
			value = Encoded{codes(v), v.Element}
		case Tuple:
			value = Tuple(eachEncoded(v, codes))
		}
		replaced[i] = value
	}
	return replaced
}

// CallImport calls a function from outside the module. Each dynamic size of its results is a new one.
func (s *Site) CallImport(name string, results []*syntax.Type, args ...Value) []Value {
	var types []graph.Type
	for i, t := range results {
		for _, p := range ports("", t) {
			if p.Unranked || p.DType == tensor.Invalid {
				s.Unsupportedf("result %d of the import %.60q is not a tensor with a rank", i, name)
			}
			for axis, size := range p.Shape {
				if !size.IsConst() { // No input's name holds a #.
					p.Shape[axis] = dim.Symbol(fmt.Sprintf("result#%d", s.importer.resultSizes))
					s.importer.resultSizes++
				}
			}
			types = append(types, realType(p))
		}
	}
	return s.fromHost(results, s.Call(name, types, s.toHost(args)...))
}
