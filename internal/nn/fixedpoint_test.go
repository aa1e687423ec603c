package nn

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// scaleInSteps rounds as the words of [Requantization] say.
func scaleInSteps(x int64, s FixedPoint, twice bool) int64 {
	x *= int64(s.Multiplier)
	if !twice || s.Shift <= 31 {
		return (x + 1<<(s.Shift-1)) >> s.Shift
	}
	return int64(math.Round(math.Ldexp(float64((x+1<<30)>>31), 31-s.Shift)))
}

func integers(t *testing.T, dtype tensor.DType, shape []int, f func(index []int) int64) *tensor.Tensor {
	t.Helper()
	x, err := tensor.New(dtype, shape...)
	if err != nil {
		t.Fatal(err)
	}
	for i, index := range indices(shape) {
		x.SetInt(i, f(index))
	}
	return x
}

func TestRequantize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10 * trials {
		from := []tensor.DType{tensor.I16, tensor.I32, tensor.I32, tensor.I64}[r.IntN(4)]
		q := Requantization{Axis: 1, RoundTwice: r.IntN(3) > 0, To: []tensor.DType{tensor.I8, tensor.U8, tensor.I16, tensor.I32}[r.IntN(4)]}
		limits, shape, least := boundsOfType(q.To), []int{48, 1 + r.IntN(3)}, []int{1, 20, 29, 33}[r.IntN(4)]
		q.Zero = []int64{0, max(limits.low, -200), r.Int64N(128)}[r.IntN(3)]
		if q.Limited = r.IntN(3) == 0; q.Limited {
			q.Low, q.High = q.Zero, 127
			limits = bounds{q.Low, q.High}
		}
		for range shape[1] {
			multiplier := []int32{1 << 30, 3 << 29, math.MaxInt32, r.Int32(), r.Int32N(1 << 15)}[r.IntN(5)]
			q.Scales = append(q.Scales, FixedPoint{multiplier, min(least+r.IntN(1+r.IntN(60)), maxShift)})
		}
		bits := min(from.Bits(), 32)
		x := integers(t, from, shape, func(index []int) int64 {
			if index[0] < 2 {
				return int64(index[0])<<bits - 1<<(bits-1) - int64(index[0])
			}
			return r.Int64() << 1 >> (64 - bits + r.IntN(bits))
		})
		want := integers(t, q.To, shape, func(index []int) int64 {
			return min(max(scaleInSteps(int64(at(x, index...)), q.Scales[index[1]], q.RoundTwice)+q.Zero, limits.low), limits.high)
		})
		check(t, want, func(b Builder, args []*graph.Value) *graph.Value { return b.Requantize(args[0], q) }, x)
	}
}

func TestRoundingOnceAndTwiceDiffer(t *testing.T) {
	one := func(n int64) *tensor.Tensor { return integers(t, tensor.I32, []int{1}, func([]int) int64 { return n }) }
	for twice, want := range map[bool]int64{false: 11, true: 12} {
		q := Requantization{Scales: []FixedPoint{{1583594044, 31 + 9}}, RoundTwice: twice, To: tensor.I32}
		check(t, one(want), func(b Builder, args []*graph.Value) *graph.Value { return b.Requantize(args[0], q) }, one(7984))
	}
}

func TestLayersRequantizeIn32Bits(t *testing.T) {
	b := Builder{graph.NewBuilder()}
	codes := b.Centre(b.Param(graph.Type{DType: tensor.I8, Shape: dim.Shape{dim.Const(4), dim.Const(4)}}), nil)
	scales := []FixedPoint{FixedPointOf(1.5), FixedPointOf(0.3), FixedPointOf(1e-3), FixedPointOf(1e-9)}
	layer := b.Requantize(b.MatMul(codes, codes), Requantization{Scales: scales, Axis: 1, RoundTwice: true, To: tensor.I8, Zero: -128})
	residual := b.Requantize(b.withInteger(graph.OpShl, codes, 20), Requantization{Scales: []FixedPoint{FixedPointOf(0.5)}, RoundTwice: true, To: tensor.I32})
	sum := b.Apply(graph.OpAdd, residual, b.Requantize(b.withInteger(graph.OpShl, codes, 20), Requantization{Scales: scales[1:2], RoundTwice: true, To: tensor.I32}))
	added := b.Requantize(sum, Requantization{Scales: []FixedPoint{FixedPointOf(1e-6)}, RoundTwice: true, To: tensor.I8})
	for _, n := range b.Finish(layer, added).Nodes {
		if n.Results[0].DType == tensor.I64 || n.Op == graph.OpMul {
			t.Errorf("%s of %s takes more than the upper half of a product", n.Op, n.Results[0].Type)
		}
	}
}

func TestFixedPointOf(t *testing.T) {
	for scale, want := range map[float64]FixedPoint{
		0: {0, 31}, 1e-12: {0, 31}, 0.75: {3 << 29, 31}, 1 - 1e-12: {1 << 30, 30}, 1e12: {math.MaxInt32, 1},
	} {
		if got := FixedPointOf(scale); got != want {
			t.Errorf("%g: got %v, want %v", scale, got, want)
		}
	}
}

func TestLookUps(t *testing.T) {
	square := func(i int64) int64 { return i*i/8 - 20000 }
	list := func(dtype tensor.DType, numbers ...int64) *tensor.Tensor {
		return integers(t, dtype, []int{len(numbers)}, func(i []int) int64 { return numbers[i[0]] })
	}
	table := func(entries int) *tensor.Tensor {
		return integers(t, tensor.I16, []int{entries}, func(i []int) int64 { return square(int64(i[0])) })
	}
	check(t, list(tensor.I16, square(0), square(128), square(255)),
		func(b Builder, args []*graph.Value) *graph.Value { return b.LookUp(args[0], args[1]) }, list(tensor.I8, -128, 0, 127), table(256))
	check(t, list(tensor.I32, 128*square(0), 125*square(256)+3*square(257), square(511)+127*square(512)),
		func(b Builder, args []*graph.Value) *graph.Value { return b.LookUpBetween(args[0], args[1]) }, list(tensor.I16, -32768, 3, 32767), table(513))
}

func TestRequantizeWithDeadChannels(t *testing.T) {
	biases := []int64{5, 2e9, -2e9, 1 << 30}
	q := Requantization{Scales: []FixedPoint{FixedPointOf(0.01), FixedPointOf(3e-8), FixedPointOf(1e-12), FixedPointOf(0.6)}, RoundTwice: true, To: tensor.I8, Zero: 3}
	x := integers(t, tensor.I8, []int{256, len(biases)}, func(index []int) int64 { return int64(index[0] - 128) })
	want := integers(t, tensor.I8, []int{len(biases), 256}, func(index []int) int64 {
		return min(scaleInSteps(int64(index[1]-128)+biases[index[0]], q.Scales[index[0]], true)+q.Zero, 127)
	})
	check(t, want, func(b Builder, args []*graph.Value) *graph.Value {
		sums := b.ApplyFrom(graph.OpAdd, b.Centre(args[0], nil), ListOf(b, tensor.I32, biases), 1)
		if along := boundsAlong(b.Transpose(sums, []int{1, 0}), 0, len(biases)); along[0] != (bounds{-123, 132}) {
			t.Errorf("the bounds are %v", along)
		}
		return b.Requantize(b.Transpose(sums, []int{1, 0}), q)
	}, x)
}
