package linalg

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/affine"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// A Nest is the loops of an op that reads each operand through an affine map.
type Nest struct {
	nn.Domain
	site *lower.Site
	maps []affine.Map
}

// NewNest takes each loop's size from the axes that it runs along.
func NewNest(s *lower.Site, maps []affine.Map) Nest {
	if len(maps) != len(s.Operands) || len(maps) == 0 {
		s.Failf("%s has %d maps for %d operands", s.Op.Name, len(maps), len(s.Operands))
	}
	if maps[0].Dims > graph.MaxRank {
		s.Unsupportedf("more than %d loops", graph.MaxRank)
	}
	sizes, found := make(dim.Shape, maps[0].Dims), make([]bool, maps[0].Dims)
	for i, m := range maps {
		shape := s.Shape(s.Operands[i])
		if m.Dims != len(sizes) || m.Symbols > 0 || len(m.Results) != len(shape) {
			s.Failf("map %d of %s does not take %d loops to the %d axes of its operand", i, s.Op.Name, len(sizes), len(shape))
		}
		for axis, e := range m.Results {
			form, _ := e.Linear()
			loop, plain := form.Plain()
			if plain && found[loop] {
				s.RequireEqual(sizes[loop], shape[axis], "loop ", loop, " of ", s.Op.Name, " has size ", sizes[loop], ", but operand ", i, " is ", shape)
			}
			if plain && (!found[loop] || shape[axis].IsConst()) {
				sizes[loop], found[loop] = shape[axis], true
			}
		}
	}
	if loop := slices.Index(found, false); loop >= 0 {
		s.Failf("no operand of %s gives the size of loop %d", s.Op.Name, loop)
	}
	return Nest{nn.Domain{Builder: s.Builder, Shape: sizes}, s, maps}
}

// Loops returns, in the order of its axes, those on which an operand's elements depend.
func (n Nest) Loops(operand int) (loops []int) {
	for _, e := range n.maps[operand].Results {
		for loop := range n.Shape {
			if e.Uses(loop) && !slices.Contains(loops, loop) {
				loops = append(loops, loop)
			}
		}
	}
	return loops
}

// Indices returns the index of each loop.
func (n Nest) Indices() (indices []nn.Field) {
	for loop := range n.Shape {
		indices = append(indices, n.Index(loop))
	}
	return indices
}

// indices returns where the loops read an operand.
func (n Nest) indices(operand int) (indices []nn.Field) {
	for _, e := range n.maps[operand].Results {
		used := slices.DeleteFunc(graph.AxisRange(0, len(n.Shape)), func(loop int) bool { return !e.Uses(loop) })
		indices = append(indices, n.Along(e.Eval(n.site, func(loop int) *graph.Value { return n.Over(n.Index(loop), used) }), used))
	}
	return indices
}

// strided returns an operand's map in linear forms, if views can follow it:
// each loop serves one axis, and each axis has at most two, which both step forward.
func (n Nest) strided(operand int) (forms []affine.Linear, ok bool) {
	seen := map[int]bool{}
	for _, e := range n.maps[operand].Results {
		form, ok := e.Linear()
		if !ok || len(form.Steps) > 2 {
			return nil, false
		}
		for loop, step := range form.Steps {
			if seen[loop] || step < 0 && len(form.Steps) > 1 || step > dim.MaxSize || step < -dim.MaxSize {
				return nil, false
			}
			seen[loop] = true
		}
		forms = append(forms, form)
	}
	return forms, true
}

