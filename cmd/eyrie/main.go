package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/eyrie-ml/eyrie/compiler"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if status, err := execute(ctx, os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "eyrie: %v\n", err)
		os.Exit(status)
	}
}

// execute runs one command line, and returns the exit status with its cause.
func execute(ctx context.Context, args []string) (int, error) {
	args, err := translateIREEFlags(args)
	if err != nil {
		return exitUsage, err
	}
	root := rootCommand()
	root.SetArgs(spellOutCTestFlags(args))
	cmd, err := root.ExecuteContextC(ctx)
	_, failed := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0, nil
	case ctx.Err() != nil:
		return exitFailure, errors.New("interrupted")
	case failed:
		return exitFailure, err
	}
	return exitUsage, fmt.Errorf("%w (see \"%s --help\")", err, cmd.CommandPath())
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "eyrie",
		Short: "Compile machine-learning models to machine code, and run them",
		Long: "Eyrie is a compiler and runtime for machine-learning models. It turns an ONNX, MLIR or TFLite\n" +
			"model into machine code in one module file, which this command or a Go program runs.",
		Example: "  eyrie compile model.onnx -o model.eyrie\n" +
			"  eyrie run model.eyrie --input=@inputs.npz",
		Args: noCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cmd.Print(cmd.UsageString())
			return errors.New("no command given")
		},
		SilenceErrors:              true,
		SilenceUsage:               true,
		SuggestionsMinimumDistance: 2,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = info.Main.Version
	}
	root.AddCommand(compileCommand(), runCommand(), benchCommand(), checkCommand(), inspectCommand(), devicesCommand(), generateCommand())
	root.AddCommand(testCommand(), testJobsCommand())
	return root
}

// A failure is an error of a command that was called correctly. Every other
// error, cobra's own included, is bad usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// A usageError is bad usage that shows only once a command has started.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// action turns the body of a command into cobra's form, and sorts its errors.
func action(body func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := body(cmd, args)
		if _, isUsage := errors.AsType[usageError](err); err == nil || isUsage || errors.Is(err, compiler.ErrBadOption) {
			return err
		}
		return failure{err}
	}
}

func noCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q: did you mean %q?", args[0], near[0])
	}
	return fmt.Errorf("unknown command %q", args[0])
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) > 1 && (cmd.Flags().Changed("input") || cmd.Flags().Changed("expected-output")) {
		return fmt.Errorf("want one file, got %q: a value with spaces needs quotes, as in --input='2xf32=1 2'", args)
	}
	if len(args) != 1 {
		return fmt.Errorf("want one file, got %q", args)
	}
	return nil
}
