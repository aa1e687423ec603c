package nn

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Pointwise is a block on scalars, such as [graph.Builder.Trace] gives, applied at all points of a domain at once.
// The block may read other tensors by gathers, and may branch and loop. Its values are built when they are asked for.
type Pointwise struct {
	Domain
	block  *graph.Block
	nodes  map[*graph.Node]bool
	fields map[*graph.Value]Field
	active *Field // unless nil, the points that take this branch or step
}

// Bind gives the block's parameters their fields.
func (d Domain) Bind(block *graph.Block, params []Field) *Pointwise {
	p := &Pointwise{Domain: d, block: block, nodes: map[*graph.Node]bool{}, fields: map[*graph.Value]Field{}}
	for i, param := range block.Params {
		p.fields[param] = params[i]
	}
	for _, n := range block.Nodes {
		p.nodes[n] = true
	}
	return p
}

// Run makes the block's checks, and returns its results.
func (p *Pointwise) Run() []Field {
	p.Check()
	return p.all(p.block.Results)
}

// Check makes the block's checks. An assertion, which is a bool that is read back and required, must hold at every point.
func (p *Pointwise) Check() {
	defer func(loc graph.Loc) { p.Loc = loc }(p.Loc)
	asserted := map[string]dim.Expr{}
	for _, n := range p.block.Nodes {
		switch p.Loc = n.Loc; {
		case n.Op == graph.OpMeasure && n.Args[0].Equal(graph.Type{DType: tensor.Bool}):
			holds := p.Apply(graph.OpNot, p.Any(p.whereActive(p.Each(graph.OpNot, p.Of(n.Args[0])))))
			asserted[n.Types[0].Shape[0].Name()], asserted[n.Types[1].Shape[0].Name()] = p.Measure(holds)[0], dim.Const(0)
		case n.Op == graph.OpRequire:
			attrs := n.Attrs
			attrs.Offsets = slices.Clone(n.Offsets)
			for i, e := range n.Offsets {
				for _, name := range e.Symbols() {
					if size, ok := asserted[name]; ok {
						attrs.Offsets[i] = attrs.Offsets[i].Substitute(dim.Symbol(name), size)
					}
				}
			}
			p.Emit(graph.OpRequire, attrs)
		case n.Op == graph.OpIf || n.Op == graph.OpLoop:
			if slices.ContainsFunc(n.Blocks, HasEffects) && len(n.Results) == 0 {
				p.lift(n)
			}
		case n.Op.HasEffect():
			p.refuse(n)
		}
	}
}

// HasEffects reports whether a block checks something, branches, loops or calls.
func HasEffects(block *graph.Block) bool {
	return slices.ContainsFunc(block.Nodes, func(n *graph.Node) bool { return n.Op.HasEffect() })
}

// Of returns the field of a value that the block defines or uses.
func (p *Pointwise) Of(v *graph.Value) Field {
	if _, built := p.fields[v]; !built {
		if !p.nodes[v.Node] {
			return Uniform(v)
		}
		defer func(loc graph.Loc) { p.Loc = loc }(p.Loc)
		for i, f := range p.lift(v.Node) {
			p.fields[v.Node.Results[i]] = f
		}
	}
	return p.fields[v]
}

func (p *Pointwise) all(values []*graph.Value) []Field {
	fields := make([]Field, len(values))
	for i, v := range values {
		fields[i] = p.Of(v)
	}
	return fields
}

func (p *Pointwise) refuse(n *graph.Node) {
	p.Failf("a body that is applied at every point holds a %s%.0w", n.Op, errors.ErrUnsupported)
}

