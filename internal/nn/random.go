package nn

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A RandomKey decides a stream of random numbers. It is two u32 scalars. Each
// number depends only on the key and its own position, so any target and any
// number of threads draw the same.
type RandomKey [2]*graph.Value

// NewKey returns the key for a seed.
func (b Builder) NewKey(seed uint64) RandomKey {
	return RandomKey{b.Integer(tensor.U32, int64(seed&math.MaxUint32)), b.Integer(tensor.U32, int64(seed>>32))}
}

// DeriveKey returns a key that is unrelated for each value of an i64 scalar.
func (b Builder) DeriveKey(key RandomKey, number *graph.Value) RandomKey {
	return b.threefry(key, number)
}

// threefry encrypts each element of an i64 tensor with Threefry-2x32 of 20 rounds,
// from "Parallel random numbers: as easy as 1, 2, 3" by Salmon and others.
func (b Builder) threefry(key RandomKey, counter *graph.Value) [2]*graph.Value {
	const parity = 0x1BD11BDA
	rotations := [2][4]float64{{13, 15, 26, 6}, {17, 29, 16, 24}}
	keys := [3]*graph.Value{key[0], key[1], b.WithNumber(graph.OpXor, b.Apply(graph.OpXor, key[0], key[1]), parity)}
	x, y := b.Convert(counter, tensor.U32), b.Convert(b.WithNumber(graph.OpShr, counter, 32), tensor.U32)
	inject := func(i int) {
		x = b.Elementwise(graph.OpAdd, x, keys[i%3])
		y = b.WithNumber(graph.OpAdd, b.Elementwise(graph.OpAdd, y, keys[(i+1)%3]), float64(i))
	}
	inject(0)
	for i := range 5 {
		for _, bits := range rotations[i%2] {
			x = b.Apply(graph.OpAdd, x, y)
			y = b.Apply(graph.OpXor, x, b.Apply(graph.OpOr, b.WithNumber(graph.OpShl, y, bits), b.WithNumber(graph.OpShr, y, 32-bits)))
		}
		inject(i + 1)
	}
	return [2]*graph.Value{x, y}
}

// fractions returns two tensors of numbers in [0, 1): f64 if t is, and otherwise f32.
func (b Builder) fractions(key RandomKey, t graph.Type) (pair [2]*graph.Value) {
	if !t.DType.IsFloat() {
		b.Failf("cannot draw random numbers of type %s", t.DType)
	}
	top := func(word *graph.Value, bits int, dtype tensor.DType) *graph.Value {
		whole := b.Bitcast(b.WithNumber(graph.OpShr, word, float64(32-bits)), tensor.I32)
		return b.Scale(b.Convert(whole, dtype), math.Ldexp(1, -bits))
	}
	position := b.flatPositions(t.Shape)
	first := b.threefry(key, position)
	if t.DType != tensor.F64 {
		return [2]*graph.Value{top(first[0], 24, tensor.F32), top(first[1], 24, tensor.F32)}
	}
	for i, words := range [][2]*graph.Value{first, b.threefry(key, b.Apply(graph.OpNot, position))} {
		pair[i] = b.Apply(graph.OpAdd, top(words[0], 26, tensor.F64), b.Scale(top(words[1], 27, tensor.F64), 0x1p-26))
	}
	return pair
}

// Uniform draws floats from low up to, but not including, high.
func (b Builder) Uniform(key RandomKey, t graph.Type, low, high float64) *graph.Value {
	fraction := b.fractions(key, t)[0]
	// Unlike high - low, neither term can overflow.
	y := b.Convert(b.Apply(graph.OpAdd, b.Scale(b.oneMinus(fraction), low), b.Scale(fraction, high)), t.DType)
	inside := b.Apply(graph.OpEq, b.WithNumber(graph.OpLt, y, high), b.Apply(graph.OpLt, b.Like(y, low), y))
	return b.Apply(graph.OpSelect, inside, y, b.Like(y, low)) // rounding may have reached an end
}

// Normal draws floats from a normal distribution, by the method of Box and Muller.
func (b Builder) Normal(key RandomKey, t graph.Type, mean, deviation float64) *graph.Value {
	pair := b.fractions(key, t)
	radius := b.Apply(graph.OpSqrt, b.Scale(b.Apply(graph.OpLog, b.oneMinus(pair[0])), -2))
	standard := b.Apply(graph.OpMul, radius, b.Apply(graph.OpCos, b.Scale(pair[1], 2*math.Pi)))
	return b.Convert(b.WithNumber(graph.OpAdd, b.Scale(standard, deviation), mean), t.DType)
}

// Bernoulli draws bools that are true with the given probabilities.
func (b Builder) Bernoulli(key RandomKey, probabilities *graph.Value) *graph.Value {
	fraction := b.fractions(key, probabilities.Type)[0]
	return b.Apply(graph.OpLt, fraction, b.Convert(probabilities, fraction.DType))
}

// Categorical draws [batch, samples] i64 classes, by the logarithms of their relative
// probabilities in [batch, classes]. It takes the largest after adding Gumbel noise.
func (b Builder) Categorical(key RandomKey, logits *graph.Value, samples dim.Expr) *graph.Value {
	if logits.Rank() != 2 {
		b.Failf("%s is not a matrix", logits.Type)
	}
	shape := dim.Shape{logits.Shape[0], samples, logits.Shape[1]}
	fraction := b.WithNumber(graph.OpMax, b.fractions(key, graph.Type{DType: logits.DType, Shape: shape})[0], 0x1p-60)
	noise := b.Apply(graph.OpLog, b.Apply(graph.OpNeg, b.Apply(graph.OpLog, fraction)))
	scores := b.Broadcast(b.lessMax(b.Widen(logits), []int{1}), shape, []int{0, 2})
	return b.ArgExtreme(graph.OpMax, b.Apply(graph.OpSub, scores, noise), 2, false)
}

// Dropout zeroes each element with the probability that a scalar gives, and scales
// up the others to keep the mean. It also returns where elements were kept.
func (b Builder) Dropout(key RandomKey, x, ratio *graph.Value) (y, kept *graph.Value) {
	ratio = b.Widen(ratio)
	kept = b.Apply(graph.OpNot, b.Bernoulli(key, b.Fill(ratio, x.Shape)))
	return b.inFloat(x, func(x *graph.Value) *graph.Value {
		scaled := b.ApplyFrom(graph.OpDiv, x, b.oneMinus(b.Convert(ratio, x.DType)), 0)
		return b.Apply(graph.OpSelect, kept, scaled, b.Like(x, 0))
	}), kept
}
