package tensorops

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/arith"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: map[string]lower.Rule{
	"tensor.empty":         moving(emptyForm, Empty),
	"tensor.splat":         moving(splatForm, Splat),
	"tensor.from_elements": moving(elementsForm, fromElements),
	"tensor.generate":      {Form: generateForm, Operands: lower.Variadic, Lower: generate, Compounds: lower.AsTheyAre},
	"tensor.yield":         builtin.Return,
	"tensor.dim":           lower.Op(dimForm, 2, size).Whole(),
	"tensor.rank":          lower.Op(rankForm, 1, rank).Whole(),

	"tensor.cast":           lower.Op(plainForm, 1, func(s *lower.Site) *graph.Value { return s.Arg(0) }).Moving(),
	"tensor.bitcast":        arith.Bitcast,
	"tensor.reshape":        lower.Op(syntax.Format("operands ( operands ) attrs : types"), 2, reshape).Moving(),
	"tensor.collapse_shape": lower.Op(regroupForm, 1, collapse).Moving(),
	"tensor.expand_shape":   moving(regroupForm, expand),
	"tensor.concat":         moving(syntax.Format("dim ( $dim ) operands attrs : types"), concat),
	"tensor.pad":            {Form: padForm, Operands: lower.Variadic, Lower: pad, Compounds: lower.AsTheyAre},

	"tensor.extract":       moving(extractForm, Extract),
	"tensor.insert":        moving(insertForm, Insert),
	"tensor.extract_slice": moving(extractSliceForm, extractSlice),
	"tensor.insert_slice":  moving(InsertSliceForm, InsertSlice),
	"tensor.gather":        lower.Op(syntax.Format("operands [ operands ] gather_dims ( $gather_dims ) (? unique ?) attrs : types"), 2, gather).Moving(),
	"tensor.scatter": lower.Op(syntax.Format("operands into operands [ operands ] scatter_dims ( $scatter_dims ) (? unique ?) attrs : types"),
		3, scatter).Moving(),
}}

func moving(form syntax.Form, meaning func(*lower.Site) *graph.Value) lower.Rule {
	return lower.Op(form, lower.Variadic, meaning).Moving()
}

// Empty gives zeros, of the dynamic sizes that the operands give.
func Empty(s *lower.Site) *graph.Value {
	return s.Fill(s.Scalar(s.Result().DType(), 0), s.ShapeOf(s.Result(), s.Operands))
}

// Splat repeats the first operand, to the dynamic sizes that the others give.
func Splat(s *lower.Site) *graph.Value {
	return s.Fill(s.Args()[0], s.ShapeOf(s.Result(), s.Operands[1:]))
}

func fromElements(s *lower.Site) *graph.Value {
	if len(s.Operands) == 0 {
		return s.Reshape(s.Fill(s.Scalar(s.Result().DType(), 0), dim.Fixed(0)), s.FixedResult().Shape)
	}
	elements := s.Args()
	for i, v := range elements {
		elements[i] = s.Reshape(v, dim.Fixed(1))
	}
	return s.Reshape(s.Concat(0, elements...), s.FixedResult().Shape)
}

func generate(s *lower.Site) []lower.Value {
	return s.Generate(s.Region(0), s.ShapeOf(s.Result(), s.Operands))
}

func size(s *lower.Site) *graph.Value {
	shape := s.Shape(s.Operands[0])
	return s.Take(s.Sizes(shape), s.Indices(s.Operands[1:])[0], 0)
}

func rank(s *lower.Site) *graph.Value {
	return s.Integer(tensor.I64, int64(len(s.Shape(s.Operands[0]))))
}

func reshape(s *lower.Site) *graph.Value { return s.Reshape(s.Arg(0), s.Measure(s.Arg(1))) }

// runs returns where each run of axes starts that the op joins or splits, and where the last ends.
func runs(s *lower.Site, count, axes int) []int {
	groups, _ := s.Op.Attrs["reassociation"].(syntax.List)
	bounds, valid := []int{0}, len(groups) == count
	for _, group := range groups {
		members, _ := group.(syntax.List)
		start := bounds[len(bounds)-1]
		valid = valid && len(members) > 0 && slices.EqualFunc(members, graph.AxisRange(start, start+len(members)), func(a syntax.Attr, axis int) bool {
			number, _ := a.(syntax.Number)
			n, ok := number.Int()
			return ok && n == axis
		})
		bounds = append(bounds, start+len(members))
	}
	if !valid || count > 0 && bounds[count] != axes {
		s.Failf("%s must put %d axes in %d runs", s.Op.Name, axes, count)
	}
	return bounds
}

