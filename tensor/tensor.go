package tensor

import (
	"fmt"
	"math"
	"slices"
	"unsafe"
)

const (
	// MaxBytes is the size of the largest tensor that [New] allocates: 16 GiB.
	// Go cannot recover from a failed allocation, so an absurd shape has to be
	// refused beforehand. A tensor over the caller's memory may be larger.
	MaxBytes int64 = 16 << 30

	// MaxRank is the largest number of dimensions that a tensor may have.
	MaxRank = 64

	// alignment is a cache line, and the width of the widest vector.
	alignment = 64
)

// Tensor is a dense, row-major array. Its type and shape never change.
type Tensor struct {
	dtype DType
	shape []int
	data  []byte
}

// ByteSize returns how many bytes a tensor of this type and shape takes, or
// why there can be no such tensor.
func ByteSize(dtype DType, shape ...int) (int, error) {
	if !dtype.Valid() {
		return 0, fmt.Errorf("invalid element type %d", uint8(dtype))
	}
	if len(shape) > MaxRank {
		return 0, fmt.Errorf("shape has %d dimensions, the limit is %d", len(shape), MaxRank)
	}
	size := dtype.Size()
	for _, n := range shape {
		if n < 0 {
			return 0, fmt.Errorf("%s has a negative size", TypeString(dtype, shape...))
		}
		// An empty tensor's other sizes count too, so that its strides fit in an int.
		if n > math.MaxInt/size {
			return 0, fmt.Errorf("%s is too large to address", TypeString(dtype, shape...))
		}
		size *= max(n, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, nil
	}
	return size, nil
}

// TypeString writes a type and shape the way a literal starts: 2x3xf32.
func TypeString(dtype DType, shape ...int) string {
	var text []byte
	for _, n := range shape {
		text = fmt.Appendf(text, "%dx", n)
	}
	return string(text) + dtype.String()
}

// New returns a tensor of zeros of at most [MaxBytes]. No shape means a scalar.
// The data is aligned to 64 bytes if it is at least that long.
func New(dtype DType, shape ...int) (*Tensor, error) {
	size, err := ByteSize(dtype, shape...)
	if err != nil {
		return nil, err
	}
	if int64(size) > min(MaxBytes, math.MaxInt-alignment) {
		return nil, fmt.Errorf("%s takes %d bytes, the limit is %d GiB", TypeString(dtype, shape...), size, MaxBytes>>30)
	}
	return &Tensor{dtype, slices.Clone(shape), allocate(size)}, nil
}

func allocate(size int) []byte {
	if size < alignment {
		return asBytes(make([]uint64, (size+7)/8))[:size:size]
	}
	data := make([]byte, size+alignment-1)
	start := int(-address(data) % alignment)
	return data[start : start+size : start+size]
}

// FromSlice returns a tensor that shares data's memory. No shape means a scalar.
func FromSlice[T Element](data []T, shape ...int) (*Tensor, error) {
	dtype := DTypeOf[T]()
	size, err := ByteSize(dtype, shape...)
	if err != nil {
		return nil, err
	}
	if len(shape) == 0 && len(data) != 1 {
		return nil, fmt.Errorf("no shape means a scalar, but there are %d elements: for a vector, use FromSlice(data, len(data))", len(data))
	}
	if want := size / dtype.Size(); len(data) != want {
		return nil, fmt.Errorf("%s has %d elements, got %d", TypeString(dtype, shape...), want, len(data))
	}
	return &Tensor{dtype, slices.Clone(shape), asBytes(data)}, nil
}

// FromBytes returns a tensor that shares data's memory, which holds
// little-endian elements at any alignment. The byte of a Bool must be 0 or 1.
func FromBytes(dtype DType, data []byte, shape ...int) (*Tensor, error) {
	size, err := ByteSize(dtype, shape...)
	if err != nil {
		return nil, err
	}
	if len(data) != size {
		return nil, fmt.Errorf("%s takes %d bytes, got %d", TypeString(dtype, shape...), size, len(data))
	}
	if dtype == Bool {
		if i := slices.IndexFunc(data, func(b byte) bool { return b > 1 }); i >= 0 {
			return nil, fmt.Errorf("bool element %d is %d, want 0 or 1", i, data[i])
		}
	}
	return &Tensor{dtype, slices.Clone(shape), data[:size:size]}, nil
}

// Scalar returns a tensor of rank 0 that holds v.
func Scalar[T Element](v T) *Tensor {
	return &Tensor{dtype: DTypeOf[T](), data: asBytes([]T{v})}
}

// Data returns the elements of t, whose type must be T. The slice shares the
// tensor's memory, with one exception: if [FromBytes] was given memory that is
// not aligned for T, which Go forbids viewing as a []T, it is a copy.
func Data[T Element](t *Tensor) ([]T, error) {
	want := DTypeOf[T]()
	if t == nil {
		return nil, fmt.Errorf("want a tensor of %s, got nil", want)
	}
	if t.dtype != want {
		return nil, fmt.Errorf("want a tensor of %s, got %s", want, t.Type())
	}
	if len(t.data) == 0 {
		return []T{}, nil
	}
	data := t.data
	if address(data)%uintptr(want.Part().Size()) != 0 {
		data = t.Clone().data
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), t.Len()), nil
}

// DType returns the type of the elements.
func (t *Tensor) DType() DType { return t.dtype }

// Shape returns a copy of the sizes of the dimensions, outermost first.
func (t *Tensor) Shape() []int { return slices.Clone(t.shape) }

// Type returns the shape and element type as text, such as 2x3xf32.
func (t *Tensor) Type() string { return TypeString(t.dtype, t.shape...) }

// Rank returns the number of dimensions.
func (t *Tensor) Rank() int { return len(t.shape) }

// Dim returns the size of one dimension. Like indexing a slice, it panics if
// axis is out of range.
func (t *Tensor) Dim(axis int) int { return t.shape[axis] }

// Len returns the number of elements.
func (t *Tensor) Len() int { return len(t.data) / max(t.dtype.Size(), 1) }

// Bytes returns the tensor's memory, not a copy.
func (t *Tensor) Bytes() []byte { return t.data }

// Reshape returns a tensor of another shape over the same memory.
func (t *Tensor) Reshape(shape ...int) (*Tensor, error) {
	size, err := ByteSize(t.dtype, shape...)
	if err != nil {
		return nil, err
	}
	if size != len(t.data) {
		return nil, fmt.Errorf("cannot reshape %s to %s", t.Type(), TypeString(t.dtype, shape...))
	}
	return &Tensor{t.dtype, slices.Clone(shape), t.data}, nil
}

// Clone returns a copy of t in memory of its own, aligned as by [New].
func (t *Tensor) Clone() *Tensor {
	data := allocate(len(t.data))
	copy(data, t.data)
	return &Tensor{t.dtype, t.shape, data}
}

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

func asBytes[T Element](data []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*int(unsafe.Sizeof(zero)))
}
