package linalgext

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/affine"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/linalg"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// The operands of attention. The outputs follow the mask, or take its place.
const (
	queries = iota
	keys
	values
	scale
	mask
)

// attending is an attention whose scores are known.
type attending struct {
	linalg.Nest
	site      *lower.Site
	output    int
	scores    nn.Field
	positions []int // the loops along the keys
}

func attend(s *lower.Site, outputs int) attending {
	ins, outs := split(s, mask, mask+1, outputs)
	a := attending{Nest: linalg.NewNest(s, affine.ReadAll(s, "indexing_maps")), site: s, output: len(ins)}
	for _, x := range slices.Concat(ins[:mask], outs) {
		s.Need(tensor.DType.IsFloat, x)
	}
	summed := graph.OtherAxes(len(a.Shape), a.Loops(a.output))
	features := slices.DeleteFunc(slices.Clone(summed), func(loop int) bool { return slices.Contains(a.Loops(values), loop) })
	a.positions = slices.DeleteFunc(summed, func(loop int) bool { return slices.Contains(features, loop) })
	a.scores = a.modified(a.Each(graph.OpMul, a.Contract(a.operand(queries), a.operand(keys), features), a.operand(scale)))
	if len(ins) > mask {
		hidden, bias := a.number(math.Inf(-1)), a.operand(mask)
		if ins[mask].DType.IsFloat() {
			a.scores = a.Each(graph.OpAdd, a.scores, bias)
		} else {
			a.scores = a.Each(graph.OpSelect, a.Field(mask, s.Convert(ins[mask], tensor.Bool)), a.scores, hidden)
		}
	}
	if slices.ContainsFunc(features, func(loop int) bool { return slices.Contains(a.scores.Axes, loop) }) {
		s.Failf("the scores of %s depend on the loop that they are summed along", s.Op.Name)
	}
	return a
}

// dtype is what everything is computed in.
func (a attending) dtype() tensor.DType {
	if a.site.Arg(queries).DType == tensor.F64 {
		return tensor.F64
	}
	return tensor.F32
}

func (a attending) operand(i int) nn.Field { return a.Field(i, a.Convert(a.site.Arg(i), a.dtype())) }

func (a attending) number(c float64) nn.Field { return nn.Uniform(a.Scalar(a.dtype(), c)) }

// modified applies the op's body to each score.
func (a attending) modified(scores nn.Field) nn.Field {
	s := a.site
	if len(s.Op.Regions) == 0 {
		return scores
	}
	body := s.Region(0)
	if len(body.Params) != 1 || !body.Params[0].Type.DType().IsFloat() {
		s.Failf("the body of %s must take a score", s.Op.Name)
	}
	traced, results := s.Traced(body, len(a.Shape), []lower.Value{s.Scalar(body.Params[0].Type.DType(), 0)})
	s.Conform("score", results, []*syntax.Type{body.Params[0].Type})
	if len(traced.Nodes) == 0 && traced.Results[0] == traced.Params[len(a.Shape)] {
		return scores
	}
	scores = a.Each(graph.OpDiv, scores, a.unit())
	scores = a.Bind(traced, append(a.Indices(), scores.WithSource(s.Convert(scores.Source(), body.Params[0].Type.DType())))).Run()[0]
	return a.Each(graph.OpMul, scores.WithSource(s.Convert(scores.Source(), a.dtype())), a.unit())
}

// unit is that in which the body sees scores, and a running maximum holds them. IREE takes exp2 unless the op asks for exp.
func (a attending) unit() nn.Field {
	if config, _ := a.site.Op.Attrs["decomposition_config"].(syntax.Dict); config["use_exp2"] == syntax.Keyword("false") {
		return a.number(1)
	}
	return a.number(math.Ln2)
}

// below returns exp(x - top), or zeros where all is hidden.
func (a attending) below(x, top nn.Field) nn.Field {
	top = a.Each(graph.OpSelect, a.Each(graph.OpEq, top, a.number(math.Inf(-1))), a.number(0), top)
	return a.Each(graph.OpExp, a.Each(graph.OpSub, x, top))
}

func (a attending) result(i int, f nn.Field) lower.Value {
	operand := a.output + i
	if slices.ContainsFunc(f.Axes, func(loop int) bool { return !slices.Contains(a.Loops(operand), loop) }) {
		a.Failf("output %d of %s lacks a loop", i, a.site.Op.Name)
	}
	return a.Store(operand, a.site.Arg(operand), a.Convert(a.Over(f, a.Loops(operand)), a.site.Arg(operand).DType))
}

func attention(s *lower.Site) []lower.Value {
	a := attend(s, 1)
	e := a.below(a.scores, a.Across(graph.OpMax, a.scores, a.positions))
	// The top term is 1, so only a row that is all hidden sums to less.
	share := a.Each(graph.OpDiv, a.number(1), a.Each(graph.OpMax, a.Across(graph.OpAdd, e, a.positions), a.number(1)))
	return []lower.Value{a.result(0, a.Contract(a.Each(graph.OpMul, e, share), a.operand(values), a.positions))}
}

// onlineAttention adds to a weighted sum of values, the largest score and the sum of the weights.
func onlineAttention(s *lower.Site) []lower.Value {
	a := attend(s, 3)
	earlier := a.Each(graph.OpMul, a.operand(a.output+1), a.unit())
	top := a.Each(graph.OpMax, earlier, a.Across(graph.OpMax, a.scores, a.positions))
	e, decay := a.below(a.scores, top), a.below(earlier, top)
	added := func(i int, more nn.Field) lower.Value {
		return a.result(i, a.Each(graph.OpAdd, a.Each(graph.OpMul, a.operand(a.output+i), decay), more))
	}
	return []lower.Value{
		added(0, a.Contract(e, a.operand(values), a.positions)),
		a.result(1, a.Each(graph.OpDiv, top, a.unit())),
		added(2, a.Across(graph.OpAdd, e, a.positions)),
	}
}
