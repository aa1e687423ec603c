package tflite

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// lookUp applies a function to codes of up to 16 bits, through a table of all its values.
func (n *node) lookUp(codes *graph.Value, to tensor.DType, f func(code int64) int64) *graph.Value {
	low, high := codeRange(codes.DType)
	values := make([]int64, high-low+1)
	for i := range values {
		values[i] = f(low + int64(i))
	}
	table := nn.ListOf(n.Builder, to, values)
	if codes.DType.Size() == 1 {
		return n.LookUp(codes, table)
	}
	index := n.WithNumber(graph.OpAnd, n.plus(n.Convert(codes, tensor.I32), -low), float64(high-low)) // the mask spares a check
	return n.Take(table, index, 0)
}

// interpolate applies f to i16 codes, in i32, by LiteRT's table of 512 straight pieces.
// The intervals are what the whole range stands for.
func (n *node) interpolate(codes *graph.Value, f func(float64) float64, from, to interval) *graph.Value {
	const pieces, pieceBits = 512, 7
	step, unit := float32(from.high-from.low)/pieces, 65536/float32(to.high-to.low)
	at := func(i int, part float32) float64 {
		y := float32(f(float64(float32(from.low) + float32(float32(i)*step) + float32(part*step))))
		if math.IsNaN(float64(y)) || math.IsInf(float64(y), 0) {
			if y = float32(to.low); f(from.high) < f(from.high/2) { // a pole
				y = float32(to.high)
			}
		}
		return float64(y * unit)
	}
	points := make([]int64, pieces+1)
	for i := range points {
		point := math.Round(at(i, 0))
		if i < pieces { // the error at the piece's middle is shared with its start
			point -= math.Round((math.Round(float64(float32(at(i+1, 0)+point))/2) - math.Round(at(i, 0.5))) / 2)
		}
		points[i] = int64(min(max(point, math.MinInt16), math.MaxInt16))
	}
	return n.WithNumber(graph.OpShr, n.plus(n.LookUpBetween(codes, nn.ListOf(n.Builder, tensor.I32, points)), 1<<(pieceBits-1)), pieceBits)
}

// interpolatedIn16Bits is a rule that interpolates f for i16 codes.
func interpolatedIn16Bits(f func(float64) float64, otherwise rule) rule {
	return func(n *node) []*graph.Value {
		if !n.isIn16Bits() {
			return otherwise(n)
		}
		covered := func(x *operand) interval {
			return interval{float64(n.scale(x) * float32(math.MinInt16-n.zero(x))), float64(n.scale(x) * float32(math.MaxInt16-n.zero(x)))}
		}
		return []*graph.Value{n.asOutput(n.interpolate(n.in(0), f, covered(n.operand(0)), covered(n.output())))}
	}
}

func (n *node) isIn16Bits() bool {
	return n.isInteger(0) && n.in(0).DType == tensor.I16 && n.output().dtype() == tensor.I16 && n.zero(n.output()) == 0
}

func (n *node) narrow(x *graph.Value) *graph.Value {
	return n.Convert(n.Clamp(x, math.MinInt16, math.MaxInt16), tensor.I16)
}

// sigmoidUnit is the step of the argument of tabledLogistic and tabledTanh.
const sigmoidUnit = 1.0 / (3 << 12)

// sigmoidIn16Bits is a rule that applies f to i16 codes, to give fractions.
func sigmoidIn16Bits(f func(int64) int64, otherwise rule) rule {
	return func(n *node) []*graph.Value {
		if !n.isIn16Bits() || n.zero(n.operand(0)) != 0 || math.Abs(math.Log2(float64(n.scale(n.output())))+15) > 1e-3 {
			return otherwise(n)
		}
		factor, shift := min(float64(n.scale(n.operand(0)))/sigmoidUnit, math.MaxInt32), 0
		for ; factor <= math.MaxInt16/2.0 && shift <= 30; shift++ {
			factor *= 2
		}
		return []*graph.Value{n.lookUp(n.in(0), tensor.I16, func(code int64) int64 { return f((code*int64(factor) + 1<<shift>>1) >> shift) })}
	}
}

// sigmoidBetween gives 2^(16+bits) times the logistic function of x/(24 * 2^bits), from 255 straight pieces.
func sigmoidBetween(x int64, bits int) int64 {
	at := func(piece float64) float64 { return 65536 / (1 + math.Exp(-piece/24)) }
	point := func(piece int64) int64 {
		p := float64(min(piece, 255))
		return min(int64(math.Round(at(p)+(at(p+0.5)-(at(p)+at(p+1))/2)/2)), math.MaxUint16)
	}
	piece := x >> bits
	return point(piece)<<bits + x&(1<<bits-1)*(point(piece+1)-point(piece))
}

func tabledLogistic(x int64) int64 {
	if x < 0 {
		return (1<<25 - sigmoidBetween(-x, 9) + 1<<9 - 1) >> 10
	}
	return saturate16((sigmoidBetween(x, 9) + 1<<9) >> 10)
}

func tabledTanh(x int64) int64 {
	if x < 0 {
		return -tabledTanh(-x)
	}
	return (sigmoidBetween(x, 8) - 1<<23 + 1<<7) >> 8
}
