package main

import (
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/atomicfile"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/optimize"
)

// compileFlags belong to every command that can compile.
type compileFlags struct {
	set *pflag.FlagSet

	target, arch, cpuFeatures string
	precision, dumpDir        string
	sanitizer                 string
	sizes                     sizeFlags
	state                     map[string]string
	seed                      uint64
	overridable               []string
	stats, exporterNames      bool

	filesRead []string // by the compile
}

func (f *compileFlags) register(cmd *cobra.Command) {
	f.set = pflag.NewFlagSet("compile", pflag.ContinueOnError)
	f.set.StringVar(&f.target, "target", "", "kind of code: cpu, or vmvx for portable bytecode (default cpu, or vmvx where cpu cannot run)")
	f.set.StringVar(&f.arch, "arch", runtime.GOARCH, "instruction set to compile for: amd64 or arm64")
	f.set.StringVar(&f.cpuFeatures, "cpu-features", "", "what the code may require: host, baseline, avx2, avx512, neon, or additions such as +avxvnni or avx512,+avx512vnni (default host, or baseline for another --arch)")
	f.set.StringVar(&f.precision, "precision", "model", "model: the model's own types; strict: also no fast algorithms; bf16: f32 products may round their factors to bf16")
	f.set.StringVar(&f.sanitizer, "sanitize", "", "add checks of the generated code: address, memory or thread")
	f.set.Uint64Var(&f.seed, "seed", 0, "decides the numbers of random operators that name no seed")
	f.set.BoolVar(&f.exporterNames, "exporter-names", false, "name an MLIR function's inputs and outputs as their attributes do")
	f.set.StringVar(&f.dumpDir, "dump-ir", "", "write the IR after each pass into `DIR`")
	f.set.BoolVar(&f.stats, "stats", false, "print the time of each pass and the size of the result")
	f.set.StringSliceVar(&f.overridable, "overridable", nil, "the `INPUTS` with defaults that a call may give; the others become constants (default: all, if they are small)")
	f.state = map[string]string{}
	f.set.Func("state", "feed an output to an input of the next call, in place: `INPUT=OUTPUT`, where * matches any text (repeatable)",
		assignTo(f.state, func(output string) (string, error) { return output, nil }))
	f.sizes.register(f.set)
	cmd.Flags().AddFlagSet(f.set)
}

func (f *compileFlags) options(stats *compiler.Stats) ([]compiler.Option, error) {
	if _, err := optimize.ParsePrecision(f.precision); err != nil {
		return nil, usageError{err}
	}
	options := f.sizes.options()
	if f.set.Changed("overridable") {
		options = append(options, compiler.WithOverridable(f.overridable...))
	}
	if f.exporterNames {
		options = append(options, compiler.WithExporterNames())
	}
	for _, input := range slices.Sorted(maps.Keys(f.state)) {
		options = append(options, compiler.WithState(input, f.state[input]))
	}
	return append(options,
		compiler.WithTarget(f.target), compiler.WithArch(f.arch), compiler.WithCPUFeatures(f.cpuFeatures), compiler.WithPrecision(f.precision),
		compiler.WithSeed(f.seed), compiler.WithSanitizer(f.sanitizer), compiler.WithDumpDir(f.dumpDir), compiler.WithStats(stats)), nil
}

func (f *compileFlags) compile(cmd *cobra.Command, path string) (*eyrie.Module, time.Duration, error) {
	var stats compiler.Stats
	options, err := f.options(&stats)
	if err != nil {
		return nil, 0, err
	}
	start := time.Now()
	var mod *eyrie.Module
	withStatus(cmd.ErrOrStderr(), func(s *status) {
		mod, err = compiler.CompileFile(cmd.Context(), path, append(options, compiler.WithProgress(s.compiling))...)
	})
	took := time.Since(start)
	f.filesRead = stats.Files
	noteFallback(cmd, &stats)
	if err == nil && f.stats {
		err = statsPage(&stats, took).writeTo(cmd.ErrOrStderr())
	}
	return mod, took, err
}

