package onnx

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var algebraOperators = table{
	"Det":     floatUnary(nn.Builder.Determinant),
	"Einsum":  {many, einsum},
	"EyeLike": {1, eyeLike},
	"Gemm":    {3, gemm},
	"MatMul":  dyadic(nn.Builder.MatMul),
	"OneHot":  {3, oneHot},
}

func eyeLike(n *node) *graph.Value {
	x := n.in(0)
	if x.Rank() != 2 {
		n.Failf("%s is not a matrix", x.Type)
	}
	return n.Convert(n.Eye(x.Shape[0], x.Shape[1], int64(n.integer("k", 0))), n.typeAttribute("dtype", x.DType))
}

func oneHot(n *node) *graph.Value {
	indices, depth := n.Convert(n.in(0), tensor.I64), n.folder.Sizes(n.Convert(n.scalar(1), tensor.I64))[0]
	if n.opset >= 11 {
		indices = n.WrapNegative(indices, n.Size(tensor.I64, depth))
	}
	hot := n.OneHot(indices, n.axis(n.integer("axis", -1), indices.Rank()+1), depth)
	values := n.Shaped(n.in(2), "the values", dim.Fixed(2)...)
	value := func(i int64) *graph.Value { return n.Take(values, n.Integer(tensor.I64, i), 0) }
	return n.Elementwise(graph.OpSelect, hot, value(1), value(0))
}

const ellipsis = "..."

var einsumTerm = regexp.MustCompile(`^[a-zA-Z]*(\.\.\.)?[a-zA-Z]*$`)

func einsum(n *node) *graph.Value {
	equation := strings.ReplaceAll(n.required("equation", kindString).text, " ", "")
	left, right, explicit := strings.Cut(equation, "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(n.all()) {
		n.Failf("the equation has %d terms for %d inputs", len(terms), len(n.inputs))
	}
	operands, widest := make([]nn.Labelled, len(terms)), 0
	for i, term := range terms {
		unnamed := 0
		if strings.Contains(term, ellipsis) {
			unnamed = max(n.in(i).Rank()-len(term)+len(ellipsis), 0)
		}
		operands[i], widest = nn.Labelled{Value: n.in(i), Labels: einsumLabels(n, term, unnamed)}, max(widest, unnamed)
	}
	if !explicit {
		right = ellipsis + loneLetters(left)
	}
	return n.Einsum(operands, einsumLabels(n, right, widest))
}

// einsumLabels numbers the axes of an ellipsis from its end, so that they line up as in broadcasting.
func einsumLabels(n *node, term string, unnamed int) []rune {
	if !einsumTerm.MatchString(term) {
		n.Failf("%q is not a term of an equation", term)
	}
	before, after, found := strings.Cut(term, ellipsis)
	labels := []rune(before)
	for ; found && unnamed > 0; unnamed-- {
		labels = append(labels, rune(-unnamed))
	}
	return slices.Concat(labels, []rune(after))
}

// loneLetters returns the letters that occur once in a text, in the order of ASCII.
func loneLetters(text string) (letters string) {
	for letter := 'A'; letter <= 'z'; letter++ {
		if strings.Count(text, string(letter)) == 1 {
			letters += string(letter)
		}
	}
	return letters
}

func gemm(n *node) *graph.Value {
	if n.in(1).Rank() != 2 || n.in(0).Rank() != 2 && n.opset < 29 {
		n.Failf("%s and %s are not both matrices", n.in(0).Type, n.in(1).Type)
	}
	matrix := func(i int, transposed string) *graph.Value {
		if rank := n.in(i).Rank(); n.flag(transposed) && rank >= 2 {
			return n.Transpose(n.in(i), append(graph.AxisRange(0, rank-2), rank-1, rank-2))
		}
		return n.in(i)
	}
	product := n.MatMul(matrix(0, "transA"), matrix(1, "transB"))
	alpha, beta := n.float("alpha", 1), n.float("beta", 1)
	widen := n.Widen
	if product.DType.IsInteger() && (alpha != math.Trunc(alpha) || beta != math.Trunc(beta)) {
		widen = func(x *graph.Value) *graph.Value { return n.Convert(x, tensor.F64) }
	}
	y := n.Scale(widen(product), alpha)
	if c := n.optional(2); c != nil && beta != 0 {
		y = n.Apply(graph.OpAdd, y, n.BroadcastTo(n.Scale(widen(c), beta), y.Shape))
	}
	return n.Convert(y, product.DType)
}
