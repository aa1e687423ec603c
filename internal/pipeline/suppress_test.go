package pipeline_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	maxOverlap = 0.25
	minScore   = 10
)

// suppressPlainly takes one box at a time. The corners are small whole numbers, so nothing rounds.
func suppressPlainly(boxes, scores *tensor.Tensor, limit int) (chosen []int64) {
	classes, count := scores.Dim(1), scores.Dim(2)
	for row := range scores.Dim(0) * classes {
		corner := func(box, i int) float64 { return boxes.Float((row/classes*count+box)*4 + i) }
		side := func(x, y, axis int) float64 {
			return max(min(corner(x, 2+axis), corner(y, 2+axis))-max(corner(x, axis), corner(y, axis)), 0)
		}
		shared := func(x, y int) float64 { return side(x, y, 0) * side(x, y, 1) }
		score := func(box int) float64 { return scores.Float(row*count + box) }
		var kept []int
		for _, x := range slices.SortedStableFunc(slices.Values(graph.AxisRange(0, count)), func(x, y int) int { return cmp.Compare(score(y), score(x)) }) {
			beats := func(y int) bool { return shared(x, y) > maxOverlap*(shared(x, x)+shared(y, y)-shared(x, y)) }
			if score(x) > minScore && len(kept) < limit && !slices.ContainsFunc(kept, beats) {
				kept, chosen = append(kept, x), append(chosen, int64(row/classes), int64(row%classes), int64(x))
			}
		}
	}
	return chosen
}

func TestSuppressAcrossBlocks(t *testing.T) {
	source := build(t, func(m model) values {
		return values{m.Suppress(m.input(f32, "images", "n", 4), m.input(f32, "images", "classes", "n"), nn.Suppression{
			Limit: m.input(tensor.I64), MaxOverlap: m.Scalar(f32, maxOverlap), MinScore: m.Scalar(f32, minScore),
		})}
	})
	open, random := exactChecker(t, source).open, rand.New(rand.NewPCG(5, 6))
	for _, c := range []struct{ images, classes, count, limit int }{
		{1, 1, 700, 1 << 30}, {2, 3, 300, 1 << 30}, {2, 3, 300, 70}, {1, 2, 400, 3}, {3, 40, 5, 2}, {2, 2, 0, 9}, {0, 2, 5, 9}, {1, 1, 9, -1},
	} {
		boxes, scores := must(tensor.New(f32, c.images, c.count, 4)), must(tensor.New(f32, c.images, c.classes, c.count))
		for i := range boxes.Len() {
			if boxes.SetFloat(i, float64(random.IntN(80))); i%4 >= 2 {
				boxes.SetFloat(i, boxes.Float(i-2)+float64(random.IntN(20)))
			}
		}
		for i := range scores.Len() {
			scores.SetFloat(i, float64(random.IntN(100)))
		}
		want := suppressPlainly(boxes, scores, c.limit)
		for level, sess := range open {
			out := must(sess.Run(t.Context(), eyrie.Values{"x0": boxes, "x1": scores, "x2": tensor.Scalar(int64(c.limit))}))["y0"]
			got := make([]int64, out.Len())
			for i := range got {
				got[i] = out.Int(i)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, %+v: chose %v, want %v", level, c, got, want)
			}
		}
	}
}
