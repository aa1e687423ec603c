package onnx

import (
	"fmt"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// decoder reads protocol buffers and keeps the first fault, after which every message is empty.
type decoder struct {
	err        error
	depth      int   // of subgraphs
	denseBytes int64 // of the sparse tensors
}

// field is one field of a message. Its methods check the wire type.
type field struct {
	*decoder
	number protowire.Number
	kind   protowire.Type
	data   []byte // still encoded, but without a length
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// ok takes the length that protowire returns, which is negative for a fault.
func (d *decoder) ok(length int) bool {
	if length < 0 {
		d.fail(protowire.ParseError(length))
	}
	return d.err == nil
}

func (d *decoder) fields(message []byte) iter.Seq[field] {
	return func(yield func(field) bool) {
		for len(message) > 0 {
			number, kind, length := protowire.ConsumeField(message)
			if !d.ok(length) {
				return
			}
			_, _, tag := protowire.ConsumeTag(message)
			data := message[tag:length:length]
			if kind == protowire.BytesType {
				data, _ = protowire.ConsumeBytes(data)
			}
			if message = message[length:]; !yield(field{d, number, kind, data}) {
				return
			}
		}
	}
}

func (f field) as(kind protowire.Type) []byte {
	if f.kind != kind {
		f.fail(fmt.Errorf("field %d has wire type %d, not %d", f.number, f.kind, kind))
		return nil
	}
	return f.data
}

func (f field) bytes() []byte { return f.as(protowire.BytesType) }

func (f field) text() string { return string(f.bytes()) }

func (f field) message() iter.Seq[field] { return f.fields(f.bytes()) }

func (f field) integer() int64 {
	v, _ := protowire.ConsumeVarint(f.as(protowire.VarintType))
	return int64(v)
}

// repeated adds the still encoded numbers of a repeated field, packed or not,
// to those seen earlier. A single run of them is not copied.
func (f field) repeated(earlier []byte, kind protowire.Type) []byte {
	if f.kind == protowire.BytesType {
		kind = f.kind
	}
	if len(earlier) == 0 {
		return f.as(kind)
	}
	return append(earlier, f.as(kind)...)
}

// integers adds the numbers of a repeated field to those seen earlier.
func (f field) integers(earlier []int64) []int64 {
	for data := f.repeated(nil, protowire.VarintType); len(data) > 0; {
		v, length := protowire.ConsumeVarint(data)
		if !f.ok(length) {
			break
		}
		earlier, data = append(earlier, int64(v)), data[length:]
	}
	return earlier
}
