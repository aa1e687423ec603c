package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// The versions of the standard operator set that we know.
const (
	oldestOpset = 7
	newestOpset = 29
)

// Import reads a model as a module with one function, "main". Its constants
// share the memory of data and of the external files. The summary is filled in
// whenever the file can be decoded, even if there is an error.
func Import(data []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	inFile := func(err error) error { return &graph.Error{Loc: graph.Loc{File: opt.Path}, Err: err} }
	model, err := decodeModel(data)
	if err != nil {
		return nil, frontend.Summary{}, inFile(err)
	}
	im := newImporter(model, opt)
	summary := model.graph.summary(im.sizeNames)
	inputs, errSizes := opt.FixSizes(summary.Signatures[0].Inputs)
	nodes, errOrder := model.graph.sortedNodes()
	for _, err := range []error{model.check(), errOrder, errSizes} {
		if err != nil {
			return nil, summary, inFile(err)
		}
	}
	fn, err := im.function(model.graph, inputs, nodes)
	if err != nil {
		return nil, summary, err
	}
	return &graph.Module{Funcs: []*graph.Func{fn}}, summary, nil
}

func (m *modelProto) check() error {
	version, named := m.opsets[""]
	switch {
	case !named && slices.ContainsFunc(m.graph.nodes, func(n *nodeProto) bool { return n.domain == "" }):
		return errors.New("the model names no version of the standard operator set")
	case named && (version < oldestOpset || version > newestOpset):
		return unsupported("the model uses opset %d; convert it to one from %d to %d", version, oldestOpset, newestOpset)
	case len(m.graph.outputs) == 0:
		return errors.New("the model has no outputs")
	}
	return nil
}

type importer struct {
	nn.Builder
	options      frontend.Options
	folder       *frontend.Folder
	opset        int64            // of the standard domain
	opsets       map[string]int64 // by domain
	sizeNames    sizeNames
	initializers map[string]*tensorProto
	hints        map[string]*valueInfo
	values       map[string]*graph.Value // lacks what follows from something unsupported
	missing      frontend.UnsupportedError
}

func newImporter(model *modelProto, opt frontend.Options) *importer {
	im := &importer{
		Builder:      nn.Builder{Builder: graph.NewBuilder()},
		options:      opt,
		opset:        model.opsets[""],
		opsets:       model.opsets,
		sizeNames:    model.graph.sizeNames(),
		initializers: map[string]*tensorProto{},
		hints:        map[string]*valueInfo{},
		values:       map[string]*graph.Value{},
	}
	im.folder = frontend.NewFolder(im.Builder.Builder, opt.Evaluate)
	for _, t := range model.graph.initializers {
		im.initializers[t.name] = t
	}
	for _, v := range slices.Concat(model.graph.hints, model.graph.outputs) {
		im.hints[v.name] = v
	}
	return im
}

func (im *importer) function(g *graphProto, inputs []frontend.Port, nodes []*nodeProto) (*graph.Func, error) {
	fn := &graph.Func{Name: entryPoint}
	for i, declared := range g.runTimeInputs() {
		fn.Inputs = append(fn.Inputs, declared.name)
		if err := im.attempt(declared.name, "input", func() { im.input(inputs[i], declared.dataType) }); err != nil {
			return nil, err
		}
	}
	for _, n := range nodes {
		if err := im.node(n); err != nil {
			return nil, err
		}
	}
	results := make([]*graph.Value, len(g.outputs))
	for i, v := range g.outputs {
		fn.Outputs = append(fn.Outputs, v.name)
		if err := im.attempt(v.name, "output", func() { results[i] = im.value(v.name) }); err != nil {
			return nil, err
		}
	}
	if err := im.missing.Err(); err != nil {
		return nil, err
	}
	fn.Block = im.Finish(results...)
	return fn, nil
}

// attempt builds one part of the model, and returns an error only if the import
// must stop. What is unsupported goes on the list instead.
func (im *importer) attempt(label, operator string, build func()) error {
	im.Loc = graph.Loc{File: im.options.Path, Node: label}
	err := graph.Catch(build)
	if errors.Is(err, errors.ErrUnsupported) {
		im.missing.Add(im.Loc, operator, err)
	}
	if len(im.missing.Nodes) > 0 {
		return nil // from here on, a fault may come from a wrong hint
	}
	return err
}

func (im *importer) check(err error) {
	if err != nil {
		im.Failf("%w", err)
	}
}

func (im *importer) input(port frontend.Port, dataType int64) {
	if dataType == 0 {
		im.check(unsupported("not a tensor"))
	}
	_, err := elementType(dataType)
	im.check(err)
	if port.Unranked {
		im.check(unsupported("no shape is declared, so one must be given"))
	}
	for _, size := range port.Shape {
		im.Require(dim.Const(dim.MaxSize).Sub(size), "size ", size, " is more than the limit of ", dim.MaxSize)
	}
	im.values[port.Name] = im.Param(port.Type)
}

// value returns nil for what follows from something unsupported. An initializer is read on first use.
func (im *importer) value(name string) *graph.Value {
	if t := im.initializers[name]; t != nil && im.values[name] == nil {
		im.values[name] = im.constant(t)
	}
	return im.values[name]
}

func (im *importer) constant(t *tensorProto) *graph.Value {
	data, err := t.load(im.options.ReadExternal)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		err = fmt.Errorf("tensor %q: %w", t.name, err)
	}
	im.check(err)
	return im.Constant(data)
}

func (im *importer) node(n *nodeProto) error {
	if op, known := operators[n.operator()]; !known {
		im.missing.Add(graph.Loc{File: im.options.Path, Node: n.label()}, n.operator(), nil)
	} else if err := im.attempt(n.label(), n.operator(), func() { im.apply(op, n) }); err != nil {
		return err
	}
	// Declared types stand in for missing results, so that later nodes get checked too.
	for _, name := range n.outputs {
		if hint := im.hints[name]; hint != nil && hint.ranked && im.values[name] == nil {
			_ = graph.Catch(func() { im.values[name] = im.Param(im.sizeNames.port(hint).Type) }) // a bad hint is no hint
		}
	}
	return nil
}

func (im *importer) apply(op operator, proto *nodeProto) {
	if len(proto.inputs) > op.maxInputs {
		im.Failf("%s takes at most %d inputs, not %d", proto.opType, op.maxInputs, len(proto.inputs))
	}
	n := &node{importer: im, proto: proto, inputs: make([]*graph.Value, len(proto.inputs))}
	complete := true
	for i, name := range proto.inputs {
		if name != "" {
			n.inputs[i] = im.value(name)
			complete = complete && n.inputs[i] != nil
		}
	}
	if !complete {
		return
	}
	results := append([]*graph.Value{op.build(n)}, n.laterResults...)
	for _, a := range proto.attributes {
		if !a.used {
			im.check(unsupported("attribute %q in opset %d", a.name, im.opset))
		}
	}
	for i, name := range proto.outputs {
		if name == "" {
			continue
		}
		if i >= len(results) {
			im.Failf("%s has no output %d", proto.opType, i+1)
		}
		im.values[name] = results[i]
	}
}
