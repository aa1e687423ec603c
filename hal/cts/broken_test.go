package cts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/hal/local"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
)

// A flaw makes a driver out of local-task, by wrapping its devices.
type flaw func(hal.Device) hal.Device

func (flaw) Devices() ([]hal.DeviceInfo, error) { return hal.Drivers()[local.Task].Devices() }

func (f flaw) Open(_ int, options hal.Options) (hal.Device, error) {
	device, err := hal.Open(local.Task, options)
	return f(device), err
}

type submitFunc func(ctx context.Context, d hal.Device, wait []hal.Timepoint, work hal.Work, signal []hal.Timepoint)

type badSubmit struct {
	hal.Device
	submit submitFunc
}

func (d badSubmit) Submit(ctx context.Context, wait []hal.Timepoint, work hal.Work, signal []hal.Timepoint) {
	d.submit(ctx, d.Device, wait, work, signal)
}

func submitting(submit submitFunc) flaw {
	return func(d hal.Device) hal.Device { return badSubmit{d, submit} }
}

// signalEarly signals when the work starts, and not when it ends.
func signalEarly(ctx context.Context, d hal.Device, wait []hal.Timepoint, work hal.Work, signal []hal.Timepoint) {
	nothing, _ := d.Record(nil)
	d.Submit(ctx, wait, hal.Work{Commands: nothing}, signal)
	d.Submit(ctx, wait, work, nil)
}

type badRecord struct {
	hal.Device
	change func([]hal.Command)
}

func (d badRecord) Record(commands []hal.Command) (hal.CommandBuffer, error) {
	commands = slices.Clone(commands)
	d.change(commands)
	return d.Device.Record(commands)
}

func rewriting(change func([]hal.Command)) flaw {
	return func(d hal.Device) hal.Device { return badRecord{d, change} }
}

func changing[C hal.Command](change func(*C)) flaw {
	return rewriting(func(commands []hal.Command) {
		for i := range commands {
			if c, ok := commands[i].(C); ok {
				change(&c)
				commands[i] = c
			}
		}
	})
}

// staleTable binds the first table that it is given for good.
type staleTable struct {
	hal.Device
	table []hal.Memory
}

func (d *staleTable) Execute(ctx context.Context, work hal.Work) error {
	if d.table == nil {
		d.table = work.Table
	}
	work.Table = d.table
	return d.Device.Execute(ctx, work)
}

type deaf struct{ hal.Device }

func (d deaf) Execute(ctx context.Context, work hal.Work) error {
	return d.Device.Execute(context.WithoutCancel(ctx), work)
}

type silent struct{ hal.Device }

func (d silent) Execute(ctx context.Context, work hal.Work) error {
	_ = d.Device.Execute(ctx, work)
	return nil
}

// forget stands for a queue that Close throws away.
func forget(context.Context, hal.Device, []hal.Timepoint, hal.Work, []hal.Timepoint) {}

// lenient semaphores let their value stand still or fall.
type lenient struct {
	hal.Device
	hal.Semaphore
}

func (l lenient) NewSemaphore(initial uint64) (s hal.Semaphore, err error) {
	l.Semaphore, err = l.Device.NewSemaphore(initial)
	return l, err
}

func (l lenient) Signal(value uint64) error {
	_ = l.Semaphore.Signal(value)
	return nil
}

// unflushed buffers lose what is written to a view.
type unflushed struct {
	hal.Device
	hal.Buffer
}

func (u unflushed) Allocate(size int64) (b hal.Buffer, err error) {
	u.Buffer, err = u.Device.Allocate(size)
	return u, err
}

func (u unflushed) Map(offset, length int64, access hal.Access, use func([]byte)) error {
	return u.Buffer.Map(offset, length, access, func(view []byte) { use(slices.Clone(view)) })
}

func (u unflushed) Record(commands []hal.Command) (hal.CommandBuffer, error) {
	return changing(func(c *hal.Copy) { c.Src.Buffer = c.Src.Buffer.(unflushed).Buffer })(u.Device).Record(commands)
}

