package onnx

import (
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

const (
	zipMapOperator = "ai.onnx.ml.ZipMap"
	labelsSuffix   = ".labels"
	// maxLabelBytes bounds a table of texts, whose rows are all as long as the longest.
	maxLabelBytes = 1 << 26
)

// Codes of TensorProto.DataType.
const (
	uint8Type  = 2
	int64Type  = 7
	stringType = 8
)

// zipMap gives the scores as they are. Their labels are an output of their own.
func zipMap(n *node) *graph.Value {
	x, count := n.asRows(n.in(0)), n.classLabels().Len()
	n.RequireEqual(x.Shape[1], dim.Const(count), "scores ", x.Shape, " do not suit ", count, " labels")
	return x
}

// exposeLabels rewrites the maps and strings that classifiers give. Where one leads only to the
// graph's outputs, each of those gets a companion that lists the labels, and strings become
// positions in that list. Any other strings stay, for the operators to refuse.
func (g *graphProto) exposeLabels() {
	var uses *labelUses
	for _, n := range g.nodes {
		i := slices.IndexFunc(n.attributes, func(a *attribute) bool {
			return strings.HasPrefix(a.name, "classlabels_") && (len(a.texts) > 0 || len(a.ints) > 0 && n.operator() == zipMapOperator)
		})
		if i < 0 || n.domain != "ai.onnx.ml" || len(n.outputs) == 0 {
			continue
		}
		if uses == nil {
			uses = newLabelUses(g)
		}
		a := n.attributes[i]
		table, fits := labelTable(a)
		if outputs, only := uses.follow(n.outputs[0]); fits && only {
			for _, v := range outputs {
				*v = valueInfo{name: v.name}
				companion := table
				companion.name = v.name + labelsSuffix
				g.initializers, g.outputs = append(g.initializers, &companion), append(g.outputs, &valueInfo{name: companion.name})
			}
			a.kind, a.ints = kindInts, make([]int64, table.dims[0])
			for position := range a.ints {
				a.ints[position] = int64(position)
			}
		}
	}
}

// labelTable holds integers as they are, and each text as a row of bytes that zeros fill up.
func labelTable(a *attribute) (t tensorProto, fits bool) {
	if len(a.texts) == 0 {
		return tensorProto{dataType: int64Type, dims: []int64{int64(len(a.ints))}, ints: a.ints}, true
	}
	width := len(slices.MaxFunc(a.texts, func(x, y string) int { return len(x) - len(y) }))
	if width*len(a.texts) > maxLabelBytes {
		return t, false
	}
	t = tensorProto{dataType: uint8Type, dims: []int64{int64(len(a.texts)), int64(width)}, raw: make([]byte, width*len(a.texts))}
	for i, text := range a.texts {
		copy(t.raw[i*width:], text)
	}
	return t, true
}

type labelUses struct {
	readers map[string][]*nodeProto
	outputs map[string]*valueInfo
}

func newLabelUses(g *graphProto) *labelUses {
	u := &labelUses{map[string][]*nodeProto{}, map[string]*valueInfo{}}
	for _, n := range g.nodes {
		for _, name := range n.inputs {
			u.readers[name] = append(u.readers[name], n)
		}
	}
	for _, v := range g.outputs {
		u.outputs[v.name] = v
	}
	return u
}

// follow returns the graph's outputs that a value becomes unchanged, and whether it has no other use.
func (u *labelUses) follow(name string) (outputs []*valueInfo, only bool) {
	for pending := []string{name}; len(pending) > 0; pending = pending[1:] {
		if v := u.outputs[pending[0]]; v != nil {
			outputs = append(outputs, v)
		}
		for _, n := range u.readers[pending[0]] {
			if n.operator() == "Cast" && slices.ContainsFunc(n.attributes, func(a *attribute) bool { return a.name == "to" && a.integer == stringType }) {
				n.opType, n.attributes = "Identity", nil
			}
			if n.operator() != "Identity" {
				return nil, false
			}
			pending = append(pending, n.outputs...)
		}
		delete(u.readers, pending[0]) // or a cycle would never end
	}
	return outputs, true
}
