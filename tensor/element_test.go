package tensor

import (
	"math"
	"testing"

	"github.com/x448/float16"
)

func TestSetFloat(t *testing.T) {
	for _, c := range []struct {
		v    float64
		want string
	}{
		{-1.9, "i8=-1"}, {200, "i8=127"}, {-200, "i8=-128"}, {-1, "u8=0"}, {math.NaN(), "i32=0"},
		{0x1p63, "i64=9223372036854775807"}, {math.Inf(-1), "i64=-9223372036854775808"},
		{0x1p63, "u64=9223372036854775808"}, {0x1p64, "u64=18446744073709551615"},
		{0.25, "bool=1"}, {math.Copysign(0, -1), "bool=0"}, {math.NaN(), "bool=1"},
		{1e39, "f32=inf"}, {65519.99, "f16=65504"}, {65520, "f16=inf"}, {-1e300, "bf16=-inf"}, {-5e-324, "f16=-0"},
	} {
		x := mustParse(t, c.want)
		x.SetBits(0, ^x.Bits(0))
		if x.SetFloat(0, c.v); x.String() != c.want {
			t.Errorf("SetFloat(%v) gave %v, want %s", c.v, x, c.want)
		}
	}
}

func TestSetInt(t *testing.T) {
	for _, c := range []struct {
		dtype DType
		v     int64
		want  float64
	}{
		{I8, 200, -56}, {U8, -1, 255}, {U64, math.MinInt64, 0x1p63}, {Bool, 256, 1},
		{F64, 1<<53 + 1, 0x1p53}, {F32, math.MinInt64, -0x1p63}, {F16, 0, 0},
		// Just past a tie that a detour through float64 would land on.
		{F32, 1<<60 + 1<<36 + 1, 0x1p60 + 0x1p37}, {BF16, -(1<<60 + 1<<52 + 1), -(0x1p60 + 0x1p53)},
	} {
		x := mustParse(t, c.dtype.String())
		if x.SetInt(0, c.v); x.Float(0) != c.want {
			t.Errorf("SetInt(%d) gave %v, want %v", c.v, x, c.want)
		}
	}
}

func TestInt(t *testing.T) {
	for literal, want := range map[string]int64{
		"i16=-2": -2, "u16=65535": 65535, "u64=18446744073709551615": -1, "bool=true": 1, "f32=-2.5": -2, "f64=inf": math.MaxInt64,
	} {
		if got := mustParse(t, literal).Int(0); got != want {
			t.Errorf("Int of %s is %d, want %d", literal, got, want)
		}
	}
}

func TestEveryHalfDecodes(t *testing.T) {
	same := func(got float64, want float32) bool {
		return math.IsNaN(got) && math.IsNaN(float64(want)) || math.Float64bits(got) == math.Float64bits(float64(want))
	}
	for bits := range 1 << 16 {
		if got, want := Float16(bits).Float64(), float16.Frombits(uint16(bits)).Float32(); !same(got, want) {
			t.Fatalf("f16 %#x is %v, want %v", bits, got, want)
		}
		if got, want := BFloat16(bits).Float64(), math.Float32frombits(uint32(bits)<<16); !same(got, want) {
			t.Fatalf("bf16 %#x is %v, want %v", bits, got, want)
		}
	}
}
