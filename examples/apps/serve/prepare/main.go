// Prepare fetches MiniLM and compiles it, for the service to embed.
//
// Imports: compiler, examples/apps/internal/app, examples/apps/internal/hub.
package main

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"runtime"

	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/app"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/hub"
)

func main() {
	own := flag.String("model", "", "a `folder` with onnx/model.onnx and tokenizer.json (default: download MiniLM)")
	arch := flag.String("arch", runtime.GOARCH, "the GOARCH that the service will be built for")
	app.Main("prepare [flags] ASSETS", func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return app.ErrUsage
		}
		folder, err := hub.MiniLM.Folder(ctx, *own)
		if err != nil {
			return err
		}
		tokenizer, err := os.ReadFile(filepath.Join(folder, hub.Tokenizer))
		if err != nil {
			return err
		}
		// The binary may be copied to another machine, so it asks the least of the processor.
		mod, err := compiler.CompileFile(ctx, filepath.Join(folder, hub.Network),
			compiler.WithArch(*arch), compiler.WithCPUFeatures("baseline"))
		if err != nil {
			return err
		}
		if err := mod.Save(filepath.Join(args[0], "model.eyrie")); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(args[0], hub.Tokenizer), tokenizer, 0o644)
	})
}
