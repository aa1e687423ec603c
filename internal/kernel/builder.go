package kernel

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Builder writes a kernel. It shares equal values, and places each pure value
// outside every loop that does not change it.
type Builder struct {
	open      []scope // from the kernel's body to the block being written
	known     map[key]*Value
	constants map[key]*Value
	values    int
	reloads   int64
	readings  int64 // how many calls of OnlyRead have begun
	reading   int64 // the number of the one under way, or 0
}

type scope struct {
	block  *Block
	isLoop bool
	keys   []key // what to forget when the block closes
}

type key struct {
	op      Op
	typ     Type
	imm     int64
	buffer  Buffer
	args    [MaxOperands]*Value
	reloads int64
	reading int64
}

// NewBuilder starts an empty kernel.
func NewBuilder() *Builder {
	return &Builder{open: []scope{{block: &Block{}}}, known: map[key]*Value{}, constants: map[key]*Value{}}
}

// Finish returns the kernel, less the instructions that nothing needs.
func (b *Builder) Finish(bindings, sizes int) *Kernel {
	k := &Kernel{Bindings: bindings, Sizes: sizes, Body: b.open[0].block, Values: b.values}
	removeDead(k)
	return k
}

// Current returns the block being written.
func (b *Builder) Current() *Block { return b.open[len(b.open)-1].block }

// Visible reports whether v may be used in the block being written.
func (b *Builder) Visible(v *Value) bool {
	return v.Block == nil || v.Depth() < len(b.open) && b.open[v.Depth()].block == v.Block
}

func (b *Builder) newValue(t Type, def *Instr, block *Block) *Value {
	b.values++
	return &Value{ID: b.values - 1, Type: t, Def: def, Block: block}
}

// Const returns an index, or a vector whose lanes all have the given bits.
func (b *Builder) Const(t Type, bits int64) *Value {
	if t.Elem.Bits() == 32 {
		bits = int64(int32(bits))
	}
	k := key{typ: t, imm: bits}
	v := b.constants[k]
	if v == nil {
		in := &Instr{Op: OpConst, Imm: bits}
		v = b.newValue(t, in, nil)
		in.Results = []*Value{v}
		b.constants[k] = v
	}
	return v
}

// Int returns a constant index.
func (b *Builder) Int(n int64) *Value { return b.Const(Type{}, n) }

// Float returns a float vector whose lanes are all x.
func (b *Builder) Float(t Type, x float64) *Value {
	if t.Elem == F32 {
		return b.Const(t, int64(math.Float32bits(float32(x))))
	}
	return b.Const(t, int64(math.Float64bits(x)))
}

// Do applies an op whose result type follows from its operands.
func (b *Builder) Do(op Op, args ...*Value) *Value {
	t := args[len(args)-1].Type
	if op.IsComparison() && t.Elem != Index {
		t = t.With(Mask)
	}
	return b.Emit(op, t, 0, args...)
}

// Emit applies a pure op with the given result type and immediate.
func (b *Builder) Emit(op Op, t Type, imm int64, args ...*Value) *Value {
	switch {
	case t.Elem == Index:
		if v := b.simplifyIndex(op, args); v != nil {
			return v
		}
	case changesNothing(op, args):
		return args[0]
	case op == OpSplat:
		if n, ok := args[0].Const(); ok {
			return b.Const(t, n)
		}
	}
	deepest := 0
	for _, arg := range args {
		deepest = max(deepest, arg.Depth())
	}
	// Work stays inside a branch, which may be rarely taken.
	depth := len(b.open) - 1
	for depth > deepest && b.open[depth].isLoop {
		depth--
	}
	return b.shared(depth, key{op: op, typ: t, imm: imm}, args)
}

// shared returns an equal value that is visible, or adds one to the open block at depth.
func (b *Builder) shared(depth int, k key, args []*Value) *Value {
	copy(k.args[:], args)
	v := b.known[k]
	if v == nil {
		v = b.add(depth, k, args)
		b.known[k] = v
		b.open[depth].keys = append(b.open[depth].keys, k)
	}
	return v
}

func (b *Builder) add(depth int, k key, args []*Value) *Value {
	block := b.open[depth].block
	in := &Instr{Op: k.op, Args: slices.Clone(args), Imm: k.imm, Buffer: k.buffer}
	in.Results = []*Value{b.newValue(k.typ, in, block)}
	block.Instrs = append(block.Instrs, in)
	return in.Results[0]
}

func (b *Builder) append(in *Instr) { b.Current().Instrs = append(b.Current().Instrs, in) }

// Workgroup returns the workgroup's number.
func (b *Builder) Workgroup() *Value { return b.Emit(OpWorkgroup, Type{}, 0) }

// Size returns size argument k.
func (b *Builder) Size(k int) *Value { return b.Emit(OpSize, Type{}, int64(k)) }

