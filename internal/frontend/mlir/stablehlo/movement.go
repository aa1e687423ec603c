package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

func reshape(s *lower.Site) *graph.Value { return s.Reshape(s.Arg(0), s.FixedResult().Shape) }

func transpose(s *lower.Site) *graph.Value { return s.Transpose(s.Arg(0), s.Ints("permutation")) }

func broadcast(s *lower.Site) *graph.Value {
	return s.Broadcast(s.Arg(0), s.FixedResult().Shape, s.Ints("broadcast_dimensions"))
}

func concatenate(s *lower.Site) *graph.Value { return s.Concat(s.Int("dimension"), s.Args()...) }

func indices(s *lower.Site) *graph.Value { return s.Iota(s.FixedResult(), s.Int("iota_dimension")) }

// sliceForm reads "%x [start:limit, start:limit:stride]".
func sliceForm(p *syntax.Parser, op *syntax.Op) {
	operands(p, op)
	var starts, limits, strides syntax.List
	p.Expect("[")
	p.List("]", func() {
		starts = append(starts, p.BareAttr())
		p.Expect(":")
		limits = append(limits, p.BareAttr())
		var stride syntax.Attr = syntax.Number{Text: "1"}
		if p.Accept(":") {
			stride = p.BareAttr()
		}
		strides = append(strides, stride)
	})
	op.Attrs["start_indices"], op.Attrs["limit_indices"], op.Attrs["strides"] = starts, limits, strides
	ending(p, op)
}

func slice(s *lower.Site) *graph.Value {
	x, starts, limits, strides := s.Arg(0), s.Ints("start_indices"), s.Ints("limit_indices"), s.Ints("strides")
	if len(starts) != x.Rank() || len(limits) != x.Rank() || len(strides) != x.Rank() {
		s.Failf("a slice needs a start, a limit and a stride for each axis of %s", x.Type)
	}
	sizes := make(dim.Shape, x.Rank())
	for axis, start := range starts {
		limit, stride := limits[axis], strides[axis]
		if start < 0 || limit < start || stride < 1 || int64(max(limit, stride)) > graph.MaxElements {
			s.Failf("%d:%d:%d is not a valid slice", start, limit, stride)
		}
		s.Require(x.Shape[axis].Plus(int64(-limit)), "the slice's limit ", limit, " is beyond axis ", axis, " of ", x.Shape)
		sizes[axis] = dim.CeilDiv(dim.Const(limit-start), dim.Const(stride))
	}
	return s.Slice(x, dim.Fixed(starts...), sizes, strides)
}

// prependAxes is the deprecated broadcast.
func prependAxes(s *lower.Site) *graph.Value {
	return s.BroadcastTo(s.Arg(0), slices.Concat(dim.Fixed(s.Ints("broadcast_sizes")...), s.Arg(0).Shape))
}

func reverse(s *lower.Site) *graph.Value {
	x, axes := s.Arg(0), s.Ints("dimensions")
	if !nn.AreAxes(axes, x.Rank()) {
		s.Failf("cannot reverse axes %v of %s", axes, x.Type)
	}
	for _, axis := range axes {
		x = s.Reverse(x, axis)
	}
	return x
}

func pad(s *lower.Site) *graph.Value {
	list := func(name string) []dim.Expr {
		if sizes := s.Ints(name); len(sizes) != s.Arg(0).Rank() {
			s.Failf("the attribute %s of %s needs an integer for each axis of %s", name, s.Op.Name, s.Arg(0).Type)
		}
		return windowSizes(s, name, s.Arg(0).Rank(), 0)
	}
	return padBy(s, list("edge_padding_low"), list("edge_padding_high"), list("interior_padding"))
}

func padBy(s *lower.Site, low, high, between []dim.Expr) *graph.Value {
	margins := make([]nn.Margin, len(low))
	for i := range margins {
		margins[i] = nn.Margin{Low: low[i], High: high[i], Between: between[i]}
	}
	return s.AddMargins(s.Arg(0), s.Arg(1), margins)
}
