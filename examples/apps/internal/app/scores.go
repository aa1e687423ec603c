package app

import (
	"cmp"
	"math"
	"slices"
)

// Best returns the places of the n highest scores, the highest first.
func Best(scores []float32, n int) []int {
	places := make([]int, len(scores))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int { return cmp.Compare(scores[j], scores[i]) })
	return places[:min(n, len(places))]
}

// Softmax turns logits into probabilities, which a higher temperature makes more even.
func Softmax(logits []float32, temperature float64) []float64 {
	probabilities, highest, sum := make([]float64, len(logits)), slices.Max(logits), 0.0
	for i, logit := range logits {
		probabilities[i] = math.Exp(float64(logit-highest) / temperature)
		sum += probabilities[i]
	}
	for i := range probabilities {
		probabilities[i] /= sum
	}
	return probabilities
}
