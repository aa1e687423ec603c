package lower

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// importer is the state of one import. Its methods unwind to [graph.Catch].
type importer struct {
	Dialect
	module       graph.Module
	summary      frontend.Summary
	symbols      map[syntax.Symbol]*syntax.Op
	entries      []*syntax.Op
	initializers []*syntax.Op
	start        *startup // while they are being lowered
	conditional  int      // how many branches and loops are being lowered
	variables    map[*syntax.Op]*Variable
	filledBytes  int64
	budget       int // how many more ops and values may be lowered
	depth        int // of calls
	resultSizes  int // how many named sizes calls have defined
	unsupported  frontend.UnsupportedError
	reported     map[*syntax.Op]bool
}

// Import reads MLIR text that is written in the dialect.
func (d Dialect) Import(data []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	c := syntax.Whole(opt.Path, data)
	top, err := d.parse(c)
	if err != nil {
		return nil, frontend.Summary{}, c.Quote(err)
	}
	m, summary, err := d.importModule(top, opt, false)
	return m, summary, c.Quote(err)
}

// ImportOps is Import for a module that has been read already.
func (d Dialect) ImportOps(top *syntax.Op, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	return d.importModule(top, opt, false)
}

// parse gives each op the name under which it has its rule.
func (d Dialect) parse(c syntax.Case) (*syntax.Op, error) {
	top, err := c.Parse(d)
	if err != nil {
		return nil, err
	}
	for op := range top.Walk() {
		op.Name = d.unalias(op.Name)
	}
	return flattenModules(top), nil
}

// importModule takes a module with a check op for a test, whatever asTest says.
func (d Dialect) importModule(top *syntax.Op, opt frontend.Options, asTest bool) (*graph.Module, frontend.Summary, error) {
	m := &importer{
		Dialect:   d,
		summary:   frontend.Summary{Operators: map[string]int{}, IsTest: asTest},
		symbols:   map[syntax.Symbol]*syntax.Op{},
		variables: map[*syntax.Op]*Variable{},
		reported:  map[*syntax.Op]bool{},
	}
	err := graph.Catch(func() {
		for _, adapt := range d.Adapters {
			adapt(top)
		}
		m.survey(top)
		m.module.Unfoldable = m.summary.IsTest
		m.declare(top, opt.ExporterNames)
		m.checkInlining(top)
		m.initialize(opt.Evaluate)
		m.defineEntries(top, opt)
	})
	slices.SortStableFunc(m.unsupported.Nodes, func(a, b frontend.UnsupportedNode) int { return a.Loc.Line - b.Loc.Line })
	// Any other error may only follow from what is unsupported.
	if err = cmp.Or(m.unsupported.Err(), err); err != nil {
		return nil, m.summary, err
	}
	return &m.module, m.summary, nil
}

func failf(op *syntax.Op, format string, args ...any) {
	panic(&graph.Error{Loc: op.Loc, Err: fmt.Errorf(format, args...)})
}

func (m *importer) report(op *syntax.Op, cause error) {
	if !m.reported[op] {
		m.reported[op] = true
		m.unsupported.Add(op.Loc, op.Name, cause)
	}
}

// survey counts the ops, and reports those that we lack or whose types we lack.
func (m *importer) survey(top *syntax.Op) {
	for op := range top.Walk() {
		rule, known := m.Ops[op.Name]
		if rule.Role == Compute {
			m.summary.Operators[op.Name]++
		}
		m.summary.IsTest = m.summary.IsTest || isCheck(op)
		types := op.ResultTypes
		if signature, ok := op.Attrs["function_type"].(*syntax.Type); ok {
			types = slices.Concat(signature.Inputs, signature.Results)
		}
		switch i := slices.IndexFunc(types, m.lacksType); {
		case !known:
			m.report(op, nil)
		case i >= 0:
			m.report(op, fmt.Errorf("type %s", types[i].Scalar()))
		case rule.Role == Module && op != top:
			m.report(op, errors.New("a module within a function"))
		}
	}
}

// body returns the block of an op's only region, or nil.
func body(op *syntax.Op) *syntax.Block {
	if len(op.Regions) != 1 || len(op.Regions[0]) == 0 {
		return nil
	}
	return op.Regions[0][0]
}

