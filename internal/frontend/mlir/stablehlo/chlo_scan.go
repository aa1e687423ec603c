package stablehlo

import (
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	scanInputsForm = syntax.Format("( operands )")
	scanInitsForm  = syntax.Format("inits ( operands ) dimension = $dimension (? attributes attrs ?)")
)

func scanForm(p *syntax.Parser, op *syntax.Op) {
	scanInputsForm(p, op)
	inputs := len(op.Operands)
	scanInitsForm(p, op)
	op.Attrs["operandSegmentSizes"] = syntax.List{syntax.Number{Text: strconv.Itoa(inputs)}, syntax.Number{Text: strconv.Itoa(len(op.Operands) - inputs)}}
	p.Region(op, nil)
	ending(p, op)
}

// scan runs a body from (slices of the inputs, carried values) to (slices of the outputs, carried values).
func scan(s *lower.Site) []lower.Value {
	counts, axis, body := s.Ints("operandSegmentSizes"), s.Int("dimension"), s.Region(0)
	if len(counts) != 2 || slices.Min(counts) < 0 || counts[0]+counts[1] != len(s.Operands) || counts[1] > len(s.Op.ResultTypes) {
		s.Failf("%s needs a result for each of its initial values", s.Op.Name)
	}
	inputs, inits, outputs := s.Operands[:counts[0]], s.Operands[counts[0]:], len(s.Op.ResultTypes)-counts[1]
	steps, reverse := scanLength(s, s.Flatten(inputs), axis), s.Op.Attrs["is_reverse"] == syntax.Keyword("true")
	if results := runningTotal(s, inputs, inits, axis, reverse); results != nil {
		return results
	}
	var like []lower.Value
	last, stacks := s.Loop(s.Size(tensor.I64, steps), nil, s.Flatten(inits), func(i *graph.Value, carried []*graph.Value) graph.Step {
		if reverse {
			i = s.Apply(graph.OpSub, s.Size(tensor.I64, steps.Plus(-1)), i)
		}
		var args []lower.Value
		for _, input := range inputs {
			args = append(args, lower.EachPart(input, func(x *graph.Value) *graph.Value { return s.Take(x, i, axis) }))
		}
		results := s.Run(body, append(args, lower.Rebuild(inits, carried)...)...).Operands
		if len(results) != len(s.Op.ResultTypes) {
			s.Failf("the body of %s gives %d values, not %d", s.Op.Name, len(results), len(s.Op.ResultTypes))
		}
		like = results[:outputs]
		return graph.Step{Stacked: s.Flatten(like), Carried: s.Flatten(s.Conform("initial value", results[outputs:], s.Op.OperandTypes[len(inputs):]))}
	})
	for i, stack := range stacks {
		if axis >= stack.Rank() {
			s.Failf("an output of %s has no axis %d", s.Op.Name, axis)
		}
		if reverse {
			stack = s.Reverse(stack, 0)
		}
		stacks[i] = s.Transpose(stack, slices.Insert(graph.AxisRange(1, stack.Rank()), axis, 0))
	}
	return slices.Concat(lower.Rebuild(like, stacks), lower.Rebuild(inits, last))
}

func scanLength(s *lower.Site, inputs []*graph.Value, axis int) dim.Expr {
	var lengths dim.Shape
	for _, x := range inputs {
		if axis < 0 || axis >= x.Rank() {
			s.Failf("%s has no axis %d", x.Type, axis)
		}
		lengths = append(lengths, x.Shape[axis])
	}
	if s.Has("scan_dim_size") || inputs == nil {
		lengths = append(lengths, dim.Const(s.Int("scan_dim_size")))
	}
	for _, length := range lengths {
		s.RequireEqual(length, lengths[0], "the lengths of a scan differ: ", lengths)
	}
	s.Require(dim.Min(lengths[0], dim.Const(axis)), "cannot scan ", lengths[0], " steps along axis ", axis)
	return lengths[0]
}

var runningOps = map[string]graph.Op{
	"stablehlo.add": graph.OpAdd, "stablehlo.multiply": graph.OpMul, "stablehlo.minimum": graph.OpMin, "stablehlo.maximum": graph.OpMax,
}

// runningTotal gives the results of a cumulative sum or the like with no loop, and for any other scan nil.
func runningTotal(s *lower.Site, inputs, inits []lower.Value, axis int, reverse bool) []lower.Value {
	body := s.Region(0)
	if len(inputs) != 1 || len(inits) != 1 || len(body.Ops) != 2 || len(body.Params) != 2 || len(body.Ops[0].Results) != 1 {
		return nil
	}
	x, _ := inputs[0].(*graph.Value)
	init, _ := inits[0].(*graph.Value)
	op, uses, total := runningOps[body.Ops[0].Name], body.Ops[0].Operands, syntax.Use{Name: body.Ops[0].Results[0].Name}
	if op == 0 || x == nil || init == nil || x.DType == tensor.Bool || len(uses) != 2 || !slices.Equal(body.Ops[1].Operands, []syntax.Use{total, total}) ||
		!slices.Contains(uses, syntax.Use{Name: body.Params[0].Name}) || !slices.Contains(uses, syntax.Use{Name: body.Params[1].Name}) {
		return nil
	}
	start := s.Broadcast(init, x.Shape, graph.OtherAxes(x.Rank(), []int{axis}))
	totals := s.Apply(op, start, s.Accumulate(op, x, axis, nn.Running{Reverse: reverse}))
	all := s.Concat(axis, s.Unsqueeze(init, []int{axis}), totals) // so that an empty scan has a last total too
	at := x.Shape[axis]
	if reverse {
		at = dim.Min(at, dim.Const(1))
	}
	return []lower.Value{totals, s.Squeeze(s.SliceAxis(all, axis, at, dim.Const(1)), []int{axis})}
}
