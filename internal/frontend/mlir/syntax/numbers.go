package syntax

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/minifloat"
	"github.com/eyrie-ml/eyrie/tensor"
)

// number describes an integer or a float type. The zero value is none that we know.
type number struct {
	held   tensor.DType // an integer's value, or a narrow float's bits
	bits   int
	narrow bool
	format string // of a narrow float, in package minifloat
}

var narrowFloats = map[string]number{
	"f4E2M1FN":      {tensor.U8, 4, true, "f4e2m1"},
	"f6E2M3FN":      {tensor.U8, 6, true, "f6e2m3"},
	"f6E3M2FN":      {tensor.U8, 6, true, "f6e3m2"},
	"f8E3M4":        {tensor.U8, 8, true, "f8e3m4"},
	"f8E4M3":        {tensor.U8, 8, true, "f8e4m3"},
	"f8E4M3FN":      {tensor.U8, 8, true, "f8e4m3fn"},
	"f8E4M3FNUZ":    {tensor.U8, 8, true, "f8e4m3fnuz"},
	"f8E4M3B11FNUZ": {tensor.U8, 8, true, "f8e4m3b11fnuz"},
	"f8E5M2":        {tensor.U8, 8, true, "f8e5m2"},
	"f8E5M2FNUZ":    {tensor.U8, 8, true, "f8e5m2fnuz"},
	"f8E8M0FNU":     {tensor.U8, 8, true, "f8e8m0"},
	"tf32":          {tensor.U32, 19, true, "tf32"},
}

// plainNumbers has the types that graph IR computes in, by MLIR's names and by our own.
var plainNumbers = func() map[string]number {
	all := map[string]number{"index": {held: tensor.I64, bits: 64}}
	for _, t := range tensor.DTypes() {
		name, n := t.String(), number{held: t, bits: t.Bits()}
		switch {
		case t == tensor.Bool:
			n.bits = 1
			all["i1"] = n
		case t.IsSigned():
			all["s"+name] = n
		case t.IsUnsigned():
			all["ui"+name[1:]] = n
		}
		all[name] = n
	}
	return all
}()

func numberNamed(name string) number {
	if n, ok := plainNumbers[name]; ok {
		return n
	}
	kind := strings.TrimRight(name, "0123456789")
	if kind != "i" && kind != "si" && kind != "ui" && kind != "u" {
		return narrowFloats[name]
	}
	bits, err := strconv.Atoi(name[len(kind):])
	if err != nil || bits < 1 || bits > 64 {
		return number{}
	}
	width := 8
	for width < bits {
		width *= 2
	}
	return number{held: plainNumbers[kind+strconv.Itoa(width)].held, bits: bits, narrow: true}
}

// IsNarrow reports whether the elements are numbers that graph IR has no
// arithmetic for: integers such as i4 and i48, floats of at most 8 bits, and tf32.
func (t *Type) IsNarrow() bool { return t.Scalar().number.narrow }

// NarrowFloat returns the name in package minifloat of a narrow float, or else "".
func (t *Type) NarrowFloat() string { return t.Scalar().number.format }

// Stored returns the type of what an element is made of: a complex number's parts,
// a quantised number's code, or else the element itself.
func (t *Type) Stored() *Type {
	switch scalar := t.Scalar(); {
	case scalar.IsComplex() && scalar.Params[0].DType().IsFloat():
		return scalar.Params[0]
	case scalar.Quant != nil:
		return scalar.Quant.Storage
	default:
		return scalar
	}
}

// Held returns the type in graph IR of [Type.Stored], which is invalid if we lack it.
// It holds a narrow integer's value, or a narrow float's bits.
func (t *Type) Held() tensor.DType { return t.Stored().number.held }

// Bits returns the width of [Type.Stored].
func (t *Type) Bits() int { return t.Stored().number.bits }

// Scalar returns the number as a tensor of rank 0.
func (n Number) Scalar(dtype tensor.DType) (*tensor.Tensor, error) {
	return n.As(NamedType(dtype.String()))
}

// As is Scalar for any type that has a [Type.Held].
func (n Number) As(t *Type) (*tensor.Tensor, error) {
	scalar, err := tensor.New(t.Held())
	if err != nil {
		return nil, err
	}
	return scalar, t.Stored().setElement(scalar, 0, n.Text)
}

func splitBase(text string) (digits string, base int) {
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "-0x") {
		return strings.Replace(text, "0x", "", 1), 16
	}
	return text, 10
}

func (t *Type) setElement(elements *tensor.Tensor, i int, text string) error {
	n := t.number
	isFloat := n.held.IsFloat() || n.format != ""
	var err error
	switch digits, base := splitBase(text); {
	case n.held == tensor.Bool && text == "true":
		elements.SetBits(i, 1)
	case n.held == tensor.Bool && text == "false":
	case isFloat && base == 10:
		// MLIR too reads a double first.
		var value float64
		if value, err = strconv.ParseFloat(digits, 64); n.narrow {
			elements.SetInt(i, int64(minifloat.Named(n.format).Encode(value)))
		} else {
			elements.SetFloat(i, value)
		}
	case digits != "" && digits[0] == '-' && !isFloat && !n.held.IsUnsigned():
		var value int64
		value, err = strconv.ParseInt(digits, base, n.bits)
		elements.SetInt(i, value)
	default: // a float's bits, or an integer: a signless one may use its top bit
		var bits uint64
		bits, err = strconv.ParseUint(digits, base, n.bits)
		n.setBits(elements, i, bits)
	}
	if err != nil {
		return fmt.Errorf("%.40q is not a value of type %s", text, t.Name)
	}
	return nil
}

// setBits ignores the bits that a narrow type does not have.
func (n number) setBits(elements *tensor.Tensor, i int, bits uint64) {
	if spare := 64 - n.bits; n.held.IsSigned() {
		elements.SetInt(i, int64(bits<<spare)>>spare)
	} else {
		elements.SetBits(i, bits<<spare>>spare)
	}
}
