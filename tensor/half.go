package tensor

// Float16 holds the bits of an IEEE 754 binary16 number.
type Float16 uint16

// BFloat16 holds the bits of a bfloat16 number: the upper half of a float32.
type BFloat16 uint16

// NewFloat16 rounds v to the nearest Float16, ties to even.
func NewFloat16(v float64) Float16 { return Float16(formats[F16].Encode(v)) }

// NewBFloat16 rounds v to the nearest BFloat16, ties to even.
func NewBFloat16(v float64) BFloat16 { return BFloat16(formats[BF16].Encode(v)) }

// Float64 returns the exact value of h.
func (h Float16) Float64() float64 { return formats[F16].Decode(int(h)) }

// Float64 returns the exact value of h.
func (h BFloat16) Float64() float64 { return formats[BF16].Decode(int(h)) }
