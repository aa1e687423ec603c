package bytecode

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Reader is a position in a stretch of a file.
type Reader struct {
	file     *File
	pos, end int
}

// Failf gives up with an error at the reader's position.
func (r *Reader) Failf(format string, args ...any) {
	panic(&graph.Error{Loc: graph.Loc{File: r.file.path}, Err: fmt.Errorf("damaged MLIR bytecode at byte %d: %w", r.pos, fmt.Errorf(format, args...))})
}

// AtEnd reports whether all has been read.
func (r *Reader) AtEnd() bool { return r.pos == r.end }

// take returns a reader of the next bytes, and passes over them.
func (r *Reader) take(size uint64) Reader {
	if size > uint64(r.end-r.pos) {
		r.Failf("%d bytes are needed, but %d remain", size, r.end-r.pos)
	}
	start := r.pos
	r.pos += int(size)
	return Reader{r.file, start, r.pos}
}

func (r *Reader) bytes(size uint64) []byte {
	part := r.take(size)
	return r.file.data[part.pos:part.end:part.end]
}

func (r *Reader) byte() byte { return r.bytes(1)[0] }

// Uint reads a varint, whose first byte has a trailing zero for each byte that follows.
func (r *Reader) Uint() uint64 {
	first := r.byte()
	more := bits.TrailingZeros8(first)
	var rest [8]byte
	copy(rest[:], r.bytes(uint64(more)))
	return binary.LittleEndian.Uint64(rest[:])<<max(7-more, 0) | uint64(first)>>(more+1)
}

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	n := r.Uint()
	return int64(n>>1) ^ -int64(n&1)
}

// Bits reads an integer or a float of a known width, which is at most 64.
func (r *Reader) Bits(width int) uint64 {
	if width <= 8 {
		return uint64(r.byte())
	}
	return uint64(r.Int())
}

// flagged reads a varint whose lowest bit is a flag.
func (r *Reader) flagged() (uint64, bool) {
	n := r.Uint()
	return n >> 1, n&1 != 0
}

// Count reads the length of a list.
func (r *Reader) Count() int { return r.count(r.Uint()) }

// count checks a length against the bytes that remain, since each item takes one at least.
func (r *Reader) count(n uint64) int {
	if n > uint64(r.end-r.pos) {
		r.Failf("a list has %d items, but %d bytes remain", n, r.end-r.pos)
	}
	return int(n)
}

// List reads a length and that many items.
func List[T any](r *Reader, item func() T) []T {
	items := make([]T, r.Count())
	for i := range items {
		items[i] = item()
	}
	return items
}

// Blob reads a length and that many bytes, which stay those of the file.
func (r *Reader) Blob() []byte { return r.bytes(r.Uint()) }

// Text reads a reference to a string.
func (r *Reader) Text() string { return *entry(r, r.file.strings, r.Uint(), "string") }

// Attr reads a reference to an attribute.
func (r *Reader) Attr() *Entry { return entry(r, r.file.attrs, r.Uint(), "attribute") }

// OptionalAttr is Attr, but may return nil.
func (r *Reader) OptionalAttr() *Entry {
	if index, present := r.flagged(); present {
		return entry(r, r.file.attrs, index, "attribute")
	}
	return nil
}

// Type reads a reference to a type.
func (r *Reader) Type() *Entry { return entry(r, r.file.types, r.Uint(), "type") }

func entry[T any](r *Reader, table []T, index uint64, what string) *T {
	if index >= uint64(len(table)) {
		r.Failf("there is no %s number %d", what, index)
	}
	return &table[index]
}

func (r *Reader) terminatedText() string {
	length := bytes.IndexByte(r.file.data[r.pos:r.end], 0)
	if length < 0 {
		r.Failf("a string has no end")
	}
	return string(r.bytes(uint64(length + 1))[:length])
}

// section reads a section's header, and passes over its contents.
func (r *Reader) section() (id byte, contents Reader) {
	const aligned = 0x80
	id, size := r.byte(), r.Uint()
	if id&aligned != 0 {
		alignment := r.Uint()
		if bits.OnesCount64(alignment) != 1 {
			r.Failf("a section cannot be aligned to %d bytes", alignment)
		}
		r.take(-uint64(r.pos) & (alignment - 1))
	}
	return id &^ aligned, r.take(size)
}
