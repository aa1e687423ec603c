package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// ComplexArgs returns the operands, which must be complex and of one type.
func (s *Site) ComplexArgs() []nn.Complex {
	for i, operand := range s.Operands {
		if _, ok := operand.(Complex); !ok || !sameElements(s.Op.OperandTypes[i], s.Op.OperandTypes[0]) {
			s.Failf("the operands of %s must be complex and of one type, but one is %s", s.Op.Name, describe(operand))
		}
	}
	var args []nn.Complex
	for parts := range slices.Chunk(s.SameShape(s.Flatten(s.Operands)...), 2) {
		args = append(args, nn.Complex{Re: parts[0], Im: parts[1]})
	}
	return args
}

// ComplexUnary is the complex meaning of an elementwise op with one operand.
func ComplexUnary(f func(nn.Builder, nn.Complex) nn.Complex) func(*Site) []Value {
	return func(s *Site) []Value { return []Value{Complex(f(s.Builder, s.ComplexArgs()[0]))} }
}

// ComplexBinary is the complex meaning of an elementwise op with two operands.
func ComplexBinary(f func(b nn.Builder, z, w nn.Complex) nn.Complex) func(*Site) []Value {
	return func(s *Site) []Value {
		args := s.ComplexArgs()
		return []Value{Complex(f(s.Builder, args[0], args[1]))}
	}
}

// As lowers the op by the rule of another, with other operands of the declared element types.
func (s *Site) As(name string, operands ...Value) []Value {
	at, op := *s, *s.Op
	op.Name, at.Op, at.Operands = name, &op, operands
	return at.apply(s.importer.Ops[name])
}

// AsReal lowers an op that has complex types and one result, as if it had the types of their parts.
func (s *Site) AsReal(operands ...Value) Value {
	at := *s
	at.Op = retyped(s.Op, func(t *syntax.Type) *syntax.Type {
		if !t.IsComplex() {
			return t
		}
		return partType(t)
	})
	return at.Conform("result", at.As(s.Op.Name, operands...), at.Op.ResultTypes)[0]
}

// RealPart returns that of a complex value, and any other value itself.
func RealPart(value Value) Value {
	if z, ok := value.(Complex); ok {
		return z.Re
	}
	return value
}

// ComplexLiteral returns the scalar that two numbers give, of a complex type.
func (s *Site) ComplexLiteral(parts syntax.Attr, t *syntax.Type) Complex {
	list, _ := parts.(syntax.List)
	if len(list) != 2 || !t.IsComplex() {
		s.Failf("the value of %s is not a complex number of type %s", s.Op.Name, t)
	}
	part := func(a syntax.Attr) *graph.Value { return s.Literal(a, t.Scalar().Params[0]) }
	return Complex{part(list[0]), part(list[1])}
}
