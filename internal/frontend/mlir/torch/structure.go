package torch

import (
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// builtinOps are those that stand for no operator of PyTorch.
var builtinOps = map[string]lower.Rule{
	"torch.operator": {Form: namedOperatorForm, Operands: lower.Variadic, Lower: func(s *lower.Site) []lower.Value {
		s.Unsupportedf("the generic syntax of torch.operator")
		return nil
	}},

	"torch.vtensor.literal": {Form: literalForm, Compounds: lower.AsTheyAre, Lower: literal},
	"torch.constant.int":    {Form: implied("$value attrs", "", "int"), Lower: scalarLiteral},
	"torch.constant.float":  {Form: implied("$value attrs", "", "float"), Lower: scalarLiteral},
	"torch.constant.bool":   {Form: implied("$value attrs", "", "bool"), Lower: scalarLiteral},
	"torch.constant.number": {Form: numberForm, Lower: scalarLiteral},
	"torch.constant.str":    {Form: implied("$value attrs", "", "str"), Lower: text},
	"torch.constant.device": {Form: implied("$value attrs", "", "Device"), Lower: text},
	"torch.constant.none":   {Form: implied("attrs", "", "none"), Lower: nothing},

	"torch.symbolic_int":        {Form: syntax.Format("$symbol_name attrs : types"), Lower: nothing},
	"torch.bind_symbolic_shape": {Form: bindingForm, Operands: lower.Variadic, Compounds: lower.AsTheyAre, Lower: noResult, SizeLabels: sizeLabels},
	"torch.runtime.assert":      {Form: implied("operands , $message attrs", "bool", ""), Operands: 1, Lower: assertion},

	"torch.tensor_static_info_cast": same(syntax.Format("operands attrs : types")),
	"torch.derefine":                same(syntax.Format("operands attrs : types")),
	"torch_c.from_builtin_tensor":   conversion,
	"torch_c.to_builtin_tensor":     conversion,
	"torch_c.from_i64":              same(fromBuiltin("i64", "int")),
	"torch_c.from_f64":              same(fromBuiltin("f64", "float")),
	"torch_c.from_i1":               same(fromBuiltin("i1", "bool")),
	"torch_c.to_i64":                same(toBuiltin("int", "i64")),
	"torch_c.to_f64":                same(toBuiltin("float", "f64")),
	"torch_c.to_i1":                 same(toBuiltin("bool", "i1")),
}

var structure = table{
	"prim.ListConstruct prim.TupleConstruct": op(lower.Variadic, func(c call) list { return c.Operands }).Whole(),
	"prim.ListUnpack prim.TupleUnpack": {Form: operatorForm, Operands: 1, Compounds: lower.AsTheyAre, Lower: func(s *lower.Site) []lower.Value {
		return call{s}.items(0).Operands
	}},
	"__getitem__.t prim.TupleIndex": {Form: operatorForm, Operands: 2, Compounds: lower.AsTheyAre, Lower: item},

	"prim.If":             {Form: ifForm, Operands: 1, Compounds: lower.AsTheyAre, Lower: branch},
	"prim.If.yield":       {Form: syntax.Format("attrs operands (? : types ?)"), Role: lower.Return},
	"prim.Loop":           {Form: loopForm, Operands: lower.Variadic, Compounds: lower.AsTheyAre, Lower: loop},
	"prim.Loop.condition": {Form: conditionForm, Role: lower.Return},

	"_assert_scalar": {Form: operatorForm, Operands: 2, Lower: assertion},
	// The exporter has checked these, or they only guide it.
	"_assert_tensor_metadata sym_constrain_range sym_constrain_range_for_size": {
		Form: operatorForm, Operands: lower.Variadic, Compounds: lower.AsTheyAre, Lower: noResult,
	},
}

var numbers = table{
	"size.int sym_size.int": op(2, func(c call) *graph.Value { return c.Size(tensor.I64, ownShape(c)[c.axis(1, c.Arg(0).Rank())]) }),
	"numel sym_numel":       op(1, func(c call) *graph.Value { return c.Size(tensor.I64, ownShape(c).Count()) }),
	"dim":                   op(1, func(c call) *graph.Value { return c.Integer(tensor.I64, int64(c.Arg(0).Rank())) }),
	"len.t":                 op(1, func(c call) *graph.Value { return c.Integer(tensor.I64, int64(len(c.items(0).Operands))) }),
	"size": op(1, func(c call) (sizes list) {
		for _, size := range ownShape(c) {
			sizes = append(sizes, c.Size(tensor.I64, size))
		}
		return sizes
	}),
	"item _local_scalar_dense Int.Tensor Float.Tensor Bool.Tensor IntImplicit FloatImplicit": op(1,
		func(c call) *graph.Value { return c.Reshape(c.Arg(0), nil) }),
}

func nothing(*lower.Site) []lower.Value  { return []lower.Value{none{}} }
func noResult(*lower.Site) []lower.Value { return nil }

func text(s *lower.Site) []lower.Value {
	value, ok := s.Op.Attrs["value"].(string)
	if !ok {
		s.Failf("%s needs a string", s.Op.Name)
	}
	return []lower.Value{value}
}

func scalarLiteral(s *lower.Site) []lower.Value {
	if !s.Has("value") {
		s.Failf("%s needs a value", s.Op.Name)
	}
	return []lower.Value{s.Literal(s.Op.Attrs["value"], s.Result())}
}

func literal(s *lower.Site) []lower.Value {
	own := syntax.TypeOf(s.Op.Attrs["value"])
	if own == nil {
		s.Failf("%s needs a value", s.Op.Name)
	}
	return []lower.Value{withDeclaredSign(s, s.LiteralValue(s.Op.Attrs["value"], own))}
}

func same(form syntax.Form) lower.Rule {
	return lower.Rule{Form: form, Operands: 1, Compounds: lower.AsTheyAre, Lower: func(s *lower.Site) []lower.Value { return s.Operands }}
}

var conversion = lower.Rule{Form: operatorForm, Operands: 1, Compounds: lower.AsTheyAre, Lower: func(s *lower.Site) []lower.Value {
	return []lower.Value{withDeclaredSign(s, s.Operands[0])}
}}

// withDeclaredSign is for the integers of builtin tensors, which have no sign.
func withDeclaredSign(s *lower.Site, value lower.Value) lower.Value {
	if x, ok := value.(*graph.Value); ok && x.DType.IsInteger() && s.Result().DType().IsInteger() {
		return s.WithSign(x, s.Result().DType().IsSigned())
	}
	return value
}

func fromBuiltin(builtin, own string) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		implied("operands attrs", own, own)(p, op)
		op.OperandTypes = []*syntax.Type{syntax.NamedType(builtin)}
	}
}

