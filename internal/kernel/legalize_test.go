package kernel_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	integers = []tensor.DType{tensor.I32, tensor.I64}
	floats   = []tensor.DType{tensor.F32, tensor.F64}
	numbers  = slices.Concat(integers, floats)
)

// isBase is the list in Legalize's comment.
func isBase(in *kernel.Instr) bool {
	if !in.Op.IsPure() {
		return in.Op != kernel.OpLoadStrided && in.Op != kernel.OpGather && !slices.Contains([]tensor.DType{tensor.Bool, tensor.F16, tensor.BF16}, in.Buffer.DType)
	}
	if len(in.Args) == 0 || in.Args[0].Type.Elem == kernel.Index {
		return true
	}
	from, to := in.Args[0].Type.Elem, in.Results[0].Type.Elem
	switch in.Op {
	case kernel.OpFirstLane, kernel.OpAdd, kernel.OpSub, kernel.OpAnd, kernel.OpOr, kernel.OpXor, kernel.OpEq, kernel.OpLt, kernel.OpShl, kernel.OpShrU, kernel.OpMulWideU, kernel.OpSmaller, kernel.OpLarger,
		kernel.OpSqrt, kernel.OpFloor, kernel.OpCeil, kernel.OpTrunc, kernel.OpRoundEven, kernel.OpBitcast, kernel.OpHalfToFloat, kernel.OpFloatToHalf:
		return true
	case kernel.OpMul, kernel.OpShr:
		return from != kernel.I64
	case kernel.OpDiv:
		return from.IsFloat()
	case kernel.OpSelect, kernel.OpSwapLanes:
		return to != kernel.Mask
	case kernel.OpConvert:
		return from == kernel.I32 || from.IsFloat() == to.IsFloat()
	}
	return in.Op == kernel.OpConvertInRange && to == kernel.I32
}

func hasWideLanes(k *kernel.Kernel) (wide bool) {
	k.Body.Walk(func(in *kernel.Instr) {
		wide = wide || slices.ContainsFunc(in.Results, func(v *kernel.Value) bool { return v.Type.Elem == kernel.I64 || v.Type.Elem == kernel.F64 })
	})
	return wide
}

// checkExpansion compares k with what it becomes on a target with base ops only,
// and on one that has FMA too.
func checkExpansion(t *testing.T, k *kernel.Kernel, output tensor.DType, inputs ...kerneltest.Column) {
	t.Helper()
	want := kerneltest.Run(t, k, output, inputs...)
	for _, has := range []func(*kernel.Instr) bool{isBase, func(in *kernel.Instr) bool { return isBase(in) || in.Op == kernel.OpFMA }} {
		legal := kernel.Legalize(k, has)
		if kernel.Legalize(legal, has) != legal || hasWideLanes(legal) && !hasWideLanes(k) {
			t.Fatalf("still not legal:\n%s", legal)
		}
		got := kerneltest.Run(t, legal, output, inputs...)
		for i := range want.Bits {
			if !got.SameAt(want, i) {
				t.Fatalf("%#x gives %#x, want %#x, from\n%s", kerneltest.Row(inputs, i), got.Bits[i], want.Bits[i], k)
			}
		}
	}
}

func checkOverEdges(t *testing.T, types []tensor.DType, output tensor.DType, body kerneltest.Body) {
	t.Helper()
	r := rand.New(rand.NewPCG(1, 2))
	var inputs []kerneltest.Column
	for _, dtype := range types {
		inputs = append(inputs, kerneltest.Edges(dtype))
	}
	inputs = kerneltest.Cross(inputs...)
	for i, dtype := range types {
		inputs[i].Bits = append(inputs[i].Bits, kerneltest.Random(r, dtype, 5001).Bits...)
	}
	checkExpansion(t, kerneltest.Lanewise(8, types, output, body), output, inputs...)
}

func TestExpandedArithmetic(t *testing.T) {
	for _, group := range []struct {
		ops   []kernel.Op
		arity int
		types []tensor.DType
	}{
		{[]kernel.Op{kernel.OpNeg, kernel.OpAbs, kernel.OpNot}, 1, numbers},
		{[]kernel.Op{kernel.OpMin, kernel.OpMax, kernel.OpNe, kernel.OpLe}, 2, numbers},
		{[]kernel.Op{kernel.OpMul, kernel.OpDiv, kernel.OpRem, kernel.OpDivU, kernel.OpRemU, kernel.OpMinU, kernel.OpMaxU, kernel.OpShr, kernel.OpLtU, kernel.OpLeU}, 2, integers},
		{[]kernel.Op{kernel.OpWidenPair}, 1, []tensor.DType{tensor.I32}},
		{[]kernel.Op{kernel.OpJoinPair, kernel.OpDotPairs, kernel.OpAddPairs, kernel.OpMulPairs, kernel.OpDotBytePairs}, 2, []tensor.DType{tensor.I32}},
		{[]kernel.Op{kernel.OpDotQuads}, 3, []tensor.DType{tensor.I32}},
		{[]kernel.Op{kernel.OpNot}, 1, []tensor.DType{tensor.Bool}},
		{[]kernel.Op{kernel.OpSelect}, 3, []tensor.DType{tensor.Bool}},
	} {
		for _, op := range group.ops {
			for _, dtype := range group.types {
				t.Run(fmt.Sprint(op, " ", dtype), func(t *testing.T) {
					output := dtype
					if op.IsComparison() {
						output = tensor.Bool
					}
					checkOverEdges(t, slices.Repeat([]tensor.DType{dtype}, group.arity), output,
						func(b *kernel.Builder, args []*kernel.Value) *kernel.Value { return b.Do(op, args...) })
				})
			}
		}
	}
}

