package vmvx

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	bytecode "github.com/eyrie-ml/eyrie/internal/vmvx"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Emit returns the bytecode of a kernel that [kernel.Verify] accepts. It does
// not change k, and may be called concurrently.
func Emit(k *kernel.Kernel) (native.Code, error) {
	k = kernel.Legalize(k, has)
	e := &emitter{Bindings: k.Bindings, Sizes: k.Sizes, registers: newRegisters(k)}
	for _, v := range e.values {
		if v != nil && v.Type.Lanes > fullWidth(v.Type.Elem) {
			return native.Code{}, fmt.Errorf("no vmvx register holds %v", v.Type)
		}
	}
	e.constants()
	e.block(k.Body, nil)
	e.Indices, e.Vectors = max(e.indexFile.size, 1), max(e.vectorFile.size, 1)
	return native.Code{Bytes: e.Encode(), SpillBytes: e.SpillBytes()}, e.Verify()
}

func fullWidth(e kernel.Elem) int { return bytecode.VectorBytes * 8 / e.Bits() }

func has(in *kernel.Instr) bool {
	switch in.Op {
	case kernel.OpFor, kernel.OpIf, kernel.OpFail, kernel.OpPrefetch:
		return true
	}
	return bytecode.Has(opName(in))
}

// opName returns the name of the bytecode's op for an instruction, if there is such an op.
func opName(in *kernel.Instr) string {
	name := in.Op.String()
	switch in.Op {
	case kernel.OpLoad, kernel.OpLoadStrided, kernel.OpLoadSplat, kernel.OpStore:
		return name + "." + storageName(in.Buffer.DType)
	case kernel.OpGather:
		return name + "." + in.Args[2].Type.Elem.String() + "." + storageName(in.Buffer.DType)
	case kernel.OpAnd, kernel.OpOr, kernel.OpXor, kernel.OpAnyLane:
		return name
	case kernel.OpBitcast:
		return "move"
	}
	result := in.Results[0].Type.Elem
	switch in.Op {
	case kernel.OpWorkgroup, kernel.OpSize, kernel.OpIota, kernel.OpSplat:
		return name + "." + result.String()
	case kernel.OpConvert, kernel.OpConvertU, kernel.OpConvertInRange, kernel.OpHalfToFloat, kernel.OpFloatToHalf:
		return name + "." + in.Args[0].Type.Elem.String() + "." + result.String()
	case kernel.OpSelect, kernel.OpSwapLanes:
		if result != kernel.Index {
			return fmt.Sprintf("%s.b%d", name, result.Bits())
		}
	}
	return name + "." + in.Args[0].Type.Elem.String()
}

func storageName(t tensor.DType) string {
	if t.Bits() >= 32 {
		return fmt.Sprintf("b%d", t.Bits())
	}
	return t.String()
}

type emitter struct {
	bytecode.Kernel
	*registers
}

// add appends an instruction and returns its number.
func (e *emitter) add(op string, args ...int64) int {
	e.Code = append(e.Code, bytecode.Instr{Op: op, Args: args})
	return len(e.Code) - 1
}

// land makes an earlier jump lead to the next instruction.
func (e *emitter) land(jump int) {
	args := e.Code[jump].Args
	args[len(args)-1] = int64(len(e.Code))
}

// constants gives each constant a register for the whole kernel.
func (e *emitter) constants() {
	for _, v := range e.values {
		if v == nil || v.Block != nil {
			continue
		}
		bits, _ := v.Const()
		op := "const"
		switch elem := v.Type.Elem; {
		case elem == kernel.Index:
			op = "const.index"
		case elem == kernel.Mask:
			bits = -bits
		case elem.Bits() == 32:
			bits = bits<<32 | int64(uint32(bits))
		}
		e.add(op, e.define(v), bits)
	}
}

// block writes a block, which leaves what it yields in the registers of results.
func (e *emitter) block(b *kernel.Block, results []*kernel.Value) {
	for _, in := range b.Instrs {
		switch in.Op {
		case kernel.OpFor:
			e.loop(in)
		case kernel.OpIf:
			e.branch(in)
		case kernel.OpFail:
			e.add("fail", in.Imm, e.of(in.Args[0]), e.of(in.Args[1]))
		case kernel.OpPrefetch:
		case kernel.OpStore:
			e.add(opName(in), e.of(in.Args[2]), e.buffer(in.Buffer), e.of(in.Args[0]), e.of(in.Args[1]))
		default:
			e.compute(in)
		}
		e.release(e.endAt[in]...)
	}
	e.moveAll(results, b.Yields)
	e.release(e.endWith[b]...)
}

func (e *emitter) compute(in *kernel.Instr) {
	args := []int64{e.define(in.Results[0])}
	if !in.Op.IsPure() {
		args = append(args, e.buffer(in.Buffer))
	}
	for _, v := range in.Args {
		args = append(args, e.of(v))
	}
	switch in.Op {
	case kernel.OpSize, kernel.OpSwapLanes:
		args = append(args, in.Imm)
	case kernel.OpAnyLane:
		args = append(args, int64(in.Args[0].Type.Lanes))
	}
	e.add(opName(in), args...)
}

func (e *emitter) buffer(b kernel.Buffer) int64 {
	if b.Space == kernel.Global {
		return int64(b.Slot)
	}
	if !slices.Contains(e.Private, b.Slot) {
		e.Private = append(e.Private, b.Slot)
	}
	return int64(e.Bindings + slices.Index(e.Private, b.Slot))
}

func (e *emitter) branch(in *kernel.Instr) {
	for _, v := range in.Results {
		e.define(v)
	}
	skip := e.add("jump_if_zero", e.of(in.Args[0]), 0)
	e.block(in.Blocks[0], in.Results)
	if otherwise := in.Blocks[1]; len(otherwise.Instrs)+len(otherwise.Yields) > 0 {
		end := e.add("jump", 0)
		e.land(skip)
		e.block(otherwise, in.Results)
		skip = end
	}
	e.land(skip)
}

// loop keeps what it carries in the registers of its results.
func (e *emitter) loop(in *kernel.Instr) {
	body := in.Blocks[0]
	counter, end, step := e.define(body.Params[0]), e.of(in.Args[1]), in.Imm
	for i, v := range in.Results {
		e.number[body.Params[i+1].ID] = e.define(v)
	}
	e.moveAll(body.Params, slices.Delete(slices.Clone(in.Args), 1, 2))
	skip := e.add("jump_if_ge", counter, end, 0)
	if dots, ok := asDots(in); ok {
		e.dots(in, dots)
		step = bytecode.MaxTerms
	} else {
		e.block(body, in.Results)
	}
	e.add("next", counter, step, end, int64(skip+1))
	e.land(skip)
	e.release(body.Params[0])
}

// moveAll copies values as if all at once.
func (e *emitter) moveAll(to, from []*kernel.Value) {
	sources := make([]int64, len(from))
	for i, v := range from {
		sources[i] = e.of(v)
		overwritten := slices.ContainsFunc(to[:i], func(d *kernel.Value) bool { return e.fileOf(d) == e.fileOf(v) && e.of(d) == e.of(v) })
		if overwritten {
			sources[i] = e.fileOf(v).take()
			defer e.fileOf(v).give(sources[i])
			e.move(v, sources[i], e.of(v))
		}
	}
	for i, v := range to {
		e.move(v, e.of(v), sources[i])
	}
}

func (e *emitter) move(like *kernel.Value, to, from int64) {
	switch {
	case to == from:
	case like.Type.Elem == kernel.Index:
		e.add("move.index", to, from)
	default:
		e.add("move", to, from)
	}
}
