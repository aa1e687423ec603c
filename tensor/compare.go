package tensor

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Tolerance is how far a floating-point value may be from the expected one:
// |got - want| <= Abs + Rel*|want|. The zero Tolerance asks for equal values.
type Tolerance struct {
	Abs, Rel float64
}

// MismatchError describes how the values of two tensors of one type differ.
type MismatchError struct {
	Index        []int  // of the first element that differs
	Got, Want    string // its two values
	Count, Total int    // how many elements differ, of how many
}

// Error names the first difference and says how many there are.
func (e *MismatchError) Error() string {
	if len(e.Index) == 0 {
		return fmt.Sprintf("got %s, want %s", e.Got, e.Want)
	}
	return fmt.Sprintf("%d of %d elements differ, first at %v: got %s, want %s", e.Count, e.Total, e.Index, e.Got, e.Want)
}

// Compare returns nil if got has the type and shape of want, and values within
// tol of it. Integers and booleans must be equal. A NaN matches any NaN, and an
// infinity only itself. The parts of complex numbers are compared each alone. If
// just values differ, the error is a [*MismatchError].
func Compare(got, want *Tensor, tol Tolerance) error {
	x, y := got.Parts(), want.Parts()
	match := func(i int) bool {
		return x.Bits(i) == y.Bits(i) || y.dtype.IsFloat() && tol.allows(x.Float(i), y.Float(i))
	}
	if y == want {
		return CompareFunc(got, want, match)
	}
	return CompareFunc(got, want, func(i int) bool { return match(2*i) && match(2*i+1) })
}

// CompareFunc is like [Compare], but asks match about the elements at each position in row-major order.
func CompareFunc(got, want *Tensor, match func(i int) bool) error {
	if got == nil || want == nil {
		return errors.New("cannot compare a nil tensor")
	}
	if got.dtype != want.dtype || !slices.Equal(got.shape, want.shape) {
		return fmt.Errorf("got %s, want %s", got.Type(), want.Type())
	}
	first, count := 0, 0
	for i := range want.Len() {
		if match(i) {
			continue
		}
		if count++; count == 1 {
			first = i
		}
	}
	if count == 0 {
		return nil
	}
	return &MismatchError{want.index(first), got.ElementString(first), want.ElementString(first), count, want.Len()}
}

func (tol Tolerance) allows(got, want float64) bool {
	switch {
	case math.IsNaN(got) || math.IsNaN(want):
		return math.IsNaN(got) && math.IsNaN(want)
	case math.IsInf(got, 0) || math.IsInf(want, 0):
		return got == want
	default:
		return math.Abs(got-want) <= tol.Abs+tol.Rel*math.Abs(want)
	}
}

// index turns a position in row-major order into coordinates.
func (t *Tensor) index(flat int) []int {
	index := make([]int, len(t.shape))
	for axis, n := range slices.Backward(t.shape) {
		index[axis], flat = flat%n, flat/n
	}
	return index
}
