package tosa

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

func concat(s site) *graph.Value { return s.Concat(s.axis(), s.Args()...) }

func pad(s site) *graph.Value {
	x := s.Arg(0)
	var low, high []dim.Expr
	for ends := range slices.Chunk(s.shapeOfLength(1, 2*x.Rank()), 2) {
		s.Require(dim.Min(ends[0], ends[1]), "the padding of ", s.Op.Name, " cannot be negative: ", ends)
		low, high = append(low, ends[0]), append(high, ends[1])
	}
	return s.Pad(x, s.scalar(2), low, high)
}

func slice(s site) *graph.Value {
	x := s.Arg(0)
	starts, sizes := s.shapeOfLength(1, x.Rank()), slices.Clone(s.shapeOfLength(2, x.Rank()))
	for axis, size := range sizes {
		if size.Is(-1) {
			sizes[axis] = x.Shape[axis].Sub(starts[axis])
		}
	}
	return s.Slice(x, starts, sizes, slices.Repeat([]int{1}, x.Rank()))
}

func tile(s site) *graph.Value {
	repeats := s.shape(1)
	if slices.ContainsFunc(repeats, func(n dim.Expr) bool { return n.Is(-1) }) {
		s.Unsupportedf("%s with a multiple that is left open", s.Op.Name)
	}
	return s.Tile(s.Arg(0), repeats)
}

func transpose(s site) *graph.Value { return s.Transpose(s.Arg(0), s.list("perms", s.Arg(0).Rank())) }

func gather(s site) *graph.Value {
	return s.TakeTuples(s.ranked(0, 3), s.Unsqueeze(s.ranked(1, 2), []int{2}), 1)
}

func scatter(s site) *graph.Value {
	return s.ScatterTuples(s.ranked(0, 3), s.Unsqueeze(s.ranked(1, 2), []int{2}), s.ranked(2, 3), 1, nn.MergeReplace)
}

func resize(s site) *graph.Value {
	x, scale, offset, border := s.ranked(0, 4), s.shapeOfLength(1, 4), s.shapeOfLength(2, 2), s.shapeOfLength(3, 2)
	bilinear := s.Enum("mode", "NEAREST_NEIGHBOR", "BILINEAR") == "BILINEAR"
	if bilinear {
		x = s.Widen(s.Convert(x, s.resultType()))
	}
	for i := range 2 {
		axis, unit, step := 1+i, scale[2*i], scale[2*i+1]
		s.Require(dim.Min(dim.Min(unit, step).Plus(-1), offset[i].Add(unit)), "out of range: scale ", scale, ", offset ", offset)
		last := x.Shape[axis].Plus(-1)
		count := dim.Div(last.Mul(unit).Sub(offset[i]).Add(border[i]), step).Plus(1)
		// Places are counted from a pixel before the first, so that none is negative.
		place := s.WithSize(graph.OpAdd, s.WithSize(graph.OpMul, s.Count(tensor.I64, count), step), offset[i].Add(unit))
		after, fraction := s.WithSize(graph.OpDiv, place, unit), s.WithSize(graph.OpRem, place, unit)
		take := func(index *graph.Value) *graph.Value {
			return s.Take(x, s.WithSize(graph.OpMin, s.WithNumber(graph.OpMax, index, 0), last), axis)
		}
		if !bilinear {
			x = take(s.Apply(graph.OpSub, after, s.Convert(s.WithSize(graph.OpLt, s.Scale(fraction, 2), unit), tensor.I64)))
			continue
		}
		weighted := func(pixels, weight *graph.Value) *graph.Value {
			if weight = s.Convert(weight, x.DType); x.DType.IsFloat() { // integers stay multiplied by the unit
				weight = s.WithSize(graph.OpDiv, weight, unit)
			}
			return s.ApplyFrom(graph.OpMul, pixels, weight, axis)
		}
		rest := s.WithSize(graph.OpAdd, s.Apply(graph.OpNeg, fraction), unit)
		x = s.Apply(graph.OpAdd, weighted(take(s.WithNumber(graph.OpSub, after, 1)), rest), weighted(take(after), fraction))
	}
	return s.Convert(x, s.resultType())
}
