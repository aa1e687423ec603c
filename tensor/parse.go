package tensor

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Parse reads a literal: a type, "=", and the elements in row-major order.
//
//	2x2xf32=1 2 3 4       separated by spaces or commas
//	2x2xf32=[1 2][3 4]    brackets are optional, but must fit the shape
//	1x128xi64=1           one value fills the tensor
//	f32=-inf              a scalar; nan is a value too
//	2xc64=1+2i -0.5i      complex numbers, with i or j and no spaces
//	0x3xf32=              no elements
//	2x2xf32               all zeros
//
// A value outside the range of the element type is an error.
func Parse(literal string) (*Tensor, error) {
	typeText, elements, hasElements := strings.Cut(literal, "=")
	dtype, shape, err := ParseType(strings.TrimSpace(typeText))
	if err != nil {
		return nil, err
	}
	if !hasElements {
		return New(dtype, shape...)
	}
	size, _ := ByteSize(dtype, shape...) // ParseType has checked the shape
	want, got := size/dtype.Size(), countValues(elements)
	if got != want && got != 1 {
		return nil, fmt.Errorf("%s has %d elements, got %d", TypeString(dtype, shape...), want, got)
	}
	if err := checkBrackets(elements, shape, got == 1); err != nil {
		return nil, fmt.Errorf("%s: %w", TypeString(dtype, shape...), err)
	}
	if got == 1 {
		return parseSplat(elements, dtype, shape)
	}
	return parseElements(elements, dtype, shape)
}

// ParseType reads a shape and element type, such as 2x3xf32.
func ParseType(text string) (DType, []int, error) {
	var shape []int
	rest := text
	for {
		digits, after, found := strings.Cut(rest, "x")
		if !found {
			break
		}
		n, err := strconv.Atoi(digits)
		if err != nil {
			return Invalid, nil, fmt.Errorf("%.60q is not a type such as 2x3xf32: bad size %.30q", text, digits)
		}
		shape, rest = append(shape, n), after
	}
	dtype, err := ParseDType(rest)
	if err == nil {
		_, err = ByteSize(dtype, shape...)
	}
	if err != nil {
		return Invalid, nil, err
	}
	return dtype, shape, nil
}

// tokens yields the brackets and values of a list of elements.
func tokens(text string) iter.Seq[string] {
	const separators = ", \t\r\n"
	return func(yield func(string) bool) {
		for rest := strings.TrimLeft(text, separators); rest != ""; {
			end := strings.IndexAny(rest, "[]"+separators)
			if end < 0 {
				end = len(rest)
			}
			end = max(end, 1)
			if !yield(rest[:end]) {
				return
			}
			rest = strings.TrimLeft(rest[end:], separators)
		}
	}
}

func isBracket(token string) bool { return token == "[" || token == "]" }

func countValues(text string) int {
	count := 0
	for token := range tokens(text) {
		if !isBracket(token) {
			count++
		}
	}
	return count
}

// checkBrackets catches a literal written for another shape, such as the
// transposed one: every group must be a whole row, matrix or larger block.
func checkBrackets(text string, shape []int, splat bool) error {
	var starts []int
	count := 0
	for token := range tokens(text) {
		switch {
		case token == "[":
			starts = append(starts, count)
		case token != "]":
			count++
		case len(starts) == 0:
			return errors.New(`"]" without "["`)
		default:
			start := starts[len(starts)-1]
			starts = starts[:len(starts)-1]
			if !splat && !isBlock(shape, start, count-start) {
				return fmt.Errorf("the brackets around %d elements from element %d on do not fit the shape", count-start, start)
			}
		}
	}
	if len(starts) > 0 {
		return errors.New(`"[" without "]"`)
	}
	return nil
}

func isBlock(shape []int, start, length int) bool {
	block := 1
	for _, size := range slices.Backward(shape) {
		if block *= size; block == length {
			return length == 0 || start%length == 0
		}
	}
	return false
}

func parseSplat(text string, dtype DType, shape []int) (*Tensor, error) {
	value, err := parseElements(text, dtype, nil)
	if err != nil {
		return nil, err
	}
	t, err := New(dtype, shape...)
	if err != nil {
		return nil, err
	}
	for filled := copy(t.data, value.data); filled < len(t.data); {
		filled += copy(t.data[filled:], t.data[:filled])
	}
	return t, nil
}

func parseElements(text string, dtype DType, shape []int) (*Tensor, error) {
	t, err := New(dtype, shape...)
	if err != nil {
		return nil, err
	}
	i := 0
	for token := range tokens(text) {
		if isBracket(token) {
			continue
		}
		switch err := t.parseElement(i, token); {
		case errors.Is(err, strconv.ErrRange):
			return nil, fmt.Errorf("element %d: %.40q is out of range for %s", i, token, dtype)
		case err != nil:
			return nil, fmt.Errorf("element %d: %.40q is not a valid %s", i, token, dtype)
		}
		i++
	}
	return t, nil
}

func (t *Tensor) parseElement(i int, token string) error {
	switch {
	case t.dtype.IsComplex():
		return t.parseComplex(i, token)
	case t.dtype.IsFloat():
		return t.parseFloat(i, token)
	case t.dtype.IsSigned():
		v, err := strconv.ParseInt(token, 10, t.dtype.Bits())
		t.SetInt(i, v)
		return err
	case t.dtype.IsUnsigned():
		v, err := strconv.ParseUint(token, 10, t.dtype.Bits())
		t.SetBits(i, v)
		return err
	default:
		v, err := strconv.ParseBool(token)
		if v {
			t.SetBits(i, 1)
		}
		return err
	}
}

func (t *Tensor) parseFloat(i int, token string) error {
	if strings.EqualFold(token, "-nan") { // C prints it, strconv does not read it
		t.SetFloat(i, math.Copysign(math.NaN(), -1))
		return nil
	}
	width := 64
	if t.dtype == F32 {
		width = 32
	}
	v, err := strconv.ParseFloat(token, width)
	if err != nil {
		return err
	}
	t.SetFloat(i, v)
	if !t.dtype.holds(v, t.Float(i)) {
		return strconv.ErrRange
	}
	return nil
}

// holds reports whether storing v has done no more than round it.
func (t DType) holds(v, stored float64) bool {
	switch {
	case math.IsNaN(v) || math.IsNaN(stored):
		return math.IsNaN(v) == math.IsNaN(stored)
	case math.IsInf(v, 0) || math.IsInf(stored, 0):
		return v == stored
	case t == F8E8M0:
		return v > 0
	}
	return !t.IsStorage() || math.Abs(v) <= formats[t].Max()
}
