package fuse

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// A chain finds the size of a private buffer's rows from its shape.
func TestAProductTooSmallForAStackKeepsItsShape(t *testing.T) {
	m, err := graph.Parse(`func main(%x: f32[40, 2]) {
		%w = constant 1x1x2x2xf32=1 2 3 4
		%0 = abs %x
		%1 = reshape %0 : f32[1, 40, 2]
		%2 = packed_dot %1, %w shape=[2] batch=1 contract=1
		%3 = reshape %2 : f32[1, 40, 1, 2]
		%4 = abs %3
		return %4
	}`)
	if err != nil {
		t.Fatal(err)
	}
	product := Fuse(m.Funcs[0], target.AVX2).Dispatches[1].Stages[0]
	if got, want := product.Stores[0].To.Buffer, product.Root.Node.Results[0]; got.Storage != Private || !got.Equal(want.Type) {
		t.Errorf("got %s in storage %v, want a private %s", got.Type, got.Storage, want.Type)
	}
}
