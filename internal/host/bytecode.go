package host

import (
	"github.com/eyrie-ml/eyrie/internal/wire"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	flagPrivate = 1 << iota
	flagDefaults
)

// Encode returns the function's signature and bytecode. It must be verified.
func (f *Function) Encode() []byte {
	flags := 0
	if f.Private {
		flags |= flagPrivate
	}
	if len(f.Defaults) > 0 {
		flags |= flagDefaults
	}
	b := wire.AppendInt(AppendSignature(nil, f.Signature), flags)
	if len(f.Defaults) > 0 {
		b = wire.AppendList(b, f.Defaults, func(b []byte, d Default) []byte {
			return wire.AppendList(wire.AppendInt(b, d.Constant), d.Shape, wire.AppendInt)
		})
	}
	b = wire.AppendInt(b, f.NumInts)
	b = wire.AppendInt(b, f.NumBuffers)
	b = wire.AppendInt(b, f.NumTensors)
	return wire.AppendList(b, f.Code, appendInstr)
}

// Read reads what Encode wrote. The result shares no memory with r, and is not yet verified.
func Read(r *wire.Reader) *Function {
	f, flags := &Function{Signature: ReadSignature(r)}, wire.Int[int](r)
	if f.Private = flags&flagPrivate != 0; flags&flagDefaults != 0 {
		f.Defaults = wire.List(r, func(r *wire.Reader) Default { return Default{wire.Int[int](r), wire.List(r, wire.Int[int])} })
	}
	f.NumInts, f.NumBuffers, f.NumTensors, f.Code = wire.Int[int](r), wire.Int[int](r), wire.Int[int](r), wire.List(r, readInstr)
	return f
}

// AppendSignature encodes a signature.
func AppendSignature(b []byte, s Signature) []byte {
	b = wire.AppendList(wire.AppendBytes(b, s.Name), s.Inputs, appendParam)
	return wire.AppendList(b, s.Outputs, appendParam)
}

// ReadSignature reads what AppendSignature wrote.
func ReadSignature(r *wire.Reader) Signature {
	return Signature{Name: wire.String(r), Inputs: wire.List(r, readParam), Outputs: wire.List(r, readParam)}
}

func appendParam(b []byte, p Param) []byte {
	p = p.Whole()
	b = wire.AppendInt(wire.AppendBytes(b, p.Name), p.DType)
	return wire.AppendList(b, p.Dims, func(b []byte, d Dim) []byte {
		return wire.AppendBytes(wire.AppendInt(b, d.Size), d.Name)
	})
}

func readParam(r *wire.Reader) Param {
	return Param{
		Name:  wire.String(r),
		DType: wire.Int[tensor.DType](r),
		Dims:  wire.List(r, func(r *wire.Reader) Dim { return Dim{wire.Int[int64](r), wire.String(r)} }),
	}.inParts()
}

func appendInstr(b []byte, in Instr) []byte {
	op := &ops[in.Op]
	b = wire.AppendInt(b, in.Op)
	if op.result != noRegister {
		b = wire.AppendInt(b, in.Dst)
	}
	b = appendOperands(b, op.imms, in.Imms, wire.AppendInt)
	b = appendOperands(b, op.ints, in.Ints, wire.AppendInt)
	b = appendOperands(b, op.buffers, in.Buffers, wire.AppendInt)
	b = appendOperands(b, op.tensors, in.Tensors, wire.AppendInt)
	b = appendOperands(b, op.labels, in.Labels, wire.AppendBytes)
	return appendOperands(b, op.messages, in.Messages, func(b []byte, m Message) []byte {
		return wire.AppendList(b, m, wire.AppendBytes)
	})
}

func readInstr(r *wire.Reader) Instr {
	in := Instr{Op: wire.Int[Op](r)}
	if in.Op >= numOps {
		return in // Verify refuses it.
	}
	op := &ops[in.Op]
	if op.result != noRegister {
		in.Dst = wire.Int[int32](r)
	}
	in.Imms = readOperands(r, op.imms, wire.Int[int64])
	in.Ints = readOperands(r, op.ints, wire.Int[Int])
	in.Buffers = readOperands(r, op.buffers, wire.Int[Buffer])
	in.Tensors = readOperands(r, op.tensors, wire.Int[Tensor])
	in.Labels = readOperands(r, op.labels, wire.String)
	in.Messages = readOperands(r, op.messages, func(r *wire.Reader) Message { return wire.List(r, wire.String) })
	return in
}

// appendOperands writes a count only where the op table leaves it open.
func appendOperands[T any](b []byte, n arity, items []T, appendItem func([]byte, T) []byte) []byte {
	if n.least != n.most {
		return wire.AppendList(b, items, appendItem)
	}
	for _, item := range items {
		b = appendItem(b, item)
	}
	return b
}

func readOperands[T any](r *wire.Reader, n arity, readItem func(*wire.Reader) T) []T {
	if n.least != n.most {
		return wire.List(r, readItem)
	}
	var items []T
	for range n.least {
		items = append(items, readItem(r))
	}
	return items
}
