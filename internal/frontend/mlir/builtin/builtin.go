package builtin

import (
	"slices"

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
	var params []syntax.Param
	var paramAttrs, resultAttrs syntax.List
	p.Expect("(")
	p.List(")", func() {
		if !p.At("%") { // a declaration
			signature.Inputs = append(signature.Inputs, p.Type())
			p.Dict(syntax.Dict{})
			p.SkipLocation()
			return
		}
		param := p.Param()
		params, paramAttrs, signature.Inputs = append(params, param), append(paramAttrs, param.Attrs), append(signature.Inputs, param.Type)
	})
	if p.Accept("->", "(") {
		p.List(")", func() {
			attrs := syntax.Dict{}
			signature.Results, resultAttrs = append(signature.Results, resultType(p, params)), append(resultAttrs, attrs)
			p.Dict(attrs)
		})
	} else if p.Accept("->") {
		signature.Results = []*syntax.Type{resultType(p, params)}
	}
	op.Attrs["arg_attrs"], op.Attrs["res_attrs"] = paramAttrs, resultAttrs
	if attributes(p, op); p.At("{") && !p.At("{-#") {
		p.Region(op, params)
	}
}

// resultType also reads the "%x" and "%x as type" of util.func, which tie a result to a parameter's memory.
func resultType(p *syntax.Parser, params []syntax.Param) *syntax.Type {
	if !p.At("%") {
		return p.Type()
	}
	tied := &syntax.Op{}
	if p.Operand(tied); p.Accept("as") {
		return p.Type()
	}
	i := slices.IndexFunc(params, func(param syntax.Param) bool { return param.Name == tied.Operands[0].Name })
	if i < 0 {
		p.Failf("the result before this is tied to no parameter")
	}
	return params[i].Type
}
