package tensor

import "fmt"

// DType is the type of a tensor's elements. Module files store these numbers,
// so new types go at the end.
type DType uint8

// The element types. A Bool takes one byte, which is 0 or 1.
const (
	Invalid DType = iota
	Bool
	I8
	I16
	I32
	I64
	U8
	U16
	U32
	U64
	F16
	BF16
	F32
	F64

	// The storage types hold quantised data. Models move and convert them, but
	// do no arithmetic in them. An element takes the low bits of a byte.
	F8E4M3FN
	F8E4M3FNUZ
	F8E5M2
	F8E5M2FNUZ
	F8E8M0
	F6E2M3
	F6E3M2
	F4E2M1
	I4
	U4
	I2
	U2

	// The complex types hold pairs of F32 and of F64.
	C64
	C128
)

type class uint8

const (
	signed class = iota + 1
	unsigned
	float
	pair
)

type dtypeInfo struct {
	name  string
	bits  int
	class class
}

var dtypes = [...]dtypeInfo{
	Invalid: {name: "invalid"},
	Bool:    {name: "bool", bits: 8},
	I8:      {"i8", 8, signed},
	I16:     {"i16", 16, signed},
	I32:     {"i32", 32, signed},
	I64:     {"i64", 64, signed},
	U8:      {"u8", 8, unsigned},
	U16:     {"u16", 16, unsigned},
	U32:     {"u32", 32, unsigned},
	U64:     {"u64", 64, unsigned},
	F16:     {"f16", 16, float},
	BF16:    {"bf16", 16, float},
	F32:     {"f32", 32, float},
	F64:     {"f64", 64, float},

	F8E4M3FN:   {"f8e4m3fn", 8, float},
	F8E4M3FNUZ: {"f8e4m3fnuz", 8, float},
	F8E5M2:     {"f8e5m2", 8, float},
	F8E5M2FNUZ: {"f8e5m2fnuz", 8, float},
	F8E8M0:     {"f8e8m0", 8, float},
	F6E2M3:     {"f6e2m3", 6, float},
	F6E3M2:     {"f6e3m2", 6, float},
	F4E2M1:     {"f4e2m1", 4, float},
	I4:         {"i4", 4, signed},
	U4:         {"u4", 4, unsigned},
	I2:         {"i2", 2, signed},
	U2:         {"u2", 2, unsigned},

	C64:  {"c64", 64, pair},
	C128: {"c128", 128, pair},
}

// DTypes lists the element types that kernels compute in: all but the [StorageDTypes] and the complex ones.
func DTypes() []DType { return dtypeRange(Bool, F64) }

// StorageDTypes lists the types for which [DType.IsStorage] holds.
func StorageDTypes() []DType { return dtypeRange(F8E4M3FN, U2) }

func dtypeRange(first, last DType) []DType {
	var all []DType
	for t := first; t <= last; t++ {
		all = append(all, t)
	}
	return all
}

// ParseDType reads a name that [DType.String] gives, or MLIR's spelling of it
// (i1, si8, ui8).
func ParseDType(name string) (DType, error) {
	all := dtypeRange(Bool, C128)
	for _, t := range all {
		own := t.String()
		if name == own || t == Bool && name == "i1" ||
			t.IsSigned() && name == "s"+own || t.IsUnsigned() && name == "ui"+own[1:] {
			return t, nil
		}
	}
	return Invalid, fmt.Errorf("unknown element type %q: want one of %v", name, all)
}

func (t DType) info() dtypeInfo {
	if !t.Valid() {
		return dtypes[Invalid]
	}
	return dtypes[t]
}

// Valid reports whether t is one of the element types.
func (t DType) Valid() bool { return t != Invalid && int(t) < len(dtypes) }

// String returns the type's short name, such as f32.
func (t DType) String() string { return t.info().name }

// MarshalText writes the type's name, so that JSON holds "f32" and not a number.
func (t DType) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what [DType.MarshalText] writes or [ParseDType] takes.
func (t *DType) UnmarshalText(text []byte) (err error) {
	if *t = Invalid; string(text) != Invalid.String() {
		*t, err = ParseDType(string(text))
	}
	return err
}

// Bits returns how many bits an element has.
func (t DType) Bits() int { return t.info().bits }

// Size returns how many bytes an element takes in memory.
func (t DType) Size() int { return (t.Bits() + 7) / 8 }

// IsStorage reports whether t only holds quantised data: a float of at most 8
// bits, or an integer of fewer. No Go type stands for it, so its elements are
// reached through [Tensor.Bytes], [Tensor.Float] and the like.
func (t DType) IsStorage() bool { return t >= F8E4M3FN && t <= U2 }

// IsFloat reports whether t is a floating-point type.
func (t DType) IsFloat() bool { return t.info().class == float }

// IsSigned reports whether t is a signed integer type.
func (t DType) IsSigned() bool { return t.info().class == signed }

// IsUnsigned reports whether t is an unsigned integer type. Bool is not one.
func (t DType) IsUnsigned() bool { return t.info().class == unsigned }

// IsInteger reports whether t is a signed or unsigned integer type.
func (t DType) IsInteger() bool { return t.IsSigned() || t.IsUnsigned() }
