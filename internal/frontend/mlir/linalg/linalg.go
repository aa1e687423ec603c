package linalg

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/affine"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Dialect holds the ops.
var Dialect = lower.Dialect{Ops: addNamed(map[string]lower.Rule{
	"linalg.generic": Rule(Form(), generic).Whole(),
	"linalg.map":     Rule(withPayload(Form(), func(n int) []int { return graph.AxisRange(0, n-1) }), mapped).Whole(),
	"linalg.reduce":  Rule(withPayload(Form("dimensions"), func(n int) []int { return graph.AxisFirst(n-1, n) }), reduce).Whole(),
	"linalg.yield":   builtin.Return,
	"linalg.index":   Index,

	"linalg.fill":        named(identities, copying),
	"linalg.copy":        named(identities, copying),
	"linalg.fill_rng_2d": named(identities, random),
	"linalg.elementwise": named(identities, elementwise),

	"linalg.transpose": lower.Op(Form("permutation"), 2, transpose).Moving(),
	"linalg.broadcast": lower.Op(Form("dimensions"), 2, broadcast).Moving(),
	"linalg.softmax":   lower.Op(Form("dimension"), 2, softmax),
	"linalg.pack":      lower.Op(packForm, lower.Variadic, pack).Moving(),
	"linalg.unpack":    lower.Op(packForm, lower.Variadic, unpack).Moving(),
})}

// Index is the rule for an op that gives the index of a loop.
var Index = lower.Op(syntax.Format("$dim attrs : types"), 0, func(s *lower.Site) *graph.Value { return s.Point(s.Int("dim")) })

// Rule returns the rule for an op with any number of operands and results.
func Rule(form syntax.Form, meaning func(*lower.Site) []lower.Value) lower.Rule {
	return lower.Rule{Form: form, Operands: lower.Variadic, Lower: meaning}
}

// generic needs no iterator types: the loops that an output's map leaves out are those that it is reduced along.
func generic(s *lower.Site) []lower.Value {
	return structured(s, affine.ReadAll(s, "indexing_maps"), s.Region(0))
}

func mapped(s *lower.Site) []lower.Value {
	block := *s.Region(0)
	if inputs := Inputs(s); len(block.Params) == inputs { // It need not take the output's element.
		block.Params = append(slices.Clone(block.Params), syntax.Param{Type: s.Op.OperandTypes[inputs].Scalar()})
	}
	return structured(s, identities(s), &block)
}

func reduce(s *lower.Site) []lower.Value {
	inputs := Inputs(s)
	loops := len(s.Shape(s.Operands[0]))
	return structured(s, slices.Concat(
		slices.Repeat([]affine.Map{affine.Projection(loops, graph.AxisRange(0, loops))}, inputs),
		slices.Repeat([]affine.Map{affine.Projection(loops, otherAxes(s, "dimensions", loops))}, len(s.Operands)-inputs),
	), s.Region(0))
}

func elementwise(b *body, inputs []scalar, _ scalar) scalar {
	kind, ok := b.owner.Attrs["kind"].(*syntax.Opaque)
	if !ok {
		b.parser.Failf("%s needs a kind", b.owner.Name)
	}
	return b.apply(kind.Enum(), inputs...)
}

// otherAxes returns those below rank that an attribute does not list. It must list distinct ones.
func otherAxes(s *lower.Site, name string, rank int) []int {
	listed := s.Ints(name)
	others := graph.OtherAxes(rank, listed)
	if len(listed)+len(others) != rank {
		s.Failf("the attribute %s of %s must list distinct axes below %d", name, s.Op.Name, rank)
	}
	return others
}

// Axis returns the axis of x that the attribute "dimension" names.
func Axis(s *lower.Site, x *graph.Value) int {
	axis := s.Int("dimension")
	if axis < 0 || axis >= x.Rank() {
		s.Failf("%s has no axis %d", x.Type, axis)
	}
	return axis
}

