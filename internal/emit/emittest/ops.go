package emittest

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	integerTypes = []tensor.DType{tensor.I32, tensor.I64}
	floatTypes   = []tensor.DType{tensor.F32, tensor.F64}
	numberTypes  = slices.Concat(integerTypes, floatTypes)
	boolType     = []tensor.DType{tensor.Bool}
)

func zeros(t tensor.DType, n int) kerneltest.Column {
	return kerneltest.Column{DType: t, Bits: make([]uint64, n)}
}

// edgeRows returns combinations of the types' edge values, and random rows.
func edgeRows(types []tensor.DType) []kerneltest.Column {
	r := rand.New(rand.NewPCG(1, 2))
	var columns []kerneltest.Column
	for _, t := range types {
		edges := kerneltest.Edges(t)
		if len(types) > 2 || len(types) > 1 && testing.Short() {
			r.Shuffle(len(edges.Bits), func(i, j int) { edges.Bits[i], edges.Bits[j] = edges.Bits[j], edges.Bits[i] })
			edges.Bits = edges.Bits[:min(len(edges.Bits), 12)]
		}
		columns = append(columns, edges)
	}
	columns = kerneltest.Cross(columns...)
	for i, t := range types {
		columns[i].Bits = append(columns[i].Bits, kerneltest.Random(r, t, 203).Bits...)
	}
	return columns
}

// checkLanewise applies body to the columns twice over: with whole vectors,
// whose loads instructions can absorb, and with a count known only at run time.
func (m machine) checkLanewise(inputs []kerneltest.Column, output tensor.DType, body kerneltest.Body) {
	m.Helper()
	rows, bits := len(inputs[0].Bits), output.Bits()
	var types []tensor.DType
	for _, c := range inputs {
		types, bits = append(types, c.DType), max(bits, c.DType.Bits())
	}
	columns := append(slices.Clone(inputs), zeros(output, rows))
	for _, lanes := range m.laneCounts(bits) {
		m.check(kerneltest.Lanewise(lanes, types, output, body), []int64{int64(rows)}, columns...)

		b := kernel.NewBuilder()
		count := b.Int(int64(lanes))
		b.Loop(b.Int(0), b.Int(int64(min(rows-lanes, max(128, lanes)))), int64(lanes), func(i value) {
			var args []value
			for slot, t := range types {
				args = append(args, b.Load(kernel.Buffer{Slot: slot, DType: t}, lanes, i, count))
			}
			b.Store(kernel.Buffer{Slot: len(types), DType: output}, i, count, body(b, args))
		})
		m.check(b.Finish(len(columns), 0), nil, columns...)
	}
}

var opGroups = []struct {
	ops   []kernel.Op
	arity int
	types []tensor.DType
}{
	{[]kernel.Op{kernel.OpNeg, kernel.OpAbs}, 1, numberTypes},
	{[]kernel.Op{kernel.OpNot}, 1, slices.Concat(numberTypes, boolType)},
	{[]kernel.Op{kernel.OpSqrt, kernel.OpFloor, kernel.OpCeil, kernel.OpTrunc, kernel.OpRoundEven}, 1, floatTypes},
	{[]kernel.Op{kernel.OpAdd, kernel.OpSub, kernel.OpMul, kernel.OpDiv, kernel.OpMin, kernel.OpMax}, 2, numberTypes},
	{[]kernel.Op{kernel.OpEq, kernel.OpNe, kernel.OpLt, kernel.OpLe}, 2, numberTypes},
	{[]kernel.Op{kernel.OpAnd, kernel.OpOr, kernel.OpXor}, 2, slices.Concat(numberTypes, boolType)},
	{[]kernel.Op{kernel.OpRem, kernel.OpDivU, kernel.OpRemU, kernel.OpMinU, kernel.OpMaxU, kernel.OpLtU, kernel.OpLeU}, 2, integerTypes},
	{[]kernel.Op{kernel.OpShl, kernel.OpShr, kernel.OpShrU}, 2, integerTypes},
	{[]kernel.Op{kernel.OpMulWideU}, 2, []tensor.DType{tensor.I64}},
	{[]kernel.Op{kernel.OpWidenPair}, 1, []tensor.DType{tensor.I32}},
	{[]kernel.Op{kernel.OpMulHigh, kernel.OpJoinPair, kernel.OpDotPairs, kernel.OpAddPairs, kernel.OpMulPairs, kernel.OpDotBytePairs}, 2, []tensor.DType{tensor.I32}},
	{[]kernel.Op{kernel.OpDotQuads}, 3, []tensor.DType{tensor.I32}},
	{[]kernel.Op{kernel.OpSmaller, kernel.OpLarger}, 2, floatTypes},
	{[]kernel.Op{kernel.OpFMA}, 3, floatTypes},
}