func (p *Pointwise) lift(n *graph.Node) (results []Field) {
	args := p.all(n.Args)
	switch p.Loc = n.Loc; {
	case n.Op == graph.OpIf:
		return p.branch(n, args)
	case n.Op == graph.OpLoop:
		return p.loop(n, args)
	case n.Op == graph.OpGather && n.Results[0].Rank() == 0 && len(args[0].Axes) == 0:
		return []Field{p.gather(args[0].value, args[1:])}
	case n.Op.HasEffect():
	case len(AxesOf(args...)) == 0:
		values := make([]*graph.Value, len(args))
		for i, arg := range args {
			values[i] = arg.value
		}
		for _, v := range p.Copy(n, values) {
			results = append(results, Uniform(v))
		}
		return results
	case n.Op.IsElementwise() && n.Results[0].Rank() == 0:
		return []Field{p.each(func(args ...*graph.Value) *graph.Value { return p.Copy(n, args)[0] }, args)}
	}
	p.refuse(n)
	return nil
}

// gather reads the first element at idle points, whose own index may be out of range.
func (p *Pointwise) gather(data *graph.Value, indices []Field) Field {
	if p.active != nil {
		for i, index := range indices {
			indices[i] = p.Each(graph.OpSelect, *p.active, index, Uniform(p.Integer(index.DType(), 0)))
		}
	}
	return p.Read(data, indices...)
}

func (p *Pointwise) whereActive(cond Field) Field {
	if p.active == nil {
		return cond
	}
	return p.Each(graph.OpAnd, *p.active, cond)
}

func (p *Pointwise) runWhere(active Field, block *graph.Block, params []Field) []Field {
	inner := p.Bind(block, params)
	inner.active = &active
	return inner.Run()
}

func (p *Pointwise) choose(cond Field, yes, no []Field) []Field {
	for i := range yes {
		yes[i] = p.Each(graph.OpSelect, cond, yes[i], no[i])
	}
	return yes
}

func (p *Pointwise) needScalars(n *graph.Node) {
	if slices.ContainsFunc(n.Results, func(v *graph.Value) bool { return v.Rank() > 0 }) {
		p.refuse(n)
	}
}

// branch takes both ways, and chooses afterwards.
func (p *Pointwise) branch(n *graph.Node, args []Field) []Field {
	p.needScalars(n)
	cond := args[0]
	yes := p.runWhere(p.whereActive(cond), n.Blocks[0], args[1:])
	return p.choose(cond, yes, p.runWhere(p.whereActive(p.Each(graph.OpNot, cond)), n.Blocks[1], args[1:]))
}

// loop steps until the last point has finished. The others keep their values meanwhile.
func (p *Pointwise) loop(n *graph.Node, args []Field) []Field {
	p.needScalars(n)
	count, first, captured := args[0], args[2:2+len(n.Results)], args[2+len(n.Results):]
	goesOn := func(i *graph.Value, cond Field) Field {
		return p.Each(graph.OpAnd, cond, p.Each(graph.OpLt, Uniform(i), count))
	}
	active := goesOn(p.Integer(tensor.I64, 0), p.whereActive(args[1]))
	axes := AxesOf(append([]Field{active}, args...)...)
	tensors := func(active Field, fields []Field) []*graph.Value {
		values := []*graph.Value{p.Over(active, axes)}
		for _, f := range fields {
			values = append(values, p.Over(f, axes))
		}
		return values
	}
	fields := func(values []*graph.Value) (active Field, fields []Field) {
		for _, v := range values[1:] {
			fields = append(fields, p.Along(v, axes))
		}
		return p.Along(values[0], axes), fields
	}
	last, _ := p.Loop(nil, p.Any(active), tensors(active, first), func(i *graph.Value, carried []*graph.Value) graph.Step {
		active, before := fields(carried)
		step := p.runWhere(active, n.Blocks[0], slices.Concat([]Field{Uniform(i)}, before, captured))
		next := goesOn(p.WithNumber(graph.OpAdd, i, 1), p.Each(graph.OpAnd, active, step[0]))
		return graph.Step{Continue: p.Any(next), Carried: tensors(next, p.choose(active, step[1:], before))}
	})
	_, results := fields(last)
	return results
}
