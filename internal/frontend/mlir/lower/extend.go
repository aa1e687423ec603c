package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Extension says how a rule that is written for plain tensors applies to compounds.
type Extension uint8

const (
	// OnNumbers decodes narrow and quantised operands, shows the rule the types that they
	// compute in, and encodes its results. Complex values need a meaning in [Dialect.Complex].
	OnNumbers Extension = iota
	// OnParts applies the rule to each part, and gives it the plain operands, such as indices, every time.
	OnParts
	// AsTheyAre leaves compounds to the rule.
	AsTheyAre
)

// Moving returns the rule for an op that only moves data; see [OnParts].
func (r Rule) Moving() Rule { r.Compounds = OnParts; return r }

// Whole returns the rule for an op that handles compounds itself; see [AsTheyAre].
func (r Rule) Whole() Rule { r.Compounds = AsTheyAre; return r }

// apply lowers the op by a rule, extended to whatever compounds it has.
func (s *Site) apply(rule Rule) []Value {
	var compounds []*syntax.Type
	for _, t := range slices.Concat(s.Op.OperandTypes, s.Op.ResultTypes) {
		if isCompound(t) && !isTuple(t) {
			compounds = append(compounds, t)
		}
	}
	complexAt := slices.IndexFunc(compounds, (*syntax.Type).IsComplex)
	switch meaning := s.importer.Complex[s.Op.Name]; {
	case complexAt >= 0 && meaning != nil:
		return meaning(s)
	case compounds == nil || rule.Compounds == AsTheyAre:
		return rule.Lower(s)
	case rule.Compounds == OnParts && s.onlyMoves(compounds):
		return s.OnParts(rule.Lower)
	case complexAt >= 0:
		s.Unsupportedf("type %s", compounds[complexAt].Scalar())
	}
	return s.OnNumbers(rule.Lower)
}

// onlyMoves reports whether the results are compounds of the same elements as the operands that are.
func (s *Site) onlyMoves(compounds []*syntax.Type) bool {
	return !slices.ContainsFunc(slices.Concat(compounds, s.Op.ResultTypes), func(t *syntax.Type) bool { return !sameElements(t, compounds[0]) })
}

// retyped returns a copy of an op, with what f makes of its types.
func retyped(op *syntax.Op, f func(*syntax.Type) *syntax.Type) *syntax.Op {
	other := *op
	other.OperandTypes, other.ResultTypes = slices.Clone(op.OperandTypes), slices.Clone(op.ResultTypes)
	for _, types := range [][]*syntax.Type{other.OperandTypes, other.ResultTypes} {
		for i, t := range types {
			if !isTuple(t) {
				types[i] = f(t)
			}
		}
	}
	return &other
}

// OnParts lowers the op as the [Extension] of that name says. The results must have one element type.
func (s *Site) OnParts(lower func(*Site) []Value) []Value {
	count := 1
	if slices.ContainsFunc(s.Op.ResultTypes, (*syntax.Type).IsComplex) {
		count = 2
	}
	parts := make([][]*graph.Value, len(s.Op.ResultTypes))
	for part := range count {
		at := *s
		at.Op, at.Operands = retyped(s.Op, partType), slices.Clone(s.Operands)
		for i, operand := range s.Operands {
			if own := Parts(operand); len(own) == count {
				at.Operands[i] = own[part]
			}
		}
		for i, v := range at.Conform("result", lower(&at), at.Op.ResultTypes) {
			parts[i] = append(parts[i], s.tensor(v))
		}
	}
	results := make([]Value, len(parts))
	for i, t := range s.Op.ResultTypes {
		results[i] = FromParts(t, parts[i]...)
	}
	return results
}

// OnNumbers lowers the op as the [Extension] of that name says.
func (s *Site) OnNumbers(lower func(*Site) []Value) []Value {
	at := *s
	at.Op, at.Operands, at.widths = withNumbers(s.Op), slices.Clone(s.Operands), map[*graph.Value]int{}
	for i, operand := range s.Operands {
		if e, ok := operand.(Encoded); ok {
			x := s.Decode(e)
			at.Operands[i], at.widths[x.BeforeReshape()] = x, e.Element.Bits()
		}
	}
	results := slices.Clone(lower(&at))
	for i, t := range s.Op.ResultTypes[:min(len(results), len(s.Op.ResultTypes))] {
		if x, ok := results[i].(*graph.Value); ok {
			results[i] = s.Encode(x, t)
		}
	}
	return results
}

// Bits returns the width of an integer operand, which is less than its type's if it was narrow.
func (s *Site) Bits(x *graph.Value) int {
	if bits, narrow := s.widths[x.BeforeReshape()]; narrow && x.DType.IsInteger() {
		return bits
	}
	return x.DType.Bits()
}