func (m machine) testLanewiseOps() {
	for _, group := range opGroups {
		for _, dtype := range group.types {
			inputs := edgeRows(slices.Repeat([]tensor.DType{dtype}, group.arity))
			for _, op := range group.ops {
				m.checkOp(op, inputs)
			}
		}
	}
}

// checkOp checks an op on its own, and with each operand a constant.
func (m machine) checkOp(op kernel.Op, inputs []kerneltest.Column) {
	dtype := inputs[0].DType
	output := dtype
	if op.IsComparison() {
		output = tensor.Bool
	}
	m.checkLanewise(inputs, output, func(b builder, args []value) value { return b.Do(op, args...) })
	if len(inputs) == 1 {
		return
	}
	constants := []uint64{0, 7, math.MaxUint64}
	switch {
	case dtype == tensor.Bool:
		constants = []uint64{0, 1}
	case dtype.IsFloat():
		constants = kerneltest.Floats(dtype, 0, -2.5).Bits
	}
	others := edgeRows([]tensor.DType{dtype})
	for side := range inputs {
		for _, bits := range constants {
			m.checkLanewise(others, output, func(b builder, args []value) value {
				args = slices.Repeat(args, len(inputs))
				args[side] = b.Const(args[0].Type, int64(bits))
				return b.Do(op, args...)
			})
		}
	}
}

func (m machine) testFMAWithNegatedOperands() {
	for _, dtype := range floatTypes {
		inputs := edgeRows([]tensor.DType{dtype, dtype, dtype})
		for signs := range 8 {
			m.checkLanewise(inputs, dtype, func(b builder, args []value) value {
				for i := range args {
					if signs>>i&1 != 0 {
						args[i] = b.Do(kernel.OpNeg, args[i])
					}
				}
				return b.Do(kernel.OpFMA, args...)
			})
		}
	}
}

func (m machine) testSelectWithMasksOfEitherWidth() {
	for _, compared := range numberTypes {
		for _, picked := range slices.Concat(numberTypes, boolType) {
			inputs := edgeRows([]tensor.DType{compared, picked, picked})
			for zero := range inputs {
				m.checkLanewise(inputs, picked, func(b builder, args []value) value {
					mask := b.Do(kernel.OpLt, args[0], b.Const(args[0].Type, 0))
					args[zero] = b.Const(args[zero].Type, 0)
					return b.Do(kernel.OpSelect, mask, args[1], args[2])
				})
			}
		}
	}
}

func (m machine) testConversions() {
	convert := func(op kernel.Op, from, to tensor.DType) {
		m.checkLanewise(edgeRows([]tensor.DType{from}), to, func(b builder, args []value) value {
			x := args[0]
			if op == kernel.OpConvertInRange {
				x = b.Do(kernel.OpSmaller, b.Do(kernel.OpLarger, x, b.Float(x.Type, -1e9)), b.Float(x.Type, 1e9))
			}
			return b.Convert(op, x, kernel.ElemOf(to))
		})
	}
	for _, from := range numberTypes {
		for _, to := range numberTypes {
			convert(kernel.OpConvert, from, to)
			convert(kernel.OpConvertU, from, to)
			if from.Bits() == to.Bits() {
				convert(kernel.OpBitcast, from, to)
			}
			if from.IsFloat() && to.IsInteger() {
				convert(kernel.OpConvertInRange, from, to)
			}
		}
	}
	convert(kernel.OpHalfToFloat, tensor.U16, tensor.F32)
	convert(kernel.OpFloatToHalf, tensor.F32, tensor.U16)
	// Storage narrows and widens by itself.
	for _, dtype := range tensor.DTypes() {
		if wide := map[kernel.Elem]tensor.DType{kernel.I32: tensor.I32, kernel.F32: tensor.F32}[kernel.ElemOf(dtype)]; wide.Valid() {
			convert(kernel.OpConvert, dtype, wide)
			convert(kernel.OpConvert, wide, dtype)
		}
	}
}