func runOne(t *testing.T, config Config, name string) error {
	t.Helper()
	config.Target, config.Format = "vmvx", "vmvx"
	s, err := newSuite(config)
	if err != nil {
		t.Fatal(err)
	}
	return s.run(t.Context(), tests[slices.Index(Tests(), name)])
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestBrokenDriversAreCaught(t *testing.T) {
	for _, c := range []struct {
		name       string
		flaw       flaw
		test, want string
	}{
		{"signals early", submitting(signalEarly), "queue/signals-only-success", "signalled for work that fails"},
		{"ignores waits", submitting(ignoreWaits), "queue/waits", "a wait that is not reached"},
		{"drops failures", submitting(ignoreWaits), "queue/failed-wait", "a chain that failed: got no error"},
		{"drops a workgroup", changing(func(d *hal.Dispatch) { d.Workgroups = max(d.Workgroups-1, 0) }), "executable/workgroups", "workgroups that costs 0s: byte"},
		{"truncates a copy", changing(func(c *hal.Copy) { c.Dst.Length &^= 3; c.Src.Length &^= 3 }), "transfer/copy", "a copy of 1 bytes"},
		{"fills with one byte", changing(func(f *hal.Fill) { f.Pattern = f.Pattern[:1] }), "transfer/fill", "with 2 bytes"},
		{"reorders commands", rewriting(slices.Reverse), "commands/dispatch-barriers", "a chain of dispatches: byte"},
		{"keeps a stale table", func(d hal.Device) hal.Device { return &staleTable{Device: d} }, "commands/reuse", "run 1: byte"},
		{"hides faults", func(d hal.Device) hal.Device { return silent{d} }, "executable/fault", "want a fault of command 1"},
		{"ignores cancellation", func(d hal.Device) hal.Device { return deaf{d} }, "cancel/before", "a cancelled context"},
		{"closes early", submitting(forget), "close/waits", "Close"},
		{"signals backwards", func(d hal.Device) hal.Device { return lenient{Device: d} }, "semaphore/monotonic", "Signal of the initial value"},
		{"loses mapped writes", func(d hal.Device) hal.Device { return unflushed{Device: d} }, "mapping/write", "a copy of the buffer: byte"},
		{"panics", rewriting(func([]hal.Command) { panic("oops") }), "commands/empty", "panic: oops"},
	} {
		t.Run(c.name, func(t *testing.T) { wantError(t, runOne(t, Config{Driver: c.flaw}, c.test), c.want) })
	}
}

// ignoreWaits does the work at once.
func ignoreWaits(ctx context.Context, d hal.Device, _ []hal.Timepoint, work hal.Work, signal []hal.Timepoint) {
	_ = d.Execute(ctx, work)
	for _, point := range signal {
		_ = point.Semaphore.Signal(point.Value)
	}
}

func TestADriverThatHangsIsGivenUp(t *testing.T) {
	hang := rewriting(func([]hal.Command) { <-t.Context().Done() })
	if err := runOne(t, Config{Driver: hang, Timeout: 20 * time.Millisecond}, "commands/empty"); !errors.Is(err, errStuck) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestBadConfigsAreRefused(t *testing.T) {
	for want, config := range map[string]Config{
		"set either Device or Driver":    {},
		`unknown driver "gpu"`:           {Device: "gpu://1"},
		`unknown test "semaphores"`:      {Device: local.Sync, Include: []string{"semaphores"}},
		`unknown test "semaphore/wait":`: {Device: local.Sync, Exclude: []string{"semaphore/wait"}},
		"no test is selected":            {Device: local.Sync, Include: []string{"queue/order"}, Exclude: []string{"queue"}},
		"want a positive one":            {Device: local.Sync, Timeout: -1},
	} {
		_, err := newSuite(config)
		wantError(t, err, want)
	}
	_, err := compileKernels(Config{Target: "vmvx", Format: "spirv"})
	wantError(t, err, `the target gives the format "vmvx", but Config.Format is "spirv"`)
}

func TestSelection(t *testing.T) {
	s := suite{Include: []string{"driver", "queue/order"}, Exclude: []string{"driver/reopen"}}
	got := slices.DeleteFunc(Tests(), func(name string) bool { return !s.selects(name) })
	if want := []string{"driver/devices", "driver/properties", "queue/order"}; !slices.Equal(got, want) {
		t.Errorf("selected %q, want %q", got, want)
	}
}

// The tests of workgroups and private memory would be empty if the compiler stopped using them here.
func TestKernelsUseWhatTheyTest(t *testing.T) {
	target, _ := pipeline.DefaultTarget()
	k, err := compileKernels(Config{Format: target.Format})
	if err != nil {
		t.Fatal(err)
	}
	for function, sizes := range map[string][]int{"subtract": {1 << 18, 1 << 18}, "transpose": {301, 257}, "center": nil} {
		launch, err := k.arithmetic.Launch(function, sizes...)
		if err != nil {
			t.Fatal(err)
		}
		if d := launch.Commands(nil)[0].(hal.Dispatch); d.Workgroups < 2 || function == "center" && d.PrivateBytes == 0 {
			t.Errorf("%s has %d workgroups and %d private bytes", function, d.Workgroups, d.PrivateBytes)
		}
	}
}
