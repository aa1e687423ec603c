package executable

import (
	"bytes"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Launch is all that is needed to compute a function for some sizes.
type Launch struct {
	Inputs, Outputs []Operand
	TemporaryBytes  int64    // for one run; most kernels need none
	Constants       [][]byte // for Device.Import

	dispatches []hal.Dispatch
	failures   [][]host.Message // by dispatch
}

// An Operand is a dense, row-major tensor that fills a slot.
type Operand struct {
	Name  string
	DType tensor.DType
	Shape []int
	Bytes int64
}

// Commands returns what computes the function, given its executable's code as a
// device loaded it. Record all of them, in order: they are one [hal.Dispatch] and
// any, named "sanitize", that a sanitizer puts around it. The caller may change them.
//
// Their bindings name slots: the inputs come first, then the outputs, then the
// temporary memory, then the constants.
func (l *Launch) Commands(loaded hal.Executable) []hal.Command {
	commands := make([]hal.Command, len(l.dispatches))
	for i, d := range l.dispatches {
		d.Executable, d.Bindings, d.Sizes, d.Nodes = loaded, slices.Clone(d.Bindings), slices.Clone(d.Sizes), slices.Clone(d.Nodes)
		commands[i] = d
	}
	return commands
}

// Explain returns what the compiler wrote about a failure, or else the fault's own
// text. The fault's Command must count from the first of [Launch.Commands].
func (l *Launch) Explain(fault *hal.Fault) string {
	if fault.Cause != nil || fault.Command < 0 || fault.Command >= len(l.failures) || fault.Code < 0 || fault.Code >= len(l.failures[fault.Command]) {
		return fault.Error()
	}
	return l.failures[fault.Command][fault.Code].Format(fault.Values[:]...)
}

// Launch works out a function's commands, given a value for each of its [Function.Sizes].
func (e *Executable) Launch(function string, sizes ...int) (*Launch, error) {
	defer runtime.KeepAlive(e.def) // It owns the constants' memory.
	var names []string
	for _, f := range e.def.Functions() {
		if names = append(names, f.Name); f.Name != function {
			continue
		}
		p := planner{
			Outputs: make([]Operand, len(f.Outputs)),
			def:     f, constants: e.def.Constants, ints: make([]int64, f.NumInts), buffers: make([]hal.Range, f.NumBuffers),
		}
		if err := p.run(sizes); err != nil {
			return nil, fmt.Errorf("function %q: %w", function, err)
		}
		return &p.Launch, nil
	}
	return nil, fmt.Errorf("unknown function %q: the executable has %q", function, names)
}

// A planner follows the size arithmetic that leads to a function's dispatch.
type planner struct {
	Launch
	def       *host.Function
	constants [][]byte
	ints      []int64
	buffers   []hal.Range
}

func (p *planner) run(sizes []int) error {
	err := p.shapeInputs(sizes)
	for i := 0; err == nil && p.def.Code[i].Op != host.OpReturn; i++ {
		err = p.step(&p.def.Code[i])
	}
	return err
}

func (p *planner) shapeInputs(sizes []int) error {
	names := sizeNames(p.def)
	if len(sizes) != len(names) {
		return fmt.Errorf("want the %d sizes %q, got %d", len(names), names, len(sizes))
	}
	for _, param := range p.def.Inputs {
		shape := make([]int, len(param.Dims))
		for axis, d := range param.Dims {
			if shape[axis] = int(d.Size); !d.IsFixed() {
				shape[axis] = sizes[slices.Index(names, d.Name)]
			}
		}
		input, err := operand(param, shape)
		if err != nil {
			return err
		}
		p.Inputs = append(p.Inputs, input)
	}
	return nil
}

func operand(param host.Param, shape []int) (Operand, error) {
	size, err := tensor.ByteSize(param.DType, shape...)
	if err != nil {
		return Operand{}, fmt.Errorf("%q: %w", param.Name, err)
	}
	return Operand{param.Name, param.DType, shape, int64(size)}, nil
}

func (p *planner) step(in *host.Instr) (err error) {
	switch in.Op {
	case host.OpConst:
		p.ints[in.Dst] = in.Imms[0]
	case host.OpInputDim:
		p.ints[in.Dst] = int64(p.Inputs[in.Imms[0]].Shape[in.Imms[1]])
	case host.OpRequire:
		if p.ints[in.Ints[0]] < 0 {
			err = errors.New(in.Messages[0].Format(values[int64](p, in.Ints[1:])...))
		}
	case host.OpInput:
		p.buffers[in.Dst] = hal.Range{Slot: int(in.Imms[0]), Length: p.Inputs[in.Imms[0]].Bytes}
	case host.OpOutput:
		i := int(in.Imms[0])
		p.Outputs[i], err = operand(p.def.Outputs[i], values[int](p, in.Ints))
		p.buffers[in.Dst] = hal.Range{Slot: len(p.Inputs) + i, Length: p.Outputs[i].Bytes}
	case host.OpConstant:
		data := p.constants[in.Imms[0]]
		p.buffers[in.Dst] = hal.Range{Slot: p.temporarySlot() + 1 + len(p.Constants), Length: int64(len(data))}
		p.Constants = append(p.Constants, bytes.Clone(data))
	case host.OpArena:
		offset := mem.AlignUp(p.TemporaryBytes, abi.Alignment)
		p.TemporaryBytes = offset + p.ints[in.Ints[0]]
		p.buffers[in.Dst] = hal.Range{Slot: p.temporarySlot(), Offset: offset, Length: p.ints[in.Ints[0]]}
	case host.OpSubrange:
		whole := p.buffers[in.Buffers[0]]
		p.buffers[in.Dst] = hal.Range{Slot: whole.Slot, Offset: whole.Offset + p.ints[in.Ints[0]], Length: p.ints[in.Ints[1]]}
	case host.OpDispatch:
		p.dispatch(in.Dispatch())
	default: // checkLoneDispatch leaves only arithmetic.
		p.ints[in.Dst], err = in.Op.Apply(p.ints[in.Ints[0]], p.ints[in.Ints[1]])
	}
	return err
}

func (p *planner) temporarySlot() int { return len(p.Inputs) + len(p.Outputs) }

func (p *planner) dispatch(d host.Dispatch) {
	dispatch := hal.Dispatch{
		Entry:        d.Kernel,
		Workgroups:   p.ints[d.Workgroups],
		PrivateBytes: p.ints[d.PrivateBytes],
		Cost:         time.Duration(p.ints[d.Cost]),
		Sizes:        values[int64](p, d.Sizes),
		Name:         d.Name,
		Nodes:        d.Nodes,
	}
	for _, b := range d.Bindings {
		dispatch.Bindings = append(dispatch.Bindings, p.buffers[b])
	}
	p.dispatches, p.failures = append(p.dispatches, dispatch), append(p.failures, d.Failures)
}

func values[T int | int64](p *planner, registers []host.Int) []T {
	all := make([]T, len(registers))
	for i, r := range registers {
		all[i] = T(p.ints[r])
	}
	return all
}