func (m machine) testOpsAcrossLanes() {
	r := rand.New(rand.NewPCG(3, 4))
	for _, dtype := range slices.Concat(numberTypes, boolType) {
		inputs := []kerneltest.Column{kerneltest.Random(r, dtype, 16*m.lanes())}
		two := []kerneltest.Column{inputs[0], kerneltest.Random(r, dtype, 16*m.lanes())}
		for distance := 1; distance < m.lanes(); distance *= 2 {
			for _, op := range []kernel.Op{kernel.OpEvenRuns, kernel.OpOddRuns} {
				m.checkLanewise(two, dtype, func(b builder, args []value) value {
					return b.Emit(op, args[0].Type, int64(min(distance, args[0].Type.Lanes/2)), args...)
				})
			}
			m.checkLanewise(inputs, dtype, func(b builder, args []value) value {
				return b.Emit(kernel.OpSwapLanes, args[0].Type, int64(min(distance, args[0].Type.Lanes/2)), args[0])
			})
		}
		if !dtype.IsInteger() {
			continue
		}
		m.checkLanewise(inputs, dtype, func(b builder, args []value) value {
			x := args[0]
			rare := b.Do(kernel.OpLt, b.Const(x.Type, 1<<(dtype.Bits()-6)), x)
			// Not sets the bits of a mask register that are past its lanes.
			found := b.Emit(kernel.OpAnyLane, kernel.Type{}, 0, b.Do(kernel.OpXor, b.Do(kernel.OpNot, rare), b.Do(kernel.OpEq, x, x)))
			first := b.Do(kernel.OpMax, b.Emit(kernel.OpFirstLane, kernel.Type{}, 0, x), b.Int(-1000))
			return b.Add(b.Emit(kernel.OpIota, x.Type, 0), b.Emit(kernel.OpSplat, x.Type, 0, b.Add(first, found)))
		})
	}
}

// Each access reaches the last element before a guard page.
func (m machine) testLoadsAndStoresOfEveryCount() {
	for _, dtype := range tensor.DTypes() {
		for _, lanes := range m.laneCounts(dtype.Bits()) {
			for count := 1; count <= lanes; count++ {
				m.checkAccesses(dtype, lanes, int64(count))
			}
		}
	}
}

func (m machine) checkAccesses(dtype tensor.DType, lanes int, count int64) {
	const stride = 3
	length := 4 * m.lanes()
	r := rand.New(rand.NewPCG(uint64(dtype), uint64(count)))
	columns := []kerneltest.Column{kerneltest.Random(r, dtype, length)}
	b := kernel.NewBuilder()
	source := kernel.Buffer{DType: dtype}
	for _, n := range []value{b.Int(count), b.Size(0)} {
		last := b.Int(int64(length - 1))
		tail := b.Sub(b.Int(int64(length)), n)
		loaded := []value{b.Load(source, lanes, tail, n), b.LoadSplat(source, lanes, last)}
		for _, step := range []value{b.Int(stride), b.Size(1)} {
			first := b.Sub(last, b.Mul(b.Sub(n, b.Int(1)), step))
			loaded = append(loaded, b.LoadStrided(source, lanes, first, n, step), b.LoadStrided(source, lanes, last, n, b.Sub(b.Int(0), step)))
		}
		for _, elem := range []kernel.Elem{kernel.I32, kernel.I64} {
			if t := (kernel.Type{Elem: elem, Lanes: lanes}); lanes <= m.target.Machine.Lanes(elem.Bits()) {
				loaded = append(loaded, b.Gather(source, b.Int(int64(length/2)), n, scatteredOffsets(b, t, n, length)))
			}
		}
		for _, v := range loaded {
			b.Store(kernel.Buffer{Slot: len(columns), DType: dtype}, tail, n, v)
			columns = append(columns, kerneltest.Random(r, dtype, length))
		}
	}
	m.check(b.Finish(len(columns), 2), []int64{count, stride}, columns...)
}

// scatteredOffsets lie either side of the middle of length elements, the first at the very end. Unused lanes point far outside.
func scatteredOffsets(b builder, t kernel.Type, count value, length int) value {
	lane := b.Emit(kernel.OpIota, t, 0)
	back := b.Do(kernel.OpAnd, b.Mul(lane, b.Const(t, 13)), b.Const(t, int64(length-1)))
	inUse := b.Do(kernel.OpLt, lane, b.Emit(kernel.OpSplat, t, 0, count))
	return b.Do(kernel.OpSelect, inUse, b.Sub(b.Const(t, int64(length/2-1)), back), b.Const(t, math.MaxInt32))
}

