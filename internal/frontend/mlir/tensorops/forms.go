package tensorops

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

var (
	plainForm    = syntax.Format("operands attrs : types")
	operandsForm = syntax.Format("operands")
	index        = syntax.NamedType("index")
)

// lastType reads the attributes and the type that end most ops.
func lastType(p *syntax.Parser, op *syntax.Op) *syntax.Type {
	p.Dict(op.Attrs)
	p.Expect(":")
	return p.Type()
}

func gives(op *syntax.Op, t *syntax.Type) *syntax.Type {
	op.ResultTypes = []*syntax.Type{t}
	return t
}

func emptyForm(p *syntax.Parser, op *syntax.Op) {
	p.Indices(op, "(", ")")
	gives(op, lastType(p, op))
}

func splatForm(p *syntax.Parser, op *syntax.Op) {
	if p.Operand(op); p.At("[") {
		p.Indices(op, "[", "]")
	}
	op.LeadingTypes(gives(op, lastType(p, op)).Scalar())
}

func elementsForm(p *syntax.Parser, op *syntax.Op) {
	operandsForm(p, op)
	op.OperandTypes = slices.Repeat([]*syntax.Type{gives(op, lastType(p, op)).Scalar()}, len(op.Operands))
}

func generateForm(p *syntax.Parser, op *syntax.Op) {
	operandsForm(p, op)
	op.OperandTypes = slices.Repeat([]*syntax.Type{index}, len(op.Operands))
	p.Region(op, nil)
	gives(op, lastType(p, op))
}

func dimForm(p *syntax.Parser, op *syntax.Op) {
	p.Dict(op.Attrs)
	operandsForm(p, op)
	op.OperandTypes = []*syntax.Type{lastType(p, op), gives(op, index)}
}

func rankForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	op.LeadingTypes(lastType(p, op))
	gives(op, index)
}

// changes reads the types of the first operand and the result.
func changes(p *syntax.Parser, op *syntax.Op, word string) {
	op.LeadingTypes(lastType(p, op))
	p.Expect(word)
	gives(op, p.Type())
}

func regroupForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	if op.Attrs["reassociation"] = p.BareAttr(); p.Accept("output_shape") {
		op.Attrs["static_output_shape"] = p.Mixed(op, "[", "]")
	}
	changes(p, op, "into")
}

func operand(p *syntax.Parser, op *syntax.Op) { op.Segment(func() { p.Operand(op) }) }

func lists(p *syntax.Parser, op *syntax.Op, names ...string) {
	for _, name := range names {
		op.Segment(func() { op.Attrs[name] = p.Mixed(op, "[", "]") })
	}
}

func padForm(p *syntax.Parser, op *syntax.Op) {
	operand(p, op)
	p.Accept("nofold")
	p.Expect("low")
	lists(p, op, "static_low")
	p.Expect("high")
	lists(p, op, "static_high")
	p.Region(op, nil)
	changes(p, op, "to")
}

func extractForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	p.Indices(op, "[", "]")
	op.LeadingTypes(lastType(p, op))
	gives(op, op.OperandTypes[0].Scalar())
}

func insertForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	p.Expect("into")
	p.Operand(op)
	p.Indices(op, "[", "]")
	t := gives(op, lastType(p, op))
	op.LeadingTypes(t.Scalar(), t)
}

var blockLists = []string{"static_offsets", "static_sizes", "static_strides"}

func extractSliceForm(p *syntax.Parser, op *syntax.Op) {
	operand(p, op)
	lists(p, op, blockLists...)
	changes(p, op, "to")
}

// InsertSliceForm is the syntax of tensor.insert_slice.
func InsertSliceForm(p *syntax.Parser, op *syntax.Op) {
	operand(p, op)
	p.Expect("into")
	operand(p, op)
	lists(p, op, blockLists...)
	changes(p, op, "into")
	op.OperandTypes = slices.Insert(op.OperandTypes, 1, op.ResultTypes[0])
}
