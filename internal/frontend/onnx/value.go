package onnx

import (
	"fmt"
	"iter"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// The fields of an OptionalProto, the first of which a SequenceProto repeats.
const tensorField, sequenceField = 3, 5

// ReadValue decodes a .pb file as the tensors that stand for it in a signature:
// a tensor, or a sequence's data and shapes, and then whether an optional value
// is present. Those of an empty sequence or an absent value are nil.
func ReadValue(data []byte, isSequence, isOptional bool) (tensors []*tensor.Tensor, err error) {
	var d decoder
	present := !isOptional
	if isOptional {
		for f := range d.fields(data) {
			if f.number == tensorField || f.number == sequenceField {
				data, present = f.bytes(), true
			}
		}
	}
	switch tensors = []*tensor.Tensor{nil}; {
	case isSequence && present:
		tensors, err = readSequence(d.fields(data))
	case isSequence:
		tensors = append(tensors, nil)
	case present:
		tensors[0], err = ReadTensor(data)
	}
	if d.err != nil {
		return nil, fmt.Errorf("not an ONNX value, or a truncated or damaged one: %w", d.err)
	}
	if isOptional {
		tensors = append(tensors, tensor.Scalar(present))
	}
	return tensors, err
}

func readSequence(fields iter.Seq[field]) ([]*tensor.Tensor, error) {
	var first *tensor.Tensor
	var data []byte
	var elements [][]int
	rank := 0
	for f := range fields {
		if f.number != tensorField {
			continue
		}
		t, err := ReadTensor(f.bytes())
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = t
		} else if t.DType() != first.DType() {
			return nil, unsupported("a sequence of both %s and %s is not supported", first.Type(), t.Type())
		}
		data, elements, rank = append(data, t.Bytes()...), append(elements, t.Shape()), max(rank, t.Rank())
	}
	if first == nil {
		return make([]*tensor.Tensor, 2), nil
	}
	all, err := tensor.FromBytes(first.DType(), data, len(data)/first.DType().Size())
	if err != nil {
		return nil, err
	}
	sizes := slices.Repeat([]int64{noAxis}, len(elements)*rank)
	for i, shape := range elements {
		for axis, size := range shape {
			sizes[i*rank+axis] = int64(size)
		}
	}
	shapes, err := tensor.FromSlice(sizes, len(elements), rank)
	return []*tensor.Tensor{all, shapes}, err
}
