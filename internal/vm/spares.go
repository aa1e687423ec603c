package vm

import (
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Bounds on the spares, for a loop whose sizes change with each step.
const (
	maxSpares     = 256
	maxSpareBytes = 256 << 20
)

// spares are tensors that a driver has finished with, the oldest first. A nil one has none.
type spares struct {
	tensors []*tensor.Tensor
	bytes   int
	stale   int // how many the current call has not used
}

func (s *spares) put(t *tensor.Tensor) {
	s.tensors, s.bytes = append(s.tensors, t), s.bytes+len(t.Bytes())
	for len(s.tensors) > maxSpares || s.bytes > maxSpareBytes {
		s.remove(0)
	}
}

func (s *spares) take(dtype tensor.DType, shape []int) *tensor.Tensor {
	if s != nil {
		for i, t := range slices.Backward(s.tensors) {
			if t.DType() == dtype && hasShape(t, shape) {
				s.remove(i)
				return t
			}
		}
	}
	return nil
}

func (s *spares) remove(i int) {
	if i < s.stale {
		s.stale--
	}
	s.bytes -= len(s.tensors[i].Bytes())
	s.tensors = slices.Delete(s.tensors, i, i+1)
}

// age ends a call, and drops what it did not use.
func (s *spares) age() {
	for s.stale > 0 {
		s.remove(s.stale - 1)
	}
	s.stale = len(s.tensors)
}
