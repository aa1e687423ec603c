package reference

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// reduce combines from the scalars on, in row-major order.
func (c *call) reduce(n *graph.Node, outs, args []*tensor.Tensor) {
	count, all := len(outs), rowMajor(args[0].Shape())
	kept, reduced := all.axes(graph.OtherAxes(args[0].Rank(), n.Axes)), all.axes(n.Axes)
	if op, ok := n.Body.Combiner(); ok && op == graph.OpAdd && outs[0].DType().IsFloat() {
		kept.each(func(i, start int) {
			sum := args[1].Float(0)
			reduced.each(func(_, offset int) { sum += args[0].Float(start + offset) })
			outs[0].SetFloat(i, sum)
		})
		return
	}
	combine := c.scalarFunc(n.Body)
	operands := make([]uint64, 2*count) // the totals, then the next elements
	kept.each(func(i, start int) {
		readTuple(operands, args[count:], 0)
		reduced.each(func(_, offset int) {
			readTuple(operands[count:], args[:count], start+offset)
			combine(operands)
		})
		for k, out := range outs {
			out.SetBits(i, operands[k])
		}
	})
}

// scalarFunc returns a function that runs a body on the bits of its
// parameters, and writes those of its results over the first of them.
func (c *call) scalarFunc(body *graph.Block) func(operands []uint64) {
	params := make([]*tensor.Tensor, len(body.Params))
	for i, p := range body.Params {
		params[i] = c.zeros(p.DType)
	}
	var steps []func(i int)
	results := graph.Interpret(body, params, func(n *graph.Node, args []*tensor.Tensor) []*tensor.Tensor {
		if n.Op == graph.OpConstant {
			return []*tensor.Tensor{n.Tensor}
		}
		out := c.zeros(n.Results[0].DType)
		steps = append(steps, elementwise(n.Op, out, args))
		return []*tensor.Tensor{out}
	})
	return func(operands []uint64) {
		for i, p := range params {
			p.SetBits(0, operands[i])
		}
		for _, step := range steps {
			step(0)
		}
		for i, result := range results {
			operands[i] = result.Bits(0)
		}
	}
}

func dot(n *graph.Node, out, x, y *tensor.Tensor) {
	if out.DType().IsFloat() {
		multiply(n, x, y, (*tensor.Tensor).Float, out.SetFloat)
	} else {
		multiply(n, x, y, (*tensor.Tensor).Int, out.SetInt)
	}
}

func multiply[T float64 | int64](n *graph.Node, x, y *tensor.Tensor, get func(*tensor.Tensor, int) T, set func(int, T)) {
	left, right, shared := x.Shape(), y.Shape(), n.Batch+n.Contract
	rows, depth, columns := product(left[n.Batch:len(left)-n.Contract]), product(right[n.Batch:shared]), product(right[shared:])
	if rows == 0 || columns == 0 {
		return
	}
	matrix, sums := make([]T, depth*columns), make([]T, columns)
	for batch := range product(left[:n.Batch]) {
		for i := range matrix {
			matrix[i] = get(y, batch*len(matrix)+i)
		}
		for row := batch * rows; row < (batch+1)*rows; row++ {
			clear(sums)
			for k := range depth {
				addScaled(sums, get(x, row*depth+k), matrix[k*columns:])
			}
			for column, sum := range sums {
				set(row*columns+column, sum)
			}
		}
	}
}

func addScaled[T float64 | int64](sums []T, scale T, terms []T) {
	for i, term := range terms[:len(sums)] {
		sums[i] += T(scale * term) //nolint:unconvert // the conversion forbids fusing, which differs by machine
	}
}

func (c *call) mapEach(n *graph.Node, outs, args []*tensor.Tensor) {
	apply, scalars := c.scalarFunc(n.Body), make([]uint64, max(len(args), len(outs)))
	for i := range args[0].Len() {
		readTuple(scalars, args, i)
		apply(scalars)
		for k, out := range outs {
			out.SetBits(i, scalars[k])
		}
	}
}
