package stablehlo

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// windowSizes returns an attribute's integers as sizes; see windowValues.
func windowSizes(s *lower.Site, name string, count, byDefault int) []dim.Expr {
	values := windowValues(s, name, count, byDefault)
	if slices.ContainsFunc(values, func(n int) bool { return n <= -dim.MaxSize || n >= dim.MaxSize }) {
		s.Failf("out of range: %s %v", name, values)
	}
	return dim.Fixed(values...)
}

// sweeps reads the windows over a tensor. Each of its lists has as many sizes as asked for.
func sweeps(s *lower.Site, rank int, list func(name string, count, byDefault int) []dim.Expr) []nn.Sweep {
	taps, padding, strides := list("window_dimensions", rank, 1), list("padding", 2*rank, 0), steps(s, "stride", list("window_strides", rank, 1))
	spacings, dilations := steps(s, "dilation", list("base_dilations", rank, 1)), steps(s, "dilation", list("window_dilations", rank, 1))
	all := make([]nn.Sweep, rank)
	for i := range all {
		margin := nn.Margin{Low: padding[2*i], High: padding[2*i+1], Between: dim.Const(spacings[i] - 1)}
		all[i] = nn.Sweep{Margin: margin, Taps: taps[i], Stride: strides[i], Dilation: dilations[i]}
	}
	return all
}

func fixedSweeps(s *lower.Site, rank int) []nn.Sweep {
	return sweeps(s, rank, func(name string, count, byDefault int) []dim.Expr { return windowSizes(s, name, count, byDefault) })
}

func steps(s *lower.Site, what string, sizes dim.Shape) []int {
	fixed, ok := sizes.Ints()
	if !ok {
		s.Unsupportedf("a %s that is not a constant", what)
	}
	for _, n := range fixed {
		if n < 1 || n >= dim.MaxSize {
			s.Failf("out of range: %s %d", what, n)
		}
	}
	return fixed
}

func reduceWindow(s *lower.Site) []*graph.Value {
	body := s.Body()
	inputs, inits := reduced(s, body, s.Operands)
	if !s.Has("window_dimensions") {
		s.Failf("%s needs the attribute window_dimensions", s.Op.Name)
	}
	return reduceSweeps(s, body, inputs, inits, fixedSweeps(s, inputs[0].Rank()))
}

// dynamicReduceWindow has the attributes of reduce_window as its last operands.
func dynamicReduceWindow(s *lower.Site) []*graph.Value {
	names := []string{"window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"}
	first, body := max(len(s.Operands)-len(names), 0), s.BodyOf(calledBody(s))
	inputs, inits := reduced(s, body, s.Operands[:first])
	return reduceSweeps(s, body, inputs, inits, sweeps(s, inputs[0].Rank(), func(name string, count, _ int) []dim.Expr {
		return amounts(s, first+slices.Index(names, name), count)
	}))
}

func reduceSweeps(s *lower.Site, body *graph.Block, inputs, inits []*graph.Value, sweeps []nn.Sweep) []*graph.Value {
	ops, fromIdentity := combiners(s, body), true
	for i, op := range ops {
		fromIdentity = fromIdentity && isIdentity(s, op, inits[i])
	}
	if axis, reverse, ok := nn.RunningAxis(inputs[0].Shape, sweeps); ok && fromIdentity {
		return running(s, body, inputs, inits, axis, reverse)
	}
	if len(ops) == 1 && fromIdentity && !roundsVisibly(ops[0], inputs[0]) {
		return []*graph.Value{s.PoolAxes(ops[0], inputs[0], sweeps)}
	}
	return s.ReduceWindows(inputs, inits, sweeps, func(windows []*graph.Value, taps []int) []*graph.Value {
		return reduceBy(s, body, windows, inits, taps)
	})
}

// running is a cumulative reduction by any body.
func running(s *lower.Site, body *graph.Block, inputs, inits []*graph.Value, axis int, reverse bool) []*graph.Value {
	order := graph.AxisRange(0, len(body.Params))
	turn := func(values []*graph.Value) []*graph.Value {
		for i := 0; reverse && i < len(values); i++ {
			values[i] = s.Reverse(values[i], axis)
		}
		return values
	}
	if reverse {
		order = slices.Concat(order[len(inputs):], order[:len(inputs)])
	}
	return turn(s.Scan(turn(inputs), inits, axis, s.Reordered(body, order)))
}

func selectAndScatter(s *lower.Site) []*graph.Value {
	keep, merge := s.BodyOf(s.Region(0)), s.BodyOf(s.Region(1))
	if len(s.Operands) != 3 || len(keep.Results) != 1 || s.Has("base_dilations") || s.Has("window_dilations") {
		s.Failf("%s takes 3 operands, a selection with one result, and no dilations", s.Op.Name)
	}
	source, initial := reduced(s, merge, s.Operands[1:])
	x := s.Decode(s.Operands[0])
	if len(source) > 1 {
		s.Unsupportedf("a complex source")
	}
	return []*graph.Value{s.ScatterToChosen(x, source[0], initial[0], fixedSweeps(s, x.Rank()), keep, merge)}
}
