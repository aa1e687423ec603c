package linalgext

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/linalg"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"iree_linalg_ext.yield": builtin.Return,
	"iree_linalg_ext.index": linalg.Index,

	"iree_linalg_ext.gather":      lower.Op(form, lower.Variadic, gather).Moving(),
	"iree_linalg_ext.scatter":     lower.Op(form, lower.Variadic, scatter),
	"iree_linalg_ext.map_load":    lower.Op(mapForm, 2, mapLoad),
	"iree_linalg_ext.map_gather":  lower.Op(mapForm, 2, mapLoad),
	"iree_linalg_ext.map_store":   lower.Op(mapForm, 2, mapStore).Moving(),
	"iree_linalg_ext.map_scatter": lower.Op(mapForm, 2, mapStore).Moving(),

	"iree_linalg_ext.sort":        linalg.Rule(form, sort),
	"iree_linalg_ext.topk":        linalg.Rule(form, topK(true)),
	"iree_linalg_ext.topk_v2":     linalg.Rule(form, topK(false)),
	"iree_linalg_ext.arg_compare": linalg.Rule(form, argCompare),
	"iree_linalg_ext.scan":        linalg.Rule(form, scan),
	"iree_linalg_ext.fft":         linalg.Rule(form, butterflies),

	"iree_linalg_ext.attention":        linalg.Rule(form, attention),
	"iree_linalg_ext.online_attention": linalg.Rule(form, onlineAttention),
	"iree_linalg_ext.custom_op":        linalg.Rule(form, func(s *lower.Site) []lower.Value { return s.Run(s.Region(0), s.Operands...).Operands }).Whole(),
}}

var form = linalg.Form("dimension", "dimension_map", "unique_indices", "inclusive", "is_sorted")

// split returns the op's inputs, of which there are from least to most, and its outputs.
func split(s *lower.Site, least, most, outputs int) (ins, outs []*graph.Value) {
	args, inputs := s.Args(), linalg.Inputs(s)
	if inputs < least || inputs > most || len(args) != inputs+outputs {
		s.Failf("%s takes %d to %d inputs and %d outputs", s.Op.Name, least, most, outputs)
	}
	return args[:inputs:inputs], args[inputs:]
}

func scan(s *lower.Site) []lower.Value {
	ins, outs := split(s, 1, 1, 2)
	x := s.SameShape(ins[0], outs[0])[0]
	axis := linalg.Axis(s, x)
	rows, length := graph.Pick(x.Shape, graph.OtherAxes(x.Rank(), []int{axis})), x.Shape[axis]
	initial := s.Unsqueeze(s.Shaped(outs[1], "the accumulator", rows...), []int{axis})
	if s.Enum("inclusive", "false", "true") == "false" {
		x = s.SliceAxis(s.Concat(axis, initial, x), axis, dim.Const(0), length)
	}
	y := runningTotals(s, x, axis)
	if !length.Plus(-1).NonNegative() { // An empty axis leaves the accumulator as it was.
		return []lower.Value{y, s.Take(s.Concat(axis, initial, y), s.Size(tensor.I64, length), axis)}
	}
	return []lower.Value{y, s.Take(y, s.Integer(tensor.I64, -1), axis)}
}

// runningTotals loops, unless the body is known to be associative.
func runningTotals(s *lower.Site, x *graph.Value, axis int) *graph.Value {
	body := s.Body()
	if scalar := (graph.Type{DType: x.DType}); len(body.Params) != 2 || len(body.Results) != 1 || !body.Params[0].Equal(scalar) || !body.Params[1].Equal(scalar) {
		s.Failf("the body of %s must combine two scalars of %s", s.Op.Name, x.DType)
	}
	if op, ok := body.Combiner(); ok {
		return s.ScanWith(op, x, axis)
	}
	order := graph.AxisFirst(axis, x.Rank())
	x = s.Transpose(x, order)
	blank := s.Fill(s.Scalar(x.DType, 0), x.Shape[1:])
	_, stacked := s.Loop(s.Size(tensor.I64, x.Shape[0]), nil, []*graph.Value{blank}, func(i *graph.Value, carried []*graph.Value) graph.Step {
		element := s.Take(x, i, 0)
		next := s.Elementwise(graph.OpSelect, s.WithNumber(graph.OpEq, i, 0), element, s.ApplyBody(body, carried[0], element)[0])
		return graph.Step{Carried: []*graph.Value{next}, Stacked: []*graph.Value{next}}
	})
	return s.Transpose(s.Reshape(stacked[0], x.Shape), graph.Invert(order))
}

// butterflies is one stage of a radix-2 Fourier transform along the last axis. It may be given its twiddle factors.
func butterflies(s *lower.Site) []lower.Value {
	ins, outs := split(s, 1, 3, 2)
	outs = s.SameShape(outs...)
	s.Need(tensor.DType.IsFloat, outs[0])
	stage, known := ins[0].Ints()
	if !known || len(stage) != 1 || !stage[0].IsConst() {
		s.Unsupportedf("a stage that is not a constant")
	}
	shape, n := outs[0].Shape, stage[0].Guess()
	if n < 1 || n > 30 || len(shape) == 0 || len(ins) == 2 {
		s.Failf("%s has no stage %d for %s with %d factors", s.Op.Name, n, outs[0].Type, len(ins)-1)
	}
	last, half := len(shape)-1, dim.Const(1<<(n-1))
	if len(ins) == 1 {
		angles := s.Scale(s.Count(tensor.F64, half), -math.Pi/float64(half.Guess()))
		ins = append(ins, s.Convert(s.Apply(graph.OpCos, angles), outs[0].DType), s.Convert(s.Apply(graph.OpSin, angles), outs[0].DType))
	}
	halves := func(x *graph.Value) []*graph.Value {
		return s.Parts(s.Reshape(x, slices.Concat(shape[:last], dim.Shape{dim.Div(shape[last], half.Times(2)), half.Times(2)})), last+1, half, half)
	}
	times := func(x, factor *graph.Value) *graph.Value {
		return s.Elementwise(graph.OpMul, x, s.Shaped(factor, "the factors", half))
	}
	join := func(low, turned *graph.Value) lower.Value {
		return s.Reshape(s.Concat(last+1, s.Apply(graph.OpAdd, low, turned), s.Apply(graph.OpSub, low, turned)), shape)
	}
	re, im := halves(outs[0]), halves(outs[1])
	return []lower.Value{
		join(re[0], s.Apply(graph.OpSub, times(re[1], ins[1]), times(im[1], ins[2]))),
		join(im[0], s.Apply(graph.OpAdd, times(re[1], ins[2]), times(im[1], ins[1]))),
	}
}
