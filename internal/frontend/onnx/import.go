package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
)

// The versions of the standard operator set that we know.
const (
	oldestOpset = 1
	newestOpset = 29
)

// Import reads a model as a module with one function, "main". Its constants
// share the memory of data and of the external files. The summary is filled in
// whenever the file can be decoded, even if there is an error.
func Import(data []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	m, summary, err := importOnce(data, opt)
	if errors.Is(err, errors.ErrUnsupported) && opt.Overridable == nil && summary.Defaults > 0 {
		opt.Overridable = []string{} // some operators need their inputs to be constants
		return importOnce(data, opt)
	}
	return m, summary, err
}

func importOnce(data []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	inFile := func(err error) error { return &graph.Error{Loc: graph.Loc{File: opt.Path}, Err: err} }
	model, err := decodeModel(data)
	if err != nil {
		return nil, frontend.Summary{}, inFile(err)
	}
	errDefaults := model.separateDefaults(opt.Overridable)
	summary := model.summary()
	inputs, errSizes := opt.FixSizes(summary.Signatures[0].Inputs)
	model.graph.exposeLabels()
	errOrder := model.graph.sortWhole()
	size, errFunctions := model.expandedSize(model.graph, 0)
	for _, err := range []error{model.check(), errOrder, errFunctions, errDefaults, errSizes} {
		if err != nil {
			return nil, summary, inFile(err)
		}
	}
	// A first try may find that an output has no one rank.
	unranked := make([]bool, len(model.graph.outputs))
	for {
		im := newImporter(model, opt, size)
		m, err := im.module(inputs, unranked)
		if !errors.Is(err, errNewlyUnranked) {
			summary.Random = im.random.operators
			return m, summary, err
		}
	}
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
	outputs := map[string]bool{}
	for _, v := range m.graph.outputs {
		if outputs[v.name] {
			return fmt.Errorf("two outputs are named %q", v.name)
		}
		outputs[v.name] = true
	}
	return nil
}

type importer struct {
	nn.Builder
	model      *modelProto
	options    frontend.Options
	folder     *frontend.Folder
	scope      *scope
	opset      int64          // of the standard domain, in this scope
	opsets     opsets         // in this scope
	iterations []*graph.Value // the counters of the loops around this scope
	budget     int            // how many more nodes may be built
	sizeNames  sizeNames
	hints      map[string]*valueInfo
	missing    frontend.UnsupportedError
	random     randomness
	searched   map[*nodeProto]bool // for unknown operators
}

// Loop bodies and what follows a branch may be built several times.
const (
	buildsPerNode = 32
	spareBuilds   = 1 << 14
)

// These end the import from any depth.
var (
	errTooManyWays   = unsupported("too many ways through the model differ in the rank or size of a value: fix its sizes with --dim or --shape")
	errNewlyUnranked = unsupported("an output has several ranks")
)

func newImporter(model *modelProto, opt frontend.Options, size int) *importer {
	im := &importer{
		Builder:   nn.Builder{Builder: graph.NewBuilder()},
		model:     model,
		options:   opt,
		scope:     &scope{caller: &caller{opsets: model.opsets}, items: map[string]item{}},
		budget:    buildsPerNode*size + spareBuilds,
		sizeNames: model.graph.sizeNames(),
		hints:     map[string]*valueInfo{},
		searched:  map[*nodeProto]bool{},
	}
	im.enter(im.scope.with(model.graph))
	im.folder = frontend.NewFolder(im.Builder.Builder, opt.Evaluate)
	for _, v := range slices.Concat(model.graph.hints, model.graph.outputs) {
		im.hints[v.name] = v
	}
	return im
}

func (im *importer) module(inputs []frontend.Port, unranked []bool) (*graph.Module, error) {
	g, fn := im.model.graph, &graph.Func{Name: entryPoint}
	m := &graph.Module{Funcs: []*graph.Func{fn}}
	err := graph.Catch(func() {
		im.addInputs(fn, inputs)
		im.random.start(im.Builder)
		results := im.buildNodes(g, g.nodes, im.ending(unranked))
		m.Globals = im.random.finish(im.Builder)
		for _, t := range im.model.defaults {
			value, err := t.load(im.options.ReadExternal)
			im.Loc.Node = t.name
			im.check(err)
			fn.Defaults = append(fn.Defaults, value)
		}
		im.outputs(fn, results, unranked)
	})
	if missing := im.missing.Err(); missing != nil {
		return nil, missing
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// attempt builds one part of the model. What is unsupported goes on the list, and the import goes on.
func (im *importer) attempt(loc graph.Loc, operator string, build func()) {
	im.Loc = loc
	switch err := graph.Catch(build); {
	case err == nil, errors.Is(err, errIncomplete):
	case errors.Is(err, errTooManyWays):
		panic(err)
	case errors.Is(err, errors.ErrUnsupported):
		im.missing.Add(loc, operator, err)
	case len(im.missing.Nodes) == 0: // after that, a fault may come from a wrong hint
		panic(err)
	}
}

func (im *importer) check(err error) {
	if err != nil {
		im.Failf("%w", err)
	}
}

func (im *importer) constant(t *tensorProto) *graph.Value {
	if p, ok := t.asPacked(); ok && p.staysPacked() {
		return im.packedConstant(p)
	}
	if t.loaded == nil {
		data, err := t.load(im.options.ReadExternal)
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			err = fmt.Errorf("tensor %q: %w", t.name, err)
		}
		im.check(err)
		t.loaded = data
	}
	return im.Constant(t.loaded)
}
