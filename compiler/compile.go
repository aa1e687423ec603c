package compiler

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/formats"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/sanitize"
	"github.com/eyrie-ml/eyrie/internal/state"
)

// CompileFile compiles the model at path. External data must lie in the
// model's folder. The module does not depend on the files afterwards.
func CompileFile(ctx context.Context, path string, opts ...Option) (*eyrie.Module, error) {
	return withFile(path, collect(opts), func(model []byte, o options) (*eyrie.Module, error) { return compile(ctx, model, o) })
}

// Compile compiles a model held in memory, which cannot have external data.
// The module does not keep model.
func Compile(ctx context.Context, model []byte, opts ...Option) (*eyrie.Module, error) {
	return compile(ctx, model, collect(opts))
}

func compile(ctx context.Context, model []byte, o options) (*eyrie.Module, error) {
	f, err := formats.Of(model, o.frontend.Path)
	if err != nil {
		return nil, err
	}
	return compileImported(ctx, f.Name, func(opt frontend.Options) (*graph.Module, frontend.Summary, error) { return f.Import(model, opt) }, o)
}

type importer = func(frontend.Options) (*graph.Module, frontend.Summary, error)

func compileImported(ctx context.Context, format string, read importer, o options) (*eyrie.Module, error) {
	target, fallback, err := o.findTarget()
	if err != nil {
		return nil, err
	}
	if err := sanitize.Validate(o.sanitizer); err != nil && o.sanitizer != "" {
		return nil, fmt.Errorf("%w: %w", ErrBadOption, err)
	}
	precision, err := optimize.ParsePrecision(o.precision)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadOption, err)
	}
	steps := append([]string{"import"}, pipeline.Passes(o.sanitizer)...)
	o.report(steps, 0)
	start := time.Now()
	source, summary, err := read(o.frontend)
	if err != nil {
		return nil, err
	}
	if err := o.keepState(source); err != nil {
		return nil, err
	}
	stats := Stats{Fallback: fallback, Passes: []PassTime{{"import", time.Since(start)}}}
	for _, fn := range source.Funcs {
		stats.Nodes += len(fn.Nodes)
	}
	o.report(steps, 1)
	result, err := pipeline.Run(ctx, source, pipeline.Options{
		Target: target, Precision: precision, Sanitizer: o.sanitizer, DumpDir: o.dumpDir,
		AfterPass: func(name string, took time.Duration) {
			stats.Passes = append(stats.Passes, PassTime{name, took})
			o.report(steps, len(stats.Passes))
		},
	})
	if err != nil {
		return nil, err
	}
	result.Module.Metadata = map[string]string{"producer": producer(), "source": format, "operators": countList(summary.Operators)}
	if len(summary.Random) > 0 {
		result.Module.Metadata[module.RandomKey] = strings.Join(summary.Random, ", ")
	}
	if len(o.state) > 0 {
		result.Module.Metadata[module.StateKey] = state.List(o.state)
	}
	mod := result.Public()
	code := mod.Variants()[0]
	stats.Dispatches, stats.Kernels = result.Dispatches, code.Kernels
	stats.CodeBytes, stats.WeightBytes = code.CodeBytes, mod.WeightBytes()
	*o.stats = stats
	return mod, nil
}

// producer names Eyrie, and its version if the program's build recorded one.
func producer() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == reflect.TypeFor[eyrie.Module]().PkgPath() && m.Version != "" {
				return "eyrie " + m.Version
			}
		}
	}
	return "eyrie"
}

func countList(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", name, counts[name]))
	}
	return strings.Join(parts, ", ")
}
