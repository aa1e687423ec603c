package tflite

import (
	flatbuffers "github.com/google/flatbuffers/go"
)

// Tables may share a list, so a small file could describe a huge model. What is
// copied out of one is limited to this many bytes for each of its own, and some to spare.
const (
	copiesPerByte = 16
	spareCopies   = 16 << 20
)

// A file is a flatbuffer that is not trusted. The library checks nothing, so all goes through span first.
type file struct {
	bytes  []byte
	budget int64
	failf  func(format string, args ...any) // does not return
}

// span returns the bytes at an offset, which what names.
func (f *file) span(offset, size int64, what string) []byte {
	if length := int64(len(f.bytes)); offset < 0 || size < 0 || offset > length || size > length-offset {
		f.failf("the offset of %s is outside the file: %d bytes at %d, of %d", what, size, offset, length)
	}
	return f.bytes[offset : offset+size : offset+size]
}

func (f *file) spend(size int) {
	if f.budget -= int64(size); f.budget < 0 {
		f.failf("the file's tables share so many lists that it describes far more than it holds")
	}
}

// follow returns where the offset that is stored at a position leads.
func (f *file) follow(position int64, what string) int64 {
	return position + int64(flatbuffers.GetUOffsetT(f.span(position, flatbuffers.SizeUOffsetT, what)))
}

// A table's fields are read by their slots in the schema. The zero table has only defaults.
type table struct {
	*file
	name     string
	position int64
	slots    []byte
}

// tableAt returns the table to which the offset at a position leads.
func (f *file) tableAt(position int64, name string) table {
	const header = 2 * flatbuffers.SizeVOffsetT
	position = f.follow(position, name)
	vtable := position - int64(flatbuffers.GetSOffsetT(f.span(position, flatbuffers.SizeSOffsetT, name)))
	size := int64(flatbuffers.GetVOffsetT(f.span(vtable, header, name)))
	return table{f, name, position, f.span(vtable+header, size-header, name)}
}

// field returns where a field is, or 0 if it is absent.
func (t table) field(slot int) int64 {
	start := slot * flatbuffers.SizeVOffsetT
	if start+flatbuffers.SizeVOffsetT > len(t.slots) || flatbuffers.GetVOffsetT(t.slots[start:]) == 0 {
		return 0
	}
	return t.position + int64(flatbuffers.GetVOffsetT(t.slots[start:]))
}

// scalar returns the bytes of a number, which are zeros if it is absent.
func (t table) scalar(slot int, size int64) []byte {
	if position := t.field(slot); position != 0 {
		return t.span(position, size, "a field of "+t.name)
	}
	return make([]byte, size)
}

func (t table) enum(slot int) int      { return int(flatbuffers.GetUint8(t.scalar(slot, 1))) }
func (t table) flag(slot int) bool     { return t.enum(slot) != 0 }
func (t table) int(slot int) int       { return int(flatbuffers.GetInt32(t.scalar(slot, 4))) }
func (t table) long(slot int) int64    { return flatbuffers.GetInt64(t.scalar(slot, 8)) }
func (t table) float(slot int) float64 { return float64(flatbuffers.GetFloat32(t.scalar(slot, 4))) }

func (t table) intOr(slot, otherwise int) int {
	if t.field(slot) == 0 {
		return otherwise
	}
	return t.int(slot)
}

func (t table) child(slot int, name string) table {
	if t.field(slot) == 0 {
		return table{}
	}
	return t.tableAt(t.field(slot), name)
}

// vector returns where a list's elements start, and their bytes.
func (t table) vector(slot int, name string, elementSize int64) (int64, []byte) {
	if t.field(slot) == 0 {
		return 0, nil
	}
	what := t.name + "." + name
	position := t.follow(t.field(slot), what)
	count := int64(flatbuffers.GetUOffsetT(t.span(position, flatbuffers.SizeUOffsetT, what)))
	position += flatbuffers.SizeUOffsetT
	return position, t.span(position, count*elementSize, what)
}

func (t table) text(slot int, name string) string {
	return string(list(t, slot, name, 1, flatbuffers.GetByte))
}

func (t table) ints(slot int, name string) []int {
	return list(t, slot, name, 4, func(b []byte) int { return int(flatbuffers.GetInt32(b)) })
}

func (t table) floats(slot int, name string) []float32 {
	return list(t, slot, name, 4, flatbuffers.GetFloat32)
}

// list copies a list of numbers.
func list[T any](t table, slot int, name string, size int, get func([]byte) T) []T {
	_, data := t.vector(slot, name, int64(size))
	if len(data) == 0 {
		return nil
	}
	t.spend(len(data))
	elements := make([]T, len(data)/size)
	for i := range elements {
		elements[i] = get(data[i*size:])
	}
	return elements
}

// children decodes a list of tables of some kind.
func children[T any](t table, slot int, name, kind string, decode func(table) T) (all []T) {
	const leastTable = 32 // what decoding one counts as
	start, offsets := t.vector(slot, name, flatbuffers.SizeUOffsetT)
	for i := 0; i < len(offsets); i += flatbuffers.SizeUOffsetT {
		t.spend(leastTable)
		all = append(all, decode(t.tableAt(start+int64(i), kind)))
	}
	return all
}
