package vm

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/freelist"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxPlans is for how many sets of input sizes a function keeps its plan.
const maxPlans = 256

// A Function is a host program of an instance. It is safe for concurrent use.
type Function struct {
	instance   *Instance
	program    *program
	def        *host.Function
	checker    checker
	globals    []int            // those of its program that it names
	stateful   bool             // whether it or a function that it calls has any
	constants  []*tensor.Tensor // of a driver, by instruction
	partners   []int            // of a driver; see host.Function.Partners
	defaults   []*tensor.Tensor
	extensions []extension
	profile    *profile // nil unless profiling
	frames     freelist.List[frame]

	mu    sync.RWMutex
	plans map[string]*plan
}

// A frame is what one call needs, kept for the next.
type frame struct {
	plan   *plan   // of the latest call
	sizes  []int64 // the call's named sizes
	key    []byte
	inputs []*tensor.Tensor // with defaults filled in
	table  []hal.Memory
	arena  arena
	spans  []span
	times  []time.Duration
	driver driver
}

func newFunction(in *Instance, p *program, def *host.Function, profiling bool) *Function {
	f := &Function{
		instance: in,
		program:  p,
		def:      def,
		checker:  newChecker(&def.Signature),
		frames:   freelist.List[frame]{Release: func(fr *frame) { fr.arena.free() }},
		plans:    map[string]*plan{},
	}
	for _, in := range def.Code {
		if in.Op == host.OpGlobal {
			f.globals, f.stateful = append(f.globals, int(in.Imms[0])), true
		}
		if in.Op == host.OpExtend {
			f.extensions = append(f.extensions, extension{int(in.Imms[0]), int(in.Imms[1])})
		}
		f.stateful = f.stateful || in.Op == host.OpLoadState || in.Op == host.OpStoreState
	}
	if profiling {
		f.profile = newProfile(def)
	}
	return f
}

// The table holds the arena, then the inputs, outputs and globals.
const arenaSlot = 0

func (f *Function) inputSlot(i int) int  { return arenaSlot + 1 + i }
func (f *Function) outputSlot(i int) int { return f.inputSlot(len(f.def.Inputs)) + i }
func (f *Function) globalSlot(i int) int { return f.outputSlot(len(f.def.Outputs)) + i }

// Definition returns the function's signature and program. It must not be changed.
func (f *Function) Definition() *host.Function { return f.def }

// begin checks the inputs and returns a frame, which goes to end. Unless the
// function is a driver, the frame holds the inputs' plan.
func (f *Function) begin(inputs []*tensor.Tensor) (*frame, error) {
	fr := f.frames.Get()
	if fr == nil {
		fr = &frame{
			sizes: make([]int64, len(f.checker.origins)),
			table: make([]hal.Memory, f.globalSlot(len(f.program.module.Globals))),
		}
	}
	inputs = f.complete(fr, inputs)
	err := f.checker.checkInputs(inputs, fr.sizes)
	if err != nil {
		err = badInput(err)
	} else if !f.def.IsDriver() && (fr.plan == nil || !slices.Equal(fr.plan.sizes, fr.sizes)) {
		fr.plan, err = f.findPlan(fr, inputs)
	}
	if err != nil {
		f.end(fr)
		return nil, err
	}
	return fr, nil
}

func (f *Function) end(fr *frame) {
	clear(fr.table) // The caller's tensors must not outlive the call.
	clear(fr.inputs)
	f.frames.Put(fr)
}

func (f *Function) findPlan(fr *frame, inputs []*tensor.Tensor) (*plan, error) {
	fr.key = fr.key[:0]
	for _, size := range fr.sizes {
		fr.key = binary.AppendVarint(fr.key, size)
	}
	f.mu.RLock()
	p := f.plans[string(fr.key)]
	f.mu.RUnlock()
	if p != nil {
		return p, nil
	}
	p, err := f.interpret(inputs)
	if err != nil {
		return nil, err
	}
	p.sizes = slices.Clone(fr.sizes)
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.plans { // Evicting at random suits callers that cycle through sizes.
		if len(f.plans) < maxPlans {
			break
		}
		delete(f.plans, key)
	}
	f.plans[string(fr.key)] = p
	return p, nil
}

// NewOutputs allocates the outputs that a call with these inputs fills. For a
// driver it leaves nil those that have a named size.
func (f *Function) NewOutputs(inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if err := f.instance.enter(); err != nil {
		return nil, err
	}
	defer f.instance.leave()
	fr, err := f.begin(inputs)
	if err != nil {
		return nil, err
	}
	defer f.end(fr)
	outputs := make([]*tensor.Tensor, len(f.def.Outputs))
	if f.def.IsDriver() {
		err = f.checker.allocateFixed(outputs)
	} else {
		err = f.checker.completeOutputs(outputs, fr.plan.shapes, nil)
	}
	if err != nil {
		return nil, badInput(err)
	}
	return outputs, nil
}

