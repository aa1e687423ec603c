package vm

import (
	"errors"
	"fmt"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A plan is what a function does for one set of input sizes. It never changes.
type plan struct {
	sizes      []int64
	shapes     [][]int // of the outputs
	arenaBytes int64
	commands   hal.CommandBuffer
	updates    hal.CommandBuffer // the copies to globals that end the program, or nil
	sites      []site            // one for each command, and then each update
}

// A site ties a command to its instruction.
type site struct {
	instr int
	flops int64
}

// An interpreter runs a verified host program to make a plan.
type interpreter struct {
	*Function
	inputs   []*tensor.Tensor
	ints     []int64
	buffers  []hal.Range
	commands []hal.Command
	plan     *plan
	reserved int64 // bytes of outputs and arena
	pc       int
}

func (f *Function) interpret(inputs []*tensor.Tensor) (*plan, error) {
	it := interpreter{
		Function: f,
		inputs:   inputs,
		ints:     make([]int64, f.def.NumInts),
		buffers:  make([]hal.Range, f.def.NumBuffers),
		plan:     &plan{shapes: make([][]int, len(f.def.Outputs))},
	}
	for ; f.def.Code[it.pc].Op != host.OpReturn; it.pc++ {
		if err := it.step(&f.def.Code[it.pc]); errors.Is(err, module.ErrBad) {
			return nil, err
		} else if err != nil {
			return nil, badInput(err)
		}
	}
	return it.plan, it.finish()
}

// finish records the commands, and apart from them the updates.
func (it *interpreter) finish() (err error) {
	end := len(it.commands)
	for end > 0 && it.isUpdate(it.commands[end-1]) {
		end--
	}
	it.plan.commands, err = it.instance.device.Record(it.commands[:end])
	if err == nil && end < len(it.commands) {
		it.plan.updates, err = it.instance.device.Record(it.commands[end:])
	}
	return err
}

func (it *interpreter) isUpdate(command hal.Command) bool {
	c, ok := command.(hal.Copy)
	return ok && c.Dst.Slot >= it.globalSlot(0)
}

func (it *interpreter) step(in *host.Instr) (err error) {
	switch in.Op {
	case host.OpConst:
		it.ints[in.Dst] = in.Imms[0]
	case host.OpInputDim:
		it.ints[in.Dst] = int64(it.inputs[in.Imms[0]].Dim(int(in.Imms[1])))
	case host.OpAdd, host.OpSub, host.OpMul, host.OpFloorDiv, host.OpMin, host.OpMax:
		it.ints[in.Dst], err = in.Op.Apply(it.ints[in.Ints[0]], it.ints[in.Ints[1]])
	case host.OpRequire:
		if it.ints[in.Ints[0]] < 0 {
			err = errors.New(in.Messages[0].Format(gather(it.ints, in.Ints[1:])...))
		}
	case host.OpInput:
		it.buffers[in.Dst] = it.input(int(in.Imms[0]))
	case host.OpExtend:
		output, input := int(in.Imms[0]), it.inputs[in.Imms[1]]
		if room, _ := tensor.ByteSize(it.def.Outputs[output].DType, it.plan.shapes[output]...); room < len(input.Bytes()) {
			err = it.invalid("the output is smaller than the input")
		}
	case host.OpConstant:
		buffer := it.program.constants[in.Imms[0]]
		it.buffers[in.Dst] = hal.Range{Buffer: buffer, Length: buffer.Len()}
	case host.OpGlobal:
		i := int(in.Imms[0])
		it.buffers[in.Dst] = hal.Range{Slot: it.globalSlot(i), Length: it.program.initialValue(i).Len()}
	case host.OpOutput:
		it.buffers[in.Dst], err = it.output(int(in.Imms[0]), gather(it.ints, in.Ints))
	case host.OpArena:
		it.buffers[in.Dst], err = it.arena(it.ints[in.Ints[0]])
	case host.OpSubrange:
		it.buffers[in.Dst], err = it.subrange(it.buffers[in.Buffers[0]], it.ints[in.Ints[0]], it.ints[in.Ints[1]])
	case host.OpCopy:
		err = it.copy(it.buffers[in.Buffers[0]], it.buffers[in.Buffers[1]])
	case host.OpDispatch:
		it.dispatch(in.Dispatch())
	default:
		err = it.invalid("the VM lacks this op")
	}
	return err
}

// invalid reports a fault of the program, and not of its inputs.
func (it *interpreter) invalid(format string, args ...any) error {
	return it.Function.invalid(it.pc, format, args...)
}

func (f *Function) invalid(pc int, format string, args ...any) error {
	return module.Mark(module.ErrBad, fmt.Errorf("invalid module: function %q, instruction %d (%v): %s",
		f.def.Name, pc, &f.def.Code[pc], fmt.Sprintf(format, args...)))
}

func gather[T any, R host.Int | host.Buffer](values []T, registers []R) []T {
	gathered := make([]T, len(registers))
	for i, r := range registers {
		gathered[i] = values[r]
	}
	return gathered
}

func (it *interpreter) reserve(bytes int64) error {
	if bytes > mem.Limit()-it.reserved {
		return fmt.Errorf("these inputs need at least %d bytes of memory, and the limit on this machine is %d",
			uint64(it.reserved)+uint64(bytes), mem.Limit())
	}
	it.reserved += bytes
	return nil
}

// input finds an input that is extended in its output, since no memory that is written may be in two slots.
func (it *interpreter) input(index int) hal.Range {
	r := hal.Range{Slot: it.inputSlot(index), Length: int64(len(it.inputs[index].Bytes()))}
	for _, e := range it.extensions {
		if e.input == index {
			r.Slot = it.outputSlot(e.output)
		}
	}
	return r
}

func (it *interpreter) output(index int, sizes []int64) (hal.Range, error) {
	p := it.def.Outputs[index]
	shape := make([]int, len(sizes))
	for axis, size := range sizes {
		if d := p.Dims[axis]; d.IsFixed() && size != d.Size {
			return hal.Range{}, it.invalid("sizes %v for %s", sizes, p.Type())
		}
		if shape[axis] = int(size); int64(shape[axis]) != size {
			return hal.Range{}, fmt.Errorf("output %q: size %d is too large to address", p.Name, size)
		}
	}
	bytes, err := tensor.ByteSize(p.DType, shape...)
	if err == nil {
		err = it.reserve(int64(bytes))
	}
	if err != nil && it.def.Private { // whose outputs the user has never heard of
		return hal.Range{}, fmt.Errorf("a value of type %s: %w", tensor.TypeString(p.DType, shape...), err)
	} else if err != nil {
		return hal.Range{}, fmt.Errorf("output %q: %w", p.Name, err)
	}
	it.plan.shapes[index] = shape
	return hal.Range{Slot: it.outputSlot(index), Length: int64(bytes)}, nil
}

func (it *interpreter) arena(bytes int64) (hal.Range, error) {
	if bytes < 0 {
		return hal.Range{}, it.invalid("%d bytes", bytes)
	}
	if err := it.reserve(bytes); err != nil {
		return hal.Range{}, err
	}
	offset := mem.AlignUp(it.plan.arenaBytes, abi.Alignment)
	it.plan.arenaBytes = offset + bytes
	return hal.Range{Slot: arenaSlot, Offset: offset, Length: bytes}, nil
}

func (it *interpreter) subrange(r hal.Range, offset, length int64) (hal.Range, error) {
	if offset < 0 || length < 0 || length > r.Length-offset {
		return r, it.invalid("%d bytes at offset %d do not fit in %d", length, offset, r.Length)
	}
	r.Offset, r.Length = r.Offset+offset, length
	return r, nil
}

func (it *interpreter) copy(dst, src hal.Range) error {
	if dst.Length != src.Length {
		return it.invalid("copies %d bytes to %d", src.Length, dst.Length)
	}
	if dst.Buffer != nil || it.inputSlot(0) <= dst.Slot && dst.Slot < it.outputSlot(0) {
		return it.invalid("writes to a constant or an input")
	}
	if dst.Length > 0 && dst != src {
		it.record(hal.Copy{Dst: dst, Src: src}, 0)
	}
	return nil
}

func (it *interpreter) dispatch(d host.Dispatch) {
	if it.ints[d.Workgroups] == 0 {
		return
	}
	it.record(hal.Dispatch{
		Executable:   it.program.code,
		Entry:        it.program.entries[d.Kernel],
		Workgroups:   it.ints[d.Workgroups],
		PrivateBytes: it.ints[d.PrivateBytes],
		Cost:         time.Duration(it.ints[d.Cost]),
		Bindings:     gather(it.buffers, d.Bindings),
		Sizes:        gather(it.ints, d.Sizes),
		Name:         d.Name,
		Nodes:        d.Nodes,
	}, it.ints[d.Flops])
}

func (it *interpreter) record(command hal.Command, flops int64) {
	it.commands = append(it.commands, command)
	it.plan.sites = append(it.plan.sites, site{it.pc, flops})
}
