package onnx

import (
	"fmt"
	"iter"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Sparse tensors are stored dense. These bound what they take together, so that a small file cannot ask for much memory.
const (
	spareDenseBytes = 64 << 20
	densePerByte    = 1 << 10
	maxDenseBytes   = 4 << 30
)

// sparseProto is the elements of a tensor that are not zero.
type sparseProto struct{ values, indices tensorProto }

// decodeSparse reads a SparseTensorProto, and counts its dense size.
func (d *decoder) decodeSparse(fields iter.Seq[field]) *tensorProto {
	t := &tensorProto{sparse: &sparseProto{}}
	for f := range fields {
		switch f.number {
		case 1:
			t.sparse.values.decode(f.message())
		case 2:
			t.sparse.indices.decode(f.message())
		case 3:
			t.dims = f.integers(t.dims)
		}
	}
	t.name, t.dataType = t.sparse.values.name, t.sparse.values.dataType
	if dtype, err := elementType(t.dataType); err == nil {
		if shape, err := t.shape(); err == nil {
			size, _ := tensor.ByteSize(dtype, shape...) // loading reports a size that is too large
			d.denseBytes += int64(size)
		}
	}
	return t
}

func (d *decoder) checkDenseBytes(fileBytes int) error {
	if limit := min(spareDenseBytes+densePerByte*int64(fileBytes), maxDenseBytes); d.denseBytes > limit {
		return unsupported("the sparse tensors take %d bytes when dense, and the limit for this file is %d", d.denseBytes, limit)
	}
	return nil
}

// load takes indices that are either positions in row-major order, or a row of coordinates for each value.
func (s *sparseProto) load(shape []int, readExternal func(string) ([]byte, error)) (*tensor.Tensor, error) {
	values, err := s.values.load(readExternal)
	if err != nil {
		return nil, err
	}
	dense, err := tensor.New(values.DType(), shape...)
	if err != nil || values.Len() == 0 {
		return dense, err
	}
	indices, err := s.indices.load(readExternal)
	if err != nil {
		return nil, fmt.Errorf("its indices: %w", err)
	}
	want := []int{values.Len(), len(shape)}
	if indices.Rank() == 1 {
		want, shape = want[:1], []int{dense.Len()}
	}
	if !indices.DType().IsInteger() || !slices.Equal(indices.Shape(), want) {
		return nil, fmt.Errorf("%s are not the indices of %d values in %s", indices.Type(), values.Len(), dense.Type())
	}
	width := values.DType().Size()
	for i := range values.Len() {
		position := 0
		for axis, size := range shape {
			index := indices.Int(i*len(shape) + axis)
			if index < 0 || index >= int64(size) {
				return nil, fmt.Errorf("index %d is out of range for a size of %d", index, size)
			}
			position = position*size + int(index)
		}
		copy(dense.Bytes()[position*width:], values.Bytes()[i*width:][:width])
	}
	return dense, nil
}
