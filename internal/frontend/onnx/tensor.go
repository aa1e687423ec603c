package onnx

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/tensor"
)

// elementTypes is indexed by TensorProto.DataType.
var elementTypes = []struct {
	name  string
	dtype tensor.DType // invalid if we lack it
}{
	{name: "undefined"}, {"float", tensor.F32}, {"uint8", tensor.U8}, {"int8", tensor.I8},
	{"uint16", tensor.U16}, {"int16", tensor.I16}, {"int32", tensor.I32}, {"int64", tensor.I64},
	{name: "string"}, {"bool", tensor.Bool}, {"float16", tensor.F16}, {"double", tensor.F64},
	{"uint32", tensor.U32}, {"uint64", tensor.U64}, {name: "complex64"}, {name: "complex128"},
	{"bfloat16", tensor.BF16}, {"float8e4m3fn", tensor.F8E4M3FN}, {"float8e4m3fnuz", tensor.F8E4M3FNUZ},
	{"float8e5m2", tensor.F8E5M2}, {"float8e5m2fnuz", tensor.F8E5M2FNUZ}, {"uint4", tensor.U4}, {"int4", tensor.I4},
	{"float4e2m1", tensor.F4E2M1}, {"float8e8m0", tensor.F8E8M0}, {"uint2", tensor.U2}, {"int2", tensor.I2},
	{"float6e2m3", tensor.F6E2M3}, {"float6e3m2", tensor.F6E3M2},
}

func unsupported(format string, args ...any) error {
	return frontend.Unsupportedf(format, args...)
}

func elementType(code int64) (tensor.DType, error) {
	switch {
	case code <= 0:
		return tensor.Invalid, errors.New("no element type is given")
	case code >= int64(len(elementTypes)):
		return tensor.Invalid, unsupported("element type %d", code)
	case !elementTypes[code].dtype.Valid():
		return tensor.Invalid, unsupported("element type %s", elementTypes[code].name)
	}
	return elementTypes[code].dtype, nil
}

// ReadTensor decodes a TensorProto, as in a .pb file. The result may share data's memory.
func ReadTensor(data []byte) (*tensor.Tensor, error) {
	var d decoder
	var t tensorProto
	if t.decode(d.fields(data)); d.err != nil {
		return nil, fmt.Errorf("not an ONNX tensor, or a truncated or damaged one: %w", d.err)
	}
	value, err := t.load(nil)
	if errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("%w is not supported", err)
	}
	return value, err
}

// load allocates only for data that is present, whatever the sizes claim.
func (t *tensorProto) load(readExternal func(string) ([]byte, error)) (*tensor.Tensor, error) {
	if t.partial {
		return nil, unsupported("a segmented tensor")
	}
	if p, ok := t.asPacked(); ok {
		return p.load(readExternal)
	}
	dtype, err := elementType(t.dataType)
	if err != nil {
		return nil, err
	}
	shape, err := t.shape()
	if err != nil {
		return nil, err
	}
	if t.sparse != nil {
		return t.sparse.load(shape, readExternal)
	}
	length, err := tensor.ByteSize(dtype, shape...)
	if err != nil {
		return nil, err
	}
	data := t.raw
	if t.external {
		if data, err = t.externalData(readExternal, uint64(length)); err != nil {
			return nil, fmt.Errorf("external data: %w", err)
		}
	} else if len(t.ints) > 0 {
		return t.fromInts(dtype, shape, length/dtype.Size())
	}
	return tensor.FromBytes(dtype, data, shape...)
}

func (t *tensorProto) shape() ([]int, error) {
	shape := make([]int, len(t.dims))
	for i, size := range t.dims {
		if shape[i] = int(size); size < 0 || size > dim.MaxSize {
			return nil, fmt.Errorf("size %d is out of range", size)
		}
	}
	return shape, nil
}

func (t *tensorProto) fromInts(dtype tensor.DType, shape []int, count int) (*tensor.Tensor, error) {
	if len(t.ints) != count || len(t.raw) > 0 || dtype == tensor.F32 || dtype == tensor.F64 {
		return nil, fmt.Errorf("%d integers are not the data of %s", len(t.ints), tensor.TypeString(dtype, shape...))
	}
	result, err := tensor.New(dtype, shape...)
	if err != nil {
		return nil, err
	}
	for i, v := range t.ints {
		result.SetBits(i, uint64(v)) // f16 and bf16 are stored as their bits too
	}
	return result, nil
}

func (t *tensorProto) externalData(read func(string) ([]byte, error), length uint64) ([]byte, error) {
	location := t.place["location"]
	if read == nil {
		return nil, fmt.Errorf("it is in %q, but there is no folder to look in: read the model from its file", location)
	}
	numbers := map[string]uint64{"offset": 0, "length": length}
	for _, key := range []string{"offset", "length"} {
		if text, given := t.place[key]; given {
			var err error
			if numbers[key], err = strconv.ParseUint(text, 10, 64); err != nil {
				return nil, fmt.Errorf("the %s %q is not a number of bytes", key, text)
			}
		}
	}
	if numbers["length"] != length {
		return nil, fmt.Errorf("its length is %d, but the tensor takes %d bytes", numbers["length"], length)
	}
	file, err := read(location)
	if err != nil {
		return nil, err
	}
	offset, size := numbers["offset"], uint64(len(file))
	if offset > size || length > size-offset {
		return nil, fmt.Errorf("%d bytes at offset %d run past the end of %q, which has %d", length, offset, location, size)
	}
	return file[offset : offset+length : offset+length], nil
}
