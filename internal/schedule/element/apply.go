package element

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/vmath"
	"github.com/eyrie-ml/eyrie/tensor"
)

// direct describes an op that is one kernel op.
type direct struct {
	op, unsigned kernel.Op
	exact        bool // the result needs no narrowing
}

var directOps = map[graph.Op]direct{
	graph.OpAdd:   {kernel.OpAdd, kernel.OpAdd, false},
	graph.OpSub:   {kernel.OpSub, kernel.OpSub, false},
	graph.OpMul:   {kernel.OpMul, kernel.OpMul, false},
	graph.OpDiv:   {kernel.OpDiv, kernel.OpDivU, false},
	graph.OpRem:   {kernel.OpRem, kernel.OpRemU, true},
	graph.OpMin:   {kernel.OpMin, kernel.OpMinU, true},
	graph.OpMax:   {kernel.OpMax, kernel.OpMaxU, true},
	graph.OpAnd:   {kernel.OpAnd, kernel.OpAnd, true},
	graph.OpOr:    {kernel.OpOr, kernel.OpOr, true},
	graph.OpXor:   {kernel.OpXor, kernel.OpXor, true},
	graph.OpNot:   {kernel.OpNot, kernel.OpNot, false},
	graph.OpShl:   {kernel.OpShl, kernel.OpShl, false},
	graph.OpShr:   {kernel.OpShr, kernel.OpShrU, true},
	graph.OpNeg:   {kernel.OpNeg, kernel.OpNeg, false},
	graph.OpAbs:   {op: kernel.OpAbs},
	graph.OpFloor: {op: kernel.OpFloor, exact: true},
	graph.OpCeil:  {op: kernel.OpCeil, exact: true},
	graph.OpTrunc: {op: kernel.OpTrunc, exact: true},
	graph.OpRound: {op: kernel.OpRoundEven, exact: true},
	graph.OpSqrt:  {op: kernel.OpSqrt},
	graph.OpEq:    {kernel.OpEq, kernel.OpEq, true},
	graph.OpNe:    {kernel.OpNe, kernel.OpNe, true},
	graph.OpLt:    {kernel.OpLt, kernel.OpLtU, true},
	graph.OpLe:    {kernel.OpLe, kernel.OpLeU, true},

	graph.OpMulHigh: {op: kernel.OpMulHigh, exact: true},
}

var functions = map[graph.Op]func(*kernel.Builder, *kernel.Value) *kernel.Value{
	graph.OpExp:      vmath.Exp,
	graph.OpExpm1:    vmath.Expm1,
	graph.OpLog:      vmath.Log,
	graph.OpLog1p:    vmath.Log1p,
	graph.OpTanh:     vmath.Tanh,
	graph.OpErf:      vmath.Erf,
	graph.OpLogistic: vmath.Logistic,
	graph.OpSin:      vmath.Sin,
	graph.OpCos:      vmath.Cos,
	graph.OpAtan:     vmath.Atan,
}

// Apply writes an elementwise op whose last operand has type from and whose
// result has type to. The op must be valid for those types.
func Apply(b *kernel.Builder, op graph.Op, from, to tensor.DType, args []*kernel.Value) *kernel.Value {
	x := args[0]
	switch {
	case op == graph.OpConvert:
		return convert(b, x, from, to)
	case op == graph.OpBitcast:
		return bitcast(b, x, from, to)
	case op == graph.OpSelect:
		return b.Do(kernel.OpSelect, args...)
	case from == tensor.Bool:
		return logic(b, op, args)
	case op == graph.OpAbs && from.IsUnsigned():
		return x
	case (op == graph.OpAbs || op == graph.OpNeg) && from.IsFloat():
		return b.Do(directOps[op].op, x) // Rounding would disturb the bits of a NaN.
	case op == graph.OpRem && from.IsFloat():
		return vmath.Rem(b, x, args[1])
	case op == graph.OpPow:
		return Narrow(b, to, vmath.Pow(b, x, args[1]))
	case functions[op] != nil:
		return Narrow(b, to, functions[op](b, x))
	}
	d := directOps[op]
	if needsUnsigned(from) {
		d.op = d.unsigned
	}
	if d.exact {
		return b.Do(d.op, args...)
	}
	return Narrow(b, to, b.Do(d.op, args...))
}

// needsUnsigned is false of u8 and u16, which the cheaper signed ops serve too.
func needsUnsigned(t tensor.DType) bool { return t == tensor.U32 || t == tensor.U64 }

func logic(b *kernel.Builder, op graph.Op, args []*kernel.Value) *kernel.Value {
	switch op {
	case graph.OpMin:
		return b.Do(kernel.OpAnd, args...)
	case graph.OpMax:
		return b.Do(kernel.OpOr, args...)
	case graph.OpNe:
		return b.Do(kernel.OpXor, args...)
	case graph.OpEq:
		return b.Do(kernel.OpNot, b.Do(kernel.OpXor, args...))
	case graph.OpLt:
		return b.Do(kernel.OpAnd, b.Do(kernel.OpNot, args[0]), args[1])
	case graph.OpLe:
		return b.Do(kernel.OpOr, b.Do(kernel.OpNot, args[0]), args[1])
	}
	return b.Do(directOps[op].op, args...)
}
