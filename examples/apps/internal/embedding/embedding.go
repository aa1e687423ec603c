// Package embedding turns texts into vectors with MiniLM, as sentence-transformers does.
//
// Imports: eyrie, tensor, examples/apps/internal/tokens.
package embedding

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/tokens"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	maxTokens   = 256  // of a text; sentence-transformers' limit for this model
	batchTokens = 1024 // of a call, with its padding
)

// An Embedder is safe for concurrent use.
type Embedder struct {
	session   *eyrie.Session
	tokenizer *tokens.WordPiece
}

// An Embedding is what a text means.
type Embedding struct {
	Vector []float32 // of length 1, so the dot product of two is their cosine
	Tokens int       // how many the model read
}

// New takes the compiled model and the content of its tokenizer.json.
func New(mod *eyrie.Module, tokenizerJSON []byte) (*Embedder, error) {
	tokenizer, err := tokens.NewWordPiece(tokenizerJSON)
	if err != nil {
		return nil, err
	}
	session, err := eyrie.NewSession(mod)
	if err != nil {
		return nil, err
	}
	return &Embedder{session, tokenizer}, nil
}

// Close waits for the calls under way, and releases the model's memory.
func (e *Embedder) Close() error { return e.session.Close() }

// A row is a text's tokens, and the place for its result.
type row struct {
	ids    []int64
	result *Embedding
}

// Embed returns an embedding for each text. Of a long text, only the first 256 tokens count.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([]Embedding, error) {
	results, rows := make([]Embedding, len(texts)), make([]row, len(texts))
	for i, text := range texts {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		rows[i] = row{e.tokenizer.Encode(text, maxTokens), &results[i]}
	}
	// Texts of like length go together, so that little of a batch is padding.
	slices.SortStableFunc(rows, func(a, b row) int { return len(b.ids) - len(a.ids) })
	for len(rows) > 0 {
		n := min(len(rows), batchTokens/len(rows[0].ids))
		if err := e.run(ctx, rows[:n]); err != nil {
			return nil, err
		}
		rows = rows[n:]
	}
	return results, nil
}

// run embeds a batch whose first row is the longest.
func (e *Embedder) run(ctx context.Context, rows []row) error {
	length := len(rows[0].ids)
	inputs := eyrie.Values{}
	for _, name := range []string{"input_ids", "attention_mask", "token_type_ids"} {
		zeros, err := tensor.New(tensor.I64, len(rows), length)
		if err != nil {
			return err
		}
		inputs[name] = zeros
	}
	for i, r := range rows {
		for j, id := range r.ids {
			inputs["input_ids"].SetInt(i*length+j, id)
			inputs["attention_mask"].SetInt(i*length+j, 1)
		}
	}

	outputs, err := e.session.Run(ctx, inputs)
	if err != nil {
		return err
	}
	states, err := tensor.Data[float32](outputs["last_hidden_state"])
	if err != nil {
		return fmt.Errorf("last_hidden_state: %w", err)
	}
	width := len(states) / (len(rows) * length)
	for i, r := range rows {
		*r.result = Embedding{pool(states[i*length*width:][:len(r.ids)*width], width), len(r.ids)}
	}
	return nil
}

// pool returns the direction of the mean of the tokens' states, which is that of their sum.
func pool(states []float32, width int) []float32 {
	sum := make([]float32, width)
	for state := range slices.Chunk(states, width) {
		for i, x := range state {
			sum[i] += x
		}
	}
	length := float32(max(math.Sqrt(float64(Dot(sum, sum))), 1e-12))
	for i := range sum {
		sum[i] /= length
	}
	return sum
}

// Dot returns the dot product. For embeddings it is 1 when they mean the same, and near 0 when they are unrelated.
func Dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}
