package npy

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Read reads one tensor in .npy format, and nothing after it.
func Read(r io.Reader) (*tensor.Tensor, error) {
	h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	size, err := tensor.ByteSize(h.dtype, h.shape...)
	if err != nil {
		return nil, err
	}
	typeText := tensor.TypeString(h.dtype, h.shape...)
	if int64(size) > tensor.MaxBytes {
		return nil, fmt.Errorf("%s takes %d bytes, the limit is %d GiB", typeText, size, tensor.MaxBytes>>30)
	}
	data, err := readBytes(r, size)
	if err != nil {
		return nil, fmt.Errorf("data of %s: %w", typeText, err)
	}
	if h.bigEndian {
		for element := range slices.Chunk(data, h.dtype.Part().Size()) {
			slices.Reverse(element)
		}
	}
	if h.fortran {
		data = toRowMajor(data, h.shape, h.dtype.Size())
	}
	return tensor.FromBytes(h.dtype, data, h.shape...)
}

// Write writes t in .npy format.
func Write(w io.Writer, t *tensor.Tensor) error {
	if t == nil || !t.DType().Valid() {
		return errors.New("no tensor to write")
	}
	if t.DType().IsStorage() {
		return fmt.Errorf("NumPy's files cannot hold %s", t.DType())
	}
	if _, err := w.Write(encodeHeader(t)); err != nil {
		return err
	}
	_, err := w.Write(t.Bytes())
	return err
}

// readBytes reads exactly size bytes. Its buffer grows in steps that end at
// size, so a false size costs little and a true one wastes little.
func readBytes(r io.Reader, size int) ([]byte, error) {
	const firstStep, growth = 1 << 20, 8
	var data []byte
	for len(data) < size {
		next := size
		for next > max(firstStep, len(data)*growth) {
			next = (next-1)/growth + 1
		}
		grown := make([]byte, next)
		have := copy(grown, data)
		n, err := io.ReadFull(r, grown[have:])
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, fmt.Errorf("%w after %d of %d bytes", io.ErrUnexpectedEOF, have+n, size)
		}
		if err != nil {
			return nil, err
		}
		data = grown
	}
	return data, nil
}

// toRowMajor reorders elements whose first index changes fastest.
func toRowMajor(data []byte, shape []int, elementSize int) []byte {
	strides := make([]int, len(shape))
	stride := elementSize
	for axis, n := range shape {
		strides[axis], stride = stride, stride*n
	}
	ordered := make([]byte, 0, len(data))
	index, offset := make([]int, len(shape)), 0
	for len(ordered) < len(data) {
		ordered = append(ordered, data[offset:offset+elementSize]...)
		for axis, n := range slices.Backward(shape) {
			if index[axis]++; index[axis] < n {
				offset += strides[axis]
				break
			}
			index[axis], offset = 0, offset-(n-1)*strides[axis]
		}
	}
	return ordered
}
