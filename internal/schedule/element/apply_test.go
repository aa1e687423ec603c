package element

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestEveryOpAndTypeAgainstTheReference(t *testing.T) {
	for _, op := range graph.Ops() {
		if !op.IsElementwise() {
			continue
		}
		valid := 0
		for _, from := range tensor.DTypes() {
			targets := []tensor.DType{tensor.Invalid}
			if op == graph.OpConvert || op == graph.OpBitcast {
				targets = tensor.DTypes()
			}
			inputs := operands(op, from)
			for _, to := range targets {
				if want, ok := evaluate(t, op, to, inputs); ok {
					valid++
					t.Run(fmt.Sprint(op, " ", from, " ", want.DType), func(t *testing.T) { check(t, op, inputs, want) })
				}
			}
		}
		if valid < 4 && (op != graph.OpMulHigh || valid != 1) {
			t.Errorf("%s was tested on %d types", op, valid)
		}
	}
}

func isApproximate(op graph.Op) bool { return functions[op] != nil || op == graph.OpPow }

func operands(op graph.Op, dtype tensor.DType) []kerneltest.Column {
	columns := slices.Repeat([]kerneltest.Column{kerneltest.Edges(dtype)}, op.Arity())
	if op == graph.OpSelect {
		columns[0] = kerneltest.Edges(tensor.Bool)
	}
	if dtype == tensor.F64 && isApproximate(op) {
		// Elsewhere the reference has the standard library's errors. Package vmath tests the whole range.
		moderate := kerneltest.Floats(dtype, 0, 0.3, -0.5, 1, -1, 2, -3, math.Inf(1), math.Inf(-1), math.NaN())
		return kerneltest.Cross(slices.Repeat([]kerneltest.Column{moderate}, op.Arity())...)
	}
	columns = kerneltest.Cross(columns...)
	r := rand.New(rand.NewPCG(1, 2))
	for i, c := range columns {
		columns[i].Bits = append(columns[i].Bits, kerneltest.Random(r, c.DType, 501).Bits...)
	}
	return columns
}

// evaluate asks the reference, unless the op does not take these types.
func evaluate(t *testing.T, op graph.Op, to tensor.DType, inputs []kerneltest.Column) (kerneltest.Column, bool) {
	t.Helper()
	b, fn := graph.NewBuilder(), &graph.Func{Outputs: []string{"result"}}
	var args []*graph.Value
	var tensors []*tensor.Tensor
	for i, c := range inputs {
		x, err := tensor.FromBytes(c.DType, c.Bytes(), len(c.Bits))
		if err != nil {
			t.Fatal(err)
		}
		tensors, args, fn.Inputs = append(tensors, x), append(args, b.Param(graph.TypeOf(x))), append(fn.Inputs, fmt.Sprint(i))
	}
	if graph.Catch(func() { fn.Block = b.Finish(b.Emit(op, graph.Attrs{DType: to}, args...)...) }) != nil {
		return kerneltest.Column{}, false
	}
	results, err := reference.Run(&graph.Module{Funcs: []*graph.Func{fn}}, fn, tensors)
	if err != nil {
		t.Fatal(err)
	}
	return kerneltest.FromBytes(results[0].DType(), results[0].Bytes()), true
}

// check stores whole lanes, as storing narrow elements would hide a missing wrap or rounding.
func check(t *testing.T, op graph.Op, inputs []kerneltest.Column, want kerneltest.Column) {
	var types []tensor.DType
	for _, c := range inputs {
		types = append(types, c.DType)
	}
	from, wide := types[len(types)-1], widened(want)
	k := kerneltest.Lanewise(lanes, types, wide.DType, func(b *kernel.Builder, args []*kernel.Value) *kernel.Value {
		return Apply(b, op, from, want.DType, args)
	})
	checkWidth(t, k, from, want.DType)
	got := kerneltest.Run(t, k, wide.DType, inputs...)
	for i := range got.Bits {
		switch {
		case got.SameAt(wide, i):
		case op == graph.OpBitcast && from == tensor.F16 && math.IsNaN(inputs[0].Float(i)) && widenedQuiet(want, i) == got.Bits[i]:
		case isApproximate(op) && isNear(want, i, got.Float(i)):
		default:
			t.Fatalf("%#x gives %#x, want %#x", kerneltest.Row(inputs, i), got.Bits[i], wide.Bits[i])
		}
	}
}

func widened(c kerneltest.Column) kerneltest.Column {
	wide := kerneltest.Column{DType: map[kernel.Elem]tensor.DType{
		kernel.Mask: tensor.Bool, kernel.I32: tensor.I32, kernel.I64: tensor.I64, kernel.F32: tensor.F32, kernel.F64: tensor.F64,
	}[kernel.ElemOf(c.DType)]}
	for _, bits := range c.Bits {
		wide.Bits = append(wide.Bits, uint64(kernel.Widen(c.DType, bits)))
	}
	return kerneltest.FromBytes(wide.DType, wide.Bytes())
}

// widenedQuiet returns the lane for element i with the bit set that makes an f16 NaN quiet.
func widenedQuiet(c kerneltest.Column, i int) uint64 {
	return uint64(uint32(kernel.Widen(c.DType, c.Bits[i]|1<<9)))
}

// isNear reports whether got is a value of want's type within 3 steps of element i, or 1 for a 16-bit type.
func isNear(want kerneltest.Column, i int, got float64) bool {
	steps := uint64(3)
	if want.DType.Bits() == 16 {
		steps = 1
	}
	narrow := kerneltest.Floats(want.DType, got)
	return narrow.Float(0) == got && max(narrow.Bits[0], want.Bits[i])-min(narrow.Bits[0], want.Bits[i]) <= steps
}