// noteFallback says so if the compile fell back to vmvx, and reports whether it did.
func noteFallback(cmd *cobra.Command, stats *compiler.Stats) bool {
	if stats.Fallback != "" {
		cmd.PrintErrf("eyrie: compiled for the slower target vmvx: %s\n", stats.Fallback)
	}
	return stats.Fallback != ""
}

func statsPage(stats *compiler.Stats, total time.Duration) *page {
	var p page
	p.row("pass", "ms")
	for _, pass := range stats.Passes {
		p.row(pass.Name, fmt.Sprintf("%.1f", milliseconds(pass.Time)))
	}
	p.row("total", fmt.Sprintf("%.1f", milliseconds(total)))
	p.row()
	p.row("nodes", stats.Nodes)
	p.row("dispatches", stats.Dispatches)
	p.row("kernels", stats.Kernels)
	p.row("code", byteCount(stats.CodeBytes))
	p.row("weights", byteCount(stats.WeightBytes))
	return &p
}

type compileOptions struct {
	compileFlags
	output, format, mode string
}

func compileCommand() *cobra.Command {
	var o compileOptions
	cmd := &cobra.Command{
		Use:   "compile MODEL -o OUT",
		Short: "Compile a model to a module file",
		Long: "Compile an ONNX, MLIR or TFLite model to a module file. Dynamic sizes stay dynamic unless\n" +
			"--dim or --shape fixes them. On failure an existing OUT is left as it was.",
		Example: "  eyrie compile model.onnx -o model.eyrie\n" +
			"  eyrie compile model.onnx --cpu-features=avx2 --dim batch=1 -o model.eyrie",
		Args: oneFile,
		RunE: action(o.run),
	}
	o.register(cmd)
	cmd.Flags().StringVarP(&o.output, "output", "o", "", "`FILE` to write, or - for the standard output (required)")
	cmd.Flags().StringVar(&o.format, "output-format", "module", "what to write: module, or asm for the module as text")
	cmd.Flags().StringVar(&o.mode, "compile-mode", "std", "std, or hal-executable for kernels that a driver loads alone: each function must be one dispatch")
	return cmd
}

func (o *compileOptions) run(cmd *cobra.Command, args []string) error {
	switch {
	case o.output == "":
		return usagef("missing -o: name the file to write")
	case o.format != "module" && o.format != "asm":
		return usagef("unsupported --output-format %q: want module or asm", o.format)
	case o.mode != "std" && o.mode != "hal-executable":
		return usagef("unsupported --compile-mode %q: want std or hal-executable", o.mode)
	}
	src, err := openSource(args[0])
	if err != nil {
		return err
	}
	mod, _, err := src.load(cmd, &o.compileFlags)
	if err == nil && o.mode == "hal-executable" { // Its file is the module's.
		_, err = compiler.ExecutableOf(mod)
	}
	switch {
	case err != nil:
		return err
	case src.isModule && o.format == "module":
		return fmt.Errorf("%q is already compiled: give the model that it came from", src.path)
	case o.output == "-":
		return o.write(cmd.OutOrStdout(), mod)
	}
	if err := src.protect("-o", o.output, o.filesRead); err != nil {
		return err
	}
	withStatus(cmd.ErrOrStderr(), func(s *status) {
		err = atomicfile.Write(atomicfile.File{Path: o.output, Write: func(w io.Writer) error {
			return o.write(&reportingWriter{Writer: w, status: s, total: mod.WeightBytes()}, mod)
		}})
	})
	return err
}

func (o *compileOptions) write(w io.Writer, mod *eyrie.Module) error {
	if o.format == "asm" {
		return (*module.Shared)(mod).Get().WriteText(w)
	}
	_, err := mod.WriteTo(w)
	return err
}
