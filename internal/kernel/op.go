package kernel

// Op is what an instruction does. No op traps, and float ops follow IEEE 754.
// Unless a comment says otherwise, operands and result have one type.
type Op uint8

// Sources of values.
const (
	OpConst     Op = iota // Imm is the index, or every lane's bits (sign-extended from 32; a mask's are 0 or 1)
	OpWorkgroup           // index: which workgroup this is
	OpSize                // index: size argument Imm
	OpIota                // integer vector 0, 1, 2, ...
	OpSplat               // (index) to an integer vector, truncated
	OpFirstLane           // (integer vector) to an index, sign-extended
	OpAnyLane             // (mask) to the index 1 if any lane is true, else 0

	// Arithmetic, on indices and vectors. Integers wrap. On indices, Div and
	// Rem are only for operands that are not negative.
	OpAdd
	OpSub
	OpMul
	OpDiv // integers: signed, toward zero; x/0 is -1 and MinInt/-1 is MinInt
	OpRem // integers only, with the dividend's sign; x%0 is x
	OpMin // integers: signed; floats: NaN wins, and -0 is below +0
	OpMax

	// Indices only, in native code.
	OpLowestBit     // the place of the lowest bit that is set, or 64
	OpDropLowestBit // clears that bit

	// Integer vectors only; And, Or, Xor and Not take masks and floats too.
	OpDivU // x/0 is all ones
	OpRemU // x%0 is x
	OpMinU
	OpMaxU
	OpAnd
	OpOr
	OpXor
	OpNot
	OpShl // the count is unsigned, and one past the width shifts every bit out
	OpShr // arithmetic
	OpShrU
	OpMulWideU // I64 only: the full product of the operands' low halves, unsigned
	OpMulHigh  // I32 only: the upper half of the signed product

	// I32 vectors only. A pair is two signed 16-bit numbers in one lane, the first in the low half.
	OpJoinPair  // (a, b) is the pair of their low halves
	OpWidenPair // the pair of a lane's two lowest bytes, each sign-extended
	OpDotPairs  // (a, b) is a.first*b.first + a.second*b.second
	OpAddPairs  // each half wraps by itself
	OpMulPairs  // likewise

	// I32 vectors only. A quad is four bytes in one lane, the first lowest. Those of a are unsigned, and those of b signed.
	OpJoinQuad     // (a, b, c, d) is the quad of their lowest bytes
	OpDotQuads     // (a, b, c) is c plus the four products
	OpDotBytePairs // (a, b) is the pair of the sums of the first two products and the last two, each saturated

	// OpDotBFloats (a, b, c) adds to the F32 lanes c the two products of the pairs
	// of bf16 in I32 lanes a and b. A target may take denormals as zeros.
	OpDotBFloats

	// Float vectors only; Neg and Abs take integer vectors too.
	OpNeg
	OpAbs
	OpFMA     // (a, b, c) is a*b + c, rounded once where the target can
	OpSmaller // a < b ? a : b
	OpLarger  // a > b ? a : b
	OpSqrt
	OpFloor
	OpCeil
	OpTrunc
	OpRoundEven

	// Comparisons give a mask of vectors, and the index 0 or 1 of indices.
	// Only Ne holds for NaN. The unsigned ones take integer vectors only.
	OpEq
	OpNe
	OpLt
	OpLe
	OpLtU
	OpLeU
	OpSelect // (condition, a, b): a mask picks among vectors or masks, an index among indices

	// Conversions between I32, I64, F32 and F64 keep the number of lanes.
	// Floats round to nearest even. Float to integer truncates and saturates,
	// and NaN gives 0. I64 to I32 wraps.
	OpConvert        // integers are signed
	OpConvertU       // integers are unsigned
	OpConvertInRange // float to signed integer; a lane that is NaN or would saturate is unspecified
	OpBitcast        // between lanes of one width
	OpHalfToFloat    // I32 lanes that hold f16 bits, to F32
	OpFloatToHalf    // F32 to I32 lanes that hold f16 bits, zero-extended
	OpSwapLanes      // lane i takes lane i^Imm, a power of two below the number of lanes; masks too

	// Two vectors trade runs of Imm lanes, a distance as for OpSwapLanes. Not for indices.
	OpEvenRuns // (a, b) is a's first run, b's first, a's third, b's third, and so on
	OpOddRuns  // (a, b) is a's second run, b's second, a's fourth, b's fourth, and so on

	// Memory. Indices count elements of Buffer. A load widens to
	// ElemOf(Buffer.DType); a store narrows, wrapping integers and rounding
	// floats. Only the first count lanes touch memory, where count is between
	// 1 and the number of lanes; the other lanes of a load are unspecified.
	OpLoad        // (index, count)
	OpLoadStrided // (index, count, stride): lane i is element index + i*stride; any stride
	OpLoadSplat   // (index): every lane is that element
	OpGather      // (index, count, offsets): lane i is element index + offsets[i], a signed integer
	OpStore       // (index, count, value)
	OpPrefetch    // (index): a hint to bring that line to the second cache, or with Imm 1 the first; the index may be out of range

	// Control.
	OpFor  // (from, to, inits...): Blocks[0] takes (i, carried...) for i = from; i < to; i += Imm, and yields the next carried
	OpIf   // (index): Blocks[0] unless it is 0, else Blocks[1]; both yield the results
	OpFail // (a, b): ends the workgroup with failure number Imm, reporting two indices

	numOps
)