// Field returns x, which has an operand's shape, as the loops read that operand.
func (n Nest) Field(operand int, x *graph.Value) nn.Field {
	forms, ok := n.strided(operand)
	if !ok {
		return n.Read(x, n.indices(operand)...)
	}
	starts, sizes, steps := make([]dim.Expr, x.Rank()), slices.Clone(x.Shape), slices.Repeat([]int{1}, x.Rank())
	var shape dim.Shape // without the axes that no loop serves
	var loops []int
	var windows []func(*graph.Value) *graph.Value
	for axis, form := range forms {
		starts[axis] = dim.Const(form.Offset)
		own := form.Operands()
		switch _, plain := form.Plain(); {
		case len(own) == 0:
			sizes[axis] = dim.Const(1)
			continue
		case plain:
			shape = append(shape, n.Shape[own[0]])
		case len(own) == 1:
			sizes[axis], steps[axis] = n.Shape[own[0]], form.Steps[own[0]]
			shape = append(shape, sizes[axis])
		default:
			if !slices.Contains(n.Loops(len(n.maps)-1), own[0]) { // The taps are what is summed.
				slices.Reverse(own)
			}
			at := len(loops)
			windows = append(windows, func(x *graph.Value) *graph.Value {
				return n.Window(x, at, n.Shape[own[0]], n.Shape[own[1]], form.Steps[own[0]], form.Steps[own[1]])
			})
			sizes[axis] = sizes[axis].Sub(starts[axis])
			shape = append(shape, sizes[axis])
		}
		loops = append(loops, own...)
	}
	if x = n.AssumeShape(n.Slice(x, starts, sizes, steps), shape); windows == nil {
		return n.Along(x, loops)
	}
	return n.Through(x, loops, func(x *graph.Value) *graph.Value {
		for _, window := range windows {
			x = window(x)
		}
		return x
	})
}

// Store returns x, which has an operand's shape, with new values for the elements that the loops reach.
// Those lie along the operand's [Nest.Loops].
func (n Nest) Store(operand int, x, values *graph.Value) *graph.Value {
	loops, whole, alone := n.Loops(operand), true, map[int]bool{}
	for axis, e := range n.maps[operand].Results {
		form, linear := e.Linear()
		loop, plain := form.Plain()
		whole = whole && (plain && !alone[loop] || linear && len(form.Steps) == 0 && x.Shape[axis].Is(1))
		if len(form.Steps) == 1 {
			alone[loop] = true
		}
	}
	switch {
	case len(alone) < len(loops):
		n.site.Unsupportedf("an output whose map may reach one element from several points")
	case whole && values.Rank() == x.Rank():
		return values
	case whole:
		return n.AssumeShape(values, x.Shape)
	}
	var indices []*graph.Value
	for _, index := range n.indices(operand) {
		indices = append(indices, n.Over(index, loops))
	}
	return n.Scatter(x, values, indices, nil)
}

// Inputs returns how many of an op's operands are not its outputs, of which it has one for each result.
func Inputs(s *lower.Site) int {
	inputs := len(s.Operands) - len(s.Op.ResultTypes)
	if inputs < 0 || len(s.Op.ResultTypes) == 0 {
		s.Failf("%s needs results, and an output operand for each", s.Op.Name)
	}
	return inputs
}

// structured lowers an op whose body updates its outputs at each point of its loops.
func structured(s *lower.Site, maps []affine.Map, body *syntax.Block) []lower.Value {
	n, inputs := NewNest(s, maps), Inputs(s)
	traced, yielded := s.Traced(body, len(n.Shape), s.Operands)
	var elements []*syntax.Type
	for _, t := range s.Op.OperandTypes[inputs:] {
		elements = append(elements, t.Scalar())
	}
	s.Conform("yielded value", yielded, elements)
	fields := n.Indices()
	var totals []nn.Total
	for i, operand := range s.Operands {
		for _, part := range lower.Parts(operand) {
			if f := n.Field(i, part); i < inputs {
				fields = append(fields, f)
			} else {
				totals = append(totals, nn.Total{Initial: n.Over(f, n.Loops(i)), Axes: n.Loops(i)})
			}
		}
	}
	updated := n.Totals(traced, fields, totals)
	var results []lower.Value
	for i, output := range s.Operands[inputs:] {
		results = append(results, lower.EachPart(output, func(x *graph.Value) *graph.Value {
			x, updated = n.Store(inputs+i, x, updated[0]), updated[1:]
			return x
		}))
	}
	return results
}
