package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// packedTensor is a tensor whose elements are shorter than a byte, and follow each other with no gaps.
type packedTensor struct {
	bytes *tensorProto // the same data, as a vector of u8
	dtype tensor.DType
	shape []int
	count int
}

// asPacked leaves any tensor with a bad shape for the usual path to refuse.
func (t *tensorProto) asPacked() (packedTensor, bool) {
	const uint8Code = 2
	dtype, err := elementType(t.dataType)
	if err != nil || t.sparse != nil || dtype.Bits() >= 8 || dtype.Bits() == 6 && len(t.ints) > 0 { // those take an integer each
		return packedTensor{}, false
	}
	shape := make([]int, len(t.dims))
	for i, size := range t.dims {
		shape[i] = int(size)
	}
	count, err := tensor.ByteSize(dtype, shape...)
	if err != nil || int64(count) > graph.MaxElements {
		return packedTensor{}, false
	}
	bytes := *t
	bytes.dataType, bytes.dims = uint8Code, []int64{(int64(count)*int64(dtype.Bits()) + 7) / 8}
	return packedTensor{&bytes, dtype, shape, count}, true
}

// load gives each element a byte.
func (p packedTensor) load(readExternal func(string) ([]byte, error)) (*tensor.Tensor, error) {
	packed, err := p.bytes.load(readExternal)
	if err != nil {
		return nil, err
	}
	result, err := tensor.New(p.dtype, p.shape...)
	if err != nil {
		return nil, err
	}
	data, bits := packed.Bytes(), p.dtype.Bits()
	for i := range p.count {
		first, last := i*bits/8, (i*bits+bits-1)/8
		result.SetBits(i, (uint64(data[first])|uint64(data[last])<<8)>>(i*bits%8))
	}
	return result, nil
}

// staysPacked picks out weights. Zero points and the like are better off as plain constants.
func (p packedTensor) staysPacked() bool { return 8%p.dtype.Bits() == 0 && p.count > 256 }

func (im *importer) packedConstant(p packedTensor) *graph.Value {
	codes := im.Unpack(im.constant(p.bytes), p.dtype.Bits(), dim.Const(p.count))
	return im.Bitcast(im.AssumeShape(codes, dim.Fixed(p.shape...)), p.dtype)
}
