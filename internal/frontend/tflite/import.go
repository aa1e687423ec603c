package tflite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// A subgraph is built anew wherever it is called, and a loop's body perhaps several times.
const (
	buildsPerOperator = 64
	spareBuilds       = 1 << 16
	maxDepth          = 64
)

// Import reads a model as a module with a function for each signature. Its constants share the
// memory of data. The summary is filled in whenever the file can be decoded, even if there is an error.
func Import(data []byte, opt frontend.Options) (m *graph.Module, summary frontend.Summary, err error) {
	im := &importer{opt: opt, refused: map[*operator]bool{}, numbers: map[any]int{}, initialised: map[*subgraph]bool{}}
	im.file = &file{data, copiesPerByte*int64(len(data)) + spareCopies, func(format string, args ...any) { im.Failf(format, args...) }}
	im.begin()
	err = graph.Catch(func() {
		im.model = decodeModel(im.file)
		entries := im.model.entries()
		summary = im.model.summary(entries)
		im.survey(entries)
		m = im.module(entries)
	})
	if missing := im.missing.Err(); missing != nil {
		return nil, summary, missing
	}
	return m, summary, err
}

type importer struct {
	nn.Builder
	variables
	file     *file
	model    *model
	opt      frontend.Options
	folder   *frontend.Folder
	missing  frontend.UnsupportedError
	refused  map[*operator]bool
	budget   int   // how many more operators may be built
	depth    int   // of subgraphs
	unstored int64 // see maxUnstored
}

// begin starts a function.
func (im *importer) begin() {
	im.Builder = nn.Builder{Builder: graph.NewBuilder()}
	im.Loc.File = im.opt.Path
	im.folder = frontend.NewFolder(im.Builder.Builder, im.opt.Evaluate)
}

func (im *importer) refuse(format string, args ...any) {
	im.Failf("%w", frontend.Unsupportedf(format, args...))
}

func (im *importer) locate(op *operator, index int) graph.Loc {
	loc := graph.Loc{File: im.opt.Path, Node: fmt.Sprintf("%s #%d", op.name, index)}
	if len(op.outputs) > 0 && op.outputs[0] != nil && op.outputs[0].name != "" {
		loc.Node = op.outputs[0].name
	}
	return loc
}

func (im *importer) report(op *operator, loc graph.Loc, cause error) {
	if !im.refused[op] {
		im.refused[op] = true
		im.missing.Add(loc, op.name, cause)
	}
}

// survey lists what can be seen to be unsupported without building anything.
func (im *importer) survey(entries []entry) {
	im.budget = spareBuilds
	for _, g := range im.model.subgraphs {
		im.budget += buildsPerOperator * len(g.operators)
		for i, op := range g.operators {
			switch cause := whyUnreadable(slices.Concat(op.inputs, op.outputs)); {
			case op.isCustom:
				im.report(op, im.locate(op, i), errors.New("a custom operator"))
			case rules[op.name] == nil:
				im.report(op, im.locate(op, i), nil)
			case cause != nil:
				im.report(op, im.locate(op, i), cause)
			}
		}
	}
	for _, e := range entries {
		for _, x := range slices.Concat(e.subgraph.inputs, e.subgraph.outputs) {
			if !x.kind.isPlain() {
				im.missing.Add(graph.Loc{File: im.opt.Path, Node: x.name}, "input or output", fmt.Errorf("the type %s", x.kind))
			}
		}
	}
}

func whyUnreadable(operands []*operand) error {
	for _, x := range operands {
		switch {
		case x == nil:
		case !x.dtype().Valid():
			return fmt.Errorf("the type %s", x.kind)
		case x.isExternal:
			return errors.New("a buffer in another file")
		case x.isOdd:
			return errors.New("custom or multi-axis quantisation")
		}
	}
	return nil
}

