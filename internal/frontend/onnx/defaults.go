package onnx

import (
	"fmt"
	"slices"
)

const (
	// firstIRWithDefaults is the first IR version in which an initializer need not be an input.
	firstIRWithDefaults = 4
	// maxDefaultElements tells defaults from the weights that some exporters list as inputs, which must be packed to be fast.
	maxDefaultElements = 1 << 14
)

// separateDefaults makes inputs again of those that have an initializer and are
// named, and puts them last. With nil for names it picks them all, if they are small.
func (m *modelProto) separateDefaults(names []string) error {
	g, initializers := m.graph, map[string]*tensorProto{}
	for _, t := range g.initializers {
		initializers[t.name] = t
	}
	if names == nil && m.irVersion >= firstIRWithDefaults {
		names = smallDefaults(g.inputs, initializers)
	}
	chosen := map[string]bool{}
	for _, name := range names {
		chosen[name] = true
	}
	var required, optional []*valueInfo
	for _, v := range g.inputs {
		t := initializers[v.name]
		if t == nil || !chosen[v.name] {
			required = append(required, v)
			continue
		}
		if !v.ranked || v.dataType != t.dataType || !v.isTensor() {
			*v = valueInfo{name: v.name, dataType: t.dataType, ranked: true}
			for _, size := range t.dims {
				v.dims = append(v.dims, dimension{size: size})
			}
		}
		optional, m.defaults, initializers[v.name] = append(optional, v), append(m.defaults, t), nil
		delete(chosen, v.name)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return chosen[name] }); i >= 0 {
		return fmt.Errorf("the model has no input named %q that has a default", names[i])
	}
	g.inputs = slices.Concat(required, optional)
	g.initializers = slices.DeleteFunc(g.initializers, func(t *tensorProto) bool { return initializers[t.name] == nil })
	return nil
}

func smallDefaults(inputs []*valueInfo, initializers map[string]*tensorProto) (names []string) {
	elements := 0.0
	for _, v := range inputs {
		if t := initializers[v.name]; t != nil {
			count := 1.0
			for _, size := range t.dims {
				count *= float64(size)
			}
			names, elements = append(names, v.name), elements+count
		}
	}
	if elements > maxDefaultElements {
		return nil
	}
	return names
}
