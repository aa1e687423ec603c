package linalgext

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/linalg"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// before returns a strict order of tuples of the tensors' elements. The op's body compares
// the first keys of them, takes the two of each key side by side, and may hold for a tie.
func before(s *lower.Site, tensors []*graph.Value, keys int) *graph.Block {
	body, b := s.Body(), nn.Builder{Builder: graph.NewBuilder()}
	b.Loc = s.Loc
	var params, forward, backward []*graph.Value
	for _, x := range slices.Repeat(tensors, 2) {
		params = append(params, b.Param(graph.Type{DType: x.DType}))
	}
	for i := range keys {
		x, y := params[i], params[len(tensors)+i]
		forward, backward = append(forward, x, y), append(backward, y, x)
	}
	if !slices.EqualFunc(body.Params, forward, func(p, x *graph.Value) bool { return p.Equal(x.Type) }) || len(body.Results) != 1 {
		s.Failf("the body of %s must compare two elements of each key", s.Op.Name)
	}
	if n := body.Results[0].From(graph.OpLt); n != nil && len(body.Nodes) == 1 {
		return b.Finish(b.ApplyBody(body, forward...)...)
	}
	return b.Finish(b.Apply(graph.OpAnd, b.ApplyBody(body, forward...)[0], b.Apply(graph.OpNot, b.ApplyBody(body, backward...)[0])))
}

func sort(s *lower.Site) []lower.Value {
	tensors := s.SameShape(s.Args()...)
	axis := linalg.Axis(s, tensors[0])
	return lower.Values(s.SortBy(tensors, axis, tensors[0].Shape[axis], before(s, tensors, len(tensors))))
}

// topK may let what is in the outputs compete, ahead of the inputs.
func topK(withOutputs bool) func(*lower.Site) []lower.Value {
	return func(s *lower.Site) []lower.Value {
		ins, outs := split(s, 1, min(len(s.Op.ResultTypes), 2), min(len(s.Op.ResultTypes), 2))
		axis := linalg.Axis(s, ins[0])
		linalg.Axis(s, outs[0])
		if len(ins) < len(outs) {
			ins = append(ins, s.Iota(graph.Type{DType: outs[1].DType, Shape: ins[0].Shape}, axis))
		}
		for i, x := range ins {
			if ins[i] = s.Convert(x, outs[i].DType); withOutputs {
				ins[i] = s.Concat(axis, outs[i], ins[i])
			}
		}
		return lower.Values(s.SortBy(s.SameShape(ins...), axis, outs[0].Shape[axis], before(s, ins, 1)))
	}
}

func argCompare(s *lower.Site) []lower.Value {
	base, last := s.Integer(tensor.I64, 0), len(s.Args())-1
	if s.Op.OperandTypes[last].Element == nil {
		site := *s
		base, site.Operands, s = s.Indices(s.Operands[last:])[0], s.Operands[:last], &site
	}
	ins, outs := split(s, 1, 2, 2)
	axis, d := linalg.Axis(s, ins[0]), nn.Domain{Builder: s.Builder, Shape: ins[0].Shape}
	if len(ins) == 1 {
		ins = append(ins, s.BroadcastFrom(s.Elementwise(graph.OpAdd, s.Count(tensor.I64, d.Shape[axis]), base), d.Shape, axis))
	}
	kept := graph.OtherAxes(len(d.Shape), []int{axis})
	var types []graph.Type
	var inputs []nn.Field
	var totals []nn.Total
	for i, out := range outs {
		types, inputs = append(types, graph.Type{DType: out.DType}), append(inputs, d.Whole(s.Convert(s.Shaped(ins[i], "an input", d.Shape...), out.DType)))
		totals = append(totals, nn.Total{Initial: s.Shaped(out, "an output", graph.Pick(d.Shape, kept)...), Axes: kept})
	}
	step := s.Trace(slices.Repeat(types, 2), func(params []*graph.Value) []*graph.Value {
		wins := s.Run(s.Region(0), params[0], params[2]).Args()[0]
		return []*graph.Value{s.Apply(graph.OpSelect, wins, params[0], params[2]), s.Apply(graph.OpSelect, wins, params[1], params[3])}
	})
	return lower.Values(d.Totals(step, inputs, totals))
}
