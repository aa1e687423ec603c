package embedding_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding/embeddingtest"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
)

func TestOrderPaddingAndTruncation(t *testing.T) {
	texts := []string{"y", strings.Repeat("x ", 254) + "y", "", "x x x y y y y"}
	want := []embedding.Embedding{
		{Vector: []float32{0, 1}, Tokens: 3}, {Vector: []float32{1, 0}, Tokens: 256},
		{Vector: []float32{0, 0}, Tokens: 2}, {Vector: []float32{0.6, 0.8}, Tokens: 9},
	}
	const copies = 5 // enough for several batches
	got := peer.Must(embeddingtest.Toy(t).Embed(t.Context(), slices.Repeat(texts, copies)))
	if want = slices.Repeat(want, copies); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
