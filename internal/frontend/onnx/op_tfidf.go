package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// maxGramLength bounds the graph, which has a search for each token of a gram.
const maxGramLength = 64

func tfIdfVectorizer(n *node) *graph.Value {
	x, columns := n.in(0), n.ints("ngram_indexes", nil)
	if len(columns) == 0 || slices.Min(columns) < 0 || slices.Max(columns) >= dim.MaxSize {
		n.Failf("attribute \"ngram_indexes\" is empty or out of range")
	}
	skips := n.required("max_skip_count", kindInt).integer
	if skips < 0 {
		n.Failf("attribute \"max_skip_count\" cannot be %d", skips)
	}
	y := n.CountGrams(n.asRows(x), n.grams(columns), slices.Max(columns)+1, int(min(skips, dim.MaxSize-1))+1)
	switch mode := n.text("mode", ""); mode {
	case "TF":
		n.ignore("weights")
	case "IDF":
		y = n.perFeature(graph.OpMul, n.Sign(y), "weights")
	case "TFIDF":
		y = n.perFeature(graph.OpMul, y, "weights")
	default:
		n.Failf("attribute \"mode\" cannot be %q", mode)
	}
	return n.Reshape(y, y.Shape[2-x.Rank():])
}

// grams reads those of the pool whose length is wanted. The pool has all grams of one token first, then of two.
func (n *node) grams(columns []int) (grams []nn.Gram) {
	n.listAttribute("pool_strings")
	pool, starts := n.required("pool_int64s", kindInts).ints, n.ints("ngram_counts", nil)
	shortest, longest := n.required("min_gram_length", kindInt).integer, n.required("max_gram_length", kindInt).integer
	for i, start := range starts {
		length, end := i+1, len(pool)
		if length < len(starts) {
			end = starts[length]
		}
		if start < 0 || end < start || end > len(pool) || (end-start)%length != 0 || (end-start)/length > len(columns) {
			n.Failf("the pool's items from %d to %d are not grams of length %d, each with an index", start, end, length)
		}
		for tokens := range slices.Chunk(pool[start:end], length) {
			if int64(length) >= shortest && int64(length) <= longest {
				grams = append(grams, nn.Gram{Tokens: tokens, Column: columns[0]})
			}
			columns = columns[1:]
		}
	}
	if len(grams) > 0 && len(grams[len(grams)-1].Tokens) > maxGramLength {
		n.check(unsupported("grams of more than %d tokens", maxGramLength))
	}
	return grams
}
