// Package app holds what the programs share: how they start and end, and how they read scores.
//
// Imports: nothing of ours.
package app

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
)

// ErrUsage makes [Main] print the usage and exit with status 2.
var ErrUsage = errors.New("bad usage")

// Main parses the flags, and calls run with the other arguments and a context that an
// interrupt cancels. A second interrupt ends the program at once.
func Main(usage string, run func(ctx context.Context, args []string) error) {
	log.SetFlags(0)
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage:", usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	switch err := run(ctx, flag.Args()); {
	case errors.Is(err, ErrUsage):
		flag.Usage()
		os.Exit(2)
	case err != nil:
		log.Fatal(err)
	}
}
