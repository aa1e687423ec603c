package minifloat

import (
	"math"
	"testing"
)

// One float64 step to either side of a tie is what rounding through float32 gets wrong.
func TestHalvesRoundOnceAtEveryTie(t *testing.T) {
	for _, f := range []Format{Named("f16"), Named("bf16")} {
		for low := range f.Infinity {
			step := f.Decode(low+1) - f.Decode(low)
			if low+1 == f.Infinity {
				step = f.Decode(low) - f.Decode(low-1)
			}
			tie := f.Decode(low) + step/2
			got := [...]int{f.Encode(f.Decode(low)), f.Encode(math.Nextafter(tie, 0)), f.Encode(tie), f.Encode(math.Nextafter(-tie, math.Inf(-1)))}
			if want := [...]int{low, low, low + low&1, f.Sign | (low + 1)}; got != want {
				t.Fatalf("%d fraction bits, around %v: got %#x, want %#x", f.Fraction, tie, got, want)
			}
		}
	}
}
