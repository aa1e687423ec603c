package stablehlo

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// matrices are real ones, or the two parts of complex ones.
type matrices []*graph.Value

func matricesOf(s *lower.Site, operand int) matrices {
	m := numbers(s, s.Operands[operand:operand+1])
	if m[0].Rank() < 2 || !m[0].DType.IsFloat() {
		s.Failf("%s is not a matrix of floats", m[0].Type)
	}
	return m
}

func (m matrices) each(f func(*graph.Value) *graph.Value) matrices {
	result := make(matrices, len(m))
	for i, part := range m {
		result[i] = f(part)
	}
	return result
}

func (m matrices) conjugate(s *lower.Site) matrices {
	if len(m) == 1 {
		return m
	}
	return matrices{m[0], s.Apply(graph.OpNeg, m[1])}
}

func cholesky(s *lower.Site) []*graph.Value { return factorize(s, isSet(s, "lower")) }

// factorize needs no conjugates for an upper triangle: the transpose of UᴴU is Uᵀ times its own adjoint.
func factorize(s *lower.Site, isLower bool) matrices {
	a := matricesOf(s, 0)
	if !isLower {
		a = a.each(s.Flip)
	}
	if len(a) == 1 {
		a[0] = s.Cholesky(a[0])
	} else {
		a[0], a[1] = s.CholeskyOfComplex(a[0], a[1])
	}
	if !isLower {
		return a.each(s.Flip)
	}
	return a
}

// system describes op(a) x = b, or x op(a) = b.
type system struct{ left, lower, unit, transposed, conjugated bool }

func triangularSolve(s *lower.Site) []*graph.Value {
	op := s.Enum("transpose_a", "TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT")
	if op == "TRANSPOSE_INVALID" {
		s.Failf("the attribute transpose_a of %s is not valid", s.Op.Name)
	}
	return solve(s, system{isSet(s, "left_side"), isSet(s, "lower"), isSet(s, "unit_diagonal"), op != "NO_TRANSPOSE", op == "ADJOINT"})
}

// solve turns a system by views into one with a lower triangle on the left.
func solve(s *lower.Site, how system) matrices {
	a, y := matricesOf(s, 0), matricesOf(s, 1)
	if len(a) != len(y) {
		s.Failf("only one operand of %s is complex", s.Op.Name)
	}
	if how.conjugated {
		a = a.conjugate(s)
	}
	if how.transposed == how.left {
		a, how.lower = a.each(s.Flip), !how.lower
	}
	flip := func(x *graph.Value) *graph.Value {
		if how.left {
			return x
		}
		return s.Flip(x)
	}
	upsideDown := func(x *graph.Value) *graph.Value {
		if how.lower {
			return x
		}
		return s.Reverse(x, x.Rank()-2)
	}
	a, y = a.each(upsideDown).each(s.Flip).each(upsideDown).each(s.Flip), y.each(flip).each(upsideDown)
	if len(a) == 1 {
		y[0] = s.SolveLower(a[0], y[0], how.unit)
	} else {
		y[0], y[1] = s.SolveLowerOfComplex([2]*graph.Value(a), [2]*graph.Value(y), how.unit)
	}
	return y.each(upsideDown).each(flip)
}

// lapackCholesky also gives a status for each matrix, which is not 0 if it is not positive definite.
// JAX masks the other triangle, where LAPACK leaves the input.
func lapackCholesky(s *lower.Site) []*graph.Value {
	isLower := backendConfig(s).Int("uplo") == 'L'
	factor, input := factorize(s, isLower), matricesOf(s, 0)
	rank, diagonal := factor[0].Rank(), int64(-1)
	if isLower {
		diagonal = 1
	}
	failed := s.ReduceWith(graph.OpOr, s.IsNaN(factor[0]), []int{rank - 2, rank - 1})
	for i, part := range factor {
		factor[i] = s.Apply(graph.OpAdd, part, s.Triangle(input[i], s.Integer(tensor.I64, diagonal), isLower))
	}
	return append(factor, s.Convert(failed, tensor.I32))
}

func lapackSolve(s *lower.Site) []*graph.Value {
	c := backendConfig(s)
	return solve(s, system{c.Int("side") == 'L', c.Int("uplo") == 'L', c.Int("diag") == 'U', c.Int("trans_x") != 'N', c.Int("trans_x") == 'C'})
}
