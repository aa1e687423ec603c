package pipeline

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/optimize"
	"github.com/eyrie-ml/eyrie/internal/schedule"
	"github.com/eyrie-ml/eyrie/internal/schedule/cpu"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Options say what to compile for, and what to report on the way.
type Options struct {
	Target    Target
	Sanitizer string // one of sanitize.Names, or empty
	Precision optimize.Precision
	DumpDir   string                                // if set, gets a file after each pass
	AfterPass func(name string, took time.Duration) // may be nil
}

// Result is a compiled module. It shares no memory with the source's constants.
type Result struct {
	Module     *module.Module
	Dispatches int
}

// unit is one compile in progress.
type unit struct {
	Options
	Result
	source   *graph.Module
	drivers  []driver             // the functions that have calls, which the source no longer holds
	programs []*fuse.Program      // by function
	launches [][]*schedule.Launch // by function and dispatch
	linker   *linker
}

// A pass only transforms. The driver times, dumps and verifies.
type pass struct {
	name   string
	run    func(context.Context, *unit) error
	text   func(*unit) string // what it made; nil if that is no text
	verify func(*unit) error
}

func graphPass(name string, run func(context.Context, *unit, *graph.Func) error) pass {
	return pass{name, func(ctx context.Context, u *unit) error {
		for _, f := range u.source.Funcs {
			if err := run(ctx, u, f); err != nil {
				return err
			}
		}
		return nil
	}, (*unit).sourceText, (*unit).verifySource}
}

func (u *unit) verifySource() error { return u.source.Verify() }

// backEnd needs only that every dot is packed. Folding runs it too.
var backEnd = []pass{
	{"fuse", fuseAll, (*unit).programText, nil},
	{"schedule", scheduleAll, nil, nil},
	{"plan", planAll, (*unit).hostText, nil},
	{"emit", emitAll, (*unit).kernelText, func(u *unit) error { return u.Module.Verify() }},
}

var passes = slices.Concat([]pass{
	graphPass("globals", func(_ context.Context, _ *unit, f *graph.Func) error { return optimize.ForwardGlobals(f) }),
	{"split", splitAll, (*unit).sourceText, (*unit).verifySource},
	graphPass("quantized", func(_ context.Context, _ *unit, f *graph.Func) error { return optimize.Quantized(f) }),
	graphPass("norms", func(ctx context.Context, u *unit, f *graph.Func) error {
		if u.source.Unfoldable || u.Precision == optimize.Strict {
			return nil
		}
		return optimize.FoldNorms(f, u.evaluator(ctx))
	}),
	graphPass("layout", func(_ context.Context, u *unit, f *graph.Func) error {
		if u.source.Unfoldable { // its weights would be transformed in every call
			return optimize.Layout(f, u.Target.Machine, optimize.Strict)
		}
		return optimize.Layout(f, u.Target.Machine, u.Precision)
	}),
	graphPass("fold", func(ctx context.Context, u *unit, f *graph.Func) error {
		if u.source.Unfoldable {
			return nil
		}
		if err := optimize.Fold(f, u.evaluator(ctx)); err != nil {
			return err
		}
		return optimize.Narrow(f, u.Target.Machine, u.linker.owns)
	}),
}, backEnd)

// evaluator computes constants, which the linker then owns.
func (u *unit) evaluator(ctx context.Context) optimize.Evaluator {
	return func(part *graph.Func, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
		outputs, err := evaluate(ctx, u.Target, part, inputs)
		u.linker.adopt(outputs)
		return outputs, err
	}
}

// Passes names the passes that Run takes, in order.
func Passes(sanitizer string) (names []string) {
	for _, p := range (Options{Sanitizer: sanitizer}).withSanitizer(passes) {
		names = append(names, p.name)
	}
	return names
}

// Run compiles a module, which it changes on the way.
func Run(ctx context.Context, source *graph.Module, opt Options) (Result, error) {
	return runPasses(ctx, opt.withSanitizer(passes), source, opt)
}

func runPasses(ctx context.Context, passes []pass, source *graph.Module, opt Options) (Result, error) {
	u := &unit{Options: opt, source: source, linker: newLinker()}
	u.Module = u.linker.module
	if err := u.dump(0, "import", (*unit).sourceText); err != nil {
		return Result{}, err
	}
	for i, p := range passes {
		start := time.Now()
		if err := guard(ctx, p.name, func() error { return p.run(ctx, u) }); err != nil {
			return Result{}, err
		}
		if u.AfterPass != nil {
			u.AfterPass(p.name, time.Since(start))
		}
		if err := u.dump(i+1, p.name, p.text); err != nil { // before verifying, so that broken IR can be read
			return Result{}, err
		}
		if p.verify != nil {
			if err := p.verify(u); err != nil {
				return Result{}, fmt.Errorf("compiler bug: invalid IR after %s: %w", p.name, err)
			}
		}
	}
	return u.Result, nil
}

// guard keeps a fault of ours from taking down the program that called the compiler.
func guard(ctx context.Context, name string, run func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("compiler bug in %s: %v\n%s", name, fault, debug.Stack())
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	return run()
}

// inParallel calls work for each number below n.
func inParallel(ctx context.Context, name string, n int, work func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return guard(ctx, name, func() error { return work(i) }) })
	}
	return group.Wait()
}

func (u *unit) dump(number int, name string, text func(*unit) string) error {
	if u.DumpDir == "" || text == nil {
		return nil
	}
	if err := os.MkdirAll(u.DumpDir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(u.DumpDir, fmt.Sprintf("%d-%s.txt", number, name)), []byte(text(u)), 0o666)
}

func fuseAll(_ context.Context, u *unit) error {
	for _, f := range u.source.Funcs {
		u.programs = append(u.programs, fuse.Fuse(f, u.Target.Machine))
	}
	return nil
}

// scheduleAll writes one kernel for each form of dispatch.
func scheduleAll(ctx context.Context, u *unit) error {
	var all []*fuse.Dispatch
	for _, p := range u.programs {
		all = append(all, p.Dispatches...)
	}
	forms, launches := make([]fuse.Form, len(all)), make([]*schedule.Launch, len(all))
	if err := inParallel(ctx, "schedule", len(all), func(i int) error { forms[i] = all[i].Form(); return nil }); err != nil {
		return err
	}
	first := map[[32]byte]int{}
	for i, form := range slices.Backward(forms) {
		first[form.Key] = i
	}
	if err := inParallel(ctx, "schedule", len(all), func(i int) error {
		if first[forms[i].Key] == i {
			launches[i] = cpu.Schedule(all[i], u.Target.Machine)
		}
		return nil
	}); err != nil {
		return err
	}
	for i, form := range forms {
		if original := first[form.Key]; original != i {
			launches[i] = launches[original].Moved(forms[original], form)
		}
	}
	u.Dispatches = len(all)
	for _, p := range u.programs {
		u.launches, launches = append(u.launches, launches[:len(p.Dispatches)]), launches[len(p.Dispatches):]
	}
	return nil
}
