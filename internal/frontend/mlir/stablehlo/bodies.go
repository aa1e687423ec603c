package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// withBody returns the rule for an op whose body sees complex numbers as two parts, and narrow ones decoded.
func withBody(form syntax.Form, parts func(s *lower.Site) []*graph.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: func(s *lower.Site) []lower.Value { return assemble(s, parts(s)) }}.Whole()
}

// numbers returns what a body sees of some values.
func numbers(s *lower.Site, values []lower.Value) (parts []*graph.Value) {
	for _, value := range values {
		if z, ok := value.(lower.Complex); ok {
			parts = append(parts, z.Re, z.Im)
		} else {
			parts = append(parts, s.Decode(value))
		}
	}
	if len(parts) == 0 {
		s.Failf("%s needs an operand", s.Op.Name)
	}
	return parts
}

// assemble is the reverse of numbers, for the op's results.
func assemble(s *lower.Site, parts []*graph.Value) (results []lower.Value) {
	for _, t := range s.Op.ResultTypes {
		switch {
		case t.IsComplex() && len(parts) >= 2:
			results, parts = append(results, lower.Complex{Re: parts[0], Im: parts[1]}), parts[2:]
		case len(parts) >= 1:
			results, parts = append(results, s.Encode(parts[0], t)), parts[1:]
		}
	}
	return append(results, lower.Values(parts)...)
}

// pairsFor returns two tuples that a body combines, in the types of its parameters, which may be wider.
func pairsFor(s *lower.Site, body *graph.Block, operands []lower.Value) (first, second []*graph.Value) {
	args := numbers(s, operands)
	count := len(args) / 2
	if len(args) != 2*count || len(body.Params) != 2*count || len(body.Results) != count {
		s.Failf("%s needs a second operand, two parameters and a result of its body for each input", s.Op.Name)
	}
	for i, param := range body.Params {
		if result := body.Results[i%count]; !param.Equal(graph.Type{DType: result.DType}) || result.Rank() > 0 {
			s.Failf("the body of %s takes %s and gives %s, which are not scalars of one type", s.Op.Name, param.Type, result.Type)
		}
		args[i] = s.Convert(args[i], param.DType)
	}
	return s.SameShape(args[:count]...), s.SameShape(args[count:]...)
}

// calledBody returns the function that a custom call names, as the block of a region.
func calledBody(s *lower.Site) *syntax.Block {
	list, _ := s.Op.Attrs["called_computations"].(syntax.List)
	if len(list) != 1 {
		s.Failf("%s needs one function in called_computations", s.Op.Name)
	}
	at := withAttrs(s, syntax.Dict{"called_computations": list[0]})
	at.Op = at.Symbol("called_computations", lower.Function)
	return at.Region(0)
}

// withAttrs returns the site with other attributes.
func withAttrs(s *lower.Site, attrs syntax.Dict) *lower.Site {
	at, op := *s, *s.Op
	at.Op, op.Attrs = &op, attrs
	return &at
}

func mapBody(s *lower.Site) []*graph.Value {
	args := s.SameShape(numbers(s, s.Operands)...)
	if !slices.Equal(s.Ints("dimensions"), graph.AxisRange(0, args[0].Rank())) {
		s.Failf("%s must list each axis of %s in order", s.Op.Name, args[0].Type)
	}
	return s.ApplyBody(s.Body(), args...)
}

// sort is stable whether or not that is asked for.
func sort(s *lower.Site) []*graph.Value {
	axis := -1
	if s.Has("dimension") {
		axis = s.Int("dimension")
	}
	return sortBy(s, s.Operands, s.Body(), axis, nil)
}

// sortBy takes a comparator with two parameters in a row for each input. It keeps all elements unless told how many.
func sortBy(s *lower.Site, operands []lower.Value, comparator *graph.Block, axis int, keep *dim.Expr) []*graph.Value {
	inputs := s.SameShape(numbers(s, operands)...)
	if rank := inputs[0].Rank(); axis < -rank || axis >= rank || len(comparator.Params) != 2*len(inputs) {
		s.Failf("%s needs an axis of %s, and two parameters for each input", s.Op.Name, inputs[0].Type)
	}
	var left, right []int
	for _, operand := range operands {
		next, width := 2*len(left), len(lower.Parts(operand))
		left, right = append(left, graph.AxisRange(next, next+width)...), append(right, graph.AxisRange(next+width, next+2*width)...)
	}
	axis = (axis + inputs[0].Rank()) % inputs[0].Rank()
	if keep == nil {
		keep = &inputs[0].Shape[axis]
	}
	return s.SortBy(inputs, axis, *keep, s.Reordered(comparator, slices.Concat(left, right)))
}
