package suite

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/eyrie-ml/eyrie/internal/result"
)

// maxBatch bounds an emulator's command line, and the files that one boot carries in.
const maxBatch = 500

// Options say how to run tests.
type Options struct {
	Command   string     // the absolute path of eyrie
	Emulators []Emulator // from [Emulator.Complete], in addition to the suites' own
	Jobs      int        // how many processes at a time; 0 for one to each processor
}

type scheduler struct {
	Options
	listener func(*Test, result.Result)
	scratch  string
	slots    chan struct{} // one for each process
	running  sync.WaitGroup

	mu      sync.Mutex
	batches map[string]*batch // by the emulator's key
}

// A batch is the tasks that wait for an emulator which is slow to start.
type batch struct {
	launcher launcher
	tasks    []task
}

// Run runs tests, and unless it returns an error, reports each as it ends, one at a time.
func Run(ctx context.Context, tests []*Test, o Options, report func(*Test, result.Result)) error {
	o.Jobs = cmp.Or(o.Jobs, runtime.GOMAXPROCS(0))
	s := &scheduler{Options: o, listener: report, slots: make(chan struct{}, o.Jobs), batches: map[string]*batch{}}
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return err
	}
	if s.scratch, err = os.MkdirTemp(temp, "eyrie-test"); err != nil {
		return err
	}
	for _, b := range groupBuilds(s.runnable(tests), s.scratch) {
		s.spawn(ctx, func() { s.compile(ctx, b) })
	}
	s.running.Wait()
	for _, b := range s.batches {
		s.runBatch(ctx, b)
	}
	s.running.Wait()
	return errors.Join(ctx.Err(), os.RemoveAll(s.scratch))
}

// runnable reports the tests that cannot run here, and returns the others.
func (s *scheduler) runnable(tests []*Test) []*Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t *Test) bool {
		reason := t.obstacle(t.emulatorFor(s.Emulators))
		if reason != "" {
			s.report(t, &outcome{NotRun: reason})
		}
		return reason != ""
	})
}

// spawn waits for a free slot, and starts work in it.
func (s *scheduler) spawn(ctx context.Context, work func()) {
	select {
	case <-ctx.Done():
	case s.slots <- struct{}{}:
		s.running.Go(func() {
			defer func() { <-s.slots }()
			work()
		})
	}
}

func (s *scheduler) launcher(e *Emulator) launcher {
	l := launcher{runner: s.Command, emulator: e, scratch: s.scratch}
	if e != nil {
		l.runner = cmp.Or(e.Runner, s.Command)
	}
	return l
}

func (s *scheduler) compile(ctx context.Context, b *build) {
	tasks, err := b.prepare()
	if err != nil {
		b.outcome = &outcome{broken: err.Error()}
		tasks = nil
	}
	for i := range tasks {
		tasks[i].done = func(o *outcome) {
			if b.outcome == nil || b.Status == 0 && b.broken == "" { // the first failure stands
				b.outcome = o
			}
		}
	}
	if s.launcher(nil).run(ctx, tasks); ctx.Err() != nil {
		return
	}
	if b.broken != "" {
		b.broken = "compiling: " + b.broken
	}
	s.running.Go(func() { s.runTests(ctx, b) })
}

func (s *scheduler) runTests(ctx context.Context, b *build) {
	var ended atomic.Int64
	report := func(t *Test, o *outcome) {
		if s.report(t, o); ended.Add(1) == int64(len(b.tests)) {
			_ = os.RemoveAll(b.dir) // early, since models are large; Run tries again
		}
	}
	for _, t := range b.tests {
		if t.CompileOnly() || !b.leavesWork() {
			report(t, b.outcome)
			continue
		}
		l := s.launcher(t.emulatorFor(s.Emulators))
		run := t.runTask(b.dir, l.emulator)
		run.done = func(o *outcome) { report(t, o) } // which repeats the cases that did not compile
		if l.emulator.boots() {
			s.postpone(l, run)
		} else {
			s.spawn(ctx, func() { l.run(ctx, []task{run}) })
		}
	}
}

func (s *scheduler) postpone(l launcher, t task) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := l.emulator.key()
	if s.batches[key] == nil {
		s.batches[key] = &batch{launcher: l}
	}
	s.batches[key].tasks = append(s.batches[key].tasks, t)
}

// runBatch deals the tasks out like cards, since neighbours take about as long as each other.
func (s *scheduler) runBatch(ctx context.Context, b *batch) {
	shares := make([][]task, min(len(b.tasks), max(s.Jobs, 1+len(b.tasks)/maxBatch)))
	for i, t := range b.tasks {
		shares[i%len(shares)] = append(shares[i%len(shares)], t)
	}
	for _, share := range shares {
		s.spawn(ctx, func() { b.launcher.run(ctx, share) })
	}
}

func (s *scheduler) report(t *Test, o *outcome) {
	r := result.Result{File: t.File, Name: t.Name, Config: t.config.String(), Labels: t.Labels, Seconds: o.took.Seconds()}
	r.Status, r.Message = o.judge(t.settings.willFail, t.program.isRun)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listener(t, r)
}
