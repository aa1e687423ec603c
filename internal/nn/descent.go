package nn

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Descent is what every step of gradient descent starts from.
type Descent struct {
	Rate, Step  *graph.Value // scalars; the first step is 0
	X, Gradient *graph.Value
	Decay       float64 // this much of X is added to the gradient
}

// Adagrad returns the next parameters, and the next sum of squared gradients.
func (b Builder) Adagrad(s Descent, squares *graph.Value, slowing, epsilon float64) (x, nextSquares *graph.Value) {
	squares = b.Apply(graph.OpAdd, squares, b.Square(b.decayedGradient(s)))
	factor := b.Reciprocal(b.WithNumber(graph.OpAdd, b.Scale(b.Convert(s.Step, tensor.F64), slowing), 1))
	return b.descend(s, factor, b.overRoot(b.decayedGradient(s), squares, epsilon)), squares
}

// Adam returns the next parameters, and the next running means of the gradient and of its square.
func (b Builder) Adam(s Descent, mean, squares *graph.Value, alpha, beta, epsilon float64) (x, nextMean, nextSquares *graph.Value) {
	mean = b.Blend(mean, b.decayedGradient(s), alpha)
	squares = b.Blend(squares, b.Square(b.decayedGradient(s)), beta)
	bias := func(rate float64) *graph.Value { return b.oneMinus(b.Pow(b.Scalar(tensor.F64, rate), s.Step)) }
	factor := b.afterFirstStep(s, b.Apply(graph.OpDiv, b.Apply(graph.OpSqrt, bias(beta)), bias(alpha)))
	return b.descend(s, factor, b.overRoot(mean, squares, epsilon)), mean, squares
}

// Momentum returns the next parameters and the next velocity, which is alpha times
// the last plus beta times the gradient. Nesterov's method looks a step ahead.
func (b Builder) Momentum(s Descent, velocity *graph.Value, alpha, beta float64, nesterov bool) (x, nextVelocity *graph.Value) {
	push := b.ApplyFrom(graph.OpMul, b.decayedGradient(s), b.afterFirstStep(s, b.Scalar(tensor.F64, beta)), 0)
	velocity = b.Apply(graph.OpAdd, b.Scale(velocity, alpha), push)
	direction := velocity
	if nesterov {
		direction = b.Apply(graph.OpAdd, b.decayedGradient(s), b.Scale(velocity, alpha))
	}
	return b.descend(s, b.Scalar(tensor.F64, 1), direction), velocity
}

// Blend returns keep*old + (1-keep)*fresh, in the type and shape of old.
func (b Builder) Blend(old, fresh *graph.Value, keep float64) *graph.Value {
	return b.inFloat(old, func(old *graph.Value) *graph.Value {
		return b.ApplyFrom(graph.OpAdd, b.Scale(old, keep), b.Scale(fresh, 1-keep), 0)
	})
}

func (b Builder) decayedGradient(s Descent) *graph.Value {
	return b.Apply(graph.OpAdd, b.Scale(s.X, s.Decay), s.Gradient)
}

// afterFirstStep returns a scalar factor, but 1 in the first step.
func (b Builder) afterFirstStep(s Descent, factor *graph.Value) *graph.Value {
	return b.Apply(graph.OpSelect, b.WithNumber(graph.OpLe, s.Step, 0), b.Like(factor, 1), factor)
}

func (b Builder) overRoot(x, squares *graph.Value, epsilon float64) *graph.Value {
	return b.Apply(graph.OpDiv, x, b.WithNumber(graph.OpAdd, b.Apply(graph.OpSqrt, squares), epsilon))
}

// descend moves the parameters against a direction, by the rate times a scalar factor.
func (b Builder) descend(s Descent, factor, direction *graph.Value) *graph.Value {
	return b.Apply(graph.OpSub, s.X, b.ApplyFrom(graph.OpMul, direction, b.ApplyFrom(graph.OpMul, factor, s.Rate, 0), 0))
}
