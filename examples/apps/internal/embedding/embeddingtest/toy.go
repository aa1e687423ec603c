// Package embeddingtest has a model small enough to follow by hand.
//
// Imports: compiler, tensor, internal/frontend/onnx/onnxtest, examples/apps/internal/embedding,
// examples/apps/internal/peer.
package embeddingtest

import (
	"testing"

	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/peer"
	"github.com/eyrie-ml/eyrie/internal/frontend/onnx/onnxtest"
	"github.com/eyrie-ml/eyrie/tensor"
)

const tokenizer = `{"added_tokens": [{"content": "[SEP]"}], "model": {"type": "WordPiece",
	"vocab": {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "x": 4, "y": 5}}}`

// Toy returns an embedder for which the word x is (1, 0), y is (0, 1), padding is (9, 9) and all else is zero.
func Toy(t *testing.T) *embedding.Embedder {
	model := onnxtest.New(21).Constant("table", peer.Must(tensor.Parse("6x2xf32=9 9 0 0 0 0 0 0 1 0 0 1")))
	for _, name := range []string{"input_ids", "attention_mask", "token_type_ids"} {
		model.Input(name, tensor.I64, "batch", "length")
	}
	model.Node("Gather", "table input_ids", "last_hidden_state", nil).Output("last_hidden_state")
	embedder := peer.Must(embedding.New(peer.Must(compiler.Compile(t.Context(), model.Bytes())), []byte(tokenizer)))
	t.Cleanup(func() { peer.Must(0, embedder.Close()) })
	return embedder
}
