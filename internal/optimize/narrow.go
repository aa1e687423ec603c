package optimize

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/minifloat"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxWaitingRows is the most rows with which a product still waits for its weights.
const maxWaitingRows = 16

// Narrow stores a product's f32 weights in 16 bits if that changes none of them, as in any
// model that was published so, and if the product may have so few rows that reading
// them sets its pace. It overwrites weights, and so takes only those that the compiler owns.
func Narrow(f *graph.Func, machine target.Machine, owns func(*tensor.Tensor) bool) error {
	narrowed := map[*tensor.Tensor]*tensor.Tensor{}
	for t, wanted := range streamedWeights(f, machine) {
		if wanted && owns(t) {
			if narrow := narrowInPlace(t); narrow != nil {
				narrowed[t] = narrow
			}
		}
	}
	if len(narrowed) == 0 {
		return nil
	}
	return f.Rewrite(func(b *graph.Builder, n *graph.Node, args []*graph.Value) []*graph.Value {
		if narrow := narrowed[n.Tensor]; narrow != nil {
			return []*graph.Value{b.Convert(b.Constant(narrow), tensor.F32)}
		}
		return b.Copy(n, args)
	})
}

// streamedWeights tells for the f32 weights of each product whether all that read them gain from fewer bytes.
func streamedWeights(f *graph.Func, machine target.Machine) map[*tensor.Tensor]bool {
	guarded, wanted := map[*graph.Value]bool{}, map[*tensor.Tensor]bool{}
	for _, n := range slices.Backward(f.Nodes) {
		if n.Op == graph.OpSelect {
			guarded[n.Args[1]] = true
		}
		if n.Op != graph.OpPackedDot || n.Args[1].DType != tensor.F32 || n.Args[1].From(graph.OpConstant) == nil {
			continue
		}
		t, result := n.Args[1].Node.Tensor, n.Results[0]
		others, seen := wanted[t]
		wanted[t] = (others || !seen) && n.Batch == 0 && !guarded[result] && comesFromAfar(n.Args[1], machine) &&
			result.Shape[:result.Rank()-1].Count().Smallest() <= maxWaitingRows
	}
	return wanted
}

// comesFromAfar reports whether weights are too many to stay in a core's own caches.
func comesFromAfar(weights *graph.Value, machine target.Machine) bool {
	return !machine.Interpreted && byteSize(weights) > int64(machine.L2Bytes/2)
}

// narrowInPlace returns the same numbers in the first half of t's memory, or nil if they need all of it.
func narrowInPlace(t *tensor.Tensor) *tensor.Tensor {
	data, _ := tensor.Data[float32](t)
	bytes, dtype := t.Bytes(), tensor.BF16
	switch {
	case !slices.ContainsFunc(data, func(x float32) bool { return uint16(math.Float32bits(x)) != 0 }):
		for i, x := range data {
			binary.NativeEndian.PutUint16(bytes[2*i:], uint16(math.Float32bits(x)>>16))
		}
	case !slices.ContainsFunc(data, func(x float32) bool { _, exact := halfOf(x); return !exact }):
		dtype = tensor.F16
		for i, x := range data {
			half, _ := halfOf(x)
			binary.NativeEndian.PutUint16(bytes[2*i:], half)
		}
	default:
		return nil
	}
	narrow, _ := tensor.FromBytes(dtype, bytes[:len(bytes)/2], t.Shape()...) // cannot fail: half as wide in half the bytes
	return narrow
}

// halfOf returns the bits of the f16 that equals x, if there is one.
func halfOf(x float32) (half uint16, exact bool) {
	const dropped, rebias, leastNormal, overflow = 13, (127 - 15) << 23, 1 << 23, 31 << 23
	if m := magnitudeBits(x) - rebias; m >= leastNormal && m < overflow {
		return uint16(math.Float32bits(x)>>31<<15 | m>>dropped), m%(1<<dropped) == 0
	}
	bits := halfFormat.Encode(float64(x))
	return uint16(bits), halfFormat.Decode(bits) == float64(x)
}

var halfFormat = minifloat.Named("f16")
