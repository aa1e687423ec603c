package vmvx

import "math"

// The kinds of operands, as the letters that mark them in assembly text.
const (
	vectorOperand = 'v'
	indexOperand  = 'i'
	bufferOperand = 'b'
	sizeOperand   = 's'
	targetOperand = '@' // an instruction's number
	numberOperand = '#' // any int64; an op has at most one
	// Any other is a failure's number, marked 'f'.

	maxOperands = 8
	maxFailures = 1 << 30
)

// An op has one of three kinds of function.
type op struct {
	operands string
	lanewise lanewise
	scalar   func(x, y int64) int64
	general  general
}

type (
	// A lanewise function computes d. It may be the same register as an operand of its own type.
	lanewise = func(d, x, y, z *register)
	// A general function returns false to end the workgroup: for a failure, or else a bad access.
	general = func(f *Frame, s *step) bool
)

func unary(f lanewise) op                { return op{operands: "vv", lanewise: f} }
func binary(f lanewise) op               { return op{operands: "vvv", lanewise: f} }
func ternary(f lanewise) op              { return op{operands: "vvvv", lanewise: f} }
func scalar(f func(x, y int64) int64) op { return op{operands: "iii", scalar: f} }
func with(operands string, f general) op { return op{operands: operands, general: f} }

// Has reports whether there is an op of this name.
func Has(name string) bool { _, ok := ops[name]; return ok }

// ops is keyed by names that module files hold. What follows a dot is the type
// of the lanes, or for memory of the elements; b32 is any type of 32 bits.
var ops = func() map[string]op {
	table := map[string]op{
		"jump":         with("@", jump),
		"jump_if_zero": with("i@", jumpIfZero),
		"jump_if_ge":   with("ii@", jumpIfNotLess),
		"next":         with("i#i@", next),
		"fail":         with("fii", fail),

		"const.index":     with("i#", func(f *Frame, s *step) bool { return f.setIndex(s, s.number) }),
		"move.index":      with("ii", func(f *Frame, s *step) bool { return f.setIndex(s, f.index(s, 1)) }),
		"workgroup.index": with("i", func(f *Frame, s *step) bool { return f.setIndex(s, f.Workgroup) }),
		"size.index":      with("is", func(f *Frame, s *step) bool { return f.setIndex(s, f.Sizes[s.args[1]]) }),
		"select.index":    with("iiii", selectIndex),
		"add.index":       scalar(func(x, y int64) int64 { return x + y }),
		"sub.index":       scalar(func(x, y int64) int64 { return x - y }),
		"mul.index":       scalar(func(x, y int64) int64 { return x * y }),
		"div.index":       scalar(quotient),
		"rem.index":       scalar(func(x, y int64) int64 { return x - quotient(x, y)*y }),
		"min.index":       scalar(func(x, y int64) int64 { return min(x, y) }),
		"max.index":       scalar(func(x, y int64) int64 { return max(x, y) }),
		"eq.index":        scalar(func(x, y int64) int64 { return int64(truth(x == y)) }),
		"ne.index":        scalar(func(x, y int64) int64 { return int64(truth(x != y)) }),
		"lt.index":        scalar(func(x, y int64) int64 { return int64(truth(x < y)) }),
		"le.index":        scalar(func(x, y int64) int64 { return int64(truth(x <= y)) }),

		"const":      with("v#", constant),
		"any_lane":   with("iv#", anyLane),
		"move":       unary(func(d, x, _, _ *register) { *d = *x }),
		"and":        binary(and),
		"or":         binary(or),
		"xor":        binary(xor),
		"select.b32": ternary(select32),
		"select.b64": ternary(select64),

		"fma.f32":        ternary(fma32),
		"fma.f64":        ternary(fma64),
		"mul_wide_u.i64": binary(mulWide),

		"convert.i32.i64":          unary(convert[int32, int64]),
		"convert.i32.f32":          unary(convert[int32, float32]),
		"convert.i32.f64":          unary(convert[int32, float64]),
		"convert.i64.i32":          unary(convert[int64, int32]),
		"convert.f32.f64":          unary(convert[float32, float64]),
		"convert.f64.f32":          unary(convert[float64, float32]),
		"convert_in_range.f32.i32": unary(convert[float32, int32]),
		"convert_in_range.f64.i32": unary(convert[float64, int32]),
		"half_to_float.i32.f32":    unary(halfToFloat),
		"float_to_half.f32.i32":    unary(floatToHalf),
	}
	addIntegerOps[int32, uint32](table, "32")
	addIntegerOps[int64, uint64](table, "64")
	addFloatOps[float32](table, ".f32")
	addFloatOps[float64](table, ".f64")
	addMemoryOps[int8, int32](table, ".i8")
	addMemoryOps[uint8, int32](table, ".u8")
	addMemoryOps[int16, int32](table, ".i16")
	addMemoryOps[uint16, int32](table, ".u16")
	addMemoryOps[int32, int32](table, ".b32")
	addMemoryOps[int64, int64](table, ".b64")
	table["dot.i16.i8"] = with("vibiibii", dot[int32, int16, int8])
	table["dot.i16.i16"] = with("vibiibii", dot[int32, int16, int16])
	return table
}()

func addNumberOps[T number](table map[string]op, suffix string) {
	table["add"+suffix] = binary(add[T])
	table["sub"+suffix] = binary(sub[T])
	table["mul"+suffix] = binary(mul[T])
	table["min"+suffix] = binary(minimum[T])
	table["max"+suffix] = binary(maximum[T])
	table["eq"+suffix] = binary(equal[T])
	table["lt"+suffix] = binary(less[T])
	table["dot"+suffix] = with("vibiibii", dot[T, T, T])
}

func addIntegerOps[T int32 | int64, Unsigned uint32 | uint64](table map[string]op, bits string) {
	suffix := ".i" + bits
	addNumberOps[T](table, suffix)
	table["shl"+suffix] = binary(shiftLeft[Unsigned])
	table["shr"+suffix] = binary(shiftRight[T, Unsigned])
	table["shr_u"+suffix] = binary(shiftRight[Unsigned, Unsigned])
	table["iota"+suffix] = with("v", laneNumbers[T])
	table["splat"+suffix] = with("vi", splat[T])
	table["first_lane"+suffix] = with("iv", firstLane[T])
	table["swap_lanes.b"+bits] = with("vv#", swapLanes[T])
}

func addFloatOps[T float](table map[string]op, suffix string) {
	addNumberOps[T](table, suffix)
	table["div"+suffix] = binary(div[T])
	table["smaller"+suffix] = binary(smaller[T])
	table["larger"+suffix] = binary(larger[T])
	table["sqrt"+suffix] = unary(sqrt[T])
	table["floor"+suffix] = unary(rounding[T](math.Floor))
	table["ceil"+suffix] = unary(rounding[T](math.Ceil))
	table["trunc"+suffix] = unary(rounding[T](math.Trunc))
	table["round_even"+suffix] = unary(rounding[T](math.RoundToEven))
}

func addMemoryOps[Element, Lane integer](table map[string]op, suffix string) {
	table["load"+suffix] = with("vbii", load[Element, Lane])
	table["load_strided"+suffix] = with("vbiii", loadStrided[Element, Lane])
	table["load_splat"+suffix] = with("vbi", loadSplat[Element, Lane])
	table["store"+suffix] = with("vbii", store[Element, Lane])
	table["gather.i32"+suffix] = with("vbiiv", gather[int32, Element, Lane])
	table["gather.i64"+suffix] = with("vbiiv", gather[int64, Element, Lane])
}
