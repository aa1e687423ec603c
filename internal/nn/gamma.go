package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// bernoulli holds the Bernoulli numbers 2, 4, 6, ...
var bernoulli = []float64{
	1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730,
	7.0 / 6, -3617.0 / 510, 43867.0 / 798, -174611.0 / 330, 854513.0 / 138, -236364091.0 / 2730,
}

// leadingTerms is how many terms of a series are summed before an asymptotic one stands for the rest.
const leadingTerms = 10

// Lgamma returns the logarithm of the magnitude of the gamma function.
func (b Builder) Lgamma(x *graph.Value) *graph.Value { return b.inF64(x, lgamma) }

func lgamma(x term) term {
	a := x.abs()
	log, small := a.log(), a.lt(1)
	fromOne, fromTwo := a.sub(1).but(small, a), a.sub(2).but(small, a.sub(1))
	near := fromOne.mul(fromTwo).mul(fromTwo.polynomial(lgammaFit))
	stirling := a.sub(0.5).mul(log.sub(1)).add(a.square().under(1).polynomial(stirlingFit).div(a).add(math.Log(2*math.Pi)/2 - 0.5))
	y := stirling.but(a.lt(3), near).but(small, near.sub(log)).but(a.eq(1), 0)
	mirrored := x.halfTurns().sin().mul(a).abs().under(math.Pi).log().sub(y)
	return y.but(x.lt(-0x1p-60), mirrored).but(a.eq(inf), inf)
}

// halfTurns returns πx less whole multiples of π, which are taken off exactly.
func (x term) halfTurns() term { return x.sub(x.apply(graph.OpRound)).mul(math.Pi) }

// Digamma returns the derivative of Lgamma. It is NaN at the negative integers, and -1/x at zero.
func (b Builder) Digamma(x *graph.Value) *graph.Value { return b.inF64(x, digamma) }

func digamma(x term) term {
	a := x.but(x.lt(0), x.from(1))
	far := a.add(leadingTerms)
	coefficients := []float64{0}
	for i, number := range bernoulli[:8] {
		coefficients = append(coefficients, number/float64(2*i+2))
	}
	sum := far.square().under(1).polynomial(coefficients).add(far.under(0.5))
	for k := leadingTerms - 1; k > 0; k-- {
		sum = sum.add(a.add(k).under(1))
	}
	y, angle := far.log().sub(sum).sub(a.under(1)), x.halfTurns()
	return y.but(x.lt(0), y.sub(angle.cos().div(angle.sin()).mul(math.Pi)).but(x.isWhole(), nan))
}

// Polygamma returns derivative n of Digamma at x. It is NaN unless n is a whole number that is not negative.
func (b Builder) Polygamma(n, x *graph.Value) *graph.Value {
	return b.inF64(x, func(x term) term {
		n := b.wide(n)
		y := lgamma(n.add(1)).exp().apply(graph.OpRound).mul(zeta(n.add(1), x))
		return y.neg().but(n.isOdd(), y).but(n.eq(0), digamma(x)).but(n.lt(0).or(n.ne(n.floor())), nan)
	})
}

// Zeta returns Hurwitz's zeta function, the sum of (q + k)^-s for k from 0. It is NaN where that has no limit on the real line.
func (b Builder) Zeta(s, q *graph.Value) *graph.Value {
	return b.inF64(s, func(s term) term { return zeta(s, b.wide(q)) })
}

func zeta(s, q term) term {
	// The terms with a negative base are the difference of two more series. All three lie along a new axis.
	fraction, which := q.sub(q.floor()), s.repeated(3).positions()
	starts := q.but(q.lt(0), fraction).repeated(3).but(which.eq(1), q.apply(graph.OpCeil).sub(q).repeated(3)).but(which.eq(2), q.from(1).repeated(3))
	sums := positiveZeta(s.repeated(3), starts)
	below := sums.item(1).sub(sums.item(2))
	below = below.but(s.isOdd(), below.neg())
	y := sums.item(0).but(q.lt(0), sums.item(0).add(below))
	y = y.but(q.le(0).and(q.isWhole()), y.like(inf).but(s.isOdd(), nan))
	return y.but(q.le(0).and(s.ne(s.floor())), nan).but(s.eq(1), inf).but(s.lt(1), nan)
}

// positiveZeta is the formula of Euler and Maclaurin.
func positiveZeta(s, q term) term {
	bases := q.repeated(leadingTerms)
	powers := bases.add(bases.positions()).with(graph.OpPow, s.neg().repeated(leadingTerms))
	leading := s.b.term(s.b.ReduceWith(graph.OpAdd, powers.v, []int{0}))
	far := q.add(leadingTerms)
	step, series := far.square().under(1), s.like(0)
	for i, number := range slices.Backward(bernoulli) {
		series = series.mul(s.add(2*i + 1)).mul(s.add(2*i + 2)).mul(step).add(number / math.Gamma(float64(2*i+3)))
	}
	scale := far.with(graph.OpPow, s.from(1))
	rest := series.mul(s).mul(step).add(far.under(0.5)).add(s.sub(1).under(1))
	return leading.add(scale.mul(rest).but(scale.eq(0), 0))
}

// repeated returns copies of x along a new first axis.
func (x term) repeated(count int) term {
	return term{x.b, x.b.BroadcastTo(x.v, slices.Concat(dim.Fixed(count), x.v.Shape))}
}

// positions returns each element's index along the first axis, in f64.
func (x term) positions() term {
	return term{x.b, x.b.Iota(graph.Type{DType: tensor.F64, Shape: x.v.Shape}, 0)}
}

// item returns what lies at one index of the first axis.
func (x term) item(i int) term {
	return term{x.b, x.b.AssumeShape(x.b.SliceAxis(x.v, 0, dim.Const(i), dim.Const(1)), x.v.Shape[1:])}
}
