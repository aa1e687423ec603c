package syntax

import (
	"strings"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Module is the name of the op that holds all others.
const Module = "builtin.module"

// Grammar is the custom syntax of dialects. Its methods return nil for what has none.
type Grammar interface {
	Form(op string) Form
	TypeForm(name string) TypeForm
}

const byteOrderMark = "\uFEFF"

// Parse returns the case's module: the one that is written out, or else one
// around its ops. An error is a [*graph.Error].
func (c Case) Parse(grammar Grammar) (module *Op, err error) {
	text := strings.TrimPrefix(c.Text, byteOrderMark)
	s := &source{
		path: c.Path, text: text, linesBefore: c.LinesBefore, lineStarts: []int{0},
		grammar: grammar, aliases: map[string]*alias{}, blobs: map[string]*blob{},
	}
	for line := range strings.Lines(text) {
		if strings.HasSuffix(line, "\n") {
			s.lineStarts = append(s.lineStarts, s.lineStarts[len(s.lineStarts)-1]+len(line))
		}
	}
	err = graph.Catch(func() { module = span{s, 0, len(text)}.parser().file() })
	return module, err
}

func (p *Parser) file() *Op {
	block := &Block{}
	for !p.atEnd() {
		switch {
		case p.Accept(metadataStart):
			p.metadata()
		case p.At("#"), p.At("!"):
			p.defineAlias()
		default:
			block.Ops = append(block.Ops, p.op())
		}
	}
	if len(block.Ops) == 1 && block.Ops[0].Name == Module {
		return block.Ops[0]
	}
	return &Op{Name: Module, Loc: graph.Loc{File: p.path}, Regions: []Region{{block}}}
}

// shortNames are the ops that may leave out their dialect.
var shortNames = map[string]string{"module": Module, "return": "func.return", "call": "func.call"}

func (p *Parser) op() *Op {
	op := &Op{Loc: p.Loc(), Attrs: Dict{}}
	start := p.pos
	if p.At("%") {
		p.List("=", func() { op.Results = append(op.Results, p.group()) })
	}
	switch {
	case p.At(`"`):
		op.Name = p.quoted()
		p.genericOp(op)
	case !p.atOpName():
		p.unexpected("an operation")
	default:
		if op.Name = p.Word(); shortNames[op.Name] != "" {
			op.Name = shortNames[op.Name]
		}
		form := p.grammar.Form(op.Name)
		if form == nil {
			p.skipOp(op)
			return op
		}
		form(p, op)
	}
	p.SkipLocation()
	if len(op.Operands) != len(op.OperandTypes) {
		p.failAt(start, "%.60q has %d operands, but types for %d", op.Name, len(op.Operands), len(op.OperandTypes))
	}
	if named := op.namedResults(); named != 0 && named != len(op.ResultTypes) {
		p.failAt(start, "%.60q has %d results, but names for %d", op.Name, len(op.ResultTypes), named)
	}
	return op
}

func (p *Parser) group() Group {
	group := Group{p.name("%"), 1}
	if p.Accept(":") {
		if group.Count = p.count(); group.Count == 0 || group.Count > len(p.text) {
			p.Failf("there cannot be %d results", group.Count)
		}
	}
	return group
}

func (op *Op) namedResults() (count int) {
	for _, group := range op.Results {
		count += group.Count
	}
	return count
}

func (p *Parser) genericOp(op *Op) {
	p.Expect("(")
	p.List(")", func() { p.Operand(op) })
	if p.Accept("[") {
		p.List("]", func() { p.Successor(op) })
	}
	if p.Accept("<") {
		p.Dict(op.Attrs)
		p.Expect(">")
	}
	if p.Accept("(") {
		p.List(")", func() { p.Region(op, nil) })
	}
	p.Dict(op.Attrs)
	if p.Expect(":"); !p.At("(") && !p.At("!") {
		p.unexpected("a function type")
	}
	signature := p.Type()
	op.OperandTypes, op.ResultTypes = signature.Inputs, signature.Results
}

// Operand reads a use of a value, and adds it to op.
func (p *Parser) Operand(op *Op) {
	use := Use{Name: p.name("%")}
	if strings.HasPrefix(p.rest(), "#") {
		p.pos++
		use.Index = p.count()
	}
	op.Operands = append(op.Operands, use)
}

// Successor reads the label of a block, and adds it to op.
func (p *Parser) Successor(op *Op) { op.Successors = append(op.Successors, p.name("^")) }

// Param reads "%name: type" and its attributes. Its location is dropped.
func (p *Parser) Param() Param {
	param := Param{Name: p.name("%"), Attrs: Dict{}}
	p.Expect(":")
	param.Type = p.Type()
	p.Dict(param.Attrs)
	p.SkipLocation()
	return param
}

// Region reads a region and adds it to op. A custom form may have given its first block's parameters.
func (p *Parser) Region(op *Op, params []Param) {
	defer p.nest()()
	var region Region
	for p.Expect("{"); !p.Accept("}"); {
		block := &Block{}
		if region == nil {
			block.Params = params
		}
		if p.At("^") {
			if block.Label = p.name("^"); p.Accept("(") {
				p.List(")", func() { block.Params = append(block.Params, p.Param()) })
			}
			p.Expect(":")
		}
		for !p.At("}") && !p.At("^") {
			block.Ops = append(block.Ops, p.op())
		}
		region = append(region, block)
	}
	op.Regions = append(op.Regions, region)
}
