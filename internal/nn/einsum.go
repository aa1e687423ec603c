package nn

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Labelled is a tensor with a label for each axis.
type Labelled struct {
	*graph.Value
	Labels []rune
}

// Einsum multiplies tensors along the axes that share a label, and sums over the labels
// that the result lacks. A label that one tensor repeats takes its diagonal. Sizes of 1 broadcast.
func (b Builder) Einsum(operands []Labelled, result []rune) *graph.Value {
	e := einsum{Builder: b, sizes: map[rune]dim.Expr{}, uses: map[rune]int{}}
	terms := e.prepare(operands, result)
	for len(terms) > 1 {
		i, j := e.cheapestPair(terms)
		terms[i] = e.multiply(terms[i], terms[j], len(terms) == 2)
		terms = slices.Delete(terms, j, j+1)
	}
	return b.Convert(e.arrange(terms[0], result), operands[0].DType)
}

type einsum struct {
	Builder
	sizes map[rune]dim.Expr
	uses  map[rune]int // by the terms that are left, and by the result
}

// prepare gives terms with distinct labels of the full size, each of which occurs elsewhere too.
func (e einsum) prepare(operands []Labelled, result []rune) []Labelled {
	terms := make([]Labelled, len(operands))
	for i, x := range operands {
		if len(x.Labels) != x.Rank() || x.DType != operands[0].DType {
			e.Failf("operand %d is %s, not %s of rank %d", i+1, x.Type, operands[0].DType, len(x.Labels))
		}
		terms[i] = e.diagonal(x)
		for axis, label := range terms[i].Labels {
			size := terms[i].Shape[axis]
			if earlier, ok := e.sizes[label]; ok {
				size = dim.Broadcast(earlier, size)
			}
			e.sizes[label] = size
		}
	}
	for i, label := range result {
		if _, ok := e.sizes[label]; !ok || slices.Contains(result[:i], label) {
			e.Failf("the result's label %q is repeated or in no operand", label)
		}
	}
	e.count(result, 1)
	for i, x := range terms {
		terms[i] = e.stretch(x)
		e.count(terms[i].Labels, 1)
	}
	for i, x := range terms {
		terms[i] = e.sumLoneLabels(x)
	}
	return terms
}

func (e einsum) count(labels []rune, change int) {
	for _, label := range labels {
		e.uses[label] += change
	}
}

func (e einsum) diagonal(x Labelled) Labelled {
	var labels []rune
	var shape dim.Shape
	for axis, label := range x.Labels {
		if first := slices.Index(x.Labels, label); first < axis {
			e.RequireEqual(x.Shape[first], x.Shape[axis], "axes ", first, " and ", axis, " of ", x.Shape, " have no diagonal")
		} else {
			labels, shape = append(labels, label), append(shape, x.Shape[axis])
		}
	}
	if len(labels) == x.Rank() {
		return x
	}
	return Labelled{e.Gather(x.Value, graph.Pick(e.iotas(shape, 0, len(shape)), placesOf(x.Labels, labels))...), labels}
}

// stretch broadcasts a term. An axis that is known to be repeated is dropped instead.
func (e einsum) stretch(x Labelled) Labelled {
	var repeated []int
	for axis, label := range x.Labels {
		if x.Shape[axis].Is(1) && !e.sizes[label].Is(1) {
			repeated = append(repeated, axis)
		}
	}
	labels := graph.Pick(x.Labels, graph.OtherAxes(x.Rank(), repeated))
	return Labelled{e.BroadcastTo(e.Squeeze(x.Value, repeated), e.shape(labels)), labels}
}

func (e einsum) shape(labels []rune) dim.Shape {
	shape := make(dim.Shape, len(labels))
	for i, label := range labels {
		shape[i] = e.sizes[label]
	}
	return shape
}

func (e einsum) sumLoneLabels(x Labelled) Labelled {
	lone := slices.DeleteFunc(graph.AxisRange(0, x.Rank()), func(axis int) bool { return e.uses[x.Labels[axis]] > 1 })
	if len(lone) == 0 {
		return x
	}
	return Labelled{e.Sum(e.Widen(x.Value), lone), graph.Pick(x.Labels, graph.OtherAxes(x.Rank(), lone))}
}

// roles sorts the labels of two terms by the part that they play in their product.
func (e einsum) roles(x, y Labelled) (batch, left, right, summed []rune) {
	for _, label := range x.Labels {
		switch {
		case !slices.Contains(y.Labels, label):
			left = append(left, label)
		case e.uses[label] > 2:
			batch = append(batch, label)
		default:
			summed = append(summed, label)
		}
	}
	right = slices.DeleteFunc(slices.Clone(y.Labels), func(label rune) bool { return slices.Contains(x.Labels, label) })
	return batch, left, right, summed
}

// cheapestPair returns the two terms, i < j, whose product is the smallest.
func (e einsum) cheapestPair(terms []Labelled) (i, j int) {
	const horizon = 16 // keeps the search linear in the number of terms
	least := math.Inf(1)
	for second := range min(len(terms), horizon) {
		for first := range second {
			batch, left, right, _ := e.roles(terms[first], terms[second])
			elements := 1.0
			for _, size := range e.shape(slices.Concat(batch, left, right)) {
				elements *= float64(size.Guess())
			}
			if elements < least || j == 0 {
				least, i, j = elements, first, second
			}
		}
	}
	return i, j
}

// multiply rounds to a narrow float only in the last product.
func (e einsum) multiply(x, y Labelled, last bool) Labelled {
	if !last || x.DType != y.DType {
		x.Value, y.Value = e.Widen(x.Value), e.Widen(y.Value)
	}
	batch, left, right, summed := e.roles(x, y)
	e.count(batch, -1)
	labels := slices.Concat(batch, left, right)
	if len(summed) == 0 {
		spread := func(x Labelled) *graph.Value {
			return e.Broadcast(x.Value, e.shape(labels), placesOf(x.Labels, labels))
		}
		return Labelled{e.Apply(graph.OpMul, spread(x), spread(y)), labels}
	}
	rows, columns := e.arrange(x, slices.Concat(batch, left, summed)), e.arrange(y, slices.Concat(batch, summed, right))
	return Labelled{e.Dot(rows, columns, len(batch), len(summed)), labels}
}

func (e einsum) arrange(x Labelled, order []rune) *graph.Value {
	return e.Transpose(x.Value, placesOf(order, x.Labels))
}

// placesOf returns where each label is within a list.
func placesOf(labels, within []rune) []int {
	places := make([]int, len(labels))
	for i, label := range labels {
		places[i] = slices.Index(within, label)
	}
	return places
}
