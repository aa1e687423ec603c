package tosa

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// site adds what TOSA's ops share.
type site struct{ *lower.Site }

// whole returns the rule for an op that takes its operands as they are.
func whole(form syntax.Form, operands int, f func(site) []lower.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: operands, Lower: func(s *lower.Site) []lower.Value { return f(site{s}) }}.Whole()
}

// op returns the rule for an op that gives one tensor. It sees narrow types as wider ones, and quantised ones as their codes.
func op(operands int, f func(site) *graph.Value) lower.Rule {
	return opOfSeveral(operands, func(s site) []*graph.Value { return []*graph.Value{f(s)} })
}

func opOfSeveral(operands int, f func(site) []*graph.Value) lower.Rule {
	return whole(form, operands, func(s site) []lower.Value {
		s.unwrapOperands()
		results := lower.Values(f(s))
		for i, t := range s.Op.ResultTypes[:min(len(results), len(s.Op.ResultTypes))] {
			if x := results[i].(*graph.Value); t.Scalar().Quant != nil {
				results[i] = lower.FromParts(t, x)
			} else {
				results[i] = s.Encode(x, t)
			}
		}
		return results
	})
}

func (s site) unwrapOperands() {
	for i, operand := range s.Operands {
		if e, ok := operand.(lower.Encoded); ok && e.Element.Quant != nil {
			s.Operands[i] = e.Codes
		} else if ok {
			s.Operands[i] = s.Decode(e)
		}
	}
}

// resultType returns the element type in which the op gives its result.
func (s site) resultType() tensor.DType {
	t := s.Result()
	if t.Held() == tensor.Invalid || t.IsComplex() {
		s.Unsupportedf("type %s", t)
	}
	if t.NarrowFloat() != "" {
		return tensor.F32
	}
	return t.Held()
}

// ranked returns an operand that must have a rank.
func (s site) ranked(i, rank int) *graph.Value {
	x := s.Arg(i)
	if x.Rank() != rank {
		s.Failf("operand %d of %s is %s, but must have rank %d", i, s.Op.Name, x.Type, rank)
	}
	return x
}

// scalar returns an operand of one element, with rank 0.
func (s site) scalar(i int) *graph.Value {
	x := s.Arg(i)
	s.RequireEqual(x.Shape.Count(), dim.Const(1), "operand ", i, " of ", s.Op.Name, " must have one element, not shape ", x.Shape)
	return s.AssumeShape(x, nil)
}

// axis returns the attribute of that name, which is an axis of the first operand.
func (s site) axis() int {
	axis, x := s.Int("axis"), s.Args()[0]
	if axis < 0 || axis >= x.Rank() {
		s.Failf("%s has no axis %d", x.Type, axis)
	}
	return axis
}

// list returns an attribute of so many integers.
func (s site) list(name string, length int) []int {
	list := s.Ints(name)
	if len(list) != length {
		s.Failf("the attribute %s of %s must have %d numbers, not %d", name, s.Op.Name, length, len(list))
	}
	return list
}

// flag returns a boolean attribute, which is false if absent.
func (s site) flag(name string) bool { return s.Has(name) && s.Enum(name, "false", "true") == "true" }

func (s site) ignoresNaN(x *graph.Value) bool {
	return s.Has("nan_mode") && s.Enum("nan_mode", "PROPAGATE", "IGNORE") == "IGNORE" && x.DType.IsFloat()
}

func isZero(x *graph.Value) bool { return x.Splat() != nil && x.Splat().Float(0) == 0 }

// offset converts x to a type, and adds or subtracts a zero point there.
func (s site) offset(op graph.Op, x, zero *graph.Value, to tensor.DType) *graph.Value {
	if x = s.Convert(x, to); isZero(zero) {
		return x
	}
	return s.Apply(op, x, s.Fill(s.Convert(zero, to), x.Shape))
}

// centred returns x less the zero point that an operand holds, in a wider type.
func (s site) centred(x *graph.Value, zeroOperand int, to tensor.DType) *graph.Value {
	zero := s.scalar(zeroOperand)
	if zero.DType.Bits() == x.DType.Bits() && x.DType.IsUnsigned() { // converters write it signless
		zero = s.WithSign(zero, false)
	}
	return s.offset(graph.OpSub, x, zero, to)
}

// saturate converts wide integers to a type of up to 32 bits.
func (s site) saturate(x *graph.Value, to tensor.DType) *graph.Value {
	if !to.IsInteger() || to.Bits() >= x.DType.Bits() {
		return s.Convert(x, to)
	}
	return s.Convert(s.Clamp(x, s.Identity(graph.OpMax, to).Splat().Float(0), s.Identity(graph.OpMin, to).Splat().Float(0)), to)
}
