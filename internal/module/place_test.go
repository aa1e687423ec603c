package module

import (
	"testing"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/mem"
)

func TestOnlyUnalignedConstantsMovePastTheLimit(t *testing.T) {
	const size = 2 * abi.Alignment
	data := must(mem.Alloc(3 * size)).Bytes()
	for i := range data {
		data[i] = byte(i % 251)
	}
	m := &Module{Constants: [][]byte{data[:size], data[size : 2*size], data[2*size+1:]}}
	placed := must(m.placedWithin(size))
	for i, wantMoved := range []bool{true, false, true} {
		before, after := m.Constants[i], placed.Constants[i]
		moved := mem.Address(before) != mem.Address(after)
		if moved != wantMoved || mem.Address(after)%abi.Alignment != 0 || string(before) != string(after) {
			t.Errorf("constant %d went from %p to %p, and from %v to %v", i, before, after, before, after)
		}
	}
	placed.backing.Free()
}
