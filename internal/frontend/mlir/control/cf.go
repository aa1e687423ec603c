package control

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

func jump(form syntax.Form, fork func(s *lower.Site) lower.Fork) lower.Rule {
	return lower.Rule{Form: form, Role: lower.Jump, Lower: func(s *lower.Site) []lower.Value { return []lower.Value{fork(s)} }}
}

// successor reads a label and the values that go with it.
func successor(p *syntax.Parser, op *syntax.Op) {
	if p.Successor(op); p.Accept("(") {
		p.TypedOperands(op)
		p.Expect(")")
	}
}

func branchForm(p *syntax.Parser, op *syntax.Op) {
	successor(p, op)
	p.Dict(op.Attrs)
}

func branch(s *lower.Site) lower.Fork {
	return lower.Fork{Order: []int{0}, Args: [][]lower.Value{s.Operands}}
}

var weightsForm = syntax.Format("(? weights ( $branch_weights ) ?)")

func conditionalForm(p *syntax.Parser, op *syntax.Op) {
	op.Segment(func() { p.OperandOf(op, boolType) })
	weightsForm(p, op)
	for range 2 {
		p.Expect(",")
		op.Segment(func() { successor(p, op) })
	}
	p.Dict(op.Attrs)
}

func conditional(s *lower.Site) lower.Fork {
	groups := s.Segments(3)
	return lower.Fork{Conditions: []*graph.Value{first(s)}, Order: []int{0, 1}, Args: groups[1:]}
}

// first returns the first operand, which must be a tensor.
func first(s *lower.Site) *graph.Value {
	if len(s.Operands) == 0 {
		s.Failf("%s needs an operand", s.Op.Name)
	}
	return s.Arg(0)
}

func switchForm(p *syntax.Parser, op *syntax.Op) {
	op.Segment(func() {
		p.Operand(op)
		p.Expect(":")
		op.LeadingTypes(p.Type())
	})
	p.Expect(",", "[", "default", ":")
	op.Segment(func() { successor(p, op) })
	values, counts := syntax.List{}, syntax.List{}
	op.Segment(func() {
		for p.Accept(",") && !p.At("]") {
			before := len(op.Operands)
			values = append(values, p.BareAttr())
			p.Expect(":")
			successor(p, op)
			counts = append(counts, syntax.IntAttr(len(op.Operands)-before))
		}
	})
	p.Expect("]")
	p.Dict(op.Attrs)
	op.Attrs["case_values"], op.Attrs["case_operand_segments"] = values, counts
}

// matches returns whether the first operand equals each number that an attribute lists.
func matches(s *lower.Site, name string) (conditions []*graph.Value) {
	if !s.Has(name) {
		return nil
	}
	flag := first(s)
	s.Need(func(t tensor.DType) bool { return !t.IsFloat() }, flag)
	for _, n := range s.Ints(name) {
		conditions = append(conditions, s.Apply(graph.OpEq, flag, s.Integer(flag.DType, int64(n))))
	}
	return conditions
}

func switching(s *lower.Site) lower.Fork {
	groups, counts := s.Segments(3), s.Ints("case_operand_segments")
	fork, rest := lower.Fork{Conditions: matches(s, "case_values"), Args: slices.Clone(groups[1:2])}, groups[2]
	for _, count := range counts {
		if count < 0 || count > len(rest) || len(counts) != len(fork.Conditions) {
			s.Failf("the cases of %s do not match its operands", s.Op.Name)
		}
		fork.Args, rest = append(fork.Args, rest[:count]), rest[count:]
	}
	fork.Conditions, fork.Order = fork.Conditions[:len(counts)], append(graph.AxisRange(1, len(fork.Args)), 0)
	return fork
}

func assertForm(p *syntax.Parser, op *syntax.Op) {
	p.OperandOf(op, boolType)
	p.Expect(",")
	op.Attrs["msg"] = p.BareAttr()
	p.Dict(op.Attrs)
}

func assert(s *lower.Site) []lower.Value {
	message, _ := s.Op.Attrs["msg"].(string)
	s.Assert(s.Arg(0), message)
	return nil
}
