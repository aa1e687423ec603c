package fuse

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// These pin which work runs together. Package pipeline tests what it computes.
func TestFuse(t *testing.T) {
	graphtest.Golden(t, "testdata", func(_ *testing.T, m *graph.Module) string { return Fuse(m.Funcs[0], target.AVX2).String() })
}

func TestFlops(t *testing.T) {
	m, err := graph.Parse(`func main(%x: f32[n, 5], %w: f32[1, 5, 16]) {
		%0 = packed_dot %x, %w shape=[10] contract=1
		%1 = abs %0
		return %1
	}`)
	if err != nil {
		t.Fatal(err)
	}
	// Each of the 10*n results takes 5 multiply-adds and an abs.
	if got := Fuse(m.Funcs[0], target.AVX2).Dispatches[0].Flops().String(); got != "110*n" {
		t.Errorf("got %s, want 110*n", got)
	}
}

func TestFlopsLeaveOutASkippedProduct(t *testing.T) {
	m, err := graph.Parse(`func main(%x: f32[n, 5], %w: f32[1, 5, 16], %wanted: bool[n], %fast: f32[n, 10]) {
		%0 = packed_dot %x, %w shape=[10] contract=1
		%1 = broadcast %wanted axes=[0] : bool[n, 10]
		%2 = select %1, %0, %fast
		return %2
	}`)
	if err != nil {
		t.Fatal(err)
	}
	if got := Fuse(m.Funcs[0], target.AVX2).Dispatches[0].Flops().String(); got != "10*n" {
		t.Errorf("got %s, want 10*n", got)
	}
}
