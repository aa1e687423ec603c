package linalg

import (
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// A body is the region that a named op implies, as its generic syntax would spell it out.
type body struct {
	syntax.Block
	parser  *syntax.Parser
	owner   *syntax.Op
	element *syntax.Type // of the output
}

type scalar = syntax.Param

// setBody gives an op the region that yields what compute makes of its operands' elements.
func setBody(p *syntax.Parser, op *syntax.Op, compute func(b *body, params []scalar) scalar) {
	if len(op.Regions) > 0 || len(op.ResultTypes) != 1 || len(op.OperandTypes) == 0 {
		p.Failf("%s has one output, and no region here", op.Name)
	}
	b := &body{parser: p, owner: op, element: op.OperandTypes[len(op.OperandTypes)-1].Scalar()}
	for i, t := range op.OperandTypes {
		b.Params = append(b.Params, scalar{Name: "operand" + strconv.Itoa(i), Type: t.Scalar()})
	}
	b.op("linalg.yield", nil, compute(b, b.Params))
	op.Regions = []syntax.Region{{&b.Block}}
}

func (b *body) op(name string, result *syntax.Type, args ...scalar) scalar {
	op, v := &syntax.Op{Name: name, Loc: b.owner.Loc, Attrs: syntax.Dict{}}, scalar{Name: strconv.Itoa(len(b.Ops)), Type: result}
	if result != nil {
		op.Results, op.ResultTypes = []syntax.Group{{Name: v.Name, Count: 1}}, []*syntax.Type{result}
	}
	for _, arg := range args {
		op.Operands, op.OperandTypes = append(op.Operands, syntax.Use{Name: arg.Name}), append(op.OperandTypes, arg.Type)
	}
	b.Ops = append(b.Ops, op)
	return v
}

func (b *body) constant(text string, t *syntax.Type) scalar {
	v := b.op("arith.constant", t)
	b.Ops[len(b.Ops)-1].Attrs["value"] = syntax.Number{Text: text}
	return v
}

func isFloat(t *syntax.Type) bool { return t.DType().IsFloat() || t.NarrowFloat() != "" }

// cast converts x to the output's type.
func (b *body) cast(x scalar, unsigned bool) scalar {
	from, to, sign := x.Type, b.element, "s"
	if how, ok := b.owner.Attrs["cast"].(*syntax.Opaque); unsigned || ok && how.Enum() == "cast_unsigned" {
		sign = "u"
	}
	switch {
	case from.Name == to.Name:
		return x
	case isFloat(from) && isFloat(to):
		return b.op("arith.convertf", to, x)
	case isFloat(from):
		return b.op("arith.fpto"+sign+"i", to, x)
	case isFloat(to):
		return b.op("arith."+sign+"itofp", to, x)
	case from.Bits() < to.Bits():
		return b.op("arith.ext"+sign+"i", to, x)
	}
	return b.op("arith.trunci", to, x)
}

// A function names the ops that compute it on floats, integers, bools and complex numbers.
type function struct {
	arity                         int
	float, integer, bool, complex string
}

var functions = func() map[string]function {
	all := map[string]function{
		"add":          {2, "arith.addf", "arith.addi", "arith.ori", "complex.add"},
		"sub":          {2, "arith.subf", "arith.subi", "", "complex.sub"},
		"mul":          {2, "arith.mulf", "arith.muli", "arith.andi", "complex.mul"},
		"div":          {2, "arith.divf", "arith.divsi", "", "complex.div"},
		"div_unsigned": {2, "", "arith.divui", "", ""},
		"max_signed":   {2, "arith.maximumf", "arith.maxsi", "arith.maxsi", ""},
		"min_signed":   {2, "arith.minimumf", "arith.minsi", "arith.minsi", ""},
		"max_unsigned": {2, "arith.maximumf", "arith.maxui", "arith.maxui", ""},
		"min_unsigned": {2, "arith.minimumf", "arith.minui", "arith.minui", ""},
		"powf":         {2, "math.powf", "", "", ""},
		"select":       {3, "arith.select", "arith.select", "arith.select", "arith.select"},
		"abs":          {1, "math.absf", "math.absi", "", ""},
		"negf":         {1, "arith.negf", "", "", ""},
		"square":       {arity: 1},
		"reciprocal":   {arity: 1},
	}
	for name := range strings.FieldsSeq("exp log ceil floor round sqrt rsqrt tanh erf sin cos tan acos acosh asin asinh atan atanh log10 log1p log2") {
		all[name] = function{arity: 1, float: "math." + name}
	}
	all["max"], all["min"] = all["max_signed"], all["min_signed"]
	return all
}()

// apply computes one of the functions.
func (b *body) apply(name string, args ...scalar) scalar {
	f, known := functions[name]
	if !known || len(args) != f.arity {
		b.parser.Failf("%s has no function %.60q of %d inputs", b.owner.Name, name, len(args))
	}
	t, op := args[len(args)-1].Type, f.integer
	switch {
	case name == "square":
		return b.apply("mul", args[0], args[0])
	case name == "reciprocal":
		return b.apply("div", b.constant("1", t), args[0])
	case isFloat(t):
		op = f.float
	case t.IsComplex():
		op = f.complex
	case t.Name == "i1":
		op = f.bool
	}
	if op == "" {
		b.parser.Failf("%s does not take %s", b.owner.Name, t)
	}
	return b.op(op, t, args...)
}

// A meaning computes a named op's next output from the elements of its inputs and its output.
type meaning func(b *body, inputs []scalar, output scalar) scalar

func (b *body) need(inputs []scalar, count int) {
	if len(inputs) != count {
		b.parser.Failf("%s takes %d inputs, not %d", b.owner.Name, count, len(inputs))
	}
}

func copying(b *body, inputs []scalar, _ scalar) scalar {
	b.need(inputs, 1)
	return b.cast(inputs[0], false)
}

func product(b *body, inputs []scalar, sum scalar) scalar {
	b.need(inputs, 2)
	return b.apply("add", sum, b.apply("mul", b.cast(inputs[0], false), b.cast(inputs[1], false)))
}

// centredProduct first subtracts zero points, which are the last two inputs.
func centredProduct(b *body, inputs []scalar, sum scalar) scalar {
	b.need(inputs, 4)
	centred := func(i int) scalar { return b.apply("sub", b.cast(inputs[i], false), b.cast(inputs[2+i], false)) }
	return product(b, []scalar{centred(0), centred(1)}, sum)
}

// pooling takes only the window's shape from its second input.
func pooling(function string) meaning {
	return func(b *body, inputs []scalar, total scalar) scalar {
		b.need(inputs, 2)
		return b.apply(function, total, b.cast(inputs[0], strings.HasSuffix(function, "unsigned")))
	}
}

// random is a linear congruential generator that takes in both indices and a seed, scaled to lie between two f64 bounds.
func random(b *body, inputs []scalar, _ scalar) scalar {
	b.need(inputs, 3)
	low, high, state := inputs[0], inputs[1], inputs[2]
	for loop := range 2 {
		index := b.op("linalg.index", syntax.NamedType("index"))
		b.Ops[len(b.Ops)-1].Attrs["dim"] = syntax.IntAttr(loop)
		state = b.apply("add", b.op("arith.index_cast", state.Type, index), state)
		state = b.apply("add", b.apply("mul", state, b.constant("1103515245", state.Type)), b.constant("12345", state.Type))
	}
	draw := b.apply("add", b.constant("2147483647.0", low.Type), b.op("arith.sitofp", low.Type, state))
	scale := b.apply("mul", b.apply("sub", high, low), b.constant("2.3283064e-10", low.Type))
	return b.cast(b.apply("add", b.apply("mul", draw, scale), low), false)
}
