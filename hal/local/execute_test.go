package local_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/hal/local"
	"github.com/eyrie-ml/eyrie/internal/gokernel"
)

// mirror adds the mirror image of binding 1, plus one, to binding 0. A workgroup
// that is lost, runs twice or passes a barrier changes the result.
func mirror(w *local.Workgroup) local.Status {
	dst, src := w.Binding(0), w.Binding(1)
	gokernel.SetInt(dst, w.ID, gokernel.Int(dst, w.ID)+gokernel.Int(src, w.Size(0)-1-w.ID)+1)
	return local.Done
}

// mirrorChain returns commands over two slots, and what they make of zeros.
func mirrorChain(code hal.Executable, seed uint64) (commands []hal.Command, want [2][]byte) {
	const most = 70
	random := rand.New(rand.NewPCG(seed, 0))
	want = [2][]byte{make([]byte, 8*most), make([]byte, 8*most)}
	for i := range 40 {
		n, dst, src := random.Int64N(most+1), i%2, 1-i%2
		commands = append(commands, hal.Dispatch{
			Executable: code, Workgroups: n, Cost: time.Duration(random.IntN(24)) * time.Microsecond, // too long for a duel
			Bindings: []hal.Range{{Slot: dst, Length: 8 * n}, {Slot: src, Length: 8 * n}}, Sizes: []int64{n},
		})
		for id := range n {
			gokernel.SetInt(want[dst], id, gokernel.Int(want[dst], id)+gokernel.Int(want[src], n-1-id)+1)
		}
	}
	return commands, want
}

func TestEveryWorkgroupRunsOnceAndInOrderOfDispatch(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device hal.Device) {
		code := must(device.Load(gokernel.Code(mirror)))
		for _, goroutines := range []int{1, 2, 16} {
			commands, want := mirrorChain(code, uint64(goroutines))
			recorded := must(device.Record(commands))
			var group sync.WaitGroup
			for range goroutines {
				group.Go(func() {
					for range 320 / goroutines {
						a, b := make([]byte, len(want[0])), make([]byte, len(want[1]))
						err := device.Execute(t.Context(), hal.Work{Commands: recorded, Table: []hal.Memory{{Host: a}, {Host: b}}})
						if err != nil || !bytes.Equal(a, want[0]) || !bytes.Equal(b, want[1]) {
							t.Errorf("%d goroutines: wrong result, with error %v", goroutines, err)
							return
						}
					}
				})
			}
			group.Wait()
		}
	})
}

// executeWithWorkers runs a kernel that ends only if workers take part. On a busy
// machine one may give up before its share is posted, so this may take several tries.
func executeWithWorkers(t *testing.T, device hal.Device, d hal.Dispatch, reset func()) {
	t.Helper()
	eventually(t, "the workers take part", func() bool {
		eventually(t, "the workers park", func() bool { return local.Busy() == 0 })
		reset()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		return device.Execute(ctx, work(device, []hal.Command{d})) == nil
	})
}

func TestUsesAsManyThreadsAsAskedAndThenParks(t *testing.T) {
	setProcessors(t, 8)
	for _, threads := range []int{4, 2, 1} {
		eventually(t, "the workers park", func() bool { return local.Busy() == 0 })
		device := open(t, local.Task, threads)
		var executors sync.Map
		var count atomic.Int64
		code := must(device.Load(gokernel.Code(func(w *local.Workgroup) local.Status {
			if _, seen := executors.LoadOrStore(w, true); !seen {
				count.Add(1)
			}
			if count.Load() < int64(threads) {
				runtime.Gosched()
				return local.Again
			}
			return local.Done
		})))
		executeWithWorkers(t, device, hal.Dispatch{Executable: code, Workgroups: 1000, Cost: costly}, func() {
			executors.Clear()
			count.Store(0)
		})
		if count.Load() != int64(threads) {
			t.Errorf("%d threads worked, want %d", count.Load(), threads)
		}
	}
}

func TestAStalledThreadLosesItsShare(t *testing.T) {
	setProcessors(t, 2)
	eventually(t, "the workers park", func() bool { return local.Busy() == 0 })
	device := open(t, local.Task, 2)
	const workgroups = 100
	for _, stalled := range []int64{0, workgroups / 2} { // the first of the caller's, and of the worker's
		var finished atomic.Int64
		var reached atomic.Bool
		code := must(device.Load(gokernel.Code(func(w *local.Workgroup) local.Status {
			if w.ID == stalled {
				reached.Store(true)
				if finished.Load() < workgroups-1 {
					return local.Again
				}
				time.Sleep(3 * time.Millisecond) // long enough for the other thread to stop spinning
			} else if !reached.Load() {
				return local.Again
			}
			finished.Add(1)
			return local.Done
		})))
		executeWithWorkers(t, device, hal.Dispatch{Executable: code, Workgroups: workgroups, Cost: costly}, func() {
			finished.Store(0)
			reached.Store(false)
		})
		if finished.Load() != workgroups {
			t.Errorf("%d workgroups had finished at the end, want %d", finished.Load(), workgroups)
		}
	}
}