func (im *importer) module(entries []entry) *graph.Module {
	var inputs []frontend.Port
	for _, e := range entries {
		for i, port := range e.Inputs {
			port.Unranked = port.Rank() == 0 && !e.subgraph.inputs[i].isRanked
			inputs = append(inputs, port)
		}
	}
	inputs, err := im.opt.FixSizes(inputs)
	if err != nil {
		im.Failf("%w", err)
	}
	m := &graph.Module{}
	for _, e := range entries {
		e.Inputs, inputs = inputs[:len(e.Inputs)], inputs[len(e.Inputs):]
		// Branches and loops carry the variables that are known, so finding one means starting again.
		known := len(im.globals)
		fn := im.function(e)
		if len(im.globals) > known {
			fn = im.function(e)
		}
		m.Funcs = append(m.Funcs, fn)
	}
	m.Globals = im.globals
	return m
}

func (im *importer) function(e entry) *graph.Func {
	im.begin()
	fn := &graph.Func{Name: e.Name}
	var params []*graph.Value
	for _, port := range e.Inputs {
		im.Loc.Node = port.Name
		fn.Inputs, params = append(fn.Inputs, port.Name), append(params, im.Param(port.Type))
	}
	for _, port := range e.Outputs {
		fn.Outputs = append(fn.Outputs, port.Name)
	}
	im.Loc.Node = ""
	fn.Block = im.Finish(im.withVariables(func() []*graph.Value { return im.call(e.subgraph, params) })...)
	return fn
}

// call builds a subgraph in place.
func (im *importer) call(g *subgraph, args []*graph.Value) (results []*graph.Value) {
	if len(args) != len(g.inputs) {
		im.Failf("a subgraph with %d inputs is given %d", len(g.inputs), len(args))
	}
	if im.depth == maxDepth {
		im.refuse("subgraphs that recur, or nest over %d deep", maxDepth)
	}
	caller, values := im.Loc, map[*operand]*graph.Value{}
	im.depth++
	defer func() { im.depth-- }()
	for i, x := range g.inputs {
		im.define(values, x, args[i])
	}
	for i, op := range g.operators {
		im.Loc = im.locate(op, i)
		if im.budget--; im.budget < 0 {
			im.Failf("the subgraphs call each other too often to be built in place")
		}
		im.build(&node{im, op, values})
	}
	im.Loc = caller
	for _, x := range g.outputs {
		results = append(results, im.value(values, x))
	}
	return results
}

// build goes on past an unsupported operator, so that one error lists them all.
func (im *importer) build(n *node) {
	var results []*graph.Value
	loc, err := im.Loc, errors.ErrUnsupported
	if !im.refused[n.operator] {
		err = graph.Catch(func() { results = rules[n.name](n) })
	}
	switch im.Loc = loc; {
	case errors.Is(err, errors.ErrUnsupported):
		im.report(n.operator, loc, err)
		results = n.standIns()
	case err != nil:
		located, _ := errors.AsType[*graph.Error](err)
		im.Loc = located.Loc
		im.Failf("%w", located.Err)
	case len(results) != len(n.outputs):
		im.Failf("%s gives %d outputs, not %d", n.name, len(results), len(n.outputs))
	}
	for i, x := range n.outputs {
		if x != nil && results[i] != nil {
			im.define(n.values, x, results[i])
		}
	}
}

func (im *importer) define(values map[*operand]*graph.Value, x *operand, v *graph.Value) {
	if v.DType != x.dtype() {
		im.Failf("tensor %q is declared as %s, but is %s", x.name, x.kind, v.Type)
	}
	values[x] = v
}

func (im *importer) value(values map[*operand]*graph.Value, x *operand) *graph.Value {
	switch v := values[x]; {
	case v != nil:
		return v
	case x.isVariable:
		return im.read(x, x)
	case !x.isConstant():
		im.Failf("tensor %q has no data, and no operator before this gives it", x.name)
	}
	return im.Constant(im.load(x))
}