func toBuiltin(own, builtin string) syntax.Form {
	return func(p *syntax.Parser, op *syntax.Op) {
		implied("operands attrs", own, "")(p, op)
		op.ResultTypes = []*syntax.Type{syntax.NamedType(builtin)}
	}
}

var bindingForm = implied("operands , [ operands ] , $shape_expressions attrs : type", "int", "")

// sizeLabels labels each axis whose size is a symbol by the value that stands for it. Other expressions
// say nothing that the operators do not check themselves.
func sizeLabels(op *syntax.Op) (labels []string) {
	sizes, ok := op.Attrs["shape_expressions"].(*syntax.Opaque)
	if !ok {
		return nil
	}
	symbols, results, _ := strings.Cut(strings.Join(strings.Fields(sizes.Text()), ""), "->")
	values := map[string]string{}
	for i, symbol := range strings.Split(strings.Trim(symbols, "()[]"), ",") {
		if 1+i < len(op.Operands) {
			values[symbol] = op.Operands[1+i].Name
		}
	}
	for result := range strings.SplitSeq(strings.TrimSuffix(strings.TrimPrefix(results, "("), ")"), ",") {
		labels = append(labels, values[result])
	}
	return labels
}

func assertion(s *lower.Site) []lower.Value {
	c := call{s}
	message, _ := s.Op.Attrs["message"].(string)
	if c.given(1) {
		message = c.text(1)
	}
	c.Require(c.Measure(c.Convert(c.scalar(0), tensor.Bool))[0].Plus(-1), strings.Clone(message))
	return nil
}

func item(s *lower.Site) []lower.Value {
	c := call{s}
	items := c.items(0).Operands
	return []lower.Value{items[c.axis(1, len(items))]}
}

func branch(s *lower.Site) []lower.Value {
	way := func(region int) func() []lower.Value {
		return func() []lower.Value { return s.Run(s.Region(region)).Operands }
	}
	return s.Branch(s.Arg(0), way(0), way(1))
}

func loop(s *lower.Site) []lower.Value {
	if len(s.Operands) < 2 {
		s.Failf("%s needs a count and a condition", s.Op.Name)
	}
	return s.Repeat(s.Arg(0), s.Arg(1), s.Operands[2:], func(i *graph.Value, carried []lower.Value) (*graph.Value, []lower.Value) {
		end := s.Run(s.Region(0), append([]lower.Value{i}, carried...)...)
		if len(end.Operands) == 0 {
			s.Failf("the body of %s must give a condition", s.Op.Name)
		}
		return end.Arg(0), end.Operands[1:]
	})
}