func (m machine) testOffsetsPast32Bits() {
	lanes, n := m.lanes(), int64(m.lanes())
	for _, huge := range []int64{1<<28 - 1, 1 << 28, 1 << 29, -1 << 29, 1 << 40} {
		b := kernel.NewBuilder()
		in, out := kernel.Buffer{DType: tensor.F32}, kernel.Buffer{Slot: 1, DType: tensor.F32}
		b.Loop(b.Int(0), b.Int(2*n), n, func(i value) {
			at := b.Add(b.Add(b.Size(0), i), b.Int(huge))
			b.Prefetch(in, b.Add(i, b.Int(huge)))
			b.Store(out, at, b.Int(n-1), b.LoadStrided(in, lanes, at, b.Int(n), b.Int(2)))
			b.Store(out, b.Add(at, b.Int(n-1)), b.Int(1), b.LoadStrided(in, lanes, at, b.Size(1), b.Int(huge)))
			wide := kernel.Type{Elem: kernel.I64, Lanes: lanes / 2}
			far := b.Add(b.Emit(kernel.OpIota, wide, 0), b.Const(wide, huge))
			b.Store(out, b.Add(at, b.Int(n/2)), b.Int(1), b.Gather(in, b.Add(b.Size(0), i), b.Int(n/2), far))
		})
		m.check(b.Finish(2, 2), []int64{-huge, 1}, kerneltest.Random(rand.New(rand.NewPCG(5, 6)), tensor.F32, 3*lanes-1), zeros(tensor.F32, 2*lanes))
	}
}

func (m machine) testIndexOps() {
	all := kerneltest.Edges(tensor.I64)
	all.Bits = append(all.Bits, 4, 5, 9, 10, 641, math.MaxInt64-1)
	notNegative := kerneltest.Column{DType: tensor.I64, Bits: slices.DeleteFunc(slices.Clone(all.Bits), func(n uint64) bool { return int64(n) < 0 })}
	for _, op := range []kernel.Op{kernel.OpDiv, kernel.OpRem} {
		m.checkIndexOp(notNegative, func(b builder, x, y value) value { return b.Do(op, x, y) })
	}
	for _, op := range []kernel.Op{kernel.OpAdd, kernel.OpSub, kernel.OpMul, kernel.OpMin, kernel.OpMax} {
		m.checkIndexOp(all, func(b builder, x, y value) value { return b.Do(op, x, y) })
	}
	if !m.target.Machine.Interpreted {
		m.checkIndexOp(all, func(b builder, x, y value) value {
			return b.Add(b.Do(kernel.OpLowestBit, x), b.Do(kernel.OpDropLowestBit, y))
		})
	}
	for _, op := range []kernel.Op{kernel.OpEq, kernel.OpNe, kernel.OpLt, kernel.OpLe} {
		m.checkIndexOp(all, func(b builder, x, y value) value {
			cond := b.Do(op, x, y)
			branched := b.If(cond, func() []value { return []value{b.Int(2)} }, func() []value { return []value{y} })
			return b.Add(b.Add(cond, branched[0]), b.Do(kernel.OpSelect, cond, x, b.Int(8)))
		})
	}
}

// checkIndexOp applies f to all pairs of the operands, with each a constant in turn.
func (m machine) checkIndexOp(operands kerneltest.Column, f func(b builder, x, y value) value) {
	b := kernel.NewBuilder()
	t, n := kernel.Type{Elem: kernel.I64, Lanes: m.laneCounts(64)[0]}, int64(len(operands.Bits))
	read := func(i value) value {
		return b.Emit(kernel.OpFirstLane, kernel.Type{}, 0, b.LoadSplat(kernel.Buffer{DType: tensor.I64}, t.Lanes, i))
	}
	b.Loop(b.Int(0), b.Int(n), 1, func(i value) {
		x := read(i)
		for j, bits := range operands.Bits {
			c := b.Int(int64(bits))
			for k, result := range []value{f(b, x, read(b.Int(int64(j)))), f(b, x, c), f(b, c, x)} {
				at := b.Add(b.Mul(i, b.Int(3*n)), b.Int(int64(3*j+k)))
				b.Store(kernel.Buffer{Slot: 1, DType: tensor.I64}, at, b.Int(1), b.Emit(kernel.OpSplat, t, 0, result))
			}
		}
	})
	m.check(b.Finish(2, 0), nil, operands, zeros(tensor.I64, int(3*n*n)))
}
