//go:build unix

package compiler_test

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/eyrie-ml/eyrie"
)

// These benchmarks give ratios, whose two sides take turns so that a drift in the machine's speed cancels.

// timeCalls shares some calls among goroutines, and returns the time for each call.
func timeCalls(b *testing.B, infer func(context.Context) error, goroutines, calls int) float64 {
	var callers sync.WaitGroup
	var begun atomic.Int64
	return timed(func() {
		for range goroutines {
			callers.Go(func() {
				for begun.Add(1) <= int64(calls) {
					if err := infer(b.Context()); err != nil {
						b.Error(err)
					}
				}
			})
		}
		callers.Wait()
	}).Seconds() / float64(calls)
}

func reportMedian(b *testing.B, unit string, measure func() float64) {
	var all []float64
	for b.Loop() {
		all = append(all, measure())
	}
	slices.Sort(all)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all[len(all)/2], unit)
}

func BenchmarkLoadOfEightCallers(b *testing.B) {
	alone, shared := resNet50(b, eyrie.WithThreads(1)), resNet50(b)
	timeCalls(b, shared, 8, 8) // gives each caller its memory
	reportMedian(b, "times-one-thread", func() float64 {
		return timeCalls(b, alone, 1, 8) / timeCalls(b, shared, 8, 16*runtime.GOMAXPROCS(0))
	})
}

func BenchmarkLoadOfBusyProcesses(b *testing.B) {
	infer := resNet50(b)
	for _, count := range slices.Compact([]int{1, runtime.NumCPU()}) {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			reportMedian(b, "times-slower", func() float64 {
				quiet := timeCalls(b, infer, 1, 8)
				for range count {
					spinner := exec.CommandContext(b.Context(), "sh", "-c", "while :; do :; done")
					must(0, spinner.Start())
					defer func() { _, _ = spinner.Process.Kill(), spinner.Wait() }() // it can only end killed
				}
				return timeCalls(b, infer, 1, 16) / quiet
			})
		})
	}
}

func BenchmarkLoadOfIdleSession(b *testing.B) {
	infer := resNet50(b)
	debug.FreeOSMemory() // or Go would return the compiler's meanwhile
	used := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	reportMedian(b, "cpu-ms-in-a-second", func() float64 {
		timeCalls(b, infer, 1, 1)
		time.Sleep(100 * time.Millisecond) // for the workers, and Go itself, to settle
		before := used()
		time.Sleep(time.Second)
		return (used() - before).Seconds() * 1e3
	})
}
