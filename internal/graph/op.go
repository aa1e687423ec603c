package graph

// Op is a primitive. Where a comment names fields, they are those of [Attrs].
type Op uint8

// The primitives.
const (
	// Sources.
	OpConstant Op = iota // Tensor
	OpSize               // the scalar Offsets[0], converted from i64 to DType
	OpIota               // of Shape; each element is its index along Axes[0], converted from i64 to DType

	// Elementwise. Operands have one shape and, but for a select's condition,
	// one element type. Integers wrap; floats follow IEEE 754.
	OpAdd
	OpSub
	OpMul
	OpDiv // integers: toward zero; x/0 is all ones, and MinInt/-1 is MinInt
	OpRem // with the dividend's sign, as C's % and fmod; integers: x%0 is x
	OpPow // floats, as C's pow
	OpMin // NaN wins, -0 is below +0, and false is below true
	OpMax
	OpAnd // integers and bools
	OpOr
	OpXor
	OpNot
	OpShl // integers; the count is unsigned, and from the width up shifts every bit out
	OpShr // arithmetic on signed types
	OpNeg
	OpAbs
	OpFloor // floats, as are all down to OpAtan
	OpCeil
	OpTrunc
	OpRound // halves go to even
	OpSqrt
	OpExp
	OpExpm1
	OpLog
	OpLog1p
	OpTanh
	OpErf
	OpLogistic // 1 / (1 + exp(-x))
	OpSin
	OpCos
	OpAtan
	OpEq // any type, to bool; only OpNe holds for NaN
	OpNe
	OpLt
	OpLe
	OpSelect // (bool, if true, if false)
	// OpConvert converts to DType. Integers wrap; to floats it rounds to nearest
	// even; float to integer truncates and saturates, and NaN gives 0; all but
	// zero is true, and true is 1.
	OpConvert
	OpBitcast // to DType, of the same size in memory; neither is bool. Only this converts a storage type.

	// Views. [Node.SourceIndex] defines them.
	OpReshape   // to Shape
	OpTranspose // result axis i is operand axis Axes[i]
	OpBroadcast // to Shape; operand axis i, of size 1 or the full size, becomes axis Axes[i]
	OpSlice     // of Shape; index i along axis a reads Offsets[a] + i*Steps[a]
	// OpWindow replaces axis Axes[0] by two of sizes Shape: window and tap.
	// Tap t of window w reads w*Steps[0] + t*Steps[1].
	OpWindow

	// Placements.
	OpPad    // (x, scalar) of Shape: x lies wholly inside, from Offsets, and the scalar fills the rest
	OpConcat // along Axes[0]

	// OpGather (data, an integer index for each axis of data) has the indices'
	// shape, and reads data[i0[p], i1[p], ...] at each position p. A negative
	// index counts from the end. One that is out of range fails the call.
	OpGather
	// OpReduce (n tensors of one shape, n scalars) removes Axes, which rise,
	// and gives n results. Body combines two tuples of n scalars with
	// elementwise ops. It may be applied in any order and grouping, so it
	// should be associative and commutative, with the scalars its identity.
	OpReduce
	// OpScatter (data, updates, an integer index for each axis of data) is data with
	// each update written where [OpGather] would read it, in row-major order. A
	// Body makes what is written from the element that is there and the update.
	OpScatter
	// OpScan has the operands and the Body of [OpReduce], and keeps the shape: each
	// result combines the elements up to and including its own along Axes[0].
	// They may be grouped in any way, but keep their order.
	OpScan
	// OpSort (n tensors of one shape) orders them together along Axes[0], and keeps
	// the first Shape[0] elements. Body tells whether one tuple of n scalars goes
	// before another, and must be a strict weak order. Ties keep their order.
	OpSort
	// OpMap (n tensors of one shape) gives at each position what Body makes of their
	// scalars, with elementwise ops. Its results share that work, as a small transform's do.
	OpMap
	// OpDot multiplies [B..., M..., K...] by [B..., K..., N...] to give
	// [B..., M..., N...], with Batch axes B and Contract axes K. The three have
	// one element type, not bool. Floats are summed in at least f32. If DType is
	// i32, it is an integer dot: each operand is i8 or i16, and the result i32.
	OpDot
	// OpPack cuts the last axis of [B..., K..., N] into panels of Steps[0]
	// columns, giving [B..., panels, K..., Steps[0]] with Batch axes B. Zeros
	// fill the last panel.
	OpPack
	// OpPackedDot is OpDot with one axis N of size Shape[0], whose second operand
	// is packed. Its Form says what the operands hold; see [DotForm].
	OpPackedDot

	// Effects, which happen in order.
	OpLoadGlobal  // Text[0] names the global, of DType and Shape
	OpStoreGlobal // (x) to the global Text[0]
	// OpRequire fails the call if Offsets[0] is negative. The message is the
	// pieces of Text with the other Offsets' values between them.
	OpRequire
	// OpCall (any operands) calls the import Text[0], which gives results of Types.
	// Each of their sizes is a number, or a new name that the call defines.
	OpCall
	// OpMeasure reads element Axes[0] of a short list back to the host. It gives
	// empty tensors of Types bool[above, 0] and bool[below, 0], which define how far
	// the element is above and below zero, up to dim.MaxSize.
	OpMeasure
	// OpIf (bool scalar, captured...) runs Blocks[0] on the captured operands, or
	// Blocks[1] if the scalar is false. Its results have Types, whose new names it defines.
	OpIf
	// OpLoop (i64 count, bool, carried..., empty stacks..., captured...) runs Blocks[0] on
	// (i, carried..., captured...) for i from 0 to count-1, while the bool holds. The block gives
	// (the next bool, carried..., an item for each stack). The results, which have Types as
	// for OpIf, are the carried values and each stack's items along a new first axis.
	OpLoop
	// OpAnyRank (vector, i64 list) gives the vector in the shape that the list
	// holds. That may only be a function's result, and has the vector's type here.
	OpAnyRank
	// OpLoadState (bool[0, sizes...]) gives Types[0], the tensor in the slot of the caller's state that
	// Text[0] names, or at first zeros of those sizes. It must still have them, but along Axes.
	OpLoadState
	// OpStoreState (x) puts x in the slot Text[0] if the call succeeds.
	OpStoreState

	// OpMulHigh is elementwise: the upper 32 bits of the product of two i32. Fixed-point
	// scaling needs it to stay in 32-bit lanes, since folding would widen an i64 form's constants.
	OpMulHigh

	numOps
)

