package stablehlo

import (
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

var acrossForm = syntax.Format("across dimensions = $dimensions attrs : types")

// reduceForm reads "(%x init: %i), ..." and then a body: by the name of its one op, or written out after the types.
func reduceForm(p *syntax.Parser, op *syntax.Op) {
	inits := &syntax.Op{}
	for more := true; more; more = p.Accept(",") {
		p.Expect("(")
		p.Operand(op)
		p.Expect("init", ":")
		p.Operand(inits)
		p.Expect(")")
	}
	op.Operands = append(op.Operands, inits.Operands...)
	if p.Accept("applies") {
		combine := &syntax.Op{Loc: p.Loc()}
		combine.Name = p.Word()
		acrossForm(p, op)
		if len(op.OperandTypes) != 2 {
			p.Failf("a reduction that applies one op takes one input and its initial value")
		}
		op.Regions = []syntax.Region{{applying(combine, op.OperandTypes[1])}}
		return
	}
	acrossForm(p, op)
	var totals, elements []syntax.Param
	for p.Expect("reducer"); p.Accept("("); p.Expect(")") {
		totals = append(totals, p.Param())
		p.Expect(",")
		elements = append(elements, p.Param())
	}
	p.Region(op, slices.Concat(totals, elements))
}

// applying returns the body that combines two scalars by one op.
func applying(combine *syntax.Op, scalar *syntax.Type) *syntax.Block {
	combine.Results, combine.ResultTypes = []syntax.Group{{Name: "z", Count: 1}}, []*syntax.Type{scalar}
	combine.Operands, combine.OperandTypes = []syntax.Use{{Name: "x"}, {Name: "y"}}, []*syntax.Type{scalar, scalar}
	end := &syntax.Op{Name: "stablehlo.return", Loc: combine.Loc, Operands: []syntax.Use{{Name: "z"}}, OperandTypes: combine.ResultTypes}
	return &syntax.Block{Params: []syntax.Param{{Name: "x", Type: scalar}, {Name: "y", Type: scalar}}, Ops: []*syntax.Op{combine, end}}
}

func reduce(s *lower.Site) []*graph.Value {
	body, axes := s.Body(), s.Ints("dimensions")
	inputs, inits := reduced(s, body, s.Operands)
	if !nn.AreAxes(axes, inputs[0].Rank()) {
		s.Failf("cannot reduce axes %v of %s", axes, inputs[0].Type)
	}
	return reduceBy(s, body, inputs, inits, axes)
}

func reduced(s *lower.Site, body *graph.Block, operands []lower.Value) (inputs, inits []*graph.Value) {
	if inputs, inits = pairsFor(s, body, operands); inits[0].Rank() > 0 {
		s.Failf("the initial values of %s must be scalars, not %s", s.Op.Name, inits[0].Type)
	}
	return inputs, inits
}

func reduceBy(s *lower.Site, body *graph.Block, inputs, inits []*graph.Value, axes []int) []*graph.Value {
	ops := combiners(s, body)
	if ops == nil && breaksTiesByIndex(body, inputs) {
		return s.Reduce(inputs, inits, axes, s.Reordered(body, graph.AxisRange(0, len(body.Params))))
	}
	if ops == nil || roundsVisibly(ops[0], inputs[0]) && graph.Pick(inputs[0].Shape, axes).Count().AtMost(dim.Const(nn.MostUnrolled)) {
		return s.FoldInOrder(inputs, inits, axes, s.Reordered(body, graph.AxisRange(0, len(body.Params))))
	}
	results := make([]*graph.Value, len(ops))
	for i, op := range ops {
		results[i] = s.Fold(op, inputs[i], axes)
		if !isIdentity(s, op, inits[i]) { // exactly once, where a reduction in the graph may apply it any number of times
			results[i] = s.Apply(op, s.Fill(inits[i], results[i].Shape), results[i])
		}
	}
	return results
}

// roundsVisibly reports whether op rounds to 16 bits. A few terms do so at each step, as written; more are combined in f32.
func roundsVisibly(op graph.Op, x *graph.Value) bool {
	return (op == graph.OpAdd || op == graph.OpMul) && x.DType.IsFloat() && x.DType.Bits() == 16
}

// maximum drops the -inf with which JAX starts a softmax's maximum once more, and which would hide it from the schedules.
func maximum(s *lower.Site, x, y *graph.Value) *graph.Value {
	if lowest := x.Splat(); lowest != nil && x.DType.IsFloat() && math.IsInf(lowest.Float(0), -1) {
		return y
	}
	return s.Apply(graph.OpMax, x, y)
}

// isIdentity relies on the builder's sharing of equal constants.
func isIdentity(s *lower.Site, op graph.Op, init *graph.Value) bool {
	return init == s.Identity(op, init.DType)
}

// combiners returns the one op that gives each result of a body from its own two parameters, or nil.
func combiners(s *lower.Site, body *graph.Block) (ops []graph.Op) {
	for _, part := range s.Separate(body) {
		op, ok := part.Combiner()
		if !ok {
			return nil
		}
		ops = append(ops, op)
	}
	return ops
}

// breaksTiesByIndex recognises argmax and argmin, whose results do not depend on the order of the elements.
func breaksTiesByIndex(body *graph.Block, inputs []*graph.Value) bool {
	return len(inputs) == 2 && inputs[1].Base().From(graph.OpIota) != nil && slices.ContainsFunc(body.Nodes, func(n *graph.Node) bool {
		return (n.Op == graph.OpLt || n.Op == graph.OpMin) && slices.Contains(n.Args, body.Params[1]) && slices.Contains(n.Args, body.Params[3])
	})
}
