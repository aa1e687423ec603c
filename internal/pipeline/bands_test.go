package pipeline_test

import (
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

// The matrix is packed in two bands, of which the second is short, and its last panel is not full.
func TestPackingInBands(t *testing.T) {
	slow(t)
	check(t, build(t, func(m model) values {
		return values{m.MatMul(m.input(tensor.F32, 1, 1030), m.weights(tensor.F32, 1030, 8203))}
	}), exactly)
}
