package interp

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/tensor"
	"github.com/x448/float16"
)

func (m *machine) load(in *kernel.Instr) error {
	result := m.lanes(in.Results[0])
	count, stride := int64(len(result)), int64(0)
	switch in.Op {
	case kernel.OpLoad, kernel.OpGather:
		count, stride = m.index(in.Args[1]), 1
	case kernel.OpLoadStrided:
		count, stride = m.index(in.Args[1]), m.index(in.Args[2])
	}
	if count < int64(len(result)) {
		for lane := range result {
			result[lane] = m.junk(in.Results[0].Type.Elem)
		}
	}
	return m.access(in, len(result), count, stride, func(lane int64, element []byte) {
		var bits [8]byte
		copy(bits[:], element)
		result[lane] = kernel.Widen(in.Buffer.DType, binary.LittleEndian.Uint64(bits[:]))
	})
}

func (m *machine) store(in *kernel.Instr) error {
	value := m.lanes(in.Args[2])
	return m.access(in, len(value), m.index(in.Args[1]), 1, func(lane int64, element []byte) {
		var bits [8]byte
		binary.LittleEndian.PutUint64(bits[:], uint64(narrow(in.Buffer.DType, value[lane])))
		copy(element, bits[:])
	})
}

// access visits the bytes of each lane that touches memory.
func (m *machine) access(in *kernel.Instr, lanes int, count, stride int64, visit func(lane int64, element []byte)) error {
	if count < 1 || count > int64(lanes) {
		return fmt.Errorf("%s of %s: count %d is not between 1 and %d", in.Op, in.Buffer, count, lanes)
	}
	memory, err := m.memory(in.Buffer)
	if err != nil {
		return err
	}
	size, unit := int64(in.Buffer.DType.Size()), int64(in.Buffer.IndexBytes())
	elements, parts := int64(len(memory))/unit, size/unit
	for lane := range count {
		i := m.index(in.Args[0]) + lane*stride*parts
		if in.Op == kernel.OpGather {
			i = m.index(in.Args[0]) + m.lanes(in.Args[2])[lane]
		}
		if i < 0 || i > elements-parts {
			return fmt.Errorf("%s of %s: element %d is outside its %d", in.Op, in.Buffer, i, elements)
		}
		visit(lane, memory[i*unit:][:size])
	}
	return nil
}

func (m *machine) memory(buf kernel.Buffer) ([]byte, error) {
	if buf.Space == kernel.Global {
		return m.bindings[buf.Slot], nil
	}
	offset := m.sizes[buf.Slot]
	if offset < 0 || offset > int64(len(m.private)) {
		return nil, fmt.Errorf("%s starts at byte %d of %d", buf, offset, len(m.private))
	}
	return m.private[offset:], nil
}

// narrow returns an element's bits in the low bytes of its result. A NaN
// becomes quiet, and keeps the upper bits of its payload.
func narrow(t tensor.DType, lane int64) int64 {
	x := math.Float32frombits(uint32(lane))
	switch {
	case t == tensor.F16:
		return int64(float16.Fromfloat32(x))
	case t == tensor.BF16 && math.IsNaN(float64(x)):
		return lane>>16 | 1<<6
	case t == tensor.BF16:
		return int64(tensor.NewBFloat16(float64(x)))
	}
	return lane
}