// filling returns y, once it is known to have the shape of the op's output.
func filling(s *lower.Site, y *graph.Value) *graph.Value { return s.SameShape(y, s.Arg(1))[0] }

func transpose(s *lower.Site) *graph.Value {
	return filling(s, s.Transpose(s.Arg(0), s.Ints("permutation")))
}

func broadcast(s *lower.Site) *graph.Value {
	shape := s.Arg(1).Shape
	kept := otherAxes(s, "dimensions", len(shape))
	return s.Broadcast(s.Shaped(s.Arg(0), "the input", graph.Pick(shape, kept)...), shape, kept)
}

func softmax(s *lower.Site) *graph.Value {
	s.Need(tensor.DType.IsFloat, s.Arg(0))
	return filling(s, s.Softmax(s.Arg(0), []int{Axis(s, s.Arg(0))}))
}

// A tiling relates a plain tensor to a packed one, whose shape gives the tiles' sizes.
type tiling struct {
	padded dim.Shape // of the plain tensor, in whole tiles
	split  dim.Shape // the same, with each tiled axis as two
	order  []int     // of those axes in the packed tensor
}

func tilingOf(s *lower.Site, plain, packed *graph.Value) (t tiling) {
	tiled, outer := s.Ints("inner_dims_pos"), graph.AxisRange(0, plain.Rank())
	otherAxes(s, "inner_dims_pos", plain.Rank())
	if s.Has("outer_dims_perm") && len(s.Ints("outer_dims_perm")) > 0 {
		if outer = s.Ints("outer_dims_perm"); len(otherAxes(s, "outer_dims_perm", plain.Rank())) > 0 {
			s.Failf("the attribute outer_dims_perm of %s must list every axis", s.Op.Name)
		}
	}
	if packed.Rank() != plain.Rank()+len(tiled) {
		s.Failf("%s is not %s with %d tiled axes", packed.Type, plain.Type, len(tiled))
	}
	t.order = make([]int, packed.Rank())
	for axis := range plain.Shape {
		places := []int{slices.Index(outer, axis)}
		if i := slices.Index(tiled, axis); i >= 0 {
			places = append(places, plain.Rank()+i)
		} else {
			s.RequireEqual(plain.Shape[axis], packed.Shape[places[0]], "cannot pack ", plain.Shape, " as ", packed.Shape)
		}
		for _, place := range places {
			t.order[place], t.split = len(t.split), append(t.split, packed.Shape[place])
		}
		t.padded = append(t.padded, graph.Pick(packed.Shape, places).Count())
	}
	return t
}

func tensors(s *lower.Site) (source, output *graph.Value) {
	if len(s.Operands) < 2 {
		s.Failf("%s needs an input and an output", s.Op.Name)
	}
	return s.Arg(0), s.Arg(1)
}

func pack(s *lower.Site) *graph.Value {
	x, output := tensors(s)
	t := tilingOf(s, x, output)
	tiles, _ := s.Op.Attrs["static_inner_tiles"].(syntax.List)
	dynamic := slices.DeleteFunc(slices.Clone(tiles), func(a syntax.Attr) bool { return !syntax.IsFromOperand(a) })
	if len(s.Operands) > 2+len(dynamic) {
		high := make([]dim.Expr, x.Rank())
		for axis, size := range x.Shape {
			high[axis] = t.padded[axis].Sub(size)
		}
		x = s.Pad(x, s.Arg(2), make([]dim.Expr, x.Rank()), high)
	}
	return s.Transpose(s.Reshape(s.Shaped(x, "without a padding value, the input", t.padded...), t.split), t.order)
}

func unpack(s *lower.Site) *graph.Value {
	x, output := tensors(s)
	t := tilingOf(s, output, x)
	x = s.Reshape(s.Transpose(x, graph.Invert(t.order)), t.padded)
	return s.Slice(x, make([]dim.Expr, x.Rank()), output.Shape, slices.Repeat([]int{1}, x.Rank()))
}
