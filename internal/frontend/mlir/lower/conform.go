package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Conform checks values against their declared types, and gives them the sizes that those fix.
// In an error, what names one of the values.
func (s *Site) Conform(what string, values []Value, types []*syntax.Type) []Value {
	if len(values) != len(types) {
		s.Failf("%s has %d %ss where %d are declared", s.Op.Name, len(values), what, len(types))
	}
	values = slices.Clone(values)
	for i, t := range types {
		values[i] = s.conformOne(what, i, values[i], t)
	}
	return values
}

func (s *Site) conformOne(what string, i int, value Value, t *syntax.Type) Value {
	if _, own := s.importer.Types[t.Name]; own && (isForeign(value) || t.Held() == tensor.Invalid) {
		return value
	}
	if !isOfKind(value, t) {
		if s.importer.lacksType(t) {
			s.Unsupportedf("type %s", t.Scalar())
		}
		s.Failf("%s %d of %s is %s, but is declared %s", what, i, s.Op.Name, describe(value), t)
	}
	if members, ok := value.(Tuple); ok {
		members = slices.Clone(members)
		for j, member := range t.Params {
			members[j] = s.conformOne(what, i, members[j], member)
		}
		return members
	}
	return EachPart(value, func(v *graph.Value) *graph.Value {
		shape := slices.Clone(v.Shape)
		for axis, size := range t.Shape {
			if size != syntax.Dynamic && !shape[axis].Is(int64(size)) {
				shape[axis] = dim.Const(size)
				s.RequireEqual(shape[axis], v.Shape[axis], what, " ", i, " of ", s.Op.Name, " is ", v.DType, v.Shape, ", but is declared ", t)
			}
		}
		return s.AssumeShape(v, shape)
	})
}

// isOfKind reports whether a value has a type's element type and rank, or a tuple its length.
func isOfKind(value Value, t *syntax.Type) bool {
	holds := func(v *graph.Value) bool { return v.DType == t.Held() && (t.Unranked || v.Rank() == len(t.Shape)) }
	switch v := value.(type) {
	case *graph.Value:
		return !isCompound(t) && holds(v)
	case Complex:
		return t.IsComplex() && holds(v.Re) && holds(v.Im)
	case Encoded:
		return sameElements(v.Element, t) && holds(v.Codes)
	case Tuple:
		return isTuple(t) && len(v) == len(t.Params)
	}
	return false
}

func sameElements(t, u *syntax.Type) bool {
	return t.Held() == u.Held() && t.Bits() == u.Bits() && t.NarrowFloat() == u.NarrowFloat() &&
		t.IsComplex() == u.IsComplex() && t.Scalar().Quant.Equal(u.Scalar().Quant)
}

func describe(value Value) string {
	switch v := value.(type) {
	case *graph.Value:
		return v.String()
	case Complex:
		return "complex " + v.Re.String()
	case Encoded:
		return fmt.Sprintf("%.100s%s", v.Element.Text, v.Codes.Shape)
	case Tuple:
		return fmt.Sprintf("a tuple of %d", len(v))
	}
	return "not a tensor"
}

// lacksType reports whether we cannot hold values of a type.
func (d Dialect) lacksType(t *syntax.Type) bool {
	if isTuple(t) {
		return slices.ContainsFunc(t.Params, func(member *syntax.Type) bool {
			return d.lacksType(member) || strings.HasPrefix(member.Name, "!") && !isToken(member)
		})
	}
	_, own := d.Types[t.Name]
	return t.Held() == tensor.Invalid && !own
}
