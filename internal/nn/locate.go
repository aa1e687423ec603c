package nn

import (
	"maps"
	"math"
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A key is an integer that orders as the f32 or f64 that it stands for does.
// Both zeros have the key 0, negating a number negates its key, and NaN has the lowest.

func keyType(float tensor.DType) tensor.DType {
	if float == tensor.F64 {
		return tensor.I64
	}
	return tensor.I32
}

func nanKey(float tensor.DType) int64 { return -1 << (float.Bits() - 1) }

// keyAtMost returns the key of the largest number of a type that does not exceed x.
func keyAtMost(float tensor.DType, x float64) int64 {
	if math.IsNaN(x) {
		return nanKey(float)
	}
	key, nearest := int64(math.Float64bits(math.Abs(x))), x
	if float == tensor.F32 {
		key, nearest = int64(math.Float32bits(float32(math.Abs(x)))), float64(float32(x))
	}
	if x < 0 {
		key = -key
	}
	if nearest > x {
		key--
	}
	return key
}

func (b Builder) keysOf(x *graph.Value) *graph.Value {
	magnitude := b.Bitcast(b.Apply(graph.OpAbs, x), keyType(x.DType))
	key := b.Apply(graph.OpSelect, b.isNegative(x), b.Apply(graph.OpNeg, magnitude), magnitude)
	return b.Apply(graph.OpSelect, b.IsNaN(x), b.Fill(b.Integer(key.DType, nanKey(x.DType)), x.Shape), key)
}

// Locate returns the last position in a list of each element of x, as i32, or else
// the list's length. Both hold floats, of which NaN matches NaN, or both integers.
func (b Builder) Locate(x *graph.Value, list *tensor.Tensor) *graph.Value {
	if x.DType.IsFloat() != list.DType().IsFloat() {
		b.Failf("cannot look for %s among %s", x.DType, list.DType())
	}
	keyAt := list.Int
	if x = b.Widen(x); x.DType.IsFloat() {
		if list.DType() == tensor.F64 {
			x = b.Convert(x, tensor.F64)
		}
		float := x.DType
		x, keyAt = b.keysOf(x), func(i int) int64 { return keyAtMost(float, list.Float(i)) }
	} else {
		x = b.Convert(x, tensor.I64)
	}
	positions := map[int64]int{}
	for i := range list.Len() {
		positions[keyAt(i)] = i
	}
	absent := b.Fill(b.Integer(tensor.I32, int64(list.Len())), x.Shape)
	if len(positions) == 0 {
		return absent
	}
	keys := slices.Sorted(maps.Keys(positions))
	found := make([]int, len(keys))
	for i, key := range keys {
		found[i] = positions[key]
	}
	table := ListOf(b, x.DType, keys)
	at := b.lastAtMost(table, len(keys), x)
	return b.Apply(graph.OpSelect, b.Apply(graph.OpEq, b.Gather(table, at), x), b.Gather(ListOf(b, tensor.I32, found), at), absent)
}

// lastAtMost searches a rising list by halves. It gives 0 where all of the list is larger.
func (b Builder) lastAtMost(list *graph.Value, length int, x *graph.Value) *graph.Value {
	at := b.Fill(b.Integer(tensor.I32, 0), x.Shape)
	for step := 1 << bits.Len(uint(length-1)) >> 1; step > 0; step /= 2 {
		next := b.Clamp(b.WithNumber(graph.OpAdd, at, float64(step)), 0, float64(length-1))
		at = b.Apply(graph.OpSelect, b.Apply(graph.OpLe, b.Gather(list, next), x), next, at)
	}
	return at
}
