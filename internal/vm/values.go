package vm

import (
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// An origin says whose memory a tensor is.
type origin uint8

const (
	borrowed origin = iota // someone outside has it
	constant               // the module's, which goes away with the module
	kept                   // made by a module, and never changed or used again, since a state or a longer tensor may share it
	owned                  // made for this call, so it may be handed out or used again
)

// A value is a tensor of a driver, which several registers may hold.
type value struct {
	tensor  *tensor.Tensor
	origin  origin
	holders int
	room    *room // that it starts, or nil
}

// expose makes the tensor safe for a Go function to keep.
func (v *value) expose() {
	if v.origin == constant {
		v.tensor = v.tensor.Clone()
	}
	if v.origin != kept {
		v.origin = borrowed
	}
}

// A valuePool makes a driver's values, and takes them back when nothing holds them.
type valuePool struct {
	free   []*value
	spares spares
}

func (s *valuePool) hold(t *tensor.Tensor, from origin) *value {
	if len(s.free) == 0 {
		return &value{tensor: t, origin: from}
	}
	v := s.free[len(s.free)-1]
	*v, s.free = value{tensor: t, origin: from}, s.free[:len(s.free)-1]
	return v
}

// release counts one holder less for each value that is not nil.
func (s *valuePool) release(values ...*value) {
	for _, v := range values {
		if v == nil {
			continue
		}
		if v.holders--; v.holders == 0 {
			if v.origin == owned {
				s.spares.put(v.tensor)
			}
			*v, s.free = value{}, append(s.free, v)
		}
	}
}

// make returns an owned value whose elements are undefined.
func (s *valuePool) make(dtype tensor.DType, shape ...int) (v *value, err error) {
	t := s.spares.take(dtype, shape)
	if t == nil {
		t, err = tensor.New(dtype, slices.Clone(shape)...) // the copy keeps shape off the heap
	}
	return s.hold(t, owned), err
}
