package compiler_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/tensor/npy"
)

// resNet50 opens the case that bench/run makes, and returns a call on its inputs.
func resNet50(b *testing.B, opts ...eyrie.Option) func(context.Context) error {
	cases := os.Getenv("EYRIE_CASES")
	if cases == "" {
		cases = filepath.Join(must(os.UserHomeDir()), ".cache", "eyrie-cases")
	}
	archive, err := os.ReadFile(filepath.Join(cases, "resnet50", "inputs.npz"))
	if err != nil {
		b.Skipf("needs the cases that bench/run makes: %v", err)
	}
	inputs := eyrie.Values{}
	for _, entry := range must(npy.ReadArchive(bytes.NewReader(archive), int64(len(archive)))) {
		inputs[entry.Name] = entry.Tensor
	}
	sess := open(b, must(compiler.CompileFile(b.Context(), filepath.Join(cases, "resnet50", "model.onnx"))), opts...)
	must(sess.Run(b.Context(), inputs))
	return func(ctx context.Context) error {
		_, err := sess.Run(ctx, inputs)
		return err
	}
}

// reportDelays measures once in each round, while the model runs again and again
// until it is cancelled. Each round starts at another point of the model.
func reportDelays(b *testing.B, measure func(stop func()) time.Duration) {
	infer, r := resNet50(b), rand.New(rand.NewPCG(1, 1))
	var delays []time.Duration
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		var running sync.WaitGroup
		running.Go(func() {
			var err error
			for err == nil {
				err = infer(ctx)
			}
			if !errors.Is(err, context.Canceled) {
				b.Error(err)
			}
		})
		stop := func() {
			cancel()
			running.Wait()
		}
		time.Sleep(time.Duration(r.Int64N(int64(60 * time.Millisecond))))
		delays = append(delays, measure(stop))
		stop()
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(delays[len(delays)/2].Seconds()*1e3, "median-ms")
	b.ReportMetric(delays[len(delays)-1].Seconds()*1e3, "worst-ms")
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func BenchmarkCancelDuringResNet50(b *testing.B) { reportDelays(b, timed) }

// The delay is that of a whole collection, and the pause the part of it that stops every goroutine.
func BenchmarkCollectDuringResNet50(b *testing.B) {
	var pause time.Duration
	reportDelays(b, func(func()) time.Duration {
		took, stats := timed(runtime.GC), debug.GCStats{}
		debug.ReadGCStats(&stats)
		pause = max(pause, stats.Pause[0])
		return took
	})
	b.ReportMetric(pause.Seconds()*1e3, "worst-pause-ms")
}
