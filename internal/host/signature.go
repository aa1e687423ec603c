package host

import (
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/tensor"
)

// A Signature is what a function takes and gives.
type Signature struct {
	Name    string
	Inputs  []Param
	Outputs []Param
}

// A Param is an input or an output.
type Param struct {
	Name  string
	DType tensor.DType
	Dims  []Dim
	// Complex says that the last axis holds the two parts of what users see as complex numbers.
	Complex bool
}

// Whole returns the input or output as users see it.
func (p Param) Whole() Param {
	if !p.Complex {
		return p
	}
	return Param{Name: p.Name, DType: p.DType.Complex(), Dims: p.Dims[:len(p.Dims)-1]}
}

// inParts undoes Whole.
func (p Param) inParts() Param {
	if !p.DType.IsComplex() {
		return p
	}
	return Param{Name: p.Name, DType: p.DType.Part(), Dims: append(slices.Clip(p.Dims), Fixed(2)), Complex: true}
}

// A Dim is the size of an axis: Size when Name is empty, and otherwise known
// only at run time. Input axes of one name must agree. The name of an output
// axis is only for display.
type Dim struct {
	Size int64
	Name string
}

// Fixed returns a size known at compile time.
func Fixed(size int64) Dim { return Dim{Size: size} }

// Named returns a size known at run time.
func Named(name string) Dim { return Dim{Name: name} }

// AnyRank returns the Dims of a driver's output whose rank is known only at run time.
func AnyRank() []Dim { return []Dim{{Size: -1, Name: "..."}} }

// HasAnyRank reports whether the Dims are [AnyRank].
func (p Param) HasAnyRank() bool { return len(p.Dims) == 1 && p.Dims[0] == AnyRank()[0] }

// IsFixed reports whether the size is known at compile time.
func (d Dim) IsFixed() bool { return d.Name == "" }

// String returns the size or its name, which is quoted unless it is plain.
func (d Dim) String() string {
	if d.IsFixed() {
		return strconv.FormatInt(d.Size, 10)
	}
	if quoted := strconv.Quote(d.Name); len(quoted) != len(d.Name)+2 || strings.ContainsAny(d.Name, "[]") {
		return quoted
	}
	return d.Name
}

// Type returns the element type and sizes, such as f32[batch,128].
func (p Param) Type() string { return p.DType.String() + "[" + join(p.Dims, ",", Dim.String) + "]" }

// String returns the quoted name and the type.
func (p Param) String() string { return strconv.Quote(p.Name) + ": " + p.Type() }

// Equal reports whether the signatures have the same names and types.
func (s Signature) Equal(other Signature) bool {
	same := func(a, b Param) bool {
		return a.Name == b.Name && a.DType == b.DType && slices.Equal(a.Dims, b.Dims) && a.Complex == b.Complex
	}
	return s.Name == other.Name && slices.EqualFunc(s.Inputs, other.Inputs, same) && slices.EqualFunc(s.Outputs, other.Outputs, same)
}

// String returns the signature on one line.
func (s Signature) String() string {
	return strconv.Quote(s.Name) + "(" + join(s.Inputs, ", ", Param.String) + ") -> (" + join(s.Outputs, ", ", Param.String) + ")"
}

func join[T any](items []T, separator string, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, separator)
}
