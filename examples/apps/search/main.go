// Search finds the lines of a text file that are closest in meaning to a query.
//
// Imports: compiler, examples/apps/internal/app, examples/apps/internal/embedding,
// examples/apps/internal/hub.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/app"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/hub"
)

func main() {
	folder := flag.String("model", "", "a `folder` with onnx/model.onnx and tokenizer.json (default: download MiniLM)")
	count := flag.Int("n", 3, "how many lines to print")
	app.Main("search [flags] FILE QUERY", func(ctx context.Context, args []string) error {
		if len(args) != 2 || *count < 1 {
			return app.ErrUsage
		}
		lines, err := readLines(args[0])
		if err != nil {
			return err
		}
		embedder, err := load(ctx, *folder)
		if err != nil {
			return err
		}
		defer func() { _ = embedder.Close() }()

		scores, err := score(ctx, embedder, lines, args[1])
		if err != nil {
			return err
		}
		best := slices.DeleteFunc(app.Best(scores, len(lines)), func(i int) bool { return strings.TrimSpace(lines[i]) == "" })
		for _, i := range best[:min(*count, len(best))] {
			fmt.Printf("%6.3f  line %d: %q\n", scores[i], i+1, lines[i])
		}
		return nil
	})
}

// readLines reads UTF-8, or UTF-16 that has a byte-order mark.
func readLines(path string) (lines []string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	for line := range strings.Lines(string(data)) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines, err
}

func load(ctx context.Context, folder string) (*embedding.Embedder, error) {
	folder, err := hub.MiniLM.Folder(ctx, folder)
	if err != nil {
		return nil, err
	}
	tokenizer, err := os.ReadFile(filepath.Join(folder, hub.Tokenizer))
	if err != nil {
		return nil, err
	}
	mod, err := compiler.CompileFile(ctx, filepath.Join(folder, hub.Network))
	if err != nil {
		return nil, err
	}
	return embedding.New(mod, tokenizer)
}

// score returns the cosine between the query and each line.
func score(ctx context.Context, embedder *embedding.Embedder, lines []string, query string) ([]float32, error) {
	all, err := embedder.Embed(ctx, append([]string{query}, lines...))
	if err != nil {
		return nil, err
	}
	scores := make([]float32, len(lines))
	for i, line := range all[1:] {
		scores[i] = embedding.Dot(all[0].Vector, line.Vector)
	}
	return scores, nil
}