func collapse(s *lower.Site) *graph.Value {
	x, shape := s.Arg(0), make(dim.Shape, len(s.Result().Shape))
	bounds := runs(s, len(shape), x.Rank())
	for i := range shape {
		shape[i] = x.Shape[bounds[i]:bounds[i+1]].Count()
	}
	return s.Reshape(x, shape)
}

// expand works a size out where it can, since an operand may have to be read back.
func expand(s *lower.Site) *graph.Value {
	x, declared := s.Args()[0], s.Result().Shape
	bounds, shape := runs(s, x.Rank(), len(declared)), dim.Fixed(declared...)
	for i, whole := range x.Shape {
		var open []int
		rest := dim.Const(1)
		for axis := bounds[i]; axis < bounds[i+1]; axis++ {
			if declared[axis] == syntax.Dynamic {
				open = append(open, axis)
			} else {
				rest = rest.Mul(shape[axis])
			}
		}
		for _, axis := range open {
			if len(open) == 1 && !rest.Is(0) {
				shape[axis] = dim.Div(whole, rest)
			} else if given := s.Mixed("static_output_shape", s.Operands[1:]); len(given) == len(shape) {
				shape[axis] = s.Extents(given[axis : axis+1])[0]
			}
		}
		s.RequireEqual(whole, shape[bounds[i]:bounds[i+1]].Count(), "cannot split axis ", i, " of ", x.Shape, " into ", shape[bounds[i]:bounds[i+1]])
	}
	return s.Reshape(x, shape)
}

func concat(s *lower.Site) *graph.Value { return s.Concat(s.Int("dim"), s.Args()...) }

func pad(s *lower.Site) []lower.Value {
	groups := s.Segments(3)
	amounts := func(name string, operands []lower.Value) (sizes []dim.Expr) {
		for _, v := range s.Mixed(name, operands) {
			sizes = append(sizes, s.MeasureSigned(v)[0])
		}
		return sizes
	}
	low, high := amounts("static_low", groups[1]), amounts("static_high", groups[2])
	if len(groups[0]) != 1 || len(low) != len(s.Shape(groups[0][0])) || len(high) != len(low) {
		s.Failf("%s needs a tensor, and two amounts for each of its axes", s.Op.Name)
	}
	parts, shape := slices.Clone(lower.Parts(s.Operands[0])), slices.Clone(s.Shape(s.Operands[0]))
	for axis := range shape {
		shape[axis] = shape[axis].Add(low[axis]).Add(high[axis])
	}
	borders := s.Flatten(s.Conform("padding", s.Generate(s.Region(0), shape), s.Op.ResultTypes))
	if len(borders) != len(parts) {
		s.Failf("%s changes the element type", s.Op.Name)
	}
	for i, x := range parts {
		if fill := borders[i].Base(); fill.Rank() == 0 {
			parts[i] = s.PadOrCrop(x, fill, low, high)
		} else {
			parts[i] = Dense(s, indicesOf(s, low), x.Shape).Write(s, borders[i], x)
		}
	}
	return lower.Rebuild(s.Operands[:1], parts)
}

// Extract reads the element of the first operand whose indices follow it.
func Extract(s *lower.Site) *graph.Value {
	x, indices := s.Args()[0], s.Indices(s.Operands[1:])
	if x.Rank() == 0 && len(indices) == 0 {
		return x
	}
	return s.Gather(x, indices...)
}

// Insert writes the first operand into the second, at the indices that follow.
func Insert(s *lower.Site) *graph.Value {
	args := s.Args()
	if len(args) < 2 || len(args) != 2+args[1].Rank() {
		s.Failf("%s needs an element, a tensor and an index for each axis", s.Op.Name)
	}
	if args[1].Rank() == 0 {
		return args[0]
	}
	return s.Scatter(args[1], args[0], s.Indices(s.Operands[2:]), nil)
}
