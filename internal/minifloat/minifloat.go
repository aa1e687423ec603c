// Package minifloat encodes the floating-point types of at most 19 bits. Package tensor converts
// elements with it, and the compiler builds the same conversions from its description of the bits.
//
// Imports: nothing of ours.
package minifloat

import "math"

// Format says how the bits of a floating-point type of at most 19 bits are
// read. Conversion libraries start from float32, which would round a float64 twice.
type Format struct {
	// Sign is the mask of the sign bit. A format without one holds only powers
	// of two, with no zero and no denormals.
	Sign     int
	Fraction int // how many bits lie below the exponent
	Bias     int // of the exponent
	// These are bit patterns, or 0 for what the format lacks. Every magnitude
	// above Largest but Infinity is a NaN. If NaN is Sign, there is no -0.
	Largest, Infinity, NaN int
}

var formats = map[string]Format{
	"f16":        {0x8000, 10, 15, 0x7bff, 0x7c00, 0x7e00},
	"bf16":       {0x8000, 7, 127, 0x7f7f, 0x7f80, 0x7fc0},
	"f8e4m3fn":   {0x80, 3, 7, 0x7e, 0, 0x7f},
	"f8e4m3fnuz": {0x80, 3, 8, 0x7f, 0, 0x80},
	"f8e5m2":     {0x80, 2, 15, 0x7b, 0x7c, 0x7e},
	"f8e5m2fnuz": {0x80, 2, 16, 0x7f, 0, 0x80},
	"f8e8m0":     {0, 0, 127, 0xfe, 0, 0xff},
	"f6e2m3":     {0x20, 3, 1, 0x1f, 0, 0},
	"f6e3m2":     {0x20, 2, 3, 0x1f, 0, 0},
	"f4e2m1":     {0x8, 1, 1, 0x7, 0, 0},

	// Only MLIR has these.
	"f8e3m4":        {0x80, 4, 3, 0x6f, 0x70, 0x78},
	"f8e4m3":        {0x80, 3, 7, 0x77, 0x78, 0x7c},
	"f8e4m3b11fnuz": {0x80, 3, 11, 0x7f, 0, 0x80},
	"tf32":          {0x40000, 10, 127, 0x3fbff, 0x3fc00, 0x3fe00},
}

// Named returns the format of an element type, or else the zero Format.
func Named(name string) Format { return formats[name] }

// Overflow returns the bits of what a number that is too large becomes:
// infinity, or else NaN, or else the largest number.
func (f Format) Overflow() int {
	if f.NaN == 0 {
		return f.Largest
	}
	if f.Infinity == 0 {
		return f.NaN
	}
	return f.Infinity
}

// Max returns the largest finite number.
func (f Format) Max() float64 { return f.Decode(f.Largest) }

// Encode rounds to nearest even. A format without a NaN gives -0 for one.
func (f Format) Encode(v float64) int {
	if f.Sign == 0 {
		return f.encodePower(v)
	}
	sign, magnitude := int(math.Float64bits(v)>>63)*f.Sign, f.Largest+1
	if !math.IsNaN(v) && !math.IsInf(v, 0) {
		exponent := max(math.Ilogb(v), 1-f.Bias)
		// The leading 1 of a normal number, and a carry from rounding, add to the exponent field.
		magnitude = (exponent+f.Bias-1)<<f.Fraction + int(math.RoundToEven(math.Ldexp(math.Abs(v), f.Fraction-exponent)))
	}
	switch {
	case math.IsNaN(v) && f.NaN == 0:
		return f.Sign
	case math.IsNaN(v):
		return sign | f.NaN
	case magnitude > f.Largest:
		return sign | f.Overflow()
	case magnitude == 0 && f.NaN == f.Sign:
		return 0
	}
	return sign | magnitude
}

// encodePower ignores the sign, rounds halves up, and takes what is too small to the smallest power.
func (f Format) encodePower(v float64) int {
	if v = math.Abs(v); math.IsNaN(v) || v >= 1.5*f.Max() {
		return f.NaN
	}
	fraction, exponent := math.Frexp(max(v, f.Decode(0)))
	if fraction < 0.75 {
		exponent--
	}
	return exponent + f.Bias
}

// Decode returns the exact value.
func (f Format) Decode(bits int) float64 {
	var v float64
	switch magnitude := bits &^ f.Sign; {
	case f.Infinity != 0 && magnitude == f.Infinity:
		v = math.Inf(1)
	case magnitude > f.Largest, bits == f.Sign && f.NaN == f.Sign:
		v = math.NaN()
	case f.Sign == 0:
		v = math.Ldexp(1, magnitude-f.Bias)
	default:
		scale := max(magnitude>>f.Fraction-1, 0)
		v = math.Ldexp(float64(magnitude-scale<<f.Fraction), scale+1-f.Bias-f.Fraction)
	}
	return math.Copysign(v, 1-2*float64(bits&f.Sign))
}
