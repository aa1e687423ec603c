package nn

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Gram is a run of tokens, and the column that counts it.
type Gram struct {
	Tokens []int64
	Column int
}

// A gramLevel holds the distinct beginnings of one length.
type gramLevel struct {
	places  map[int64]int // by the place of what comes before, and the last token's number
	keys    []int64
	columns []int
}

// CountGrams counts, as f32 [rows, columns], how often each gram occurs in [rows, tokens]
// with its tokens evenly spaced and at most maxStep apart.
func (b Builder) CountGrams(x *graph.Value, grams []Gram, columns, maxStep int) *graph.Value {
	tokens, levels := gramLevels(grams, columns)
	rows, length, unknown := x.Shape[0], x.Shape[1], int64(len(tokens))
	numbers := b.Pad(b.locateAmong(x, tokens), b.Integer(tensor.I32, unknown), dim.Fixed(0, 0), dim.Fixed(0, 1))
	counts := b.Fill(b.Scalar(tensor.F32, 0), dim.Shape{rows, dim.Const(columns + 1)}) // the last takes what is no gram
	place := b.Integer(tensor.I64, 0)
	for i, level := range levels {
		steps := dim.Const(1)
		if i > 0 {
			steps = dim.Max(dim.Min(dim.Const(maxStep), length), steps)
		}
		shape := dim.Shape{rows, steps, length}
		index := b.iotas(shape, 0, 3)
		at := b.WithSize(graph.OpMin, b.Apply(graph.OpAdd, index[2], b.Scale(b.WithNumber(graph.OpAdd, index[1], 1), float64(i))), length)
		next := b.Convert(b.Gather(numbers, index[0], at), tensor.I64)
		found := b.locateAmong(b.Elementwise(graph.OpAdd, b.Scale(place, float64(unknown+1)), next), level.keys)
		column := b.Gather(ListOf(b, tensor.I64, append(level.columns, columns)), found)
		counts = b.ScatterAt(counts, b.Fill(b.Scalar(tensor.F32, 1), shape), []*graph.Value{index[0], column}, MergeAdd)
		place = b.Convert(found, tensor.I64)
	}
	return b.SliceAxis(counts, 1, dim.Const(0), dim.Const(columns))
}

func (b Builder) locateAmong(x *graph.Value, list []int64) *graph.Value {
	t, err := tensor.FromSlice(list, len(list))
	if err != nil {
		b.Failf("%w", err)
	}
	return b.Locate(x, t)
}

// gramLevels numbers the tokens, and makes a trie. Beginnings that are no gram get the column none.
func gramLevels(grams []Gram, none int) (tokens []int64, levels []gramLevel) {
	numbers := map[int64]int{}
	for _, gram := range grams {
		for _, token := range gram.Tokens {
			if _, ok := numbers[token]; !ok {
				numbers[token], tokens = len(tokens), append(tokens, token)
			}
		}
	}
	for _, gram := range grams {
		place := 0
		for i, token := range gram.Tokens {
			if i == len(levels) {
				levels = append(levels, gramLevel{places: map[int64]int{}})
			}
			level, key := &levels[i], int64(place)*int64(len(tokens)+1)+int64(numbers[token])
			if _, ok := level.places[key]; !ok {
				level.places[key], level.keys, level.columns = len(level.keys), append(level.keys, key), append(level.columns, none)
			}
			place = level.places[key]
		}
		levels[len(gram.Tokens)-1].columns[place] = gram.Column
	}
	return tokens, levels
}
