package tensor

import (
	"math"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/minifloat"
)

// stringElements is how many elements String shows.
const stringElements = 1024

// String returns t as a literal, with "..." after the first 1024 elements.
func (t *Tensor) String() string {
	if t == nil {
		return "<nil>"
	}
	return t.Summary(stringElements)
}

// Literal returns the whole of t in the form that [Parse] reads. Every value
// comes back exactly, but for the sign and payload of a NaN.
func (t *Tensor) Literal() string { return t.Summary(t.Len()) }

// Summary is like [Tensor.Literal], with "..." in place of any elements after
// the first limit.
func (t *Tensor) Summary(limit int) string {
	var text strings.Builder
	text.WriteString(t.Type() + "=")
	depth := 0
	for i := range t.Len() {
		opening := t.bracketsAt(i)
		if i > 0 && opening == 0 {
			text.WriteByte(' ')
		}
		if i >= limit {
			text.WriteString("..." + strings.Repeat("]", depth))
			break
		}
		closing := t.bracketsAt(i + 1)
		text.WriteString(strings.Repeat("[", opening))
		text.WriteString(t.ElementString(i))
		text.WriteString(strings.Repeat("]", closing))
		depth += opening - closing
	}
	return text.String()
}

// bracketsAt counts the blocks that start at element i. The outermost
// dimension has no brackets.
func (t *Tensor) bracketsAt(i int) int {
	count := 0
	for axis := len(t.shape) - 1; axis > 0 && i%t.shape[axis] == 0; axis-- {
		i /= t.shape[axis]
		count++
	}
	return count
}

// ElementString returns the shortest text that reads back as element i.
func (t *Tensor) ElementString(i int) string {
	switch {
	case t.dtype.IsComplex():
		return t.complexString(i)
	case t.dtype.IsSigned():
		return strconv.FormatInt(t.Int(i), 10)
	case !t.dtype.IsFloat():
		return strconv.FormatUint(t.Bits(i), 10)
	}
	v, sign := t.Float(i), ""
	if t.Bits(i)>>(t.dtype.Bits()-1) != 0 {
		sign = "-"
	}
	switch {
	case math.IsNaN(v):
		return "nan"
	case math.IsInf(v, 0):
		return sign + "inf"
	case t.dtype.IsStorage(): // a short text would be far from the value
		return strconv.FormatFloat(v, 'g', -1, 32)
	case t.dtype.hasFormat():
		return shortest(formats[t.dtype], v)
	default:
		return strconv.FormatFloat(v, 'g', -1, t.dtype.Bits())
	}
}

// shortest prints a finite value of the format with few digits. Whole numbers
// that print without an exponent stay exact: 65504, not 65500.
func shortest(f minifloat.Format, v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1e6 {
		return strconv.FormatFloat(v, 'g', -1, 64)
	}
	for digits := 1; ; digits++ {
		text := strconv.FormatFloat(v, 'g', digits, 64)
		if back, err := strconv.ParseFloat(text, 64); err == nil && f.Encode(back) == f.Encode(v) {
			return text
		}
	}
}
