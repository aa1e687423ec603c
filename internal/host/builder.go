package host

import "slices"

// A Builder writes a function. Asking twice for the same integer or the same
// range of bytes gives the same register, so callers need no cache of their own.
type Builder struct {
	fn    Function
	known map[expression]int32
}

// An expression is a pure instruction: an op and its operands.
type expression struct {
	op       Op
	operands [3]int64
}

// NewBuilder starts a function.
func NewBuilder(sig Signature) *Builder {
	return &Builder{fn: Function{Signature: sig}, known: map[expression]int32{}}
}

func (b *Builder) emit(in Instr) int32 {
	switch ops[in.Op].result {
	case intRegister:
		in.Dst = int32(b.fn.NumInts)
		b.fn.NumInts++
	case bufferRegister:
		in.Dst = int32(b.fn.NumBuffers)
		b.fn.NumBuffers++
	case tensorRegister:
		in.Dst = int32(b.fn.NumTensors)
		b.fn.NumTensors++
	}
	in.Ints, in.Buffers, in.Tensors = slices.Clone(in.Ints), slices.Clone(in.Buffers), slices.Clone(in.Tensors)
	b.fn.Code = append(b.fn.Code, in)
	return in.Dst
}

func (b *Builder) pure(in Instr) int32 {
	key := expression{op: in.Op}
	n := copy(key.operands[:], in.Imms)
	for i, r := range in.Ints {
		key.operands[n+i] = int64(r)
	}
	for i, r := range in.Buffers {
		key.operands[n+len(in.Ints)+i] = int64(r)
	}
	dst, ok := b.known[key]
	if !ok {
		dst = b.emit(in)
		b.known[key] = dst
	}
	return dst
}

func (b *Builder) binary(op Op, x, y Int) Int { return Int(b.pure(Instr{Op: op, Ints: []Int{x, y}})) }

func (b *Builder) numbered(op Op, index int) Buffer {
	return Buffer(b.pure(Instr{Op: op, Imms: []int64{int64(index)}}))
}

// Const returns an integer constant.
func (b *Builder) Const(value int64) Int {
	return Int(b.pure(Instr{Op: OpConst, Imms: []int64{value}}))
}

// InputDim returns the size of an axis of an input.
func (b *Builder) InputDim(input, axis int) Int {
	return Int(b.pure(Instr{Op: OpInputDim, Imms: []int64{int64(input), int64(axis)}}))
}

// Add returns x+y. Overflow fails the call.
func (b *Builder) Add(x, y Int) Int { return b.binary(OpAdd, x, y) }

// Sub returns x-y. Overflow fails the call.
func (b *Builder) Sub(x, y Int) Int { return b.binary(OpSub, x, y) }

// Mul returns x*y. Overflow fails the call.
func (b *Builder) Mul(x, y Int) Int { return b.binary(OpMul, x, y) }

// FloorDiv returns x/y rounded down, or 0 when y is 0.
func (b *Builder) FloorDiv(x, y Int) Int { return b.binary(OpFloorDiv, x, y) }

// Min returns the smaller of x and y.
func (b *Builder) Min(x, y Int) Int { return b.binary(OpMin, x, y) }

// Max returns the larger of x and y.
func (b *Builder) Max(x, y Int) Int { return b.binary(OpMax, x, y) }

// Require fails the call with the message when condition is negative.
func (b *Builder) Require(condition Int, message Message, values ...Int) {
	b.emit(Instr{Op: OpRequire, Ints: append([]Int{condition}, values...), Messages: []Message{message}})
}

// Input returns the bytes of an input, which must not be written.
func (b *Builder) Input(index int) Buffer { return b.numbered(OpInput, index) }

// Constant returns a constant of the module, which must not be written.
func (b *Builder) Constant(index int) Buffer { return b.numbered(OpConstant, index) }

// Global returns a mutable global of the call's state.
func (b *Builder) Global(index int) Buffer { return b.numbered(OpGlobal, index) }

// Output allocates an output, whose contents start undefined. It takes a size
// for every axis, and must be called once for each output.
func (b *Builder) Output(index int, sizes ...Int) Buffer {
	return Buffer(b.emit(Instr{Op: OpOutput, Imms: []int64{int64(index)}, Ints: sizes}))
}

// Extend says that an output of a private function starts out with the bytes of an input at its
// front. The caller keeps room after the input for that. It must come before any use of the input's bytes.
func (b *Builder) Extend(output, input int) {
	b.emit(Instr{Op: OpExtend, Imms: []int64{int64(output), int64(input)}})
}

// Arena allocates 64-byte aligned memory for this call, whose contents start undefined.
func (b *Builder) Arena(bytes Int) Buffer {
	return Buffer(b.emit(Instr{Op: OpArena, Ints: []Int{bytes}}))
}

// Subrange returns length bytes of whole, from offset. They must lie inside it.
func (b *Builder) Subrange(whole Buffer, offset, length Int) Buffer {
	return Buffer(b.pure(Instr{Op: OpSubrange, Buffers: []Buffer{whole}, Ints: []Int{offset, length}}))
}

// Copy copies src to dst, in order with the dispatches. Their lengths must agree.
func (b *Builder) Copy(dst, src Buffer) { b.emit(Instr{Op: OpCopy, Buffers: []Buffer{dst, src}}) }

// Dispatch runs a kernel.
func (b *Builder) Dispatch(d Dispatch) { b.emit(d.instr()) }

// Return ends the function and hands it over.
func (b *Builder) Return() *Function {
	b.emit(Instr{Op: OpReturn})
	return &b.fn
}
