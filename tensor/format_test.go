package tensor

import (
	"math"
	"testing"
)

// The values are from the tables of the OCP's 8-bit and microscaling formats.
func TestStorageTypesReadTheirBits(t *testing.T) {
	for _, c := range []struct {
		dtype DType
		bytes []byte
		want  string
	}{
		{F8E4M3FN, []byte{0x01, 0x38, 0x7e, 0x7f, 0x80}, "5xf8e4m3fn=0.001953125 1 448 nan -0"},
		{F8E4M3FNUZ, []byte{0x01, 0x40, 0xff, 0x80}, "4xf8e4m3fnuz=0.0009765625 1 -240 nan"},
		{F8E5M2, []byte{0x3c, 0x7b, 0xfc, 0x7d}, "4xf8e5m2=1 57344 -inf nan"},
		{F8E5M2FNUZ, []byte{0x40, 0x7f, 0x80}, "3xf8e5m2fnuz=1 57344 nan"},
		{F8E8M0, []byte{0, 127, 130, 255}, "4xf8e8m0=5.877472e-39 1 8 nan"},
		{F6E2M3, []byte{0x01, 0x1f, 0x28}, "3xf6e2m3=0.125 7.5 -1"},
		{F6E3M2, []byte{0x01, 0x1f, 0x2c}, "3xf6e3m2=0.0625 28 -1"},
		{F4E2M1, []byte{1, 3, 7, 0xf}, "4xf4e2m1=0.5 1.5 6 -6"},
		{I4, []byte{7, 8, 0xff}, "3xi4=7 -8 -1"},
		{U4, []byte{0xf, 0xf1}, "2xu4=15 1"},
		{I2, []byte{1, 2, 3}, "3xi2=1 -2 -1"},
		{U2, []byte{3}, "1xu2=3"},
	} {
		x, err := FromBytes(c.dtype, c.bytes, len(c.bytes))
		if err != nil || x.Literal() != c.want {
			t.Errorf("got %v, %v, want %s", x, err, c.want)
		}
	}
}

func TestStorageLiteralsComeBack(t *testing.T) {
	for _, dtype := range StorageDTypes() {
		all, _ := New(dtype, 1<<dtype.Bits())
		for i := range all.Len() {
			all.SetBits(i, uint64(i))
		}
		back, err := Parse(all.Literal())
		if err == nil {
			err = Compare(back, all, Tolerance{})
		}
		if err != nil {
			t.Errorf("%s: %v", dtype, err)
		}
	}
}

func TestStorageFloatsRound(t *testing.T) {
	for _, c := range []struct {
		dtype DType
		v     float64
		bits  uint64
	}{
		{F8E4M3FN, 464, 0x7e}, {F8E4M3FN, 465, 0x7f}, {F8E4M3FN, 1.0625, 0x38}, {F8E4M3FN, 1.1875, 0x3a},
		{F8E4M3FNUZ, -1e-9, 0}, {F8E4M3FNUZ, math.Inf(-1), 0x80}, {F8E5M2, 61440, 0x7c},
		{F8E8M0, 0, 0}, {F8E8M0, 1.5, 128}, {F8E8M0, 1.49, 127}, {F8E8M0, 1e39, 255},
		{F4E2M1, 5, 6}, {F4E2M1, -100, 0xf}, {F4E2M1, 0.25, 0},
	} {
		x, _ := New(c.dtype)
		if x.SetFloat(0, c.v); x.Bits(0) != c.bits {
			t.Errorf("%v as %s: got %#x, want %#x", c.v, c.dtype, x.Bits(0), c.bits)
		}
	}
}

func TestStorageLiteralsRefuseWhatDoesNotFit(t *testing.T) {
	for _, text := range []string{"i4=8", "u2=4", "f4e2m1=7", "f4e2m1=nan", "f8e4m3fn=inf", "f8e5m2=1e6", "f8e8m0=-1"} {
		if x, err := Parse(text); err == nil {
			t.Errorf("%s gives %v", text, x)
		}
	}
}
