package main

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/bench"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/values"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	maxConcurrency = 1024

	// The warm-up lasts this fraction of --duration.
	warmUpDivisor = 10
)

type benchOptions struct {
	callFlags
	duration                  time.Duration
	concurrency               int
	profile, allocate, asJSON bool
}

func benchCommand() *cobra.Command {
	var o benchOptions
	cmd := &cobra.Command{
		Use:   "bench FILE",
		Short: "Time a model or a module",
		Long: "Time whole calls of a model or a compiled module, after a warm-up. Inputs that are\n" +
			"not given are made up; --dim and --shape set their sizes, also for a module.\n\n" + valuesHelp,
		Example: "  eyrie bench model.eyrie --shape input_ids=1x128 --threads=1 --profile\n" +
			"  eyrie bench model.onnx --input=@inputs.npz --concurrency=8 --json",
		Args: fileOrModules,
		RunE: action(o.run),
	}
	o.register(cmd)
	set := cmd.Flags()
	set.DurationVar(&o.duration, "duration", 2*time.Second, "how long to keep calling")
	set.IntVar(&o.concurrency, "concurrency", 1, "how many goroutines call the one session")
	set.BoolVar(&o.profile, "profile", false, "also time each kernel, which slows the calls a little")
	set.BoolVar(&o.allocate, "allocate", false, "allocate the outputs in every call (Session.Run, not Session.RunInto)")
	set.BoolVar(&o.asJSON, "json", false, "print one JSON object")
	return cmd
}

func (o *benchOptions) run(cmd *cobra.Command, args []string) error {
	switch {
	case o.duration < 0:
		return usagef("--duration must be 0 or more, got %v", o.duration)
	case o.concurrency < 1 || o.concurrency > maxConcurrency:
		return usagef("--concurrency must be from 1 to %d, got %d", maxConcurrency, o.concurrency)
	}
	var options []eyrie.Option
	if o.profile {
		options = append(options, eyrie.WithProfiling())
	}
	return o.withCall(cmd, args, []string{"dim", "shape"}, options, func(c *call) error {
		if o.asJSON && len(c.destinations.Printed) > 0 {
			return usagef("--json cannot be mixed with printed outputs")
		}
		report, outputs, err := o.measure(cmd.Context(), c)
		if err != nil {
			return err
		}
		if err := c.deliver(cmd, outputs); err != nil {
			return err
		}
		return show(cmd, report, o.asJSON)
	})
}

// measure also returns the outputs of the first call.
func (o *benchOptions) measure(ctx context.Context, c *call) (*benchReport, []*tensor.Tensor, error) {
	report, err := o.completeInputs(c)
	if err != nil {
		return nil, nil, err
	}
	start := time.Now()
	outputs, err := c.runOnce(ctx)
	report.FirstMS = milliseconds(time.Since(start))
	if err != nil {
		return nil, nil, report.explain(err)
	}
	if _, err := c.check(outputs); err != nil {
		return nil, nil, err
	}
	result, err := o.repeat(ctx, c)
	if err != nil {
		return nil, nil, err
	}
	report.setTimes(result)
	report.Profile = profileOf(c.session.Profile(), result.Runs)
	if report.PeakRSSBytes, err = bench.PeakRSS(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, nil, fmt.Errorf("cannot measure memory: %w", err)
	}
	return report, outputs, nil
}

// completeInputs makes up the missing inputs, and starts a report that says so.
func (o *benchOptions) completeInputs(c *call) (*benchReport, error) {
	given := slices.Clone(c.inputs)
	var wanted values.Sizes
	if c.source.isModule { // the compiler has already applied them to a model
		wanted = values.Sizes(o.sizes)
	}
	defaults, err := values.MakeUp(c.sig, c.inputs, wanted)
	if err != nil {
		return nil, err
	}
	report := &benchReport{
		Function: c.sig.Name, Device: o.device, Threads: o.threads, Concurrency: o.concurrency, Allocate: o.allocate,
		CompileMS: milliseconds(c.compileTime), LoadMS: milliseconds(c.loadTime), DefaultSizes: defaults,
	}
	for i, name := range c.inputNames() {
		report.Inputs = append(report.Inputs, benchInput{name, c.inputs[i].Type(), given[i] == nil})
	}
	return report, nil
}

// inputNames yields the position and name of each input that has a value, optional ones included.
func (c *call) inputNames() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		params := slices.Concat(c.sig.Inputs, c.sig.Optional)
		for i, t := range c.inputs {
			if t != nil && !yield(i, params[i].Name) {
				return
			}
		}
	}
}

func (o *benchOptions) repeat(ctx context.Context, c *call) (result bench.Result, err error) {
	callers := make([]bench.Call, o.concurrency)
	for i := range callers {
		if callers[i], err = o.newCaller(c); err != nil {
			return result, err
		}
	}
	if _, err := bench.Run(ctx, o.duration/warmUpDivisor, callers...); err != nil {
		return result, err
	}
	c.session.ResetProfile()
	return bench.Run(ctx, o.duration, callers...)
}

// newCaller starts each call afresh if outputs feed inputs: a cache would grow
// without end, and no longer fit the inputs that count its tokens.
func (o *benchOptions) newCaller(c *call) (bench.Call, error) {
	if c.module.Metadata()[module.StateKey] == "" {
		return o.callOn(c.session, c)
	}
	state := c.session.NewState()
	call, err := o.callOn(c.session.WithState(state), c)
	return func(ctx context.Context) error {
		state.Reset()
		return call(ctx)
	}, err
}

func (o *benchOptions) callOn(session *eyrie.Session, c *call) (bench.Call, error) {
	if !o.allocate {
		allocated, err := session.NewOutputs(c.inputs)
		outputs := slices.Clone(allocated)
		return func(ctx context.Context) error {
			copy(outputs, allocated) // A nil entry may get another size each time.
			return session.RunInto(ctx, c.inputs, outputs)
		}, err
	}
	named := eyrie.Values{}
	for i, name := range c.inputNames() {
		named[name] = c.inputs[i]
	}
	return func(ctx context.Context) error {
		_, err := session.Run(ctx, named)
		return err
	}, nil
}
