package frontend

import (
	"fmt"
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Options say where a model came from and which of its dynamic sizes to fix.
type Options struct {
	// Path names the model in locations. It is empty for a model in memory.
	Path string
	// ReadExternal returns the whole of a file that the model refers to. If it
	// is nil, such a reference is an error.
	ReadExternal func(location string) ([]byte, error)
	// Evaluate computes the constants that decide shapes. If it is nil, only
	// integer arithmetic is followed.
	Evaluate Evaluator
	// Overridable names the inputs with defaults that a call may give. If it is nil, the reader chooses.
	Overridable []string
	// Dims fixes sizes by their names.
	Dims map[string]int
	// Shapes fixes all the sizes of inputs, by the inputs' names.
	Shapes map[string][]int
	// ExporterNames takes the names of an MLIR function's inputs and outputs from their attributes.
	ExporterNames bool
	// Seed decides the random numbers of operators that name no seed themselves.
	Seed uint64
}

// Summary is what a model says of itself. A reader fills it in even when it
// cannot import the model.
type Summary struct {
	Operators  map[string]int // how often the model uses each, by the format's own names
	Signatures []Signature    // as declared, before any size is fixed
	Random     []string       // the operators that draw random numbers
	Defaults   int            // how many inputs have one
	IsTest     bool           // it needs the imports that a test runner supplies
}

// Signature is an entry point as the model declares it.
type Signature struct {
	Name            string
	Inputs, Outputs []Port
}

// Port is an input or an output. Each size is a number or a single name.
type Port struct {
	Name       string
	graph.Type      // its DType is invalid if the type is undeclared or unsupported
	Unranked   bool // no shape is declared
}

// FixSizes returns the inputs with Dims and Shapes applied. A size that Shapes
// fixes in one input is fixed wherever else its name appears. A model with
// several entry points passes the inputs of all in one call, since a name that
// matches nothing is an error.
func (o Options) FixSizes(inputs []Port) ([]Port, error) {
	sizes, err := o.namedSizes(inputs)
	if err != nil {
		return nil, err
	}
	fixed := slices.Clone(inputs)
	for i, input := range fixed {
		if shape, ok := o.Shapes[input.Name]; ok {
			fixed[i].Shape, fixed[i].Unranked = dim.Fixed(shape...), false
			continue
		}
		fixed[i].Shape = slices.Clone(input.Shape)
		for axis, size := range input.Shape {
			if n, ok := sizes[size.Name()]; ok {
				fixed[i].Shape[axis] = dim.Const(n)
			}
		}
	}
	return fixed, nil
}

// namedSizes returns the value that Dims or Shapes gives each name.
func (o Options) namedSizes(inputs []Port) (map[string]int, error) {
	inputNames, sizeNames := map[string]bool{}, map[string]bool{}
	for _, input := range inputs {
		inputNames[input.Name] = true
		for _, size := range input.Shape {
			sizeNames[size.Name()] = true
		}
	}
	delete(sizeNames, "")
	sizes := map[string]int{}
	for _, name := range slices.Sorted(maps.Keys(o.Dims)) {
		if !sizeNames[name] {
			return nil, unknownName("dynamic size", name, sizeNames)
		}
		if sizes[name] = o.Dims[name]; outOfRange(sizes[name]) {
			return nil, fmt.Errorf("size %q cannot be %d: sizes run from 0 to %d", name, sizes[name], dim.MaxSize)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Shapes)) {
		if !inputNames[name] {
			return nil, unknownName("input", name, inputNames)
		}
	}
	for _, input := range inputs {
		if shape, ok := o.Shapes[input.Name]; ok {
			if err := input.bind(shape, sizes); err != nil {
				return nil, fmt.Errorf("input %q cannot have shape %v: %w", input.Name, dim.Fixed(shape...), err)
			}
		}
	}
	return sizes, nil
}

// bind adds to sizes the names that shape fixes.
func (p Port) bind(shape []int, sizes map[string]int) error {
	if slices.ContainsFunc(shape, outOfRange) {
		return fmt.Errorf("sizes run from 0 to %d", dim.MaxSize)
	}
	if !p.Unranked && len(shape) != p.Rank() {
		return fmt.Errorf("the model declares %s", p.Shape)
	}
	for axis, size := range p.Shape {
		name, n := size.Name(), shape[axis]
		switch earlier, bound := sizes[name]; {
		case name == "" && !size.Is(int64(n)):
			return fmt.Errorf("the model declares %s", p.Shape)
		case bound && earlier != n:
			return fmt.Errorf("size %q is already fixed at %d", name, earlier)
		case name != "":
			sizes[name] = n
		}
	}
	return nil
}

func outOfRange(size int) bool { return size < 0 || size > dim.MaxSize }

func unknownName(what, name string, known map[string]bool) error {
	if len(known) == 0 {
		return fmt.Errorf("the model has no %s named %q, nor any other", what, name)
	}
	return fmt.Errorf("the model has no %s named %q; it has %s", what, name, quoteSome(slices.Sorted(maps.Keys(known)), 16))
}
