package graph

import "slices"

// blockParser reads one block, whose value names are its own.
type blockParser struct {
	*parser
	builder *Builder
	values  map[string]*Value
}

// function reads parameters and a block.
func (p *parser) function(name string) *Func {
	if p.depth++; p.depth > maxNesting {
		p.failf("blocks are nested more than %d deep", maxNesting)
	}
	b, f := &blockParser{p, NewBuilder(), map[string]*Value{}}, &Func{Name: name}
	f.Inputs = enclosed(p, "(", b.param, ")")
	p.expect("{")
	for p.skipLines(); !p.accept("return"); p.endLine() {
		b.node()
	}
	var results []*Value
	if !p.atLineEnd() && !p.at("}") {
		results = separated(p, func() *Value {
			output := defaultOutput(len(f.Outputs))
			if !p.at("%") {
				output = p.name()
				p.expect("=")
			}
			f.Outputs = append(f.Outputs, output)
			return b.use()
		})
	}
	p.skipLines()
	p.expect("}")
	p.depth--
	f.Block = b.builder.Finish(results...)
	return f
}

func (b *blockParser) param() string {
	name := b.valueName()
	b.expect(":")
	b.define(name, b.builder.Param(b.typ()))
	return name
}

func (b *blockParser) define(name string, v *Value) {
	if b.values[name] != nil {
		b.failf("value %q is defined twice", name)
	}
	b.values[name] = v
}

func (b *blockParser) use() *Value {
	name := b.valueName()
	if b.values[name] == nil {
		b.failf("value %q is not defined", name)
	}
	return b.values[name]
}

func (b *blockParser) node() {
	var names []string
	if b.at("%") {
		names = separated(b.parser, b.valueName)
		b.expect("=")
	}
	n := &Node{Op: b.op()}
	if n.Op == OpConstant {
		n.Tensor = b.tensor()
	} else if b.at("%") {
		n.Args = separated(b.parser, b.use)
	}
	b.builder.Loc = Loc{}
	given := map[string]bool{}
	for !b.atLineEnd() && !b.at(":") && !b.at("@") {
		given[b.attr(n)] = true
	}
	var types []Type
	if b.accept(":") {
		types = separated(b.parser, b.typ)
		if n.Op.RunsOnHost() {
			n.Types = types
		}
		if n.Op.namesDType() && !given["dtype"] {
			n.DType = types[0].DType
		}
		if n.Op.namesShape() && !given["shape"] {
			n.Shape = types[0].Shape
		}
	}
	if b.accept("@") {
		b.builder.Loc = b.loc()
	}
	results := b.builder.Copy(n, n.Args)
	if len(names) != len(results) {
		b.failf("%s has %d results, not %d", n.Op, len(results), len(names))
	}
	if types != nil && !slices.EqualFunc(results, types, (*Value).Equal) {
		b.failf("%s gives %s, not %s", n.Op, joined(results, (*Value).String), joined(types, Type.String))
	}
	for i, name := range names {
		b.define(name, results[i])
	}
}

// attr reads an attribute into n, and returns its name.
func (b *blockParser) attr(n *Node) string {
	name := b.word()
	b.expect("=")
	switch name {
	case "dtype":
		n.DType = b.dtype()
	case "shape":
		n.Shape = enclosed(b.parser, "[", b.size, "]")
	case "axes":
		n.Axes = enclosed(b.parser, "[", b.integer, "]")
	case "offsets":
		n.Offsets = enclosed(b.parser, "[", b.size, "]")
	case "steps":
		n.Steps = enclosed(b.parser, "[", b.integer, "]")
	case "batch":
		n.Batch = b.integer()
	case "contract":
		n.Contract = b.integer()
	case "form":
		n.Form = b.dotForm()
	case "text":
		n.Text = enclosed(b.parser, "[", b.name, "]")
	case "block":
		n.Blocks = append(n.Blocks, b.function("").Block)
	case "with":
		b.body(n)
	default:
		b.failf("unknown attribute %q", name)
	}
	return name
}

func (b *blockParser) body(n *Node) {
	if b.at("(") {
		n.Body = b.function("").Block
		return
	}
	op := b.op()
	if len(n.Args) == 0 {
		b.failf("%s has nothing to combine", n.Op)
	}
	dtype := n.Args[0].DType
	n.Body = CombinerBody(op, dtype)
	if _, ok := n.Body.Combiner(); !ok {
		b.failf("%s has no identity, so the body must be written out", op)
	}
	if len(n.Args) == 1 {
		n.Args = append(n.Args, b.builder.Identity(op, dtype))
	}
}

func (p *parser) loc() Loc {
	loc := Loc{File: p.name()}
	p.expect(":")
	loc.Line = p.integer()
	p.expect(":")
	loc.Col = p.integer()
	if !p.atLineEnd() {
		loc.Node = p.name()
	}
	return loc
}
