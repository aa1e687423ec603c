package vhlo

import (
	"encoding/binary"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/bytecode"
)

// moduleField is the number of mlir_module_serialized in the flatbuffer table that jax.export writes.
const moduleField = 13

// unwrap returns the artifact in a file of jax.export, or as much of it as is there. It returns other data as they are.
func unwrap(data []byte) []byte {
	if bytecode.Recognise(data) {
		return data
	}
	word := func(at int64) int64 { // zero outside the file
		if at < 0 || at > int64(len(data))-4 {
			return 0
		}
		return int64(binary.LittleEndian.Uint32(data[at:]))
	}
	const slot = 4 + 2*moduleField // after the sizes of the vtable and the table
	table := word(0)
	vtable := table - int64(int32(word(table)))
	field := table + int64(uint16(word(vtable+slot)))
	vector := field + word(field)
	if uint16(word(vtable)) <= slot || field == table || word(vector) == 0 {
		return data
	}
	contents := data[vector+4:]
	return contents[:min(word(vector), int64(len(contents)))]
}
