package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/check"
	"github.com/eyrie-ml/eyrie/internal/result"
)

type checkOptions struct {
	compileFlags
	modules moduleFlags
	guard   guardFlag

	device                   string
	functions                []string
	threads, skip            int
	compileTo                string
	asJSON, allowUnsupported bool
}

func checkCommand() *cobra.Command {
	var o checkOptions
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Run self-checking programs and ONNX test folders",
		Long: "Run the tests in MLIR files with check ops, in modules compiled from them, and in ONNX\n" +
			"test folders. Folders are searched recursively. It fails if a test fails or is\n" +
			"unsupported, if a file has no check in it, or if nothing runs.",
		Example: "  eyrie check tests/\n" +
			"  eyrie check calls.mlir --module=tests.mlir --target=vmvx --json",
		Args: cobra.MinimumNArgs(1),
		RunE: action(o.run),
	}
	o.register(cmd)
	o.modules.register(cmd)
	o.guard.register(cmd)
	set := cmd.Flags()
	registerDevice(set, &o.device, &o.threads)
	set.StringArrayVar(&o.functions, "function", nil, "run only the tests of this `NAME` (repeatable)")
	set.IntVar(&o.skip, "skip", 0, "leave out the first `N` tests, as after a crash")
	set.StringVar(&o.compileTo, "compile-to", "", "only compile, into a new `DIR` that check can run on another machine")
	set.BoolVar(&o.allowUnsupported, "allow-unsupported", false, "do not fail because a test is unsupported")
	set.BoolVar(&o.asJSON, "json", false, "print a JSON object for each test")
	return cmd
}

func (o *checkOptions) run(cmd *cobra.Command, paths []string) error {
	if min(o.threads, o.skip) < 0 {
		return usagef("--threads and --skip must be 0 or more, got %d and %d", o.threads, o.skip)
	}
	lib, err := o.modules.load(cmd, o.compileFlags)
	if err != nil {
		return err
	}
	if o.compileTo == "" {
		options := append(o.guard.options(), eyrie.WithModules(lib.modules...), eyrie.WithDevice(o.device), eyrie.WithThreads(o.threads))
		return o.each(cmd, paths, func(ctx context.Context, t check.Test) error { return t.Run(ctx, options...) })
	}
	saver, err := check.NewSaver(o.compileTo, lib.modules)
	if err != nil {
		return err
	}
	err = o.each(cmd, paths, saver.Add)
	if cmd.Context().Err() != nil { // the folder then lists no test
		return err
	}
	return errors.Join(err, saver.Finish())
}

// each does the work of every selected test, and reports as it goes.
func (o *checkOptions) each(cmd *cobra.Command, paths []string, work func(context.Context, check.Test) error) error {
	var stats compiler.Stats
	options, err := o.options(&stats)
	if err != nil {
		return err
	}
	tally, matched, seen, noted := result.Tally{}, map[string]bool{}, 0, false
	for t := range (check.Finder{Compile: options, Except: o.modules}).Find(cmd.Context(), paths...) {
		if matched[t.Name] = true; len(o.functions) > 0 && !slices.Contains(o.functions, t.Name) && !t.Unreadable {
			continue
		}
		if seen++; seen <= o.skip {
			continue
		}
		stats = compiler.Stats{}
		err := work(cmd.Context(), t)
		switch {
		case cmd.Context().Err() != nil:
			return cmd.Context().Err()
		case errors.Is(err, compiler.ErrBadOption), errors.Is(err, hal.ErrUnknownDevice):
			return usageError{err}
		}
		noted = noted || noteFallback(cmd, &stats)
		r := check.Judge(t.File, t.Name, err)
		r.Broken = r.Broken || t.Unreadable
		tally[r.Status]++
		if err := errors.Join(o.report(cmd, r), o.showStats(cmd, &stats)); err != nil {
			return err
		}
	}
	return errors.Join(o.summarise(cmd, tally), o.verdict(tally, matched))
}

// report writes a line at once, so that the lines before a crash show which test it was.
func (o *checkOptions) report(cmd *cobra.Command, r result.Result) error {
	switch {
	case o.compileTo != "" && r.Status == result.Pass:
		return nil
	case o.asJSON:
		return json.NewEncoder(cmd.OutOrStdout()).Encode(r)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%-11s  %s  %s\n", r.Status, displayName(r.File), displayName(r.Name))
	for line := range strings.Lines(r.Message) {
		text.WriteString("    " + printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

func (o *checkOptions) showStats(cmd *cobra.Command, stats *compiler.Stats) error {
	if !o.stats || stats.Passes == nil {
		return nil
	}
	var total time.Duration
	for _, pass := range stats.Passes {
		total += pass.Time
	}
	return statsPage(stats, total).writeTo(cmd.ErrOrStderr())
}

func (o *checkOptions) summarise(cmd *cobra.Command, tally result.Tally) error {
	out, done := cmd.OutOrStdout(), "passed"
	if o.asJSON {
		out = cmd.ErrOrStderr()
	}
	if o.compileTo != "" {
		done = "compiled"
	}
	_, err := fmt.Fprintf(out, "%d %s, %d failed, %d unsupported, %d not run\n",
		tally[result.Pass], done, tally[result.Fail], tally[result.Unsupported], tally[result.NotRun])
	return err
}

func (o *checkOptions) verdict(tally result.Tally, matched map[string]bool) error {
	for _, name := range o.functions {
		if !matched[name] {
			return fmt.Errorf("no test is named %q", name)
		}
	}
	switch {
	case tally[result.Fail] > 0:
		return errors.New("a test failed")
	case tally[result.Unsupported] > 0 && !o.allowUnsupported:
		return errors.New("a test is unsupported; --allow-unsupported accepts that")
	case tally[result.Pass] == 0:
		return errors.New("no test ran")
	}
	return nil
}

// printable keeps a message from driving a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
