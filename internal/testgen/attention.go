package testgen

import (
	"fmt"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	maskOption = option{"mask", []string{"none", "boolean", "additive", "causal"}}
	// A model may divide by the sum before or after the second product.
	normalizeOption = option{"normalize", []string{"weights", "result"}}
)

var attention = kind{
	name: "attention", options: []option{maskOption, normalizeOption},
	types: []typePair{
		{tensor.F32, tensor.F32}, {tensor.F32, tensor.F32}, {tensor.F32, tensor.F32}, {tensor.F32, tensor.F32},
		{tensor.F16, tensor.F32}, {tensor.BF16, tensor.F32}, {tensor.F32, tensor.F64}, {tensor.F64, tensor.F64},
	},
	small: smallAttentions, large: largeAttentions, pose: poseAttention,
}

const (
	largestElement = 2
	// scoreScale is a power of two, so scores are exact, and small, so that every key has a weight that shows.
	scoreScale = 0.125
	// hiddenScore is finite, so a query that sees no key weighs them all alike.
	hiddenScore = -1 << 30
)

// poseAttention takes the batch, the queries, the keys, the size of a key and that of a value.
func poseAttention(v variant, sizes []int, dynamic bool) problem {
	var p problem
	add := func(name string, dtype tensor.DType, low, high int, axes ...int) value {
		in := input{name: name, dtype: dtype, low: low, high: high}
		for _, n := range pick(sizes, axes) {
			in.shape = append(in.shape, size{n, dynamic})
		}
		p.inputs = append(p.inputs, in)
		return in.value
	}
	queries := add("%queries", v.operand, -largestElement, largestElement, 0, 1, 3)
	keys := add("%keys", v.operand, -largestElement, largestElement, 0, 2, 3)
	values := add("%values", v.operand, -largestElement, largestElement, 0, 2, 4)

	b, mask := &p.body, v.values[maskOption.key]
	scalar := func(x float64) value { return b.constant(v.accumulator, nil, fmt.Sprintf("%.3f", x)) }
	scores := b.dot(v.accumulator, queries, keys, 2, 2)
	scores = b.apply("multiply", scores, b.broadcast(scalar(scoreScale), scores))
	hideUnless := func(seen value) value {
		return b.apply("select", seen, scores, b.broadcast(scalar(hiddenScore), scores))
	}
	p.checker, p.settings = "attention", []int{0}
	switch mask {
	case "boolean":
		scores, p.checker = hideUnless(add("%mask", tensor.Bool, 0, 1, 0, 1, 2)), "attention_boolean"
	case "additive":
		scores, p.checker = b.apply("add", scores, add("%mask", v.accumulator, -2*largestElement, 0, 0, 1, 2)), "attention_additive"
	case "causal":
		scores, p.settings = hideUnless(b.op(tensor.Bool, scores.shape, "compare GE,", "", b.indices(scores, 1), b.indices(scores, 2))), []int{1}
	}
	weights := b.apply("exponential", b.apply("subtract", scores, b.broadcast(b.reduceRows("maximum", scores, scalar(hiddenScore)), scores)))
	sums := b.reduceRows("add", weights, scalar(0))
	normalize := func(x value) value { return b.apply("divide", x, b.broadcast(sums, x)) }
	values = b.op(v.accumulator, values.shape, "convert", "", values)
	if v.values[normalizeOption.key] == "weights" {
		p.result = b.dot(v.accumulator, normalize(weights), values, 2, 1)
	} else {
		p.result = normalize(b.dot(v.accumulator, weights, values, 2, 1))
	}
	return p
}

// attentionBound returns the greatest error of a correct result.
//
// Scores and their differences are exact. In units of the rounding error u, an
// exponential within 3 ULP is off by 6, in the numerator and in the denominator.
// The denominator's sum adds keys-1, the numerator's products and sum add keys,
// and a division, perhaps by way of a reciprocal, adds 2. These r roundings move
// each term by at most ru/(1-ru) of itself, and the terms' magnitudes add up to
// no more than the largest value. The checker makes as many errors in f64, and
// one more when it rounds to the result's type.
func attentionBound(dtype tensor.DType, keys int) float64 {
	roundings := float64(2*keys + 13)
	relative := (roundings+1)*math.Ldexp(1, -precision[dtype]) + roundings*math.Ldexp(1, -precision[tensor.F64])
	return largestElement * relative / (1 - relative)
}

func checkAttention(settings []int, got *tensor.Tensor, inputs []*tensor.Tensor) error {
	causal, masks := settings[0] != 0, inputs[3:]
	batch, queries, depth, keys, width := inputs[0].Dim(0), inputs[0].Dim(1), inputs[0].Dim(2), inputs[2].Dim(1), inputs[2].Dim(2)
	if keys == 0 || inputs[2].Dim(0) != batch || !slices.Equal(inputs[1].Shape(), []int{batch, keys, depth}) ||
		len(masks) > 0 && !slices.Equal(masks[0].Shape(), []int{batch, queries, keys}) {
		return errMisfit
	}
	want, err := tensor.New(got.DType(), batch, queries, width)
	if err != nil {
		return err
	}
	q, k, v := integers(inputs[0]), integers(inputs[1]), integers(inputs[2])
	weights := make([]float64, keys)
	for row := range batch * queries {
		firstKey := row / queries * keys
		for j := range weights {
			weights[j] = scoreScale * float64(dotProduct(q[row*depth:][:depth], k[(firstKey+j)*depth:][:depth]))
			switch at := row*keys + j; {
			case causal && j > row%queries, len(masks) > 0 && masks[0].DType() == tensor.Bool && masks[0].Int(at) == 0:
				weights[j] = hiddenScore
			case len(masks) > 0 && masks[0].DType() != tensor.Bool:
				weights[j] += masks[0].Float(at)
			}
		}
		softmax(weights)
		for column := range width {
			sum := 0.0
			for j, weight := range weights {
				sum += weight * float64(v[(firstKey+j)*width+column])
			}
			want.SetFloat(row*width+column, sum)
		}
	}
	return tensor.Compare(got, want, tensor.Tolerance{Abs: attentionBound(got.DType(), keys)})
}

func softmax(x []float64) {
	largest, sum := slices.Max(x), 0.0
	for i := range x {
		x[i] = math.Exp(x[i] - largest)
		sum += x[i]
	}
	for i := range x {
		x[i] /= sum
	}
}
