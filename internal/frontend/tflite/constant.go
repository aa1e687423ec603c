package tflite

import (
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// An elementKind is one of the schema's types.
type elementKind uint8

const (
	kindComplex64 elementKind = 8
	kindResource  elementKind = 13
)

var dtypes = map[elementKind]tensor.DType{
	0: tensor.F32, 1: tensor.F16, 2: tensor.I32, 3: tensor.U8, 4: tensor.I64, 6: tensor.Bool, 7: tensor.I16, 9: tensor.I8,
	10: tensor.F64, 12: tensor.U64, 15: tensor.U32, 16: tensor.U16, 17: tensor.I4, 18: tensor.BF16, 19: tensor.I2, 20: tensor.U4,
	21: tensor.F8E4M3FN, 22: tensor.F8E5M2,

	// The bits of both parts, so that operators which only move elements take it as it is.
	kindComplex64: tensor.U64,
	// The number of a variable.
	kindResource: tensor.I32,
}

var otherKinds = map[elementKind]string{5: "string", kindComplex64: "complex64", 11: "complex128", kindResource: "resource", 14: "variant"}

func (k elementKind) String() string {
	if name, ok := otherKinds[k]; ok {
		return name
	}
	if k.isPlain() {
		return dtypes[k].String()
	}
	return fmt.Sprintf("number %d", uint8(k))
}

// isPlain reports whether a call can give and take such elements.
func (k elementKind) isPlain() bool { return dtypes[k].Valid() && otherKinds[k] == "" }

func (x *operand) dtype() tensor.DType { return dtypes[x.kind] }

func (x *operand) isConstant() bool {
	return len(x.data) > 0 || x.sparsity.file != nil || slices.Contains(x.shape, 0)
}

// maxUnstored is the most bytes of zeros that a model's sparse tensors and variables may stand for.
const maxUnstored = 1 << 30

// zeros returns a tensor for an operand whose elements are not all in the file.
func (im *importer) zeros(x *operand) *tensor.Tensor {
	size, err := tensor.ByteSize(x.dtype(), x.shape...)
	im.check(x, err)
	if im.unstored += int64(size); im.unstored > maxUnstored {
		im.refuse("over %d bytes of sparse tensors and variables", maxUnstored)
	}
	t, err := tensor.New(x.dtype(), x.shape...)
	im.check(x, err)
	return t
}

func (im *importer) check(x *operand, err error) {
	if err != nil {
		im.Failf("tensor %q: %w", x.name, err)
	}
}

// load returns a constant's elements.
func (im *importer) load(x *operand) *tensor.Tensor {
	if x.loaded != nil {
		return x.loaded
	}
	dtype, data := x.dtype(), x.data
	size, err := tensor.ByteSize(dtype, x.shape...)
	im.check(x, err)
	if bits := dtype.Bits(); dtype.IsStorage() && bits < 8 {
		im.file.spend(len(data))
		data = spreadBits(data, bits)
	}
	if x.sparsity.file != nil {
		x.loaded = im.densify(x, data)
		return x.loaded
	}
	if len(data) < size {
		im.Failf("tensor %q of shape %s has only %d bytes", x.name, dim.Fixed(x.shape...), len(x.data))
	}
	x.loaded, err = tensor.FromBytes(dtype, data[:size], x.shape...)
	im.check(x, err)
	return x.loaded
}

// spreadBits gives each field of some bits a byte, the lowest first.
func spreadBits(packed []byte, bits int) []byte {
	fields := make([]byte, 0, len(packed)*8/bits)
	for _, b := range packed {
		for shift := 0; shift < 8; shift += bits {
			fields = append(fields, b>>shift&(1<<bits-1))
		}
	}
	return fields
}

// A level is one axis of a sparse tensor, or of its blocks, in the order in which they are stored.
type level struct {
	isCompressed      bool
	segments, indices []int // where each run of indices starts
	size, stride      int
}

func decodeLevel(t table) level {
	indices := func(slot int) []int {
		const ofUint16, ofUint8 = 2, 3
		switch v := t.child(slot+1, "SparseIndexVector"); t.enum(slot) {
		case ofUint16:
			return list(v, 0, "values", 2, func(b []byte) int { return int(flatbuffers.GetUint16(b)) })
		case ofUint8:
			return list(v, 0, "values", 1, func(b []byte) int { return int(b[0]) })
		default:
			return v.ints(0, "values")
		}
	}
	return level{isCompressed: t.flag(0), size: t.int(1), segments: indices(2), indices: indices(4)}
}

// levels returns those of a sparse tensor that is not empty, with their places in the dense one.
func (im *importer) levels(x *operand) []level {
	order, blocked := x.sparsity.ints(0, "traversal_order"), x.sparsity.ints(1, "block_map")
	levels, rank := children(x.sparsity, 2, "dim_metadata", "DimensionMetadata", decodeLevel), len(x.shape)
	if len(levels) != len(order) || len(blocked) > rank || !slices.Equal(slices.Sorted(slices.Values(order)), graph.AxisRange(0, rank+len(blocked))) {
		im.Failf("sparse tensor %q of rank %d cannot have the order %v", x.name, rank, order)
	}
	sizes := slices.Clone(x.shape)
	strides, _ := dim.Shape(dim.Fixed(x.shape...).Strides()).Ints()
	for i, axis := range blocked {
		size := levels[slices.Index(order, rank+i)].size
		if axis < 0 || axis >= rank || size < 1 || sizes[axis]%size != 0 {
			im.Failf("sparse tensor %q cannot have blocks of %d along axis %d", x.name, size, axis)
		}
		sizes, strides = append(sizes, size), append(strides, strides[axis])
		sizes[axis], strides[axis] = sizes[axis]/size, strides[axis]*size
	}
	for i, axis := range order {
		levels[i].size, levels[i].stride = sizes[axis], strides[axis]
	}
	return levels
}

func (im *importer) densify(x *operand, stored []byte) *tensor.Tensor {
	dense, width := im.zeros(x), x.dtype().Size()
	if dense.Len() == 0 {
		return dense
	}
	need := func(holds bool) {
		if !holds {
			im.Failf("the indices of sparse tensor %q do not fit its shape and data", x.name)
		}
	}
	// Each level numbers its entries, and an entry has a run in the next.
	var visit func(levels []level, entry, position int)
	visit = func(levels []level, entry, position int) {
		if len(levels) == 0 {
			need((entry+1)*width <= len(stored))
			copy(dense.Bytes()[position*width:], stored[entry*width:][:width])
			return
		}
		l := levels[0]
		if !l.isCompressed {
			for i := range l.size {
				visit(levels[1:], entry*l.size+i, position+i*l.stride)
			}
			return
		}
		need(entry+1 < len(l.segments) && l.segments[entry] >= 0 && l.segments[entry] <= l.segments[entry+1])
		for i := l.segments[entry]; i < l.segments[entry+1]; i++ {
			need(i < len(l.indices) && l.indices[i] >= 0 && l.indices[i] < l.size)
			visit(levels[1:], i, position+l.indices[i]*l.stride)
		}
	}
	visit(im.levels(x), 0, 0)
	return dense
}
