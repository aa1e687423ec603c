// Generate answers a prompt with SmolLM2, and prints the answer as it comes.
//
// Imports: eyrie, compiler, tensor, examples/apps/internal/app, examples/apps/internal/hub,
// examples/apps/internal/tokens.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eyrie-ml/eyrie/examples/apps/internal/app"
)

func main() {
	folder := flag.String("model", "models/smollm2", "a `folder` with onnx/model.onnx and tokenizer.json")
	limit := flag.Int("n", 256, "the most tokens in the answer")
	temperature := flag.Float64("temperature", 0, "0 always takes the likeliest token; more gives more variety")
	seed := flag.Uint64("seed", 0, "makes sampling repeatable (default: random)")
	app.Main("generate [flags] PROMPT", func(ctx context.Context, args []string) error {
		if len(args) != 1 || *limit < 1 || !(*temperature >= 0) {
			return app.ErrUsage
		}
		if *seed == 0 {
			*seed = rand.Uint64()
		}
		m, err := load(ctx, *folder)
		if err != nil {
			return err
		}
		defer func() { _ = m.session.Close() }()

		times, err := m.answer(ctx, wholeCharacters(os.Stdout), args[0], *limit, sampler(*temperature, *seed))
		fmt.Println()
		if n := len(times) - 1; err == nil && n > 0 {
			log.Printf("%d tokens: %v to the first, then %.1f a second",
				n+1, times[0].Round(time.Millisecond), float64(n)/(times[n]-times[0]).Seconds())
		}
		return err
	})
}

// wholeCharacters holds back the start of a character until its other bytes come, or it is closed.
func wholeCharacters(w io.Writer) io.WriteCloser {
	return transform.NewWriter(w, unicode.UTF8.NewDecoder())
}

// sampler returns a function that picks the next token, given the logits of all.
func sampler(temperature float64, seed uint64) func(logits []float32) int {
	if temperature == 0 {
		return func(logits []float32) int { return slices.Index(logits, slices.Max(logits)) }
	}
	random := rand.New(rand.NewPCG(seed, 0))
	return func(logits []float32) int {
		left := random.Float64()
		for token, probability := range app.Softmax(logits, temperature) {
			if left -= probability; left < 0 {
				return token
			}
		}
		return app.Best(logits, 1)[0] // the probabilities were rounded down
	}
}
