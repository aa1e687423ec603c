package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/values"
	"github.com/eyrie-ml/eyrie/internal/vm"
	"github.com/eyrie-ml/eyrie/tensor"
)

const valuesHelp = `A VALUE is one of:
  2x2xf32=1 2 3 4    2x2xf32=[1 2][3 4]    1x128xi64=1 (all alike)    f32=0.5
  @x.npy    @x.pb    2x3xf32=@x.bin    @all.npz (several, by name)
Values without NAME go by position.`

// callFlags are what run and bench have in common.
type callFlags struct {
	compileFlags
	modules moduleFlags

	function, device                    string
	threads                             int
	inputArgs, outputArgs, expectedArgs []string
	tolerance                           tensor.Tolerance
	maxElements                         int
}

func (f *callFlags) register(cmd *cobra.Command) {
	f.compileFlags.register(cmd)
	f.modules.register(cmd)
	set := cmd.Flags()
	set.StringVar(&f.function, "function", "", "function to call (default: the only one, or main)")
	registerDevice(set, &f.device, &f.threads)
	set.StringArrayVar(&f.inputArgs, "input", nil, "an input: `[NAME=]VALUE` (repeatable)")
	set.StringArrayVar(&f.outputArgs, "output", nil, "where an output goes: `[NAME=]@FILE` (.npy, .bin, or .npz for all), or - to print (repeatable)")
	set.StringArrayVar(&f.expectedArgs, "expected-output", nil, "fail unless an output is `[NAME=]VALUE` (repeatable)")
	set.Float64Var(&f.tolerance.Abs, "atol", 1e-4, "absolute tolerance of --expected-output")
	set.Float64Var(&f.tolerance.Rel, "rtol", 0, "tolerance relative to the expected value, added to --atol")
	set.IntVar(&f.maxElements, "max-elements", 1024, "most elements to print of one output, or 0 for all")
}

func registerDevice(set *pflag.FlagSet, device *string, threads *int) {
	set.StringVar(device, "device", "local-task", `device to run on, from "eyrie devices"`)
	set.IntVar(threads, "threads", 0, "most threads for one call (default: the physical cores)")
}

func (f *callFlags) validate() error {
	switch {
	case f.threads < 0:
		return usagef("--threads must be 0 or more, got %d", f.threads)
	case f.maxElements < 0:
		return usagef("--max-elements must be 0 or more, got %d", f.maxElements)
	case !(min(f.tolerance.Abs, f.tolerance.Rel) >= 0): // also NaN
		return usagef("--atol and --rtol must be 0 or more, got %v and %v", f.tolerance.Abs, f.tolerance.Rel)
	}
	return nil
}

// A call is a function that is ready to run, with what the flags give it.
type call struct {
	*callFlags
	source  source
	module  *eyrie.Module
	library library
	session *eyrie.Session
	sig     eyrie.Signature

	inputs, expected []*tensor.Tensor // nil where none is given
	destinations     *values.Destinations

	compileTime, loadTime time.Duration
}

// withCall sets a call up for body. A module may be given the compile flags named in allowed.
func (f *callFlags) withCall(cmd *cobra.Command, args, allowed []string, options []eyrie.Option, body func(*call) error) error {
	if err := f.validate(); err != nil {
		return err
	}
	start := time.Now()
	path, others := f.modules.withMain(args)
	src, err := openSource(path)
	if err != nil {
		return err
	}
	mod, compileTime, err := src.load(cmd, &f.compileFlags, allowed...)
	if err != nil {
		return err
	}
	lib, err := others.load(cmd, f.compileFlags)
	if err != nil {
		return err
	}
	compileTime += lib.compileTime
	options = append(options, eyrie.WithModules(lib.modules...), eyrie.WithFunction(f.function), eyrie.WithDevice(f.device), eyrie.WithThreads(f.threads))
	session, err := eyrie.NewSession(mod, options...)
	switch {
	case errors.Is(err, hal.ErrUnknownDevice):
		return usageError{err}
	case errors.Is(err, vm.ErrSeveralFunctions):
		return fmt.Errorf("%w with --function", err)
	case errors.Is(err, eyrie.ErrMissingImport):
		return fmt.Errorf("%w: add the modules that have them with --module", err)
	case err != nil:
		return err
	}
	c := &call{
		callFlags: f, source: src, module: mod, library: lib, session: session, sig: session.Signature(),
		compileTime: compileTime, loadTime: time.Since(start) - compileTime,
	}
	if err = c.readValues(); err == nil {
		err = body(c)
	}
	return errors.Join(err, session.Close())
}

func (c *call) readValues() (err error) {
	if c.inputs, err = values.ReadInputs(c.sig, c.inputArgs); err != nil {
		return err
	}
	if c.expected, err = values.ReadExpected(c.sig, c.expectedArgs); err != nil {
		return fmt.Errorf("--expected-output: %w", err)
	}
	if c.destinations, err = values.ParseDestinations(c.sig, c.outputArgs); err != nil {
		return usageError{err}
	}
	for _, path := range c.destinations.Paths() {
		if err := c.source.protect("--output", path, c.filesRead); err != nil {
			return err
		}
		if overwrites(path, c.library.filesRead...) {
			return usagef("--output %q would overwrite a file of a --module", path)
		}
	}
	return nil
}

func (c *call) runOnce(ctx context.Context) ([]*tensor.Tensor, error) {
	outputs, err := c.session.NewOutputs(c.inputs)
	if err != nil {
		return nil, err
	}
	return outputs, c.session.RunInto(ctx, c.inputs, outputs)
}

// check compares the outputs that have an expected value, and counts them.
func (c *call) check(outputs []*tensor.Tensor) (checked int, err error) {
	var differences []string
	for i, want := range c.expected {
		if want == nil {
			continue
		}
		checked++
		if err := tensor.Compare(outputs[i], want, c.tolerance); err != nil {
			differences = append(differences, fmt.Sprintf("output %q is not as expected: %v", c.sig.Outputs[i].Name, err))
		}
	}
	if differences != nil {
		return checked, errors.New(strings.Join(differences, "\n"))
	}
	return checked, nil
}

// deliver saves and prints the outputs as --output says.
func (c *call) deliver(cmd *cobra.Command, outputs []*tensor.Tensor) error {
	if err := c.destinations.Save(cmd.Context(), outputs); err != nil {
		return err
	}
	for _, i := range c.destinations.Printed {
		name, t, limit := c.sig.Outputs[i].Name, outputs[i], c.maxElements
		if limit == 0 {
			limit = t.Len()
		}
		if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%s=%s\n", displayName(name), t.Summary(limit)); err != nil {
			return err
		}
		if t.Len() > limit {
			cmd.PrintErrf("eyrie: printed %d of the %d elements of %q: use --max-elements=0 or --output=@FILE.npy for all\n", limit, t.Len(), name)
		}
	}
	return nil
}
