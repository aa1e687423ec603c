package shape

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{
	Types: map[string]syntax.TypeForm{"!shape.shape": nil, "!shape.size": nil, witnessType: nil},
	Ops: map[string]lower.Rule{
		"shape.shape_of":           lower.Op(plain, 1, func(s *lower.Site) *graph.Value { return s.Sizes(shapeOf(s)) }).Whole(),
		"shape.const_shape":        lower.Op(syntax.Format("attrs $shape : types"), 0, constShape),
		"shape.const_size":         lower.Op(typed("$value attrs", "!shape.size", "!shape.size"), 0, constSize),
		"shape.from_extents":       lower.Op(extentsForm, lower.Variadic, fromExtents),
		"shape.broadcast":          lower.Op(plain, lower.Variadic, func(s *lower.Site) *graph.Value { return s.Sizes(broadcast(s)) }),
		"shape.concat":             lower.Op(plain, 2, func(s *lower.Site) *graph.Value { return s.Concat(0, s.Args()...) }),
		"shape.any":                lower.Op(plain, lower.Variadic, first),
		"shape.to_extent_tensor":   lower.Op(plain, 1, first),
		"shape.from_extent_tensor": lower.Op(extentsForm, 1, first),
		"shape.index_to_size":      lower.Op(typed("operands attrs", "index", "!shape.size"), 1, first),
		"shape.size_to_index":      lower.Op(giving("index"), 1, first),

		"shape.dim":          lower.Op(plain, 2, func(s *lower.Site) *graph.Value { return extent(s, s.Sizes(shapeOf(s))) }).Whole(),
		"shape.get_extent":   lower.Op(plain, 2, func(s *lower.Site) *graph.Value { return extent(s, s.Arg(0)) }),
		"shape.rank":         lower.Op(plain, 1, func(s *lower.Site) *graph.Value { return s.Integer(tensor.I64, int64(len(shapes(s)[0]))) }),
		"shape.num_elements": lower.Op(plain, 1, func(s *lower.Site) *graph.Value { return s.Size(tensor.I64, shapes(s)[0].Count()) }),
		"shape.add":          lower.Primitive2(graph.OpAdd).Rule(plain),
		"shape.mul":          lower.Primitive2(graph.OpMul).Rule(plain),
		"shape.div":          lower.Primitive2(graph.OpDiv).Rule(plain),
		"shape.min":          lower.Primitive2(graph.OpMin).Rule(plain),
		"shape.max":          lower.Primitive2(graph.OpMax).Rule(plain),

		"shape.cstr_broadcastable": constraint(giving(witnessType), func(s *lower.Site) { broadcast(s) }),
		"shape.cstr_eq":            constraint(giving(witnessType), requireEqual),
		"shape.cstr_require":       constraint(typed("operands , $msg attrs", "i1", witnessType), require),
		"shape.const_witness":      constraint(typed("$passing attrs", witnessType, witnessType), constWitness),
		"shape.assuming_all":       constraint(typed("operands attrs", witnessType, witnessType), func(*lower.Site) {}),
		"shape.assuming":           lower.Rule{Form: assumingForm, Operands: 1, Lower: assuming}.Whole(),
		"shape.assuming_yield":     {Form: yieldForm, Role: lower.Return},
	},
}

const witnessType = "!shape.witness"

type witness struct{}

var plain = syntax.Format("operands attrs : types")

func named(name string) *syntax.Type {
	if name[0] == '!' {
		return &syntax.Type{Name: name, Text: name}
	}
	return syntax.NamedType(name)
}

// typed returns the form of an op that does not write its types.
func typed(format, operands, result string) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		syntax.Format(format)(p, op)
		op.OperandTypes, op.ResultTypes = slices.Repeat([]*syntax.Type{named(operands)}, len(op.Operands)), []*syntax.Type{named(result)}
	}
}

// giving returns the form of an op that writes only its operands' types.
func giving(result string) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		plain(p, op)
		op.ResultTypes = []*syntax.Type{named(result)}
	}
}

