package tflite

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/nn"
)

// LiteRT computes some activations in 16-bit fixed point, with errors that a network carries on.
// These functions make the same errors, to fill tables. A fraction has 15 bits after the point.

const almostOne = math.MaxInt16

func fixed(x float64, integerBits int) int64 { return int64(math.Round(math.Ldexp(x, 15-integerBits))) }

func saturate16(x int64) int64 { return min(max(x, math.MinInt16), math.MaxInt16) }

// times multiplies by a fraction, halves up.
func times(x, y int64) int64 { return saturate16((x*y + 1<<14) >> 15) }

// halved divides by 2^count, halves away from zero.
func halved(x int64, count int) int64 { return int64(math.Round(math.Ldexp(float64(x), -count))) }

// expOfNegative returns the fraction exp(x): a series for x's part within a quarter, and a factor for each higher bit.
func expOfNegative(x int64, integerBits int) int64 {
	quarter := fixed(0.25, integerBits)
	if x == 0 {
		return almostOne
	}
	if integerBits > 5 && x < fixed(-32, integerBits) {
		return 0
	}
	part := x&(quarter-1) - quarter
	d := saturate16(part<<integerBits) + fixed(0.125, 0)
	square := times(d, d)
	rest := halved(times(halved(times(square, square), 2)+times(square, d), fixed(1.0/3, 0))+square, 1)
	middle := fixed(math.Exp(-0.125), 0)
	y := saturate16(middle + times(middle, d+rest))
	for bit := 0; bit < min(integerBits+2, 7); bit++ {
		if (part-x)&(quarter<<bit) != 0 {
			y = times(y, fixed(math.Exp(-math.Ldexp(0.25, bit)), 0))
		}
	}
	return y
}

// twoOverOnePlus takes a fraction, and gives a number with two integer bits, by Newton's method.
func twoOverOnePlus(x int64) int64 {
	half := halved(x+almostOne, 1)
	y := fixed(48.0/17, 2) + times(half, fixed(-32.0/17, 2))
	for range 3 {
		y += saturate16(times(y, fixed(1, 2)-times(half, y)) << 2)
	}
	return y
}

func fixedLogistic(x int64, integerBits int) int64 {
	y := saturate16(twoOverOnePlus(expOfNegative(min(x, -x), integerBits)) << 1)
	switch {
	case x == 0:
		return fixed(0.5, 0)
	case x < 0:
		return almostOne - y
	}
	return y
}

func fixedTanh(x int64, integerBits int) int64 {
	y := saturate16((twoOverOnePlus(expOfNegative(min(x, -x), integerBits+1)) - fixed(1, 2)) << 2)
	return y * min(max(x, -1), 1)
}

// fixedHardSwish takes a multiple of one unit, and gives one of another.
func fixedHardSwish(x int64, from, to float32) int64 {
	split := func(scale float32) (fraction int64, exponent int) {
		f := nn.FixedPointOf(float64(scale))
		return saturate16((int64(f.Multiplier) + 1<<15) >> 16), 31 - f.Shift
	}
	fraction, exponent := split(from / (3.0 / 32768))
	var gate int64 // x/3
	if exponent > 0 {
		gate = saturate16(times(saturate16(x<<(exponent-1)), fraction) << 1)
	} else {
		gate = halved(times(x, fraction), -exponent)
	}
	fraction, exponent = split(from / to)
	return halved((gate+1<<15)>>1*times(x, fraction)/(1<<15), -exponent)
}
