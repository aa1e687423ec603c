package tflite

import (
	"maps"
	"slices"
	"strings"
	"testing"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

// fields is a table to be written, by its slots.
type fields map[int]any

func writeList[T any](b *flatbuffers.Builder, items []T, size int, prepend func(T)) flatbuffers.UOffsetT {
	b.StartVector(size, len(items), size)
	for _, item := range slices.Backward(items) {
		prepend(item)
	}
	return b.EndVector(len(items))
}

// write returns the offset of a table, a string or a list, and leaves a number as it is.
func write(b *flatbuffers.Builder, value any) any {
	switch v := value.(type) {
	case string:
		return b.CreateString(v)
	case []byte:
		return b.CreateByteVector(v)
	case []int:
		return writeList(b, v, 4, func(x int) { b.PrependInt32(int32(x)) })
	case []int64:
		return writeList(b, v, 8, b.PrependInt64)
	case []float32:
		return writeList(b, v, 4, b.PrependFloat32)
	case []fields:
		var offsets []flatbuffers.UOffsetT
		for _, item := range v {
			offsets = append(offsets, write(b, item).(flatbuffers.UOffsetT))
		}
		return writeList(b, offsets, 4, b.PrependUOffsetT)
	case fields:
		slots, written := slices.Sorted(maps.Keys(v)), fields{}
		for _, slot := range slots {
			written[slot] = write(b, v[slot])
		}
		b.StartObject(16)
		for _, slot := range slots {
			switch x := written[slot].(type) {
			case flatbuffers.UOffsetT:
				b.PrependUOffsetT(x)
			case int: // its first byte serves for a narrower field
				b.PrependInt32(int32(x))
			case int64:
				b.PrependInt64(x)
			}
			b.Slot(slot)
		}
		return b.EndObject()
	}
	return value
}

// A draft is a model to be written. Tensors and operators go to its last subgraph.
type draft struct {
	codes, buffers, subgraphs, signatures []fields
	tensors, operators                    []fields
}

// tensor adds one of a type such as 2x3xf32, which is a constant if that is a literal. Any other fields follow.
func (d *draft) tensor(literal string, more ...fields) int {
	value, err := tensor.Parse(literal)
	if err != nil {
		panic(err)
	}
	t := fields{0: value.Shape()}
	for kind, dtype := range dtypes {
		if kind.isPlain() && dtype == value.DType() {
			t[1] = int(kind)
		}
	}
	if strings.Contains(literal, "=") {
		t[2] = d.buffer(fields{0: value.Bytes()})
	}
	for _, f := range more {
		maps.Copy(t, f)
	}
	d.tensors = append(d.tensors, t)
	return len(d.tensors) - 1
}

func (d *draft) buffer(f fields) int {
	d.buffers = append(d.buffers, f)
	return len(d.buffers) // the first is empty
}

func scaled(zero int64, scales ...float32) fields {
	return fields{4: fields{2: scales, 3: slices.Repeat([]int64{zero}, len(scales))}}
}

// op adds an operator, which is custom if no builtin one has its name, and returns its output.
func (d *draft) op(name string, options fields, output int, inputs ...int) int {
	code := fields{3: slices.Index(builtinNames, name)}
	if !slices.Contains(builtinNames, name) {
		code = fields{3: slices.Index(builtinNames, "CUSTOM"), 1: name}
	}
	op := fields{0: len(d.codes), 1: inputs, 4: options}
	if output != absent {
		op[2] = []int{output}
	}
	d.codes, d.operators = append(d.codes, code), append(d.operators, op)
	return output
}

// end closes a subgraph.
func (d *draft) end(inputs []int, outputs ...int) *draft {
	d.subgraphs = append(d.subgraphs, fields{0: d.tensors, 1: inputs, 2: outputs, 3: d.operators})
	d.tensors, d.operators = nil, nil
	return d
}

func (d *draft) bytes() []byte {
	b := flatbuffers.NewBuilder(0)
	root := fields{0: schemaVersion, 1: d.codes, 2: d.subgraphs, 4: append([]fields{{}}, d.buffers...), 7: d.signatures}
	b.FinishWithFileIdentifier(write(b, root).(flatbuffers.UOffsetT), []byte(identifier))
	return b.FinishedBytes()
}

func mustImport(t *testing.T, file []byte) *graph.Module {
	t.Helper()
	m, _, err := Import(file, frontend.Options{Evaluate: reference.Run})
	if err == nil {
		err = m.Verify()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}
