package flow

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

var indexType = syntax.NamedType("index")

// sized reads a type and the dynamic sizes that may follow it. Those become operands of op.
func sized(p *syntax.Parser, op *syntax.Op) *syntax.Type {
	t := p.Type()
	if ahead := *p; slices.Contains(t.Shape, syntax.Dynamic) && ahead.Accept("{", "%") {
		p.Indices(op, "{", "}")
	}
	return t
}

// add makes the operands of other ops those of op, each as a group.
func add(op *syntax.Op, groups ...*syntax.Op) {
	for _, group := range groups {
		op.Segment(func() {
			op.Operands, op.OperandTypes = append(op.Operands, group.Operands...), append(op.OperandTypes, group.OperandTypes...)
		})
	}
}

var (
	attributesForm = syntax.Format("(? attributes ?) attrs")
	placeForm      = syntax.Format("(? on $target ?) (? to $target ?) (? attributes ?) attrs")
)

func gives(p *syntax.Parser, op *syntax.Op) {
	op.ResultTypes = []*syntax.Type{sized(p, op)}
	placeForm(p, op)
}

func emptyForm(p *syntax.Parser, op *syntax.Op) {
	p.Expect(":")
	gives(p, op)
}

func sameForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	emptyForm(p, op)
	op.LeadingTypes(op.ResultTypes[0])
}

func splatForm(p *syntax.Parser, op *syntax.Op) {
	sameForm(p, op)
	op.OperandTypes[0] = op.OperandTypes[0].Scalar()
}

func changeForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	p.Expect(":")
	op.LeadingTypes(sized(p, op))
	p.Expect("->")
	gives(p, op)
}

func loadForm(p *syntax.Parser, op *syntax.Op) {
	if p.Operand(op); p.At("[") {
		p.Indices(op, "[", "]")
	}
	emptyForm(p, op)
	op.LeadingTypes(op.ResultTypes[0])
	op.ResultTypes[0] = op.ResultTypes[0].Scalar()
}

func storeForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	p.Expect(",")
	loadForm(p, op)
	op.ResultTypes[0] = op.OperandTypes[0]
	op.LeadingTypes(op.OperandTypes[0].Scalar())
}

func sliceForm(p *syntax.Parser, op *syntax.Op) {
	var source, sizes, starts, lengths, results syntax.Op
	p.Operand(&source)
	p.Indices(&starts, "[", "for")
	p.List("]", func() { p.OperandOf(&lengths, indexType) })
	p.Expect(":")
	source.LeadingTypes(sized(p, &sizes))
	p.Expect("->")
	op.ResultTypes = []*syntax.Type{sized(p, &results)}
	attributesForm(p, op)
	add(op, &source, &sizes, &starts, &lengths, &results)
}

func updateForm(p *syntax.Parser, op *syntax.Op) {
	var target, sizes, starts, part, partSizes syntax.Op
	p.Operand(&part)
	p.Expect(",")
	p.Operand(&target)
	p.Indices(&starts, "[", "]")
	p.Expect(":")
	part.LeadingTypes(sized(p, &partSizes))
	p.Expect("->")
	op.ResultTypes = []*syntax.Type{tied(p, &sizes)}
	target.OperandTypes = op.ResultTypes
	attributesForm(p, op)
	add(op, &target, &sizes, &starts, &part, &partSizes)
}

// tied reads a result's type, which may say whose memory it shares.
func tied(p *syntax.Parser, op *syntax.Op) *syntax.Type {
	if p.At("%") {
		p.Operand(&syntax.Op{})
		p.Expect("as")
	}
	return sized(p, op)
}

func traceForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["key"] = p.BareAttr()
	p.Expect("=", "[")
	p.List("]", func() {
		p.Operand(op)
		p.Expect(":")
		op.OperandTypes = append(op.OperandTypes, sized(p, &syntax.Op{}))
	})
	attributesForm(p, op)
}

// regionForm drops the workload and the region that counts workgroups, since Eyrie forms its own dispatches.
func regionForm(p *syntax.Parser, op *syntax.Op) {
	var unused syntax.Op
	if p.At("[") {
		p.Indices(&unused, "[", "]")
	}
	if p.Accept("->", "(") {
		p.List(")", func() { op.ResultTypes = append(op.ResultTypes, sized(p, &unused)) })
	}
	if p.Accept("attributes") {
		p.Dict(op.Attrs)
	}
	if p.Region(op, nil); p.Accept("count", "(") {
		p.List(")", func() { p.Param() })
		p.ResultTypes(&unused)
		p.Region(&unused, nil)
	}
}
