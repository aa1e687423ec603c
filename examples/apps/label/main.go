// Label says what a photograph shows, with ResNet-50.
//
// Imports: eyrie, compiler, tensor, examples/apps/internal/app, examples/apps/internal/hub.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/app"
	"github.com/eyrie-ml/eyrie/examples/apps/internal/hub"
	"github.com/eyrie-ml/eyrie/tensor"
)

func main() {
	folder := flag.String("model", "models/resnet-50", "a `folder` with onnx/model.onnx and config.json")
	app.Main("label [flags] IMAGE", func(ctx context.Context, args []string) error {
		if len(args) != 1 {
			return app.ErrUsage
		}
		pixels, err := readImage(args[0])
		if err != nil {
			return fmt.Errorf("%q: %w", args[0], err)
		}
		names, err := readClassNames(*folder)
		if err != nil {
			return err
		}
		logits, err := classify(ctx, *folder, pixels)
		if err != nil {
			return err
		}
		probabilities := app.Softmax(logits, 1)
		for _, class := range app.Best(logits, 5) {
			fmt.Printf("%5.1f%%  %q\n", 100*probabilities[class], names[class])
		}
		return nil
	})
}

func readClassNames(folder string) (map[int]string, error) {
	data, err := os.ReadFile(filepath.Join(folder, hub.Config))
	if err != nil {
		return nil, fmt.Errorf("%w (examples/README.md says how to export the model)", err)
	}
	var config struct{ ID2Label map[int]string }
	if err := json.Unmarshal(data, &config); err != nil {
		return nil, fmt.Errorf("%s: %w", hub.Config, err)
	}
	return config.ID2Label, nil
}

// classify returns a logit for each class.
func classify(ctx context.Context, folder string, pixels *tensor.Tensor) ([]float32, error) {
	mod, err := compiler.CompileFile(ctx, filepath.Join(folder, hub.Network), compiler.WithShape("pixel_values", pixels.Shape()...))
	if err != nil {
		return nil, err
	}
	session, err := eyrie.NewSession(mod)
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()

	outputs, err := session.Run(ctx, eyrie.Values{"pixel_values": pixels})
	if err != nil {
		return nil, err
	}
	return tensor.Data[float32](outputs["logits"])
}
