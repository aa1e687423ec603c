package tflite

import (
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// A rule builds an operator's outputs.
type rule func(*node) []*graph.Value

// rules is filled in by init, since control flow refers back to it.
var rules = map[string]rule{}

func init() {
	for _, family := range []map[string]rule{
		activationRules, arithmeticRules, controlRules, imageRules, indexRules, productRules,
		recurrentRules, reductionRules, shapeRules, signalRules, sliceRules, variableRules,
	} {
		maps.Copy(rules, family)
	}
}

// single is the rule for an operator with one output. Floats are quantised if that is.
func single(build func(*node) *graph.Value) rule {
	return func(n *node) []*graph.Value {
		y := build(n)
		if y.DType.IsFloat() && n.output().isQuantized() {
			y = n.quantize(y, n.output())
		}
		return []*graph.Value{y}
	}
}

// A node is an operator that is being built.
type node struct {
	*importer
	*operator
	values map[*operand]*graph.Value
}

func (n *node) has(i int) bool { return i < len(n.inputs) && n.inputs[i] != nil }

func (n *node) operand(i int) *operand {
	if !n.has(i) {
		n.Failf("%s lacks input %d", n.name, i)
	}
	return n.inputs[i]
}

func (n *node) output() *operand {
	if len(n.outputs) == 0 || n.outputs[0] == nil {
		n.Failf("%s lacks an output", n.name)
	}
	return n.outputs[0]
}

// in returns an input as it is stored: the codes, if it is quantised.
func (n *node) in(i int) *graph.Value { return n.value(n.values, n.operand(i)) }

func (n *node) all() []*graph.Value {
	values := make([]*graph.Value, len(n.inputs))
	for i := range values {
		values[i] = n.in(i)
	}
	return values
}

// real returns the numbers that an input stands for.
func (n *node) real(i int) *graph.Value {
	switch x := n.operand(i); {
	case !x.kind.isPlain():
		n.refuse("the type %s", x.kind)
	case x.isQuantized():
		return n.dequantize(n.in(i), x)
	}
	return n.in(i)
}

// ranked returns a value that must have a rank.
func (n *node) ranked(v *graph.Value, rank int) *graph.Value {
	if v.Rank() != rank {
		n.Failf("%s needs rank %d, not %s", n.name, rank, v.Type)
	}
	return v
}

func (n *node) atLeast(v *graph.Value, rank int) *graph.Value {
	if v.Rank() < rank {
		n.Failf("%s needs rank %d or more, not %s", n.name, rank, v.Type)
	}
	return v
}

func (n *node) integers(i int) *graph.Value {
	v := n.in(i)
	if !v.DType.IsInteger() {
		n.Failf("input %d of %s is %s, not integers", i, n.name, v.Type)
	}
	return v
}

// numbers returns a short list, which is read back at run time if it depends on data.
func (n *node) numbers(i int) []dim.Expr { return n.folder.Ints(n.integers(i)) }

// sizes is numbers that may not be negative.
func (n *node) sizes(i int) dim.Shape { return n.folder.Sizes(n.integers(i)) }

// counted returns a list that must have a length.
func (n *node) counted(list []dim.Expr, length int) []dim.Expr {
	if len(list) != length {
		n.Failf("%s needs %d numbers, not %s", n.name, length, dim.Shape(list))
	}
	return list
}

// knownInts returns a short list that the model must fix.
func (n *node) knownInts(i int) []int {
	list, known := n.folder.Known(n.integers(i))
	numbers, fixed := dim.Shape(list).Ints()
	if !known || !fixed {
		n.refuse("input %d comes at run time", i)
	}
	return numbers
}

func (n *node) knownInt(i int) int {
	numbers := n.knownInts(i)
	if len(numbers) != 1 {
		n.Failf("input %d of %s is %s, not one number", i, n.name, n.in(i).Type)
	}
	return numbers[0]
}

// axis resolves one that may count from the end.
func (n *node) axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		n.Failf("there is no axis %d in rank %d", axis, rank)
	}
	return (axis + rank) % rank
}

// axes resolves a list, and returns it in rising order without repeats.
func (n *node) axes(listed []int, rank int) (axes []int) {
	for _, axis := range listed {
		axes = append(axes, n.axis(axis, rank))
	}
	slices.Sort(axes)
	return slices.Compact(axes)
}

// standIns has the declared types of the outputs, for going on after an unsupported operator.
func (n *node) standIns() []*graph.Value {
	values := make([]*graph.Value, len(n.outputs))
	for i, x := range n.outputs {
		if x != nil && x.dtype().Valid() {
			values[i] = n.Fill(n.Scalar(x.dtype(), 0), dim.Fixed(x.shape...))
		}
	}
	return values
}
