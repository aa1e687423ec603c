package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A task is what the functions that one call runs have in common. They run one
// at a time, and a driver has no temporaries, so one arena serves them all.
type task struct {
	state   *State
	arena   *arena   // nil if each function uses its own
	journal *journal // nil if nothing can fail once globals are written
	spares  *spares  // nil if outputs are always new
}

// A driver runs a driver's program. Its frame keeps it, so that a warm call allocates nothing.
type driver struct {
	*Function
	task
	pc        int
	inputs    []*tensor.Tensor
	registers []*value
	results   []*value // of the latest call or control op
	loops     []loop

	values     valuePool
	ownJournal journal
	args, outs []*tensor.Tensor
	gathered   []*value
	extended   []extended
}

// drive runs a driver whose inputs are checked. It takes back its changes to the state unless it succeeds.
func (f *Function) drive(ctx context.Context, t task, fr *frame, inputs, outputs []*tensor.Tensor) (err error) {
	if err := f.checker.checkOpenOutputs(outputs); err != nil {
		return badInput(err)
	}
	if fr.spans, err = f.checker.checkOverlap(inputs, outputs, fr.spans[:0]); err != nil {
		return badInput(err)
	}
	d, succeeded := &fr.driver, false
	if t.spares = &d.values.spares; t.journal == nil {
		t.arena, t.journal = &fr.arena, &d.ownJournal
	}
	defer func() { // also when a Go function panics
		if !succeeded {
			err = errors.Join(err, d.ownJournal.undo())
		}
		d.reset()
	}()
	d.Function, d.task, d.inputs, d.registers = f, t, inputs, resized(d.registers, f.def.NumTensors)
	err = d.interpretAll(ctx, outputs)
	succeeded = err == nil
	return err
}

// resized returns n zero elements, in s's memory if they fit.
func resized[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// reset lets go of the caller's tensors and state, which must not outlive the call.
func (d *driver) reset() {
	d.values.release(d.registers...)
	d.give()
	d.values.spares.age()
	clear(d.args[:cap(d.args)])
	clear(d.outs[:cap(d.outs)])
	clear(d.loops[:cap(d.loops)])
	clear(d.extended[:cap(d.extended)])
	d.task, d.inputs, d.loops, d.ownJournal = task{}, nil, d.loops[:0], journal{}
}

func (d *driver) interpretAll(ctx context.Context, outputs []*tensor.Tensor) (err error) {
	for d.pc = 0; err == nil; d.pc++ {
		switch in := &d.def.Code[d.pc]; in.Op {
		case host.OpInputTensor:
			d.set(in, d.values.hold(d.inputs[in.Imms[0]], borrowed))
		case host.OpConstantTensor:
			d.set(in, d.values.hold(d.constants[d.pc], constant))
		case host.OpResult:
			d.set(in, d.results[in.Imms[0]])
		case host.OpDrop:
			d.values.release(d.registers[in.Tensors[0]])
			d.registers[in.Tensors[0]] = nil
		case host.OpCall, host.OpCallImport:
			err = d.call(ctx, in)
		case host.OpMeasure:
			err = d.measure(in)
		case host.OpReshape:
			err = d.reshape(in)
		case host.OpLoadState:
			err = d.loadState(in)
		case host.OpStoreState:
			d.storeState(in)
		case host.OpIf, host.OpElse, host.OpEndIf:
			err = d.branch(in)
		case host.OpLoop:
			err = d.enterLoop(in)
		case host.OpEndLoop:
			err = d.repeat(ctx, in)
		case host.OpReturnTensors:
			return d.deliver(d.operands(in), outputs)
		}
	}
	return err
}

func (d *driver) set(in *host.Instr, v *value) {
	v.holders++
	d.values.release(d.registers[in.Dst])
	d.registers[in.Dst] = v
}

// give makes values the results that the next instructions may read.
func (d *driver) give(values ...*value) {
	for _, v := range values {
		v.holders++
	}
	d.values.release(d.results...)
	d.results = append(d.results[:0], values...)
}

// operands returns a list that holds until the next instruction.
func (d *driver) operands(in *host.Instr) []*value {
	d.gathered = d.gathered[:0]
	for _, r := range in.Tensors {
		d.gathered = append(d.gathered, d.registers[r])
	}
	return d.gathered
}

func (d *driver) tensors(values []*value) []*tensor.Tensor {
	d.args = d.args[:0]
	for _, v := range values {
		d.args = append(d.args, v.tensor)
	}
	return d.args
}

func (d *driver) call(ctx context.Context, in *host.Instr) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	d.give()
	d.extended = resized(d.extended, 0)
	args, callee := d.operands(in), d.callee(in)
	if callee == nil || callee.def.IsDriver() {
		for _, v := range args {
			v.expose()
		}
	}
	var results []*tensor.Tensor
	origin := borrowed
	if callee != nil {
		d.outs, origin = resized(d.outs, len(callee.def.Outputs)), owned
		if results, err = d.outs, d.extend(callee, args); err == nil {
			err = callee.run(ctx, d.task, d.tensors(args), d.outs)
		}
	} else {
		results, err = d.program.imports[in.Imms[0]].goFunc(ctx, slices.Clone(d.tensors(args)))
	}
	if in.Op == host.OpCallImport {
		if err == nil {
			err = checkResults(d.program.module.Imports[in.Imms[0]].Outputs, results)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", in.Labels[0], err)
		}
	}
	if err != nil {
		return err
	}
	d.gathered = d.gathered[:0]
	for _, t := range results {
		d.gathered = append(d.gathered, d.values.hold(t, origin))
	}
	for _, e := range d.extended {
		d.gathered[e.output].origin, d.gathered[e.output].room = kept, e.room
	}
	d.give(d.gathered...)
	return nil
}

func (d *driver) deliver(values []*value, outputs []*tensor.Tensor) error {
	results := d.tensors(values)
	if err := checkResults(d.def.Outputs, results); err != nil {
		return d.invalid(d.pc, "%v", err)
	}
	for i, t := range results {
		if outputs[i] != nil && !sameShape(outputs[i], t) {
			return badInput(mismatch("output", fixedParam(d.def.Outputs[i].Name, t.DType(), t.Shape()), outputs[i]))
		}
	}
	for i, v := range values {
		switch {
		case outputs[i] != nil:
			copy(outputs[i].Bytes(), v.tensor.Bytes())
		case v.origin == owned:
			outputs[i], v.origin = v.tensor, borrowed
		default:
			outputs[i] = v.tensor.Clone()
		}
	}
	return nil
}
