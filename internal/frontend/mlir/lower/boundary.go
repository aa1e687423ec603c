package lower

import (
	"cmp"
	"fmt"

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

// ports returns the tensors that stand for a value outside the module: one for each part.
func ports(name string, t *syntax.Type) (all []frontend.Port) {
	switch {
	case isTuple(t):
		for i, member := range t.Params {
			all = append(all, ports(fmt.Sprintf("%s.%d", name, i), member)...)
		}
		return all
	case t.IsComplex():
		re, im := port(name, t), port(name, t) // so that they share their sizes
		re.Name, im.Name = name+".real", name+".imag"
		return []frontend.Port{re, im}
	}
	return []frontend.Port{port(name, t)}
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
	values := make([]Value, len(types))
	for i, t := range types {
		values[i] = Assemble(t, func(*syntax.Type) (next *graph.Value) {
			next, tensors = tensors[0], tensors[1:]
			return next
		})
	}
	return eachEncoded(values, func(e Encoded) *graph.Value {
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
	return s.Flatten(eachEncoded(values, func(e Encoded) *graph.Value {
		if host := hostType(e.Element); host.IsStorage() {
			return s.Bitcast(e.Codes, host)
		}
		return s.Decode(Encoded{e.Codes, e.Element.Stored()})
	}))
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
			types = append(types, p.Type)
		}
	}
	values := s.fromHost(results, s.Call(name, types, s.toHost(args)...))
	for i, value := range values {
		if c, ok := value.(Complex); ok {
			values[i] = c.WithParts(s.SameShape(c.Re, c.Im))
		}
	}
	return values
}