// Call runs the function, which writes into outputs. It allocates those that are nil.
func (f *Function) Call(ctx context.Context, state *State, inputs, outputs []*tensor.Tensor) error {
	if state == nil || state.instance != f.instance {
		return errors.New("the state does not come from this session")
	}
	if f.stateful {
		if err := state.lock(ctx); err != nil {
			return err
		}
		defer state.unlock()
	}
	if err := f.instance.enter(); err != nil {
		return err
	}
	defer f.instance.leave()
	return f.run(ctx, task{state: state}, inputs, outputs)
}

// run needs an open instance, and for a stateful function the state's lock.
func (f *Function) run(ctx context.Context, t task, inputs, outputs []*tensor.Tensor) error {
	fr, err := f.begin(inputs)
	if err != nil {
		return err
	}
	defer f.end(fr)
	defer fr.arena.endCall(f.instance.device)
	if inputs = f.complete(fr, inputs); f.def.IsDriver() {
		return f.drive(ctx, t, fr, inputs, outputs)
	}
	if err := f.checker.completeOutputs(outputs, fr.plan.shapes, t.spares); err != nil {
		return badInput(err)
	}
	if !f.def.Private {
		if fr.spans, err = f.checker.checkOverlap(inputs, outputs, fr.spans[:0]); err != nil {
			return badInput(err)
		}
	}
	if err := f.bind(fr, t, inputs, outputs); err != nil {
		return err
	}
	return f.execute(ctx, fr)
}

func (f *Function) bind(fr *frame, t task, inputs, outputs []*tensor.Tensor) error {
	arena := cmp.Or(t.arena, &fr.arena)
	if err := arena.fit(f.instance.device, fr.plan.arenaBytes); err != nil {
		return fmt.Errorf("temporary values: %w", err)
	}
	fr.table[arenaSlot].Buffer = arena.buffer
	for i, t := range inputs {
		fr.table[f.inputSlot(i)] = hal.Memory{Host: t.Bytes(), Access: hal.ReadOnly}
	}
	for i, t := range outputs {
		fr.table[f.outputSlot(i)].Host = t.Bytes()
	}
	for _, e := range f.extensions {
		fr.table[f.inputSlot(e.input)].Host = nil
	}
	if !f.stateful {
		return nil
	}
	globals := fr.table[f.globalSlot(0):]
	if err := t.state.bind(f.program, globals); err != nil || t.journal == nil || fr.plan.updates == nil {
		return err
	}
	return t.journal.save(f.program.index, globals, f.globals)
}

func (f *Function) execute(ctx context.Context, fr *frame) error {
	if f.profile != nil {
		n := len(fr.plan.sites)
		fr.times = slices.Grow(fr.times[:0], n)[:n]
	}
	if err := f.instance.device.Execute(ctx, fr.work(fr.plan.commands, 0)); err != nil {
		return f.explain(err, fr.plan)
	}
	if updates := fr.plan.updates; updates != nil { // Cancelling these would leave the state half changed.
		if err := f.instance.device.Execute(context.Background(), fr.work(updates, fr.plan.commands.Len())); err != nil {
			return err
		}
	}
	if f.profile != nil {
		f.profile.add(fr.plan.sites, fr.times)
	}
	return nil
}

func (fr *frame) work(commands hal.CommandBuffer, firstSite int) hal.Work {
	work := hal.Work{Commands: commands, Table: fr.table}
	if fr.times != nil {
		work.Times = fr.times[firstSite:][:commands.Len()]
	}
	return work
}

// explain turns a kernel's failure into the message that the compiler wrote for it.
func (f *Function) explain(err error, p *plan) error {
	fault, ok := errors.AsType[*hal.Fault](err)
	if !ok {
		return err
	}
	d := f.def.Code[p.sites[fault.Command].instr].Dispatch()
	if fault.Cause != nil || fault.Code < 0 || fault.Code >= len(d.Failures) {
		return fmt.Errorf("dispatch %q of nodes %q: %w", d.Name, d.Nodes, err)
	}
	return kernelFailure(d.Failures[fault.Code].Format(fault.Values[:]...))
}

// release needs the instance's lock.
func (f *Function) release() {
	f.frames.Drain()
	f.plans, f.constants = nil, nil
}
