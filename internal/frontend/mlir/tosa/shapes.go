package tosa

import (
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// The value of a !tosa.shape is a dim.Shape, so shape ops leave nothing to compute but sizes.

const (
	maxShapeLength = 2 * graph.MaxRank // as a padding has
	maxExponent    = 30
)

func (s site) shape(operand int) dim.Shape {
	shape, ok := s.Operands[operand].(dim.Shape)
	if !ok {
		s.Failf("operand %d of %s must be a shape", operand, s.Op.Name)
	}
	return shape
}

func (s site) shapeOfLength(operand, length int) dim.Shape {
	shape := s.shape(operand)
	if len(shape) != length {
		s.Failf("operand %d of %s must have %d sizes, not %d", operand, s.Op.Name, length, len(shape))
	}
	return shape
}

func (s site) fixedShape(operand, length int) []int {
	sizes, fixed := s.shapeOfLength(operand, length).Ints()
	if !fixed {
		s.Unsupportedf("%s with a dynamic size in operand %d", s.Op.Name, operand)
	}
	return sizes
}

func shapeOp(operands int, f func(site) dim.Shape) lower.Rule {
	return whole(form, operands, func(s site) []lower.Value {
		s.unwrapOperands()
		return []lower.Value{f(s)}
	})
}

func onSizes(f func(s site, x, y dim.Expr) dim.Expr) lower.Rule {
	return shapeOp(2, func(s site) (result dim.Shape) {
		x := s.shape(0)
		for i, y := range s.shapeOfLength(1, len(x)) {
			result = append(result, s.Abridge(f(s, x[i], y)))
		}
		return result
	})
}

func division(divide func(x, y dim.Expr) dim.Expr) func(s site, x, y dim.Expr) dim.Expr {
	return func(s site, x, y dim.Expr) dim.Expr {
		s.Require(dim.Min(x, y.Plus(-1)), s.Op.Name, " cannot divide ", x, " by ", y)
		return divide(x, y)
	}
}

// onFixedSizes applies a function whose domain is from least to most.
func onFixedSizes(least, most int64, f func(int64) int) lower.Rule {
	return shapeOp(1, func(s site) (result dim.Shape) {
		for _, size := range s.fixedShape(0, len(s.shape(0))) {
			if int64(size) < least || int64(size) > most {
				s.Failf("%s does not take %d", s.Op.Name, size)
			}
			result = append(result, dim.Const(f(int64(size))))
		}
		return result
	})
}

func bitLength(n int64) int { return bits.Len64(uint64(n)) }

func concatShapes(s site) (result dim.Shape) {
	for i := range s.Operands {
		if result = append(result, s.shape(i)...); len(result) > maxShapeLength {
			s.Failf("a shape has more than the limit of %d sizes", maxShapeLength)
		}
	}
	return result
}

func sliceShape(s site) dim.Shape {
	number := func(operand int) int64 {
		known, ok := s.scalar(operand).Ints()
		if !ok || !known[0].IsConst() {
			s.Unsupportedf("%s with a start or size that is not a constant", s.Op.Name)
		}
		return known[0].Guess()
	}
	shape, start, size := s.shape(0), number(1), number(2)
	if min(start, size) < 0 || size > int64(len(shape))-start {
		s.Failf("the shape %s does not have %d sizes from %d", shape, size, start)
	}
	return shape[start : start+size]
}

func assertEqualShape(s site) []lower.Value {
	x := s.shape(0)
	y := s.shapeOfLength(1, len(x))
	for i := range x {
		fault := dim.Differ(x[i], y[i])
		if s.flag("allow_broadcast") {
			fault = dim.Min(fault, dim.Min(dim.Differ(x[i], dim.Const(1)), dim.Differ(y[i], dim.Const(1))))
		}
		s.Require(fault.Times(-1), "the shapes ", x, " and ", y, " differ")
	}
	return nil
}
