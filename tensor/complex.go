package tensor

import (
	"fmt"
	"slices"
	"strings"
)

// IsComplex reports whether t is a complex type. An element is its real part and then its imaginary part.
func (t DType) IsComplex() bool { return t.info().class == pair }

// Part returns the type of a complex type's parts, and any other type itself.
func (t DType) Part() DType {
	switch t {
	case C64:
		return F32
	case C128:
		return F64
	}
	return t
}

// Complex returns the complex type whose parts are of type t, or Invalid if there is none.
func (t DType) Complex() DType {
	switch t {
	case F32:
		return C64
	case F64:
		return C128
	}
	return Invalid
}

// Parts returns a complex tensor as floats over the same memory, with a last
// axis of 2 for the real and imaginary parts. It returns any other tensor itself.
func (t *Tensor) Parts() *Tensor {
	if t == nil || !t.dtype.IsComplex() {
		return t
	}
	return &Tensor{t.dtype.Part(), append(slices.Clip(t.shape), 2), t.data}
}

// FromParts undoes [Tensor.Parts].
func FromParts(parts *Tensor) (*Tensor, error) {
	last := parts.Rank() - 1
	if !parts.dtype.Complex().Valid() || last < 0 || parts.shape[last] != 2 {
		return nil, fmt.Errorf("%s does not hold pairs of f32 or f64", parts.Type())
	}
	return &Tensor{parts.dtype.Complex(), parts.shape[:last], parts.data}, nil
}

// parseComplex reads a real part, an imaginary part with its i or j, or both.
func (t *Tensor) parseComplex(i int, token string) error {
	re, im := token, "0"
	if rest, ok := strings.CutSuffix(token, "i"); ok || strings.HasSuffix(token, "j") {
		if !ok {
			rest = token[:len(token)-1]
		}
		re, im = "0", rest
		for at := len(rest) - 1; at > 0; at-- {
			if (rest[at] == '+' || rest[at] == '-') && !strings.ContainsRune("eEpP", rune(rest[at-1])) {
				re, im = rest[:at], strings.TrimPrefix(rest[at:], "+")
				break
			}
		}
	}
	if err := t.Parts().parseFloat(2*i, re); err != nil {
		return err
	}
	return t.Parts().parseFloat(2*i+1, im)
}

func (t *Tensor) complexString(i int) string {
	re, im := t.Parts().ElementString(2*i), t.Parts().ElementString(2*i+1)
	if im[0] != '-' {
		im = "+" + im
	}
	return re + im + "i"
}
