package values

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The sizes of dynamic axes that nothing else settles.
const (
	defaultBatch  = 1
	defaultLength = 128
	defaultSide   = 224 // of an image
)

// Sizes are a user's wishes for dynamic sizes.
type Sizes struct {
	Dims   map[string]int   // by the name of the size
	Shapes map[string][]int // by the name of the input
}

// MakeUp replaces the nil inputs with tensors that are the same in every run.
// Their dynamic sizes come from the other inputs, then from wanted, then from
// defaults. It returns the sizes for which it used a default.
func MakeUp(sig eyrie.Signature, inputs []*tensor.Tensor, wanted Sizes) (defaults map[string]int, err error) {
	sizes, err := knownSizes(sig, inputs, wanted)
	if err != nil {
		return nil, err
	}
	defaults = map[string]int{}
	for i, p := range sig.Inputs {
		if inputs[i] != nil {
			continue
		}
		shape := make([]int, len(p.Dims))
		for axis, dim := range p.Dims {
			size, known := sizes[dim.Name]
			switch {
			case dim.IsFixed():
				size = dim.Size
			case !known:
				size = defaultSize(p, axis)
				sizes[dim.Name], defaults[dim.Name] = size, size
			}
			shape[axis] = size
		}
		if inputs[i], err = tensor.New(p.DType, shape...); err != nil {
			return nil, fmt.Errorf("input %q: %w", p.Name, err)
		}
		fill(inputs[i], p.Name, uint64(i))
	}
	return defaults, nil
}

type sizeTable map[string]int

// knownSizes collects the sizes that the user gave, and refuses wishes that cannot be met.
func knownSizes(sig eyrie.Signature, inputs []*tensor.Tensor, wanted Sizes) (sizeTable, error) {
	sizes := sizeTable{}
	for i, p := range slices.Concat(sig.Inputs, sig.Optional)[:len(inputs)] {
		// An input that does not fit is for the session to report.
		if inputs[i] != nil {
			sizes.bind(p, inputs[i].Shape())
		}
	}
	params := newParameters("input", sig.Inputs)
	for _, name := range slices.Sorted(maps.Keys(wanted.Shapes)) {
		i := slices.Index(params.names, name)
		if i < 0 {
			return nil, params.unknown(name)
		}
		if p := sig.Inputs[i]; !sizes.bind(p, wanted.Shapes[name]) {
			return nil, fmt.Errorf("input %q: shape %v does not fit %s and the other sizes given", name, wanted.Shapes[name], p.Type())
		}
	}
	dynamic := dynamicNames(sig)
	for _, name := range slices.Sorted(maps.Keys(wanted.Dims)) {
		if !slices.Contains(dynamic, name) {
			return nil, fmt.Errorf("unknown size %q: the dynamic sizes are %q", name, dynamic)
		}
		if !sizes.set(name, wanted.Dims[name]) {
			return nil, fmt.Errorf("size %q is given as both %d and %d", name, sizes[name], wanted.Dims[name])
		}
	}
	return sizes, nil
}

// set reports whether the size is new or agrees with the one known.
func (s sizeTable) set(name string, size int) bool {
	if _, known := s[name]; !known {
		s[name] = size
	}
	return s[name] == size
}

// bind learns sizes from a shape, and reports whether it fits.
func (s sizeTable) bind(p eyrie.Param, shape []int) bool {
	return slices.EqualFunc(p.Dims, shape, func(dim eyrie.Dim, size int) bool {
		if dim.IsFixed() {
			return dim.Size == size
		}
		return s.set(dim.Name, size)
	})
}

func dynamicNames(sig eyrie.Signature) []string {
	var names []string
	for _, p := range sig.Inputs {
		for _, dim := range p.Dims {
			if !dim.IsFixed() && !slices.Contains(names, dim.Name) {
				names = append(names, dim.Name)
			}
		}
	}
	return names
}

func defaultSize(p eyrie.Param, axis int) int {
	switch {
	case axis == 0 && len(p.Dims) > 1 || mentions(p.Dims[axis].Name, "batch"):
		return defaultBatch
	case len(p.Dims) == 4:
		return defaultSide
	default:
		return defaultLength
	}
}

// fill gives floats values from 0 to 1. Integers are 1, which is a valid token
// id, a mask that hides nothing and a safe divisor. Token types are 0, since
// some models have only one.
func fill(t *tensor.Tensor, name string, seed uint64) {
	switch t = t.Parts(); {
	case t.DType().IsFloat():
		random := rand.New(rand.NewPCG(seed, 0))
		for i := range t.Len() {
			t.SetFloat(i, random.Float64())
		}
	case !mentions(name, "type") && !mentions(name, "segment"):
		for i := range t.Len() {
			t.SetInt(i, 1)
		}
	}
}

func mentions(name, word string) bool { return strings.Contains(strings.ToLower(name), word) }
