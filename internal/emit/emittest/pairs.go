package emittest

import (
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
