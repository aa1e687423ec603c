// Serve answers requests for embeddings in the form of OpenAI's API. It holds the
// compiled model and no compiler, so it needs no file beside its one binary.
//
// Imports: eyrie, examples/apps/internal/app, examples/apps/internal/embedding.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/app"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/embedding"
)

//go:generate go run ./prepare assets
//go:embed assets
var assets embed.FS

func main() {
	address := flag.String("listen", "localhost:8080", "the `address` to listen on")
	app.Main("serve [flags]", func(ctx context.Context, args []string) error {
		if len(args) != 0 {
			return app.ErrUsage
		}
		embedder, err := load()
		if err != nil {
			return err
		}
		defer func() { _ = embedder.Close() }()

		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return err
		}
		log.Printf("listening on http://%s", listener.Addr())
		return serve(ctx, listener, newHandler(embedder))
	})
}

func load() (*embedding.Embedder, error) {
	model, noModel := assets.ReadFile("assets/model.eyrie")
	tokenizer, noTokenizer := assets.ReadFile("assets/tokenizer.json")
	if noModel != nil || noTokenizer != nil {
		return nil, errors.New(`this binary has no model: run "go generate ./serve" and build it again`)
	}
	mod, err := eyrie.Load(model)
	if err != nil {
		return nil, err
	}
	return embedding.New(mod, tokenizer)
}

// serve answers requests until ctx ends, and then gives those under way time to finish.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer cancel()
	return errors.Join(server.Shutdown(grace), server.Close())
}