func TestExpandedMinAndMaxWithAConstant(t *testing.T) {
	for _, dtype := range floats {
		edges := kerneltest.Edges(dtype)
		for _, bits := range edges.Bits {
			for _, op := range []kernel.Op{kernel.OpMin, kernel.OpMax} {
				for side := range 2 {
					k := kerneltest.Lanewise(4, []tensor.DType{dtype}, dtype, func(b *kernel.Builder, args []*kernel.Value) *kernel.Value {
						return b.Do(op, slices.Insert(args, side, b.Const(args[0].Type, int64(bits)))...)
					})
					checkExpansion(t, k, dtype, edges)
				}
			}
		}
	}
}

func TestExpandedConversions(t *testing.T) {
	for _, op := range []kernel.Op{kernel.OpConvert, kernel.OpConvertU} {
		for _, from := range numbers {
			for _, to := range numbers {
				checkOverEdges(t, []tensor.DType{from}, to,
					func(b *kernel.Builder, args []*kernel.Value) *kernel.Value {
						return b.Convert(op, args[0], kernel.ElemOf(to))
					})
			}
		}
	}
}

func TestExpandedLoadsAndStores(t *testing.T) {
	same := func(_ *kernel.Builder, args []*kernel.Value) *kernel.Value { return args[0] }
	checkOverEdges(t, []tensor.DType{tensor.Bool}, tensor.Bool, same)
	for _, half := range []tensor.DType{tensor.F16, tensor.BF16} {
		checkOverEdges(t, []tensor.DType{half}, tensor.F32, same)
		checkOverEdges(t, []tensor.DType{tensor.F32}, half, same)
	}
}

func TestExpandedStridedLoads(t *testing.T) {
	const lanes, rows = 8, 15
	for _, dtype := range tensor.DTypes() {
		input := kerneltest.Random(rand.New(rand.NewPCG(3, 4)), dtype, rows)
		for count := int64(1); count <= lanes; count++ {
			b := kernel.NewBuilder()
			source, output := kernel.Buffer{DType: dtype}, kernel.Buffer{Slot: 1, DType: dtype}
			// Both loads end at an end of the buffer, so a lane too many is caught.
			b.Store(output, b.Int(0), b.Int(count), b.LoadStrided(source, lanes, b.Int(rows+1-2*count), b.Int(count), b.Int(2)))
			unknown := b.Sub(b.Size(0), b.Int(rows-count))
			b.Store(output, b.Int(rows-count), unknown, b.LoadStrided(source, lanes, b.Int(count-1), unknown, b.Int(-1)))
			checkExpansion(t, b.Finish(2, 1), dtype, input)
		}
	}
}

func TestExpandedOpsAcrossMasks(t *testing.T) {
	const lanes = 8
	everyMask := kerneltest.Column{DType: tensor.Bool}
	for i := range lanes << lanes {
		everyMask.Bits = append(everyMask.Bits, uint64(i/lanes>>(i%lanes)&1))
	}
	check := func(body kerneltest.Body) {
		checkExpansion(t, kerneltest.Lanewise(lanes, []tensor.DType{tensor.Bool}, tensor.Bool, body), tensor.Bool, everyMask)
	}
	for _, distance := range []int64{1, 2, 4} {
		check(func(b *kernel.Builder, args []*kernel.Value) *kernel.Value {
			return b.Emit(kernel.OpSwapLanes, args[0].Type, distance, args[0])
		})
	}
	check(func(b *kernel.Builder, args []*kernel.Value) *kernel.Value {
		return b.If(b.Emit(kernel.OpAnyLane, kernel.Type{}, 0, args[0]),
			func() []*kernel.Value { return []*kernel.Value{b.Do(kernel.OpNot, args[0])} }, func() []*kernel.Value { return args })[0]
	})
}

func TestExpandedFMA(t *testing.T) {
	small := kerneltest.Floats(tensor.F32, -3, 0, 0.5, 7)
	k := kerneltest.Lanewise(8, slices.Repeat([]tensor.DType{tensor.F32}, 3), tensor.F32,
		func(b *kernel.Builder, args []*kernel.Value) *kernel.Value { return b.Do(kernel.OpFMA, args...) })
	checkExpansion(t, k, tensor.F32, kerneltest.Cross(small, small, small)...)
}
