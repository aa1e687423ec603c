package graph

import (
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxPrinted is the most elements that a constant shows.
const maxPrinted = 32

// String returns the text that [Parse] reads, without locations.
func (m *Module) String() string { return m.text(false) }

// StringWithLocs is [Module.String] with each node's location.
func (m *Module) StringWithLocs() string { return m.text(true) }

// String returns the function's part of [Module.String].
func (f *Func) String() string { return f.text(false) }

func (m *Module) text(withLocs bool) string {
	var parts []string
	if m.Name != "" {
		parts = append(parts, "module "+nameText(m.Name)+"\n")
	}
	for _, g := range m.Globals {
		parts = append(parts, fmt.Sprintf("global %s = %s\n", nameText(g.Name), tensorText(g.Initial)))
	}
	for _, f := range m.Funcs {
		parts = append(parts, f.text(withLocs))
	}
	return strings.Join(parts, "")
}

func (f *Func) text(withLocs bool) string {
	p := &printer{withLocs: withLocs, names: map[*Value]string{}, taken: map[string]bool{}}
	for i, name := range f.Inputs[:min(len(f.Inputs), len(f.Params))] {
		p.names[f.Params[i]], p.taken[name] = "%"+nameText(name), true
	}
	if f.Private {
		p.printf("private ")
	}
	p.printf("func %s", nameText(f.Name))
	p.block(f.Block, f.Outputs, "")
	return p.text.String() + "\n"
}

func nameText(name string) string {
	if token.IsIdentifier(name) {
		return name
	}
	return strconv.Quote(name)
}

func defaultOutput(i int) string { return "output" + strconv.Itoa(i) }

func tensorText(t *tensor.Tensor) string {
	if t == nil || t.Len() <= maxPrinted {
		return t.String()
	}
	return "random " + TypeOf(t).String()
}

func joined[T any](items []T, text func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = text(item)
	}
	return strings.Join(parts, ", ")
}

// printer copes with invalid IR, since that is when a dump is needed most.
type printer struct {
	text     strings.Builder
	withLocs bool
	names    map[*Value]string
	taken    map[string]bool // by inputs
	next     int
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

func (p *printer) define(v *Value) string {
	for ; p.names[v] == ""; p.next++ {
		if name := strconv.Itoa(p.next); !p.taken[name] {
			p.names[v] = "%" + name
		}
	}
	return p.names[v]
}

func (p *printer) use(v *Value) string {
	if name := p.names[v]; name != "" {
		return name
	}
	return "%undefined"
}

func (p *printer) block(b *Block, outputs []string, indent string) {
	p.printf("(%s) {\n", joined(b.Params, func(v *Value) string { return p.define(v) + ": " + v.String() }))
	uses, implied := b.Uses(), map[*Value]int{}
	for _, n := range b.Nodes {
		if n.impliesIdentity() {
			implied[n.Args[1]]++
		}
	}
	for _, n := range b.Nodes {
		if len(n.Results) != 1 || implied[n.Results[0]] < max(uses[n.Results[0]], 1) {
			p.node(n, indent+"  ")
		}
	}
	p.printf("%s  return", indent)
	for i, v := range b.Results {
		if i > 0 {
			p.printf(",")
		}
		p.printf(" ")
		if i < len(outputs) && outputs[i] != defaultOutput(i) {
			p.printf("%s=", nameText(outputs[i]))
		}
		p.printf("%s", p.use(v))
	}
	p.printf("\n%s}", indent)
}

// combiner is [Block.Combiner] for a node that may have no body, or a broken one.
func (n *Node) combiner() (Op, bool) {
	if n.Body == nil || len(n.Body.Results) != 1 {
		return 0, false
	}
	return n.Body.Combiner()
}

// impliesIdentity reports whether a reduction's scalar goes without saying.
func (n *Node) impliesIdentity() bool {
	op, ok := n.combiner()
	if !ok || len(n.Args) != 2 {
		return false
	}
	given := n.Args[1].From(OpConstant)
	return given != nil && given.Tensor.Rank() == 0 &&
		given.Tensor.Bits(0) == NewBuilder().Identity(op, given.Tensor.DType()).Node.Tensor.Bits(0)
}

func (p *printer) node(n *Node, indent string) {
	p.printf("%s", indent)
	if len(n.Results) > 0 {
		p.printf("%s = ", joined(n.Results, p.define))
	}
	p.printf("%s", n.Op)
	if n.impliesIdentity() {
		p.printf(" %s", p.use(n.Args[0]))
	} else if len(n.Args) > 0 {
		p.printf(" %s", joined(n.Args, p.use))
	}
	p.attrs(n, indent)
	if n.Op == OpConstant {
		p.printf(" %s", tensorText(n.Tensor))
	} else if len(n.Results) > 0 {
		p.printf(" : %s", joined(n.Results, (*Value).String))
	}
	if p.withLocs && n.Loc != (Loc{}) {
		p.printf(" @ %q:%d:%d", n.Loc.File, n.Loc.Line, n.Loc.Col)
		if n.Loc.Node != "" {
			p.printf(" %q", n.Loc.Node)
		}
	}
	p.printf("\n")
}

// namesDType reports whether the op's DType is its result's, so that text need not repeat it.
func (op Op) namesDType() bool {
	return slices.Contains([]Op{OpSize, OpIota, OpConvert, OpBitcast, OpLoadGlobal}, op)
}

// namesShape is namesDType for the Shape.
func (op Op) namesShape() bool {
	return slices.Contains([]Op{OpIota, OpReshape, OpBroadcast, OpSlice, OpPad, OpLoadGlobal}, op)
}

func (p *printer) attrs(n *Node, indent string) {
	list := func(name, items string) {
		if items != "" {
			p.printf(" %s=[%s]", name, items)
		}
	}
	typed := len(n.Results) == 1
	if n.DType != tensor.Invalid && (!typed || !n.Op.namesDType() || n.DType != n.Results[0].DType) {
		p.printf(" dtype=%s", n.DType)
	}
	if len(n.Shape) > 0 && (!typed || !n.Op.namesShape() || !n.Shape.Equal(n.Results[0].Shape)) {
		p.printf(" shape=%s", n.Shape)
	}
	list("axes", joined(n.Axes, strconv.Itoa))
	list("offsets", joined(n.Offsets, dim.Expr.String))
	list("steps", joined(n.Steps, strconv.Itoa))
	if n.Batch != 0 {
		p.printf(" batch=%d", n.Batch)
	}
	if n.Contract != 0 {
		p.printf(" contract=%d", n.Contract)
	}
	if n.Form != PlainDot {
		p.printf(" form=%s", n.Form)
	}
	list("text", joined(n.Text, strconv.Quote))
	for _, block := range n.Blocks {
		p.printf(" block=")
		p.block(block, nil, indent)
	}
	if op, ok := n.combiner(); ok {
		p.printf(" with=%s", op)
	} else if n.Body != nil {
		p.printf(" with=")
		p.block(n.Body, nil, indent)
	}
}
