package builtin

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	syntax.Module: {Form: moduleForm, Role: lower.Module},
	"func.func":   Function,
	"func.call":   Call,
	"func.return": Return,
}}

// Rules that other dialects have under names of their own.
var (
	Function = lower.Rule{Form: functionForm, Role: lower.Function}
	Call     = lower.Rule{Form: syntax.Format("$callee ( operands ) attrs : types"), Operands: lower.Variadic, Lower: lower.Call}.Whole()
	Return   = lower.Rule{Form: syntax.Format("attrs operands attrs (? : types ?)"), Role: lower.Return}
)

var attributes = syntax.Format("(? attributes attrs ?)")

func moduleForm(p *syntax.Parser, op *syntax.Op) {
	if p.At("@") {
		op.Attrs["sym_name"] = string(p.Symbol())
	}
	attributes(p, op)
	p.Region(op, nil)
}

// Visibility reads a symbol's visibility, if it is written.
func Visibility(p *syntax.Parser, op *syntax.Op) {
	if p.At("public") || p.At("private") || p.At("nested") {
		op.Attrs["sym_visibility"] = p.Word()
	}
}

func functionForm(p *syntax.Parser, op *syntax.Op) {
	Visibility(p, op)
	op.Attrs["sym_name"] = string(p.Symbol())
	signature := &syntax.Type{}
	op.Attrs["function_type"] = signature
	annotated := func() *syntax.Type {
		t := p.Type()
		p.Dict(syntax.Dict{})
		return t
	}
	var params []syntax.Param
	p.Expect("(")
	p.List(")", func() {
		if !p.At("%") { // a declaration
			signature.Inputs = append(signature.Inputs, annotated())
			return
		}
		param := p.Param()
		params, signature.Inputs = append(params, param), append(signature.Inputs, param.Type)
	})
	if p.Accept("->", "(") {
		p.List(")", func() { signature.Results = append(signature.Results, annotated()) })
	} else if p.Accept("->") {
		signature.Results = []*syntax.Type{p.Type()}
	}
	if attributes(p, op); p.At("{") && !p.At("{-#") {
		p.Region(op, params)
	}
}
