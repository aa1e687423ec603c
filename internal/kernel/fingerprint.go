package kernel

import (
	"crypto/sha256"
	"encoding/binary"
)

// Fingerprint returns a hash that is equal for kernels that print equally.
func (k *Kernel) Fingerprint() [32]byte {
	e := encoder{numbering{numbers: make([]int, k.Values)}, make([]byte, 0, 16*k.Values)}
	e.ints(k.Bindings, k.Sizes)
	e.block(k.Body)
	return sha256.Sum256(e.bytes)
}

// encoder puts every list's length before it, so no two kernels encode equally.
type encoder struct {
	numbering
	bytes []byte
}

func (e *encoder) ints(values ...int) {
	for _, n := range values {
		e.bytes = binary.AppendVarint(e.bytes, int64(n))
	}
}

func (e *encoder) block(b *Block) {
	e.define(b.Params)
	e.ints(len(b.Instrs))
	for _, in := range b.Instrs {
		e.ints(int(in.Op), int(in.Buffer.Space), in.Buffer.Slot, int(in.Buffer.DType), len(in.Blocks))
		e.bytes = binary.AppendVarint(e.bytes, in.Imm)
		if in.Buffer.ReadOnly {
			e.ints(-1)
		}
		if in.Buffer.Parts > 0 {
			e.ints(-2, int(in.Buffer.Parts))
		}
		e.define(in.Results)
		e.use(in.Args)
		for _, inner := range in.Blocks {
			e.block(inner)
		}
	}
	e.use(b.Yields)
}

func (e *encoder) define(values []*Value) {
	e.ints(len(values))
	for _, v := range values {
		e.assign(v)
		e.ints(int(v.Type.Elem), v.Type.Lanes)
	}
}

func (e *encoder) use(values []*Value) {
	e.ints(len(values))
	for _, v := range values {
		if bits, ok := v.Const(); ok {
			e.ints(-1, int(v.Type.Elem), v.Type.Lanes)
			e.bytes = binary.AppendVarint(e.bytes, bits)
		} else {
			e.ints(e.numbers[v.ID])
		}
	}
}
