package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/check"
	"github.com/eyrie-ml/eyrie/internal/crosscheck"
	"github.com/eyrie-ml/eyrie/internal/formats"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/internal/result"
	"github.com/eyrie-ml/eyrie/internal/sanitize"
	"github.com/eyrie-ml/eyrie/internal/suite"
	"github.com/eyrie-ml/eyrie/internal/values"
	"github.com/eyrie-ml/eyrie/tensor"
)

// modelFlags are the flags of "eyrie test" that are for a model.
type modelFlags struct {
	compileFlags
	function  string
	threads   int
	inputArgs []string
	tolerance tensor.Tolerance

	parsedPrecision optimize.Precision // set by validate
}

func (f *modelFlags) register(cmd *cobra.Command) {
	f.compileFlags.register(cmd)
	f.set.StringVar(&f.function, "function", "", "for a model: the function to call (default: the only one, or main)")
	f.set.IntVar(&f.threads, "threads", 0, "for a model: most threads for one call (default: the physical cores)")
	f.set.StringArrayVar(&f.inputArgs, "input", nil, "for a model: an input, `[NAME=]VALUE` (repeatable; the others are made up)")
	f.set.Float64Var(&f.tolerance.Rel, "rtol", 0, "for a model: the relative L2 error allowed (default: by type, 1e-4 for f32)")
	f.set.Float64Var(&f.tolerance.Abs, "atol", 0, "for a model: the root mean square error allowed besides (default: by type, 1e-7 for f32)")
	cmd.Flags().AddFlagSet(f.set)
}

func (f *modelFlags) validate() (err error) {
	switch f.parsedPrecision, err = optimize.ParsePrecision(f.precision); {
	case err != nil:
		return usageError{err}
	case f.stats || f.dumpDir != "":
		return usagef(`--stats and --dump-ir are about one compile: use "eyrie compile"`)
	case len(f.state) > 0 || f.set.Changed("overridable"):
		return usagef("a model is tested with the inputs that it declares: leave out --state and --overridable")
	case f.threads < 0 || !(min(f.tolerance.Abs, f.tolerance.Rel) >= 0):
		return usagef("--threads, --atol and --rtol must be 0 or more")
	case f.sanitizer != "" && sanitize.Validate(f.sanitizer) != nil:
		return usageError{sanitize.Validate(f.sanitizer)}
	}
	return nil
}

// A modelTest is a model in one configuration.
type modelTest struct {
	*suite.Test
	config crosscheck.Config
}

// tests returns the configurations that the flags and the selection leave.
func (f *modelFlags) tests(path string, selection suite.Selection) ([]modelTest, error) {
	if err := f.validate(); err != nil {
		return nil, err
	}
	configs, err := f.configs()
	if err != nil {
		return nil, usageError{err}
	}
	var all []*suite.Test
	configOf := map[*suite.Test]crosscheck.Config{}
	for _, c := range configs {
		labels := append(c.Labels(), "sanitizer="+cmp.Or(f.sanitizer, "none"))
		t := &suite.Test{File: path, Name: filepath.Base(path) + "@" + f.configName(c), Labels: labels}
		all, configOf[t] = append(all, t), c
	}
	kept, err := selection.Filter(all)
	return convert(kept, func(t *suite.Test) modelTest { return modelTest{t, configOf[t]} }), err
}

func (f *modelFlags) configName(c crosscheck.Config) string {
	if f.sanitizer == "" {
		return c.String()
	}
	return c.String() + "/" + f.sanitizer
}

func (f *modelFlags) configs() (configs []crosscheck.Config, err error) {
	chosen, _ := pipeline.DefaultTarget()
	narrowed := f.set.Changed("cpu-features")
	if narrowed {
		if chosen, err = pipeline.FindTarget(f.arch, f.cpuFeatures); err != nil {
			return nil, err
		}
	}
	configs = slices.DeleteFunc(crosscheck.Configs(), func(c crosscheck.Config) bool {
		return f.set.Changed("target") && c.Target.Kind != f.target ||
			f.set.Changed("arch") && c.Target.Arch != f.arch || narrowed && c.Target.Level != chosen.Level
	})
	for i, c := range configs {
		if c.Target.Level == chosen.Level { // test the code that "compile" writes, with the features beyond the level
			configs[i].Target = chosen
		}
	}
	if len(configs) == 0 {
		return nil, fmt.Errorf("no target fits --target, --arch and --cpu-features: the choices are %v", crosscheck.Configs())
	}
	return configs, nil
}

