package torch

import (
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/tensor"
)

const tensorType = "!torch.vtensor"

var types = map[string]syntax.TypeForm{
	tensorType:     tensorForm,
	"!torch.int":   scalarOf("i64"),
	"!torch.float": scalarOf("f64"),
	"!torch.bool":  scalarOf("i1"),

	"!torch.number": nil, "!torch.none": nil, "!torch.str": nil, "!torch.Device": nil,
	"!torch.list": nil, "!torch.tuple": nil, "!torch.optional": nil,
}

func scalarOf(element string) syntax.TypeForm {
	return func(_ *syntax.Parser, t *syntax.Type) { t.Element = syntax.NamedType(element) }
}

// tensorForm reads <[2,?],f32>, <*,unk> or nothing.
func tensorForm(p *syntax.Parser, t *syntax.Type) {
	if !p.Accept("<") {
		return
	}
	if t.Unranked = p.Accept("*"); !t.Unranked {
		p.Expect("[")
		p.List("]", func() { t.Shape = append(t.Shape, sizeForm(p)) })
	}
	if len(t.Shape) > tensor.MaxRank {
		p.Failf("a tensor has more than the limit of %d axes", tensor.MaxRank)
	}
	p.Expect(",")
	if t.Element = p.Type(); p.Accept(",") {
		p.Attr() // the sparsity, which does not change the values
	}
	p.Expect(">")
}

func sizeForm(p *syntax.Parser) int {
	if p.Accept("?") {
		return syntax.Dynamic
	}
	number, _ := p.BareAttr().(syntax.Number)
	size, ok := number.Int()
	if !ok || size < 0 {
		p.Failf("expected a size before this")
	}
	return size
}

func typeList(p *syntax.Parser) (types []*syntax.Type) {
	for more := true; more; more = p.Accept(",") {
		types = append(types, p.Type())
	}
	return types
}

var operandsForm = syntax.Format("operands attrs :")

// operatorForm reads "%a, %b : A, B -> R, S", where the types may also be written as a function's.
func operatorForm(p *syntax.Parser, op *syntax.Op) {
	if operandsForm(p, op); p.At("(") {
		signature := p.Type()
		op.OperandTypes, op.ResultTypes = signature.Inputs, signature.Results
		return
	}
	if len(op.Operands) > 0 {
		op.OperandTypes = typeList(p)
	}
	if p.Accept("->") || len(op.Operands) == 0 {
		op.ResultTypes = typeList(p)
	}
}

var namedForm = syntax.Format("$name ( operands ) attrs : types")

// namedOperatorForm makes torch.operator "NAME" the op NAME. Exporters write so the operators that torch-mlir lacks.
func namedOperatorForm(p *syntax.Parser, op *syntax.Op) {
	namedForm(p, op)
	name, _ := op.Attrs["name"].(string)
	if !strings.HasPrefix(name, "torch.") {
		name = "torch." + name
	}
	op.Name = name
}

// implied completes a form that leaves out the types of the operands, or that of the result.
func implied(description, operand, result string) syntax.Form {
	form := syntax.Format(description)
	return func(p *syntax.Parser, op *syntax.Op) {
		form(p, op)
		for len(op.OperandTypes) < len(op.Operands) {
			op.OperandTypes = append(op.OperandTypes, named(operand))
		}
		if result != "" {
			op.ResultTypes = []*syntax.Type{named(result)}
		}
	}
}

// named returns one of the types that have no parameters.
func named(name string) *syntax.Type {
	t := &syntax.Type{Name: "!torch." + name, Text: "!torch." + name}
	if form := types[t.Name]; form != nil {
		form(nil, t)
	}
	return t
}

func literalForm(p *syntax.Parser, op *syntax.Op) {
	p.Expect("(")
	op.Attrs["value"] = p.Attr()
	p.Expect(")")
	operatorForm(p, op)
}

// numberForm gives the constant the type of its literal.
func numberForm(p *syntax.Parser, op *syntax.Op) {
	op.Attrs["value"] = p.Attr()
	p.Dict(op.Attrs)
	op.ResultTypes = []*syntax.Type{named("float")}
	if number, ok := op.Attrs["value"].(syntax.Number); ok && !strings.ContainsAny(number.Text, ".x") {
		op.ResultTypes[0] = named("int")
	}
}

func ifForm(p *syntax.Parser, op *syntax.Op) {
	implied("operands -> (", "bool", "")(p, op)
	p.List(")", func() { op.ResultTypes = append(op.ResultTypes, p.Type()) })
	p.Region(op, nil)
	p.Expect("else")
	p.Region(op, nil)
	p.Dict(op.Attrs)
}

func loopForm(p *syntax.Parser, op *syntax.Op) {
	syntax.Format("operands , init ( operands )")(p, op)
	p.Region(op, nil)
	syntax.Format("attrs : types")(p, op)
}

func conditionForm(p *syntax.Parser, op *syntax.Op) {
	implied("operands , iter (", "bool", "")(p, op)
	if !p.At(")") {
		operandsForm(p, op)
		op.OperandTypes = append(op.OperandTypes, typeList(p)...)
	}
	syntax.Format(") attrs")(p, op)
}
