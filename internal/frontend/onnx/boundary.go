package onnx

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// addInputs adds all the parameters first, as they must come before the values that are made of them.
func (im *importer) addInputs(fn *graph.Func, ports []frontend.Port) {
	declared := im.model.graph.runTimeInputs()
	params := make([][]*graph.Value, len(declared))
	attempt := func(v *valueInfo, build func()) {
		im.attempt(graph.Loc{File: im.options.Path, Node: v.name}, "input", build)
	}
	for i, v := range declared {
		own := ports[len(fn.Inputs):][:len(v.portNames())]
		fn.Inputs = append(fn.Inputs, v.portNames()...)
		attempt(v, func() { params[i] = im.params(v, own) })
	}
	for i, v := range declared {
		if params[i] != nil {
			attempt(v, func() { im.defineInput(v, params[i]) })
		}
	}
}

// params adds the parameters that stand for one of the model's inputs.
func (im *importer) params(declared *valueInfo, ports []frontend.Port) []*graph.Value {
	if declared.dataType == 0 {
		im.check(unsupported("not a tensor or a sequence of tensors"))
	}
	_, err := elementType(declared.dataType)
	im.check(err)
	var params []*graph.Value
	for _, port := range ports {
		if port.Unranked {
			im.check(unsupported("no shape is declared, so one must be given"))
		}
		for _, size := range port.Shape {
			im.Require(dim.Const(dim.MaxSize).Sub(size), "size ", size, " is more than the limit of ", dim.MaxSize)
		}
		params = append(params, im.Param(port.Type))
	}
	return params
}

func (im *importer) defineInput(declared *valueInfo, params []*graph.Value) {
	it := im.unflatten(params, []form{declared.form()})[0]
	if s := it.sequence; s != nil && it.present == nil {
		total := im.Measure(im.Sum(im.elementCounts(s.shapes), []int{0}))[0]
		im.RequireEqual(total, s.data.Shape[0], "the sequence has ", s.data.Shape[0], " numbers, but its shapes hold ", total)
	}
	im.scope.items[declared.name] = it
}

// ending returns what ends each way through the model. An unranked output becomes
// a vector and its shape. It marks those that it finds to be unranked, and gives up.
func (im *importer) ending(unranked []bool) continuation {
	var first []item
	return func(results []item) (ranked []item) {
		if first == nil {
			first = results
		}
		known := slices.Clone(unranked)
		for i, it := range results {
			if ranked = append(ranked, it); unranked[i] {
				ranked[len(ranked)-1].tensor = im.flat(it.tensor)
				ranked = append(ranked, item{tensor: im.Sizes(it.tensor.Shape)})
			} else if it.tensor != nil && first[i].tensor != nil {
				unranked[i] = it.tensor.Rank() != first[i].tensor.Rank()
			}
		}
		if !slices.Equal(known, unranked) {
			im.check(errNewlyUnranked)
		}
		return ranked
	}
}

// outputs finishes the function with what ending gave.
func (im *importer) outputs(fn *graph.Func, results []item, unranked []bool) {
	var values []*graph.Value
	for i, declared := range im.model.graph.outputs {
		im.Loc.Node = declared.name
		it := results[:1]
		if results = results[1:]; unranked[i] {
			it[0].tensor, results = im.AnyRank(it[0].tensor, results[0].tensor), results[1:]
		}
		fn.Outputs = append(fn.Outputs, formsOf(it)[0].portNames(declared.name)...)
		values = append(values, im.flatten(it, formsOf(it))...)
	}
	fn.Block = im.Finish(values...)
}
