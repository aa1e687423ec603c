package vhlo

import (
	"maps"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/tensor"
)

// structs gives, by op, the attributes that StableHLO has in place of some of VHLO's, and the fields of each.
var structs = map[string]map[string]string{
	"convolution":    {"dimension_numbers": layouts},
	"dynamic_conv":   {"dimension_numbers": layouts},
	"dot_general":    {"dot_dimension_numbers": dotAxes, "algorithm": dotAlgorithm},
	"gather":         {"dimension_numbers": gatherAxes + gatherBatch},
	"dynamic_gather": {"dimension_numbers": gatherAxes + gatherBatch},
	"scatter":        {"scatter_dimension_numbers": scatterAxes + scatterBatch},
}

// regroup turns VHLO's attributes, which are flat and all present, into StableHLO's.
func regroup(name string, attrs syntax.Dict) {
	for key, a := range attrs {
		if attrs[key] = respell(key, a); isAbsent(key, attrs[key]) {
			delete(attrs, key)
		}
	}
	for outer, keys := range structs[name] {
		fields := syntax.Dict{}
		for key := range strings.FieldsSeq(keys) {
			if attrs[key] != nil {
				fields[key] = attrs[key]
				delete(attrs, key)
			}
		}
		if len(fields) > 0 {
			attrs[outer] = fields
		}
	}
	if id := attrs["channel_id"]; id != nil && (!isZero(id) || attrs["channel_type"] != nil) {
		handle := syntax.Dict{"handle": id, "type": number(0)}
		if attrs["channel_type"] != nil {
			handle["type"] = attrs["channel_type"]
		}
		attrs["channel_handle"] = handle
	}
	maps.DeleteFunc(attrs, func(key string, _ syntax.Attr) bool {
		return key == "channel_id" || key == "channel_type" || name == "dynamic_conv" && key == "padding" // its operand has the padding
	})
}

// respell gives symbols, flags and lists of integers their own kinds of attribute.
func respell(key string, a syntax.Attr) syntax.Attr {
	switch a := a.(type) {
	case string:
		if key == "callee" || key == "decomposition" || key == "called_computations" {
			return syntax.Symbol(a)
		}
	case syntax.Keyword:
		if a == "true" && isFlag(key) {
			return syntax.Unit
		}
	case syntax.List:
		if key == "called_computations" {
			list := slices.Clone(a)
			for i, item := range a {
				list[i] = respell(key, item)
			}
			return list
		}
	case *syntax.Dense:
		if dtype, shape := a.Type.DType(), a.Type.Shape; key != "value" && len(shape) == 1 && shape[0] <= tensor.MaxRank && (dtype == tensor.I64 || dtype == tensor.Bool) {
			return elements(a.Tensor(), shape[0])
		}
	}
	return a
}

func elements(t *tensor.Tensor, count int) syntax.List {
	list := make(syntax.List, count)
	for i := range list {
		if n := t.Int(i % t.Len()); t.DType() == tensor.Bool {
			list[i] = enums[booleanAttr][min(n, 1)]
		} else {
			list[i] = number(n)
		}
	}
	return list
}

func isFlag(key string) bool { return key == "use_global_device_ids" || key == "has_dynamic_root" }

func isZero(a syntax.Attr) bool {
	n, _ := a.(syntax.Number)
	return n.Text == "0"
}

// isAbsent reports whether a value is VHLO's way to leave an attribute out.
func isAbsent(key string, a syntax.Attr) bool {
	switch a := a.(type) {
	case *syntax.Type:
		return a.Name == "none"
	case syntax.Keyword:
		return a == "NOTYPE" || a == "false" && isFlag(key)
	case string:
		return a == "" && (key == "sym_visibility" || key == "backend_config")
	case syntax.List:
		return len(a) == 0 && slices.Contains(optionalLists, key)
	case syntax.Dict:
		return a["mode"] == syntax.Keyword("DEFAULT") && key == "result_accuracy" || len(a) == 0 && key == "composite_attributes"
	}
	return false
}

var optionalLists = strings.Fields(`arg_attrs res_attrs called_computations operand_layouts result_layouts result_tilings
	output_operand_aliases known_expanding_dimensions known_nonexpanding_dimensions layout`)