// MaxOperands is the most operands of an op other than a loop.
const MaxOperands = 4

type opFlags uint8

const (
	pure        opFlags = 1 << iota // the result depends on the operands alone
	commutative                     // the first two operands may swap
	compares
	effect // must stay even when nothing uses it
)

type opInfo struct {
	name  string
	arity int // -1: varies
	flags opFlags
}

var ops = [numOps]opInfo{
	OpConst:          {"const", 0, pure},
	OpWorkgroup:      {"workgroup", 0, pure},
	OpSize:           {"size", 0, pure},
	OpIota:           {"iota", 0, pure},
	OpSplat:          {"splat", 1, pure},
	OpFirstLane:      {"first_lane", 1, pure},
	OpAnyLane:        {"any_lane", 1, pure},
	OpAdd:            {"add", 2, pure | commutative},
	OpSub:            {"sub", 2, pure},
	OpMul:            {"mul", 2, pure | commutative},
	OpDiv:            {"div", 2, pure},
	OpRem:            {"rem", 2, pure},
	OpMin:            {"min", 2, pure | commutative},
	OpMax:            {"max", 2, pure | commutative},
	OpLowestBit:      {"lowest_bit", 1, pure},
	OpDropLowestBit:  {"drop_lowest_bit", 1, pure},
	OpDivU:           {"div_u", 2, pure},
	OpRemU:           {"rem_u", 2, pure},
	OpMinU:           {"min_u", 2, pure | commutative},
	OpMaxU:           {"max_u", 2, pure | commutative},
	OpAnd:            {"and", 2, pure | commutative},
	OpOr:             {"or", 2, pure | commutative},
	OpXor:            {"xor", 2, pure | commutative},
	OpNot:            {"not", 1, pure},
	OpShl:            {"shl", 2, pure},
	OpShr:            {"shr", 2, pure},
	OpShrU:           {"shr_u", 2, pure},
	OpMulWideU:       {"mul_wide_u", 2, pure | commutative},
	OpMulHigh:        {"mul_high", 2, pure | commutative},
	OpJoinPair:       {"join_pair", 2, pure},
	OpWidenPair:      {"widen_pair", 1, pure},
	OpDotPairs:       {"dot_pairs", 2, pure | commutative},
	OpAddPairs:       {"add_pairs", 2, pure | commutative},
	OpMulPairs:       {"mul_pairs", 2, pure | commutative},
	OpJoinQuad:       {"join_quad", 4, pure},
	OpDotQuads:       {"dot_quads", 3, pure},
	OpDotBytePairs:   {"dot_byte_pairs", 2, pure},
	OpDotBFloats:     {"dot_bfloats", 3, pure | commutative},
	OpNeg:            {"neg", 1, pure},
	OpAbs:            {"abs", 1, pure},
	OpFMA:            {"fma", 3, pure | commutative},
	OpSmaller:        {"smaller", 2, pure},
	OpLarger:         {"larger", 2, pure},
	OpSqrt:           {"sqrt", 1, pure},
	OpFloor:          {"floor", 1, pure},
	OpCeil:           {"ceil", 1, pure},
	OpTrunc:          {"trunc", 1, pure},
	OpRoundEven:      {"round_even", 1, pure},
	OpEq:             {"eq", 2, pure | commutative | compares},
	OpNe:             {"ne", 2, pure | commutative | compares},
	OpLt:             {"lt", 2, pure | compares},
	OpLe:             {"le", 2, pure | compares},
	OpLtU:            {"lt_u", 2, pure | compares},
	OpLeU:            {"le_u", 2, pure | compares},
	OpSelect:         {"select", 3, pure},
	OpConvert:        {"convert", 1, pure},
	OpConvertU:       {"convert_u", 1, pure},
	OpConvertInRange: {"convert_in_range", 1, pure},
	OpBitcast:        {"bitcast", 1, pure},
	OpHalfToFloat:    {"half_to_float", 1, pure},
	OpFloatToHalf:    {"float_to_half", 1, pure},
	OpSwapLanes:      {"swap_lanes", 1, pure},
	OpEvenRuns:       {"even_runs", 2, pure},
	OpOddRuns:        {"odd_runs", 2, pure},
	OpLoad:           {"load", 2, 0},
	OpLoadStrided:    {"load_strided", 3, 0},
	OpLoadSplat:      {"load_splat", 1, 0},
	OpGather:         {"gather", 3, 0},
	OpStore:          {"store", 3, effect},
	OpPrefetch:       {"prefetch", 1, effect},
	OpFor:            {"for", -1, 0},
	OpIf:             {"if", 1, 0},
	OpFail:           {"fail", 2, effect},
}

func (op Op) String() string { return ops[op].name }

// IsPure reports whether the op's result depends on its operands alone.
func (op Op) IsPure() bool { return ops[op].flags&pure != 0 }

// IsCommutative reports whether the op's first two operands may swap.
func (op Op) IsCommutative() bool { return ops[op].flags&commutative != 0 }

// IsComparison reports whether the op gives a mask or a condition.
func (op Op) IsComparison() bool { return ops[op].flags&compares != 0 }

// IsLoad reports whether the op reads a buffer.
func (op Op) IsLoad() bool {
	return op == OpLoad || op == OpLoadStrided || op == OpLoadSplat || op == OpGather
}
