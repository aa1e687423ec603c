package reference

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// bindAll gives the named sizes of values those of their tensors, which it returns.
func (c *call) bindAll(values []*graph.Value, tensors []*tensor.Tensor) []*tensor.Tensor {
	for i, v := range values {
		for axis, size := range v.Shape {
			if name := size.Name(); name != "" {
				c.sizes[name] = int64(tensors[i].Dim(axis))
			}
		}
	}
	return tensors
}

func (c *call) measure(list *tensor.Tensor, position int) []*tensor.Tensor {
	n := list.Int(position)
	if list.DType().IsUnsigned() && n < 0 {
		n = dim.MaxSize
	}
	n = min(max(n, -dim.MaxSize), dim.MaxSize)
	return []*tensor.Tensor{c.zeros(tensor.Bool, int(max(n, 0)), 0), c.zeros(tensor.Bool, int(max(-n, 0)), 0)}
}

func (c *call) runNested(block *graph.Block, args []*tensor.Tensor) (results []*tensor.Tensor) {
	rest := c.rest
	for i, t := range c.bindAll(block.Params, args) {
		c.values[block.Params[i]] = t
	}
	c.run(block)
	for _, v := range block.Results {
		results = append(results, c.values[v])
	}
	c.rest = rest
	return results
}

func (c *call) loop(n *graph.Node, args []*tensor.Tensor) []*tensor.Tensor {
	carried, stacked := n.LoopParts()
	state, captured := args[1:2+carried], args[2+carried+stacked:] // the condition comes first
	items := make([][]*tensor.Tensor, stacked)
	for i := int64(0); i < args[0].Int(0) && state[0].Int(0) != 0; i++ {
		if err := c.ctx.Err(); err != nil {
			c.failf("%w", err)
		}
		results := c.runNested(n.Blocks[0], slices.Concat([]*tensor.Tensor{tensor.Scalar(i)}, state[1:], captured))
		state = results[:1+carried]
		for k, item := range results[1+carried:] {
			items[k] = append(items[k], item)
		}
	}
	results := slices.Clone(state[1:])
	for k, empty := range args[2+carried:][:stacked] {
		results = append(results, c.stack(items[k], empty))
	}
	return results
}

func (c *call) stack(items []*tensor.Tensor, empty *tensor.Tensor) *tensor.Tensor {
	if len(items) == 0 {
		return empty
	}
	all := c.zeros(empty.DType(), append([]int{len(items)}, items[0].Shape()...)...)
	for i, item := range items {
		if item.Type() != items[0].Type() {
			c.failf("step %d gives %s, which does not stack on %s", i, item.Type(), items[0].Type())
		}
		copy(all.Bytes()[i*len(item.Bytes()):], item.Bytes())
	}
	return all
}

func (c *call) anyRank(data, sizes *tensor.Tensor) *tensor.Tensor {
	shape := make([]int, sizes.Len())
	for axis := range shape {
		shape[axis] = int(sizes.Int(axis))
	}
	t, err := data.Reshape(shape...)
	if err != nil {
		c.failf("%w", err)
	}
	return t
}

func (c *call) loadState(n *graph.Node, first []int) *tensor.Tensor {
	t := c.state[n.Text[0]]
	if t == nil {
		return c.zeros(n.Types[0].DType, first...)
	}
	for _, axis := range graph.OtherAxes(len(first), n.Axes) {
		if t.Dim(axis) != first[axis] {
			c.failf("state %q has size %d, not %d", n.Text[0], t.Dim(axis), first[axis])
		}
	}
	return t
}