// Add returns x + y.
func (b *Builder) Add(x, y *Value) *Value { return b.Do(OpAdd, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y *Value) *Value { return b.Do(OpSub, x, y) }

// Mul returns x * y.
func (b *Builder) Mul(x, y *Value) *Value { return b.Do(OpMul, x, y) }

// Convert applies a conversion that gives lanes of type to.
func (b *Builder) Convert(op Op, x *Value, to Elem) *Value {
	if x.Type.Elem == to {
		return x
	}
	return b.Emit(op, x.Type.With(to), 0, x)
}

// Load reads count neighbouring elements.
func (b *Builder) Load(buf Buffer, lanes int, index, count *Value) *Value {
	return b.load(OpLoad, buf, lanes, index, count)
}

// LoadStrided reads count elements that lie stride apart.
func (b *Builder) LoadStrided(buf Buffer, lanes int, index, count, stride *Value) *Value {
	return b.load(OpLoadStrided, buf, lanes, index, count, stride)
}

// LoadSplat reads one element into every lane.
func (b *Builder) LoadSplat(buf Buffer, lanes int, index *Value) *Value {
	return b.load(OpLoadSplat, buf, lanes, index)
}

// Reload keeps later loads from sharing earlier ones, where no register is free to hold those.
func (b *Builder) Reload() { b.reloads++ }

// OnlyRead writes code that stores nothing. Its loads can share each other's values, even from a buffer that changes.
func (b *Builder) OnlyRead(write func()) {
	b.readings++
	b.reading = b.readings
	write()
	b.reading = 0
}

// Loads stay where they are written: an enclosing loop may run zero times.
func (b *Builder) load(op Op, buf Buffer, lanes int, args ...*Value) *Value {
	k := key{op: op, typ: Type{ElemOf(buf.DType), lanes}, buffer: buf, reloads: b.reloads}
	if !buf.ReadOnly {
		k.reading = b.reading
	}
	if buf.ReadOnly || k.reading != 0 {
		return b.shared(len(b.open)-1, k, args)
	}
	return b.add(len(b.open)-1, k, args)
}

// Store writes the first count lanes of v.
func (b *Builder) Store(buf Buffer, index, count, v *Value) {
	if buf.DType == tensor.I8 || buf.DType == tensor.I16 {
		v = beforeWrapping(v, buf.DType.Bits())
	}
	b.append(&Instr{Op: OpStore, Buffer: buf, Args: []*Value{index, count, v}})
}

// Prefetch hints that an element will be read, though not at once.
func (b *Builder) Prefetch(buf Buffer, index *Value) {
	b.append(&Instr{Op: OpPrefetch, Buffer: buf, Args: []*Value{index}})
}

// PrefetchSoon hints that an element is about to be read.
func (b *Builder) PrefetchSoon(buf Buffer, index *Value) {
	b.append(&Instr{Op: OpPrefetch, Imm: 1, Buffer: buf, Args: []*Value{index}})
}

// Fail ends the workgroup with a failure number and two indices for its message.
func (b *Builder) Fail(failure int, x, y *Value) {
	b.append(&Instr{Op: OpFail, Imm: int64(failure), Args: []*Value{x, y}})
}

// For runs body for i = from; i < to; i += step, and returns what it carried.
func (b *Builder) For(from, to *Value, step int64, inits []*Value, body func(i *Value, carried []*Value) []*Value) []*Value {
	first, knownFirst := from.Const()
	end, knownEnd := to.Const()
	switch {
	case from == to, knownFirst && knownEnd && first >= end:
		return inits
	case knownFirst && knownEnd && first+step >= end:
		return body(from, slices.Clone(inits))
	}
	block := b.inBlock(true, func(block *Block) []*Value {
		block.Params = []*Value{b.newValue(Type{}, nil, block)}
		for _, v := range inits {
			block.Params = append(block.Params, b.newValue(v.Type, nil, block))
		}
		return body(block.Params[0], slices.Clone(block.Params[1:]))
	})
	return b.control(&Instr{Op: OpFor, Imm: step, Args: append([]*Value{from, to}, inits...), Blocks: []*Block{block}})
}

// Loop is For with nothing carried.
func (b *Builder) Loop(from, to *Value, step int64, body func(i *Value)) {
	b.For(from, to, step, nil, func(i *Value, _ []*Value) []*Value { body(i); return nil })
}

// If returns what then yields, or what otherwise yields when cond is 0.
func (b *Builder) If(cond *Value, then, otherwise func() []*Value) []*Value {
	if c, ok := cond.Const(); ok {
		if c != 0 {
			return then()
		}
		return otherwise()
	}
	yes := b.inBlock(false, func(*Block) []*Value { return then() })
	no := b.inBlock(false, func(*Block) []*Value { return otherwise() })
	return b.control(&Instr{Op: OpIf, Args: []*Value{cond}, Blocks: []*Block{yes, no}})
}

// When runs then unless cond is 0.
func (b *Builder) When(cond *Value, then func()) {
	b.If(cond, func() []*Value { then(); return nil }, func() []*Value { return nil })
}

func (b *Builder) inBlock(isLoop bool, fill func(*Block) []*Value) *Block {
	depth := len(b.open)
	block := &Block{Depth: depth}
	b.open = append(b.open, scope{block: block, isLoop: isLoop})
	block.Yields = slices.Clone(fill(block))
	for _, k := range b.open[depth].keys {
		delete(b.known, k)
	}
	b.open = b.open[:depth]
	return block
}

func (b *Builder) control(in *Instr) []*Value {
	for _, v := range in.Blocks[0].Yields {
		in.Results = append(in.Results, b.newValue(v.Type, in, b.Current()))
	}
	b.append(in)
	return slices.Clone(in.Results)
}