var extentsForm = giving("!shape.shape")

func assumingForm(p *syntax.Parser, op *syntax.Op) {
	p.Operand(op)
	op.OperandTypes = []*syntax.Type{named(witnessType)}
	if p.Accept("->", "(") {
		p.List(")", func() { op.ResultTypes = append(op.ResultTypes, p.Type()) })
	} else if p.Accept("->") {
		op.ResultTypes = []*syntax.Type{p.Type()}
	}
	p.Region(op, nil)
	p.Dict(op.Attrs)
}

func yieldForm(p *syntax.Parser, op *syntax.Op) {
	if p.Dict(op.Attrs); p.At("%") {
		plain(p, op)
	}
}

func assuming(s *lower.Site) []lower.Value {
	block := s.Region(0)
	if len(s.Op.ResultTypes) == 0 && (len(block.Ops) == 0 || block.Ops[len(block.Ops)-1].Name != "shape.assuming_yield") {
		block = &syntax.Block{Ops: append(slices.Clone(block.Ops), &syntax.Op{Name: "shape.assuming_yield", Loc: s.Op.Loc})}
	}
	return s.Run(block).Operands
}

func first(s *lower.Site) *graph.Value { return s.Args()[0] }

func shapeOf(s *lower.Site) dim.Shape {
	parts := lower.Parts(s.Operands[0])
	if len(parts) == 0 {
		s.Failf("%s needs a tensor", s.Op.Name)
	}
	return parts[0].Shape
}

func constShape(s *lower.Site) *graph.Value { return s.Sizes(dim.Fixed(s.Ints("shape")...)) }

func constSize(s *lower.Site) *graph.Value { return s.Integer(tensor.I64, int64(s.Int("value"))) }

func fromExtents(s *lower.Site) *graph.Value {
	var sizes dim.Shape
	for i := range s.Operands {
		sizes = append(sizes, s.Measure(s.Shaped(s.Arg(i), "an extent"))...)
	}
	return s.Sizes(sizes)
}

func extent(s *lower.Site, shape *graph.Value) *graph.Value {
	if shape.Rank() != 1 {
		s.Failf("%s is not a shape", shape.Type)
	}
	return s.Take(shape, s.Shaped(s.Decode(s.Operands[1]), "the axis"), 0)
}

func shapes(s *lower.Site) (all []dim.Shape) {
	for _, list := range s.Args() {
		all = append(all, s.Measure(list))
		s.CheckType(graph.Type{DType: tensor.Bool, Shape: all[len(all)-1]})
	}
	return all
}

func broadcast(s *lower.Site) (common dim.Shape) {
	for _, shape := range shapes(s) {
		next := nn.CommonShape(common, shape)
		s.CheckType(graph.Type{DType: tensor.Bool, Shape: next})
		for _, each := range []dim.Shape{common, shape} {
			for i, size := range each {
				s.RequireBroadcast(size, next[len(next)-len(each)+i], "cannot broadcast ", common, " with ", shape)
			}
		}
		common = next
	}
	return common
}

func constraint(form syntax.Form, check func(s *lower.Site)) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: func(s *lower.Site) []lower.Value {
		check(s)
		return []lower.Value{witness{}}
	}}
}

func requireEqual(s *lower.Site) {
	all := shapes(s)
	for _, shape := range all[1:] {
		if len(shape) != len(all[0]) {
			s.Failf("the shapes %s and %s differ", all[0], shape)
		}
		for axis, size := range shape {
			s.RequireEqual(size, all[0][axis], "the shapes ", all[0], " and ", shape, " differ")
		}
	}
}

func require(s *lower.Site) {
	message, _ := s.Op.Attrs["msg"].(string)
	s.Require(s.Measure(s.Shaped(first(s), "the condition"))[0].Plus(-1), message)
}

func constWitness(s *lower.Site) {
	if s.Enum("passing", "false", "true") == "false" {
		s.Require(dim.Const(-1), "a constraint on shapes never holds")
	}
}