func TestScratchIsPrivateAndLastsAcrossCallsAgain(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device hal.Device) {
		code := gokernel.Code(func(w *local.Workgroup) local.Status {
			last, calls := int64(len(w.Scratch())/8-1), gokernel.Int(w.Binding(0), w.ID)
			if int64(len(w.Scratch())) != 64+w.Size(0) || calls > 0 && gokernel.Int(w.Scratch(), last) != w.ID {
				return local.Failed
			}
			gokernel.SetInt(w.Scratch(), last, w.ID)
			gokernel.SetInt(w.Binding(0), w.ID, calls+1)
			if calls < 3 {
				return local.Again
			}
			return local.Done
		})
		code.Entries[0].SpillBytes = 64
		loaded := must(device.Load(code))
		for _, private := range []int64{0, 128, 1 << 20, 8} {
			calls := make([]byte, 8*500)
			check(t, device.Execute(t.Context(), work(device, []hal.Command{hal.Dispatch{
				Executable: loaded, Workgroups: 500, PrivateBytes: private, Cost: costly,
				Bindings: []hal.Range{{Length: 8 * 500}}, Sizes: []int64{private},
			}}, calls)))
			if want := bytes.Repeat([]byte{4, 0, 0, 0, 0, 0, 0, 0}, 500); !bytes.Equal(calls, want) {
				t.Errorf("%d private bytes: a workgroup was not called 4 times", private)
			}
		}
	})
}

func TestAFaultEndsTheRunAndNotTheDevice(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device hal.Device) {
		var bad, later atomic.Int64
		code := must(device.Load(gokernel.Code(func(w *local.Workgroup) local.Status {
			if w.ID != bad.Load() {
				return local.Done
			}
			w.Fault = [2]int64{w.ID, 9}
			return local.Failed + 2
		}, func(*local.Workgroup) local.Status {
			later.Add(1)
			return local.Done
		})))
		w := work(device, []hal.Command{
			hal.Copy{},
			hal.Dispatch{Executable: code, Workgroups: 1000, Cost: costly},
			hal.Dispatch{Executable: code, Entry: 1, Workgroups: 1},
		}, nil)
		for id := int64(0); id < 1000; id += 37 {
			bad.Store(id)
			err := device.Execute(t.Context(), w)
			if fault, ok := errors.AsType[*hal.Fault](err); !ok || *fault != (hal.Fault{Command: 1, Code: 2, Values: [2]int64{id, 9}}) {
				t.Fatalf("workgroup %d fails: got %v", id, err)
			}
			bad.Store(-1)
			check(t, device.Execute(t.Context(), w))
			if n := later.Swap(0); n != 1 {
				t.Fatalf("the last dispatch ran %d times in a bad and a good run, want 1", n)
			}
		}
	})
}

func TestCancellationStopsWithinOneKernelCall(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device hal.Device) {
		for _, status := range []local.Status{local.Done, local.Again} {
			ctx, cancel := context.WithCancel(t.Context())
			var calls, late atomic.Int64
			code := must(device.Load(gokernel.Code(func(*local.Workgroup) local.Status {
				if ctx.Err() != nil {
					late.Add(1)
				}
				if calls.Add(1) == 1000 {
					cancel()
				}
				return status
			})))
			err := device.Execute(ctx, work(device, []hal.Command{hal.Dispatch{Executable: code, Workgroups: 1<<31 - 1, Cost: costly}}))
			if !errors.Is(err, context.Canceled) || late.Load() > 3 {
				t.Errorf("got %v and %d calls after cancelling, want at most one for each other thread", err, late.Load())
			}
			cancel()
		}
	})
}

// lateTimer is a context whose deadline passes without its timer firing.
type lateTimer struct {
	context.Context
	deadline time.Time
}

func (c lateTimer) Deadline() (time.Time, bool) { return c.deadline, true }

func TestADeadlineNeedsNoTimer(t *testing.T) {
	onEachDevice(t, func(t *testing.T, device hal.Device) {
		code := must(device.Load(gokernel.Code(func(*local.Workgroup) local.Status { return local.Again })))
		ctx := lateTimer{t.Context(), time.Now().Add(2 * time.Millisecond)}
		err := device.Execute(ctx, work(device, []hal.Command{hal.Dispatch{Executable: code, Workgroups: 8, Cost: costly}}))
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAWarmSharedRunAllocatesNothing(t *testing.T) {
	setProcessors(t, 2)
	device := open(t, local.Task, 2)
	commands, want := mirrorChain(must(device.Load(gokernel.Code(mirror))), 1)
	w := work(device, commands, want[:]...)
	// testing.AllocsPerRun would leave one processor, and so no worker.
	const runs = 500
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range runs {
		check(t, device.Execute(t.Context(), w))
	}
	runtime.ReadMemStats(&after)
	if n := (after.Mallocs - before.Mallocs) / runs; n != 0 {
		t.Errorf("%d allocations in each run", n)
	}
}

func BenchmarkSharedDispatch(b *testing.B) {
	device := open(b, local.Task, 0)
	code := must(device.Load(gokernel.Code(func(*local.Workgroup) local.Status { return local.Done })))
	commands := make([]hal.Command, 100)
	for i := range commands {
		commands[i] = hal.Dispatch{Executable: code, Workgroups: 8, Cost: 16 * time.Microsecond}
	}
	w := work(device, commands)
	for b.Loop() {
		if err := device.Execute(b.Context(), w); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(commands)), "ns/dispatch")
}
