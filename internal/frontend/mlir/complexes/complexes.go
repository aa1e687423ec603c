package complexes

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"complex.constant": rule(constantForm, 0, constant),
	"complex.create":   as("stablehlo.complex", 2, ofParts),
	"complex.bitcast":  rule(plain, 1, bitcast),

	"complex.re":    as("stablehlo.real", 1, giving(partOf)),
	"complex.im":    as("stablehlo.imag", 1, giving(partOf)),
	"complex.abs":   as("stablehlo.abs", 1, giving(partOf)),
	"complex.angle": rule(giving(partOf), 1, angle),
	"complex.eq":    rule(giving(truthOf), 2, equal),
	"complex.neq":   rule(giving(truthOf), 2, func(s *lower.Site) lower.Value { return s.Apply(graph.OpNot, s.Decode(equal(s))) }),

	"complex.add":   as("stablehlo.add", 2, plain),
	"complex.sub":   as("stablehlo.subtract", 2, plain),
	"complex.mul":   as("stablehlo.multiply", 2, plain),
	"complex.div":   as("stablehlo.divide", 2, plain),
	"complex.pow":   as("stablehlo.power", 2, plain),
	"complex.atan2": as("stablehlo.atan2", 2, plain),
	"complex.powi":  rule(giving(func(t *syntax.Type) *syntax.Type { return t }), 2, wholePower),

	"complex.conj":  as("chlo.conj", 1, plain),
	"complex.neg":   as("stablehlo.negate", 1, plain),
	"complex.sign":  as("stablehlo.sign", 1, plain),
	"complex.sqrt":  as("stablehlo.sqrt", 1, plain),
	"complex.rsqrt": as("stablehlo.rsqrt", 1, plain),
	"complex.exp":   as("stablehlo.exponential", 1, plain),
	"complex.expm1": as("stablehlo.exponential_minus_one", 1, plain),
	"complex.log":   as("stablehlo.log", 1, plain),
	"complex.log1p": as("stablehlo.log_plus_one", 1, plain),
	"complex.sin":   as("stablehlo.sine", 1, plain),
	"complex.cos":   as("stablehlo.cosine", 1, plain),
	"complex.tan":   as("stablehlo.tan", 1, plain),
	"complex.tanh":  as("stablehlo.tanh", 1, plain),
}}

func rule(form syntax.Form, operands int, f func(s *lower.Site) lower.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: operands, Lower: func(s *lower.Site) []lower.Value { return []lower.Value{f(s)} }}.Whole()
}

func as(op string, operands int, form syntax.Form) lower.Rule {
	return rule(form, operands, func(s *lower.Site) lower.Value { return s.As(op, s.Operands...)[0] })
}

// plain passes over fastmath flags, which only permit shortcuts.
var plain = syntax.Format("operands (? fastmath $fastmath ?) attrs : types")

var constantForm = syntax.Format("$value attrs : types")

func partOf(t *syntax.Type) *syntax.Type { return t.Stored() }

func truthOf(*syntax.Type) *syntax.Type { return syntax.NamedType("i1") }

// giving returns the form in which the result's type follows from the first operand's.
func giving(result func(operand *syntax.Type) *syntax.Type) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		if plain(p, op); len(op.OperandTypes) > 0 {
			op.ResultTypes = []*syntax.Type{result(op.OperandTypes[0])}
		}
	}
}

func ofParts(p *syntax.Parser, op *syntax.Op) {
	plain(p, op)
	for i, t := range op.OperandTypes {
		op.OperandTypes[i] = partOf(t)
	}
}

func constant(s *lower.Site) lower.Value { return s.ComplexLiteral(s.Op.Attrs["value"], s.Result()) }

func angle(s *lower.Site) lower.Value {
	z := s.ComplexArgs()[0]
	return s.Atan2(z.Im, z.Re)
}

func equal(s *lower.Site) lower.Value {
	args := s.ComplexArgs()
	return s.ComplexEqual(args[0], args[1])
}

func wholePower(s *lower.Site) lower.Value {
	s.Need(tensor.DType.IsInteger, s.Arg(1))
	exponent := lower.Complex(s.AsComplex(s.Convert(s.Arg(1), s.Result().Held())))
	s.Op = new(*s.Op)
	s.Op.OperandTypes = []*syntax.Type{s.Op.OperandTypes[0], s.Result()}
	return s.As("stablehlo.power", s.Operands[0], exponent)[0]
}

// bitcast goes between a complex number and a real one of the same width, whose low bits are the real part.
func bitcast(s *lower.Site) lower.Value {
	parts, to := s.Flatten(s.Operands), s.Result().Held()
	switch {
	case len(parts) == 2 && s.Result().IsComplex():
		return lower.EachPart(s.Operands[0], func(part *graph.Value) *graph.Value { return s.Bitcast(part, to) })
	case len(parts) == 2 && to.Bits() == 2*parts[0].DType.Bits():
		half := func(i int) *graph.Value {
			return s.Convert(s.WithSign(parts[i], false), lower.IntegerType(to.Bits(), false))
		}
		return s.Bitcast(s.Apply(graph.OpOr, half(0), s.WithNumber(graph.OpShl, half(1), float64(to.Bits()/2))), to)
	case len(parts) == 1 && parts[0].DType.Bits() == 2*to.Bits():
		half := func(bits *graph.Value) *graph.Value {
			return s.Bitcast(s.Convert(bits, lower.IntegerType(to.Bits(), false)), to)
		}
		bits := s.WithSign(s.Arg(0), false)
		return lower.Complex{Re: half(bits), Im: half(s.WithNumber(graph.OpShr, bits, float64(to.Bits())))}
	}
	s.Failf("%s cannot make %s of %s", s.Op.Name, s.Result(), s.Op.OperandTypes[0])
	return nil
}
