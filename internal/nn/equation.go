package nn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

const ellipsis = "..."

var einsumTerm = regexp.MustCompile(`^[a-zA-Z]*(\.\.\.)?[a-zA-Z]*$`)

// EinsumOf is [Builder.Einsum] by an equation in the notation of NumPy.
func (b Builder) EinsumOf(equation string, args ...*graph.Value) *graph.Value {
	equation = strings.ReplaceAll(equation, " ", "")
	left, right, explicit := strings.Cut(equation, "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(args) {
		b.Failf("the equation has %d terms for %d inputs", len(terms), len(args))
	}
	operands, widest := make([]Labelled, len(terms)), 0
	for i, term := range terms {
		unnamed := 0
		if strings.Contains(term, ellipsis) {
			unnamed = max(args[i].Rank()-len(term)+len(ellipsis), 0)
		}
		operands[i], widest = Labelled{Value: args[i], Labels: b.einsumLabels(term, unnamed)}, max(widest, unnamed)
	}
	if !explicit {
		right = ellipsis + loneLetters(left)
	}
	return b.Einsum(operands, b.einsumLabels(right, widest))
}

// einsumLabels numbers the axes of an ellipsis from its end, so that they line up as in broadcasting.
func (b Builder) einsumLabels(term string, unnamed int) []rune {
	if !einsumTerm.MatchString(term) {
		b.Failf("%q is not a term of an equation", term)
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