// declare notes the module's symbols and the signatures of its public functions.
func (m *importer) declare(top *syntax.Op, exporterNames bool) {
	name, _ := top.Attrs["sym_name"].(string)
	m.module.Name = strings.Clone(name)
	for _, op := range cmp.Or(body(top), &syntax.Block{}).Ops {
		role := m.Ops[op.Name].Role
		if role == Initializer {
			m.initializers = append(m.initializers, op)
			continue
		}
		if role != Function && role != Global {
			if m.reported[op] {
				continue
			}
			failf(op, "%s must be inside a function", op.Name)
		}
		name := attr[string](op, "sym_name")
		if m.symbols[syntax.Symbol(name)] != nil {
			failf(op, "the symbol %.60q is defined twice", name)
		}
		m.symbols[syntax.Symbol(name)] = op
		if role == Function && isPublic(op) {
			m.entries = append(m.entries, op)
			m.summary.Signatures = append(m.summary.Signatures, m.shareSizes(op, signature(op, name, exporterNames)))
		}
	}
}

func signature(fn *syntax.Op, name string, exporterNames bool) frontend.Signature {
	if body(fn) == nil {
		failf(fn, "the public function %.60q has no body", name)
	}
	s := frontend.Signature{Name: strings.Clone(name)}
	results := attr[*syntax.Type](fn, "function_type").Results
	inputs, outputs := portNames(fn, len(results), exporterNames)
	for i, param := range body(fn).Params {
		s.Inputs = append(s.Inputs, ports(inputs[i], param.Type)...)
	}
	for i, t := range results {
		s.Outputs = append(s.Outputs, ports(outputs[i], t)...)
	}
	return s
}

func (m *importer) defineEntries(top *syntax.Op, opt frontend.Options) {
	if len(m.entries) == 0 {
		failf(top, "the module has no public function")
	}
	var inputs []frontend.Port
	for _, s := range m.summary.Signatures {
		inputs = append(inputs, s.Inputs...)
	}
	inputs, err := opt.FixSizes(inputs)
	if err != nil {
		panic(&graph.Error{Loc: graph.Loc{File: opt.Path}, Err: err})
	}
	for i, fn := range m.entries {
		s := m.summary.Signatures[i]
		s.Inputs, inputs = inputs[:len(s.Inputs)], inputs[len(s.Inputs):]
		m.attempt(fn, func() { m.module.Funcs = append(m.module.Funcs, m.defineEntry(fn, s)) })
	}
}

func (m *importer) defineEntry(fn *syntax.Op, signature frontend.Signature) *graph.Func {
	s := m.newSite(fn, graph.NewBuilder())
	f := &graph.Func{Name: signature.Name, ComplexInputs: complexNames(signature.Inputs), ComplexOutputs: complexNames(signature.Outputs)}
	for _, p := range slices.Concat(signature.Inputs, signature.Outputs) {
		if p.DType == tensor.Invalid {
			s.Unsupportedf("%.60q is not a tensor", p.Name)
		}
	}
	var params []*graph.Value
	for _, input := range signature.Inputs {
		if input.Unranked {
			s.Unsupportedf("input %.60q has no rank, so its shape must be given", input.Name)
		}
		f.Inputs, params = append(f.Inputs, input.Name), append(params, s.Param(realType(input)))
	}
	s.Operands = s.fromHost(paramTypes(body(fn)), params)
	for _, output := range signature.Outputs {
		f.Outputs = append(f.Outputs, output.Name)
	}
	f.Block = s.Finish(s.toHost(s.inline(fn))...)
	return f
}

func paramTypes(block *syntax.Block) (types []*syntax.Type) {
	for _, param := range block.Params {
		types = append(types, param.Type)
	}
	return types
}

// attempt reports whether lower succeeds. Once something is unsupported it
// passes over failures, so that the rest can be found too.
func (m *importer) attempt(op *syntax.Op, lower func()) bool {
	err := graph.Catch(lower)
	if errors.Is(err, errors.ErrUnsupported) {
		m.report(op, err)
	} else if err != nil && m.unsupported.Err() == nil {
		panic(err)
	}
	return err == nil
}
