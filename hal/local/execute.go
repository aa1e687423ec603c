package local

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/mem"
)

// A run is the state of one call of Execute, kept for the next. Workers only read it.
type run struct {
	ctx      context.Context
	deadline time.Time
	commands *commandBuffer
	table    [][]byte
	caller   executor
	streak   streak
	slack    mem.Slack // of the caller's scratch
}

func (r *run) release() { r.caller.freeScratch() }

func (d *device) Execute(ctx context.Context, work hal.Work) error {
	r := d.runs.Get()
	if r == nil {
		r = new(run)
	}
	err := r.start(ctx, work)
	if err == nil {
		err = r.execute(work.Times)
	}
	runtime.KeepAlive(work.Table) // The run holds the buffers' bytes, which do not keep them alive.
	r.ctx, r.commands, r.caller.workgroup.step = nil, nil, nil
	clear(r.table)
	d.runs.Put(r)
	return err
}

func (r *run) start(ctx context.Context, work hal.Work) error {
	commands, ok := work.Commands.(*commandBuffer)
	switch {
	case !ok:
		return fmt.Errorf("command buffer: %w", errForeign)
	case len(work.Table) < len(commands.slotBytes):
		return fmt.Errorf("the commands use %d slots, but the table has %d", len(commands.slotBytes), len(work.Table))
	case work.Times != nil && len(work.Times) != commands.Len():
		return fmt.Errorf("room for %d times, but there are %d commands", len(work.Times), commands.Len())
	}
	r.ctx, r.commands, r.table = ctx, commands, r.table[:0]
	if r.slack.TooLarge(int64(len(r.caller.workgroup.scratch)), commands.scratchBytes) {
		r.release()
	}
	r.deadline, _ = ctx.Deadline()
	for slot, need := range commands.slotBytes {
		bytes := work.Table[slot].Host
		if given := work.Table[slot].Buffer; given != nil {
			b, ok := given.(*buffer)
			if !ok {
				return fmt.Errorf("slot %d: %w", slot, errForeign)
			}
			bytes = b.bytes
		}
		if int64(len(bytes)) < need {
			return fmt.Errorf("slot %d has %d bytes, but the commands use %d", slot, len(bytes), need)
		}
		r.table = append(r.table, bytes)
	}
	return ctx.Err()
}

func (r *run) execute(times []time.Duration) error {
	shared, record := r.wantsWorkers()
	if record != nil {
		defer func(began time.Duration) { record.note(now() - began) }(now())
	}
	if r.commands.long || shared {
		workers.enter()
		defer workers.leave()
	}
	var t *team
	if shared {
		t = workers.form(r)
		defer workers.dismiss(t)
	}
	return r.dispatchAll(t, times)
}

func (r *run) dispatchAll(t *team, times []time.Duration) error {
	trial := r.commands.onTrial()
	for i := range r.commands.steps {
		s := &r.commands.steps[i]
		var began time.Duration
		if times != nil || trial {
			began = now()
		}
		if err := r.dispatch(s, t); err != nil {
			return err
		}
		if times != nil {
			times[i] = now() - began
		}
		if trial {
			r.commands.sharing.steps[i].fastest.note(now() - began)
		}
	}
	if trial {
		r.commands.endTrial()
	}
	return nil
}

func (r *run) dispatch(s *step, t *team) error {
	if threads := r.commands.threads(s); t != nil && threads > 1 {
		return t.dispatch(s, threads)
	}
	if r.commands.guarded {
		return r.dispatchGuarded(s)
	}
	if err := r.caller.bind(r, s); err != nil {
		return err
	}
	return r.callAll(s)
}

// callAll runs the workgroups of the step to which the caller is bound.
func (r *run) callAll(s *step) error {
	for id := range s.workgroups {
		if err := r.caller.call(r, id); err != nil {
			return err
		}
	}
	return nil
}

// cancelled also reads the clock, because a context's timer fires late while
// every processor is busy with kernels.
func (r *run) cancelled() error {
	err := r.ctx.Err()
	if err == nil && !r.deadline.IsZero() && time.Until(r.deadline) <= 0 {
		return context.DeadlineExceeded
	}
	return err
}

// An executor calls kernels on one goroutine. It builds its own params from the
// step, so that no thread waits for memory that another has just written.
type executor struct {
	_         cpu.CacheLinePad
	workgroup Workgroup
	params    []uint64
	scratch   *mem.Block
	courtesy  courtesy
	_         cpu.CacheLinePad
}

// bind readies the executor for the workgroups of a step.
func (e *executor) bind(r *run, s *step) error {
	if len(e.params) < r.commands.params || int64(len(e.workgroup.scratch)) < r.commands.scratchBytes {
		if err := e.grow(r.commands); err != nil {
			return err
		}
	}
	e.workgroup.step, e.workgroup.table = s, r.table
	for i := range s.bindings {
		b := &s.bindings[i]
		e.params[i] = uint64(mem.Address(b.whole(r.table))) + uint64(b.start)
	}
	for i, size := range s.sizes {
		e.params[len(s.bindings)+i] = uint64(size)
	}
	return nil
}

func (e *executor) grow(c *commandBuffer) error {
	if len(e.params) < c.params {
		e.params = make([]uint64, mem.AlignUp(c.params, abi.Alignment/abi.WordSize)) // whole cache lines
		e.workgroup.paramsAddress = uint64(mem.Address(e.params))
	}
	if int64(len(e.workgroup.scratch)) < c.scratchBytes {
		e.freeScratch()
		scratch, err := mem.Alloc(c.scratchBytes)
		if err != nil {
			return fmt.Errorf("scratch: %w", err)
		}
		e.scratch = scratch
		e.useScratch(scratch)
	}
	return nil
}

func (e *executor) useScratch(b *mem.Block) {
	e.workgroup.scratch, e.workgroup.scratchAddress = b.Bytes(), uint64(mem.Address(b.Bytes()))
}

func (e *executor) freeScratch() {
	e.scratch.Free()
	e.scratch, e.workgroup.scratch, e.workgroup.scratchAddress = nil, nil, 0
}

// call runs one workgroup of the bound step to its end.
func (e *executor) call(r *run, id int64) error {
	w := &e.workgroup
	w.ID, w.frame.Next, w.cause = id, 0, nil
	for {
		if r.commands.long {
			e.courtesy.spend(w.step.callCost)
		}
		if err := r.cancelled(); err != nil {
			return err
		}
		switch status := w.step.library.Call(w.step.entry, w); status {
		case Done:
			return nil
		case Again:
		default:
			return &hal.Fault{Command: w.step.index, Code: int(status - Failed), Values: w.Fault, Cause: w.cause}
		}
	}
}
