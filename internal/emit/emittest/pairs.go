package emittest

import (
	"math"
	"math/rand/v2"

	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/tensor"
)

// An emitter may read a pair with one load, but only if its halves are neighbours in that order.
func (m machine) testPairsFromMemory() {
	r, lanes := rand.New(rand.NewPCG(7, 8)), m.lanes()
	left, right := kernel.Buffer{DType: tensor.I16}, kernel.Buffer{Slot: 1, DType: tensor.U16}
	for _, apart := range []int64{1, -1, 2} {
		for _, count := range []int{lanes, lanes - 1} {
			b := kernel.NewBuilder()
			for i, at := range []value{b.Int(2), b.Size(0)} {
				pair := b.Do(kernel.OpJoinPair, b.LoadSplat(left, lanes, at), b.LoadSplat(left, lanes, b.Add(at, b.Int(apart))))
				bytes := b.Do(kernel.OpWidenPair, b.Load(right, lanes, b.Int(0), b.Int(int64(count))))
				b.Store(kernel.Buffer{Slot: 2, DType: tensor.I32}, b.Int(int64(i*lanes)), b.Int(int64(count)), b.Do(kernel.OpDotPairs, pair, bytes))
			}
			m.check(b.Finish(3, 1), []int64{2},
				kerneltest.Random(r, tensor.I16, 3+int(max(apart, 0))), kerneltest.Random(r, tensor.U16, count), zeros(tensor.I32, 2*lanes))
		}
	}
}

// testWords multiplies quads, which may be one load, and pairs of bf16. It uses each sum twice, since some instructions overwrite it.
func (m machine) testWords() {
	r, lanes := rand.New(rand.NewPCG(9, 10)), m.lanes()
	load := func(b builder, slot int, dtype tensor.DType) value {
		return b.Load(kernel.Buffer{Slot: slot, DType: dtype}, lanes, b.Int(0), b.Int(int64(lanes)))
	}
	twice := func(b builder, op kernel.Op, x, y value, dtype tensor.DType) {
		sum := load(b, 2, dtype)
		total := b.Add(b.Do(op, x, y, sum), b.Do(op, load(b, 1, tensor.I32), load(b, 1, tensor.I32), sum))
		b.Store(kernel.Buffer{Slot: 2, DType: dtype}, b.Int(0), b.Int(int64(lanes)), total)
	}
	for _, order := range [][]int64{{0, 1, 2, 3}, {0, 1, 3, 2}, {0, 1, 2, 0}} {
		b := kernel.NewBuilder()
		var parts []value
		for _, i := range order {
			parts = append(parts, b.LoadSplat(kernel.Buffer{DType: tensor.U8}, lanes, b.Add(b.Size(0), b.Int(i))))
		}
		twice(b, kernel.OpDotQuads, b.Do(kernel.OpJoinQuad, parts...), load(b, 1, tensor.I32), tensor.I32)
		m.check(b.Finish(3, 1), []int64{1}, kerneltest.Random(r, tensor.U8, 5), kerneltest.Random(r, tensor.I32, lanes), kerneltest.Random(r, tensor.I32, lanes))
	}

	const signAndFraction, one = 0x807f_807f, 0x3f80_3f80 // so the factors are far from denormal, and all sums exact
	b, left, right := kernel.NewBuilder(), kerneltest.Random(r, tensor.I32, lanes), kerneltest.Random(r, tensor.I32, lanes)
	sums := zeros(tensor.F32, lanes)
	for i := range lanes {
		left.Bits[i], right.Bits[i] = r.Uint64()&signAndFraction|one, r.Uint64()&signAndFraction|one
		sums.Bits[i] = uint64(math.Float32bits(float32(i)))
	}
	twice(b, kernel.OpDotBFloats, load(b, 0, tensor.I32), load(b, 1, tensor.I32), tensor.F32)
	m.check(b.Finish(3, 0), nil, left, right, sums)
}