// run compares the model with the reference evaluator, and unless it returns an error, reports each test once.
func (f *modelFlags) run(cmd *cobra.Command, path string, tests []modelTest, report func(result.Result)) (err error) {
	files, err := frontend.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, files.Close()) }()
	trial, problem := f.trial(cmd, path, files)
	if problem != nil && !errors.Is(problem, errors.ErrUnsupported) {
		return problem
	}
	for _, t := range tests {
		start, outcome := time.Now(), problem
		obstacle := t.config.Obstacle()
		if obstacle == "" && problem == nil {
			outcome = trial.Check(cmd.Context(), crosscheck.Compiled(pipeline.Options{Target: t.config.Target, Precision: f.parsedPrecision, Sanitizer: f.sanitizer},
				eyrie.WithDevice(t.config.Driver), eyrie.WithThreads(f.threads)))
		}
		if err := cmd.Context().Err(); err != nil {
			return err
		}
		r := check.Judge(t.File, t.Name, outcome)
		if obstacle != "" {
			r.Status, r.Message = result.NotRun, obstacle
		}
		r.Config, r.Labels, r.Seconds = f.configName(t.config), t.Labels, time.Since(start).Seconds()
		report(r)
	}
	return nil
}

func (f *modelFlags) trial(cmd *cobra.Command, path string, files *frontend.Files) (*crosscheck.Trial, error) {
	format, err := formats.Of(files.Model, path)
	if err != nil {
		return nil, err
	}
	m, summary, err := format.Import(files.Model, frontend.Options{
		Path: path, ReadExternal: files.ReadExternal, Evaluate: reference.Run, Dims: f.sizes.Dims, Shapes: f.sizes.Shapes, Seed: f.seed,
		ExporterNames: f.exporterNames,
	})
	if err != nil {
		return nil, err
	}
	if summary.IsTest {
		return nil, fmt.Errorf(`%q checks itself: run it with "eyrie check", or list it in a suite`, path)
	}
	at, err := f.pickFunction(m.Funcs)
	if err != nil {
		return nil, err
	}
	inputs, err := f.inputs(cmd, path, at)
	if err != nil {
		return nil, err
	}
	tolerance := crosscheck.DefaultTolerance(m.Funcs[at])
	if f.parsedPrecision == optimize.BFloat {
		tolerance = crosscheck.DefaultTolerance(m.Funcs[at], tensor.BF16)
	}
	if f.set.Changed("rtol") {
		tolerance.Rel = f.tolerance.Rel
	}
	if f.set.Changed("atol") {
		tolerance.Abs = f.tolerance.Abs
	}
	return crosscheck.NewTrial(cmd.Context(), m, m.Funcs[at], inputs, tolerance)
}

func (f *modelFlags) pickFunction(funcs []*graph.Func) (int, error) {
	names := convert(funcs, func(fn *graph.Func) string { return fn.Name })
	if f.function == "" && len(names) == 1 {
		return 0, nil
	}
	at := slices.Index(names, cmp.Or(f.function, "main"))
	if at < 0 {
		return 0, fmt.Errorf("the model's functions are %q: pick one with --function", names)
	}
	return at, nil
}

func (f *modelFlags) inputs(cmd *cobra.Command, path string, function int) ([]*tensor.Tensor, error) {
	description, err := compiler.Describe(cmd.Context(), path, f.sizes.options()...)
	if err != nil {
		return nil, err
	}
	sig := description.Functions[function]
	inputs, err := values.ReadInputs(sig, f.inputArgs)
	if err != nil {
		return nil, err
	}
	chosen, err := values.MakeUp(sig, inputs, values.Sizes{})
	if len(chosen) > 0 {
		cmd.PrintErrf("eyrie: chose the sizes %s\n", chosenSizesText(chosen))
	}
	return inputs, err
}
