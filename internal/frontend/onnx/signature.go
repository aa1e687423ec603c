package onnx

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const entryPoint = "main"

// runTimeInputs leaves out the inputs that have an initializer, which we take as constants.
func (g *graphProto) runTimeInputs() []*valueInfo {
	constant := map[string]bool{}
	for _, t := range g.initializers {
		constant[t.name] = true
	}
	return slices.DeleteFunc(slices.Clone(g.inputs), func(v *valueInfo) bool { return constant[v.name] })
}

func (m *modelProto) summary() frontend.Summary {
	g, names, operators := m.graph, m.graph.sizeNames(), map[string]int{}
	for n := range g.allNodes() {
		operators[n.operator()]++
	}
	signature := frontend.Signature{Name: entryPoint}
	for _, v := range g.runTimeInputs() {
		signature.Inputs = append(signature.Inputs, names.ports(v)...)
	}
	for _, v := range g.outputs {
		signature.Outputs = append(signature.Outputs, names.ports(v)...)
	}
	return frontend.Summary{Operators: operators, Signatures: []frontend.Signature{signature}, Defaults: len(m.defaults)}
}

// What follows the name of a sequence or an optional value in the names of its further tensors.
const (
	ShapesSuffix  = ".shapes"
	PresentSuffix = ".present"
)

func (f form) portNames(name string) []string {
	names := []string{name}
	if f.isSequence {
		names = append(names, name+ShapesSuffix)
	}
	if f.isOptional {
		names = append(names, name+PresentSuffix)
	}
	return names
}

func (v *valueInfo) form() form {
	f := form{isSequence: v.isSequence, isOptional: v.isOptional, rank: unknownRank}
	if v.ranked {
		f.rank = len(v.dims)
	}
	return f
}

func (v *valueInfo) portNames() []string { return v.form().portNames(v.name) }

func (v *valueInfo) isTensor() bool { return !v.isSequence && !v.isOptional }

// ports returns the tensors that stand for a value, in the order of [importer.flatten].
func (names sizeNames) ports(v *valueInfo) []frontend.Port {
	ports := []frontend.Port{names.port(v)}
	if v.isSequence {
		size := func(what string) dim.Expr { return dim.Symbol(names.fresh(fmt.Sprintf("%.64s_%s", v.name, what))) }
		shapes := graph.Type{DType: tensor.I64, Shape: dim.Shape{size("length"), dim.Const(len(v.dims))}}
		if !v.ranked {
			shapes.Shape[1] = size("rank")
		}
		ports[0].Shape, ports[0].Unranked = dim.Shape{size("elements")}, false
		ports = append(ports, frontend.Port{Name: v.name + ShapesSuffix, Type: shapes})
	}
	if v.isOptional {
		ports = append(ports, frontend.Port{Name: v.name + PresentSuffix, DType: tensor.Bool})
	}
	return ports
}

// sizeNames holds the names of sizes that are taken.
type sizeNames map[string]bool

func (g *graphProto) sizeNames() sizeNames {
	names := sizeNames{}
	for _, v := range slices.Concat(g.inputs, g.outputs) {
		for _, d := range v.dims {
			names[d.name] = true
		}
	}
	return names
}

func (names sizeNames) port(v *valueInfo) frontend.Port {
	port := frontend.Port{Name: v.name, Unranked: !v.ranked}
	port.DType, _ = elementType(v.dataType) // invalid is how a Port says that we lack it
	for axis, d := range v.dims {
		switch {
		case d.size >= 0:
			port.Shape = append(port.Shape, dim.Const(d.size))
		case d.name != "" && d.name != "?": // some exporters write ? for every unknown size
			port.Shape = append(port.Shape, dim.Symbol(d.name))
		default:
			port.Shape = append(port.Shape, dim.Symbol(names.fresh(fmt.Sprintf("%.64s_dim%d", v.name, axis))))
		}
	}
	return port
}

func (names sizeNames) fresh(wanted string) string {
	name := wanted
	for n := len(names); names[name]; n++ {
		name = fmt.Sprintf("%s_%d", wanted, n)
	}
	names[name] = true
	return name
}
