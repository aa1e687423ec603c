package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Value is a *graph.Value, a [Compound], or what a dialect makes of one of its own types.
type Value any

// Values returns tensors as the results of an op.
func Values(tensors []*graph.Value) []Value {
	values := make([]Value, len(tensors))
	for i, v := range tensors {
		values[i] = v
	}
	return values
}

// A Compound is a value that is made of any number of tensors.
type Compound interface {
	Parts() []*graph.Value
	WithParts(parts []*graph.Value) Value
}

// Tuple is a list of tensors and compounds. A token is an empty one, since effects happen in order anyway.
type Tuple []Value

// Parts returns those of the members, in order.
func (t Tuple) Parts() (parts []*graph.Value) {
	for _, member := range t {
		parts = append(parts, Parts(member)...)
	}
	return parts
}

// WithParts returns a tuple of the same structure.
func (t Tuple) WithParts(parts []*graph.Value) Value { return Tuple(Rebuild(t, parts)) }

// Complex is a tensor of complex numbers. Its parts have one type.
type Complex struct{ Re, Im *graph.Value }

// Parts returns the real part and the imaginary part.
func (c Complex) Parts() []*graph.Value { return []*graph.Value{c.Re, c.Im} }

// WithParts returns another complex tensor.
func (Complex) WithParts(parts []*graph.Value) Value { return Complex{parts[0], parts[1]} }

// Encoded is a tensor of narrow or quantised numbers; see [Site.Decode] and [Site.Encode].
type Encoded struct {
	Codes   *graph.Value // as [syntax.Type.Held] says
	Element *syntax.Type
}

// Parts returns the codes.
func (e Encoded) Parts() []*graph.Value { return []*graph.Value{e.Codes} }

// WithParts returns other codes of the same type.
func (e Encoded) WithParts(parts []*graph.Value) Value { return Encoded{parts[0], e.Element} }

// Parts returns a compound's parts, or a tensor itself. Any other value has none.
func Parts(value Value) []*graph.Value {
	switch v := value.(type) {
	case *graph.Value:
		return []*graph.Value{v}
	case Compound:
		return v.Parts()
	}
	return nil
}

// Flatten returns the parts of values, which must be tensors or compounds.
func (s *Site) Flatten(values []Value) []*graph.Value {
	if slices.ContainsFunc(values, isForeign) {
		s.Unsupportedf("%s with a value that is not made of tensors", s.Op.Name)
	}
	return Tuple(values).Parts()
}

// Rebuild undoes [Site.Flatten]: it returns values like these, with other parts.
func Rebuild(like []Value, parts []*graph.Value) []Value {
	values := slices.Clone(like)
	for i, value := range like {
		count := len(Parts(value))
		if compound, ok := value.(Compound); ok {
			values[i] = compound.WithParts(parts[:count])
		} else if count == 1 {
			values[i] = parts[0]
		}
		parts = parts[count:]
	}
	return values
}

// EachPart returns a value like this one, with what f makes of each part.
func EachPart(value Value, f func(part *graph.Value) *graph.Value) Value {
	parts := slices.Clone(Parts(value))
	for i, part := range parts {
		parts[i] = f(part)
	}
	return Rebuild([]Value{value}, parts)[0]
}

func isForeign(value Value) bool {
	switch value.(type) {
	case *graph.Value, Compound:
		return false
	}
	return true
}

func isToken(t *syntax.Type) bool { return t.Name == "!stablehlo.token" || t.Name == "!mhlo.token" }

func isTuple(t *syntax.Type) bool { return t.Name == "tuple" || isToken(t) }

func isEncoded(t *syntax.Type) bool { return t.IsNarrow() || t.Scalar().Quant != nil }

// isCompound reports whether we hold values of a type as a [Tuple], a [Complex] or an [Encoded].
func isCompound(t *syntax.Type) bool {
	return isTuple(t) || t.DType() == tensor.Invalid && t.Held() != tensor.Invalid
}

// partType returns the type of each part of a tensor, whatever its elements.
func partType(t *syntax.Type) *syntax.Type {
	if !isCompound(t) {
		return t
	}
	return t.WithElement(t.Held().String())
}

// Assemble returns a value of a type. It asks for each part by the part's own type.
func Assemble(t *syntax.Type, part func(t *syntax.Type) *graph.Value) Value {
	switch {
	case !isCompound(t):
		return part(t)
	case isTuple(t):
		members := make(Tuple, len(t.Params))
		for i, member := range t.Params {
			members[i] = Assemble(member, part)
		}
		return members
	case t.IsComplex():
		return Complex{part(partType(t)), part(partType(t))}
	}
	return Encoded{part(partType(t)), t.Scalar()}
}

// FromParts returns the value of a type that has these parts.
func FromParts(t *syntax.Type, parts ...*graph.Value) Value {
	return Assemble(t, func(*syntax.Type) (next *graph.Value) {
		next, parts = parts[0], parts[1:]
		return next
	})
}