type opClass uint8

const (
	classOther opClass = iota
	classElementwise
	classCostly // elementwise too
	classView
	classEffect
	classHost // an effect that the host carries out between kernels
)

// typeSet says which element types an op takes.
type typeSet uint8

const (
	bools typeSet = 1 << iota
	integers
	floats
	onlyI32
	numbers = integers | floats
	anyType = bools | numbers
)

type opInfo struct {
	name  string
	arity int // -1: varies
	class opClass
	takes typeSet // of the last operand
	infer func(n *Node) ([]Type, error)
}

func elementwise(name string, arity int, takes typeSet) opInfo {
	return opInfo{name, arity, classElementwise, takes, inferElementwise}
}

func costly(name string, arity int, takes typeSet) opInfo {
	return opInfo{name, arity, classCostly, takes, inferElementwise}
}

var ops = [numOps]opInfo{
	OpConstant:    {"constant", 0, classOther, anyType, inferConstant},
	OpSize:        {"size", 0, classOther, anyType, inferSize},
	OpIota:        {"iota", 0, classOther, anyType, inferIota},
	OpAdd:         elementwise("add", 2, numbers),
	OpSub:         elementwise("sub", 2, numbers),
	OpMul:         elementwise("mul", 2, numbers),
	OpDiv:         costly("div", 2, numbers),
	OpRem:         costly("rem", 2, numbers),
	OpPow:         costly("pow", 2, floats),
	OpMin:         elementwise("min", 2, anyType),
	OpMax:         elementwise("max", 2, anyType),
	OpAnd:         elementwise("and", 2, bools|integers),
	OpOr:          elementwise("or", 2, bools|integers),
	OpXor:         elementwise("xor", 2, bools|integers),
	OpNot:         elementwise("not", 1, bools|integers),
	OpShl:         elementwise("shl", 2, integers),
	OpShr:         elementwise("shr", 2, integers),
	OpNeg:         elementwise("neg", 1, numbers),
	OpAbs:         elementwise("abs", 1, numbers),
	OpFloor:       elementwise("floor", 1, floats),
	OpCeil:        elementwise("ceil", 1, floats),
	OpTrunc:       elementwise("trunc", 1, floats),
	OpRound:       elementwise("round", 1, floats),
	OpSqrt:        costly("sqrt", 1, floats),
	OpExp:         costly("exp", 1, floats),
	OpExpm1:       costly("expm1", 1, floats),
	OpLog:         costly("log", 1, floats),
	OpLog1p:       costly("log1p", 1, floats),
	OpTanh:        costly("tanh", 1, floats),
	OpErf:         costly("erf", 1, floats),
	OpLogistic:    costly("logistic", 1, floats),
	OpSin:         costly("sin", 1, floats),
	OpCos:         costly("cos", 1, floats),
	OpAtan:        costly("atan", 1, floats),
	OpEq:          elementwise("eq", 2, anyType),
	OpNe:          elementwise("ne", 2, anyType),
	OpLt:          elementwise("lt", 2, anyType),
	OpLe:          elementwise("le", 2, anyType),
	OpSelect:      elementwise("select", 3, anyType),
	OpConvert:     elementwise("convert", 1, anyType),
	OpBitcast:     elementwise("bitcast", 1, numbers),
	OpReshape:     {"reshape", 1, classView, anyType, inferReshape},
	OpTranspose:   {"transpose", 1, classView, anyType, inferTranspose},
	OpBroadcast:   {"broadcast", 1, classView, anyType, inferBroadcast},
	OpSlice:       {"slice", 1, classView, anyType, inferSlice},
	OpWindow:      {"window", 1, classView, anyType, inferWindow},
	OpPad:         {"pad", 2, classOther, anyType, inferPad},
	OpConcat:      {"concat", -1, classOther, anyType, inferConcat},
	OpGather:      {"gather", -1, classOther, integers, inferGather},
	OpReduce:      {"reduce", -1, classOther, anyType, inferReduce},
	OpScatter:     {"scatter", -1, classOther, integers, inferScatter},
	OpScan:        {"scan", -1, classOther, anyType, inferScan},
	OpMap:         {"map", -1, classOther, anyType, inferMap},
	OpSort:        {"sort", -1, classOther, anyType, inferSort},
	OpDot:         {"dot", 2, classOther, numbers, inferDot},
	OpPack:        {"pack", 1, classOther, numbers, inferPack},
	OpPackedDot:   {"packed_dot", -1, classOther, numbers, inferPackedDot},
	OpLoadGlobal:  {"load_global", 0, classEffect, anyType, inferLoadGlobal},
	OpStoreGlobal: {"store_global", 1, classEffect, anyType, inferStoreGlobal},
	OpRequire:     {"require", 0, classEffect, anyType, inferRequire},
	OpCall:        {"call", -1, classHost, anyType, inferCall},
	OpMeasure:     {"measure", 1, classHost, bools | integers, inferMeasure},
	OpIf:          {"if", -1, classHost, anyType, inferIf},
	OpLoop:        {"loop", -1, classHost, anyType, inferLoop},
	OpAnyRank:     {"any_rank", 2, classHost, anyType, inferAnyRank},
	OpLoadState:   {"load_state", 1, classHost, anyType, inferLoadState},
	OpStoreState:  {"store_state", 1, classHost, anyType, inferStoreState},
	OpMulHigh:     elementwise("mul_high", 2, onlyI32),
}

// Ops lists every primitive.
func Ops() []Op {
	all := make([]Op, numOps)
	for i := range all {
		all[i] = Op(i)
	}
	return all
}

func (op Op) String() string { return ops[op].name }

// Arity returns the number of operands, or -1 if it varies.
func (op Op) Arity() int { return ops[op].arity }

// IsElementwise reports whether each result element depends only on the operands' at the same index.
func (op Op) IsElementwise() bool { return ops[op].class == classElementwise || op.IsCostly() }

// IsCostly reports whether the op is elementwise and takes many instructions, or a slow one.
func (op Op) IsCostly() bool { return ops[op].class == classCostly }

// IsView reports whether the op only picks elements of its one operand.
func (op Op) IsView() bool { return ops[op].class == classView }

// HasEffect reports whether the op reads or changes something besides its operands.
func (op Op) HasEffect() bool { return ops[op].class >= classEffect }

// RunsOnHost reports whether the host carries the op out between kernels. Its results may define named sizes.
func (op Op) RunsOnHost() bool { return ops[op].class == classHost }
