package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// namingAttrs are where exporters put the name of a parameter or a result, the most deliberate first.
var namingAttrs = []string{"iree.abi.name", "ml_program.identifier", "tf_saved_model.index_path", "onnx.name", "jax.arg_info", "jax.result_info"}

// portNames returns a name for each parameter and result of a function. With exporterNames it prefers those of attributes.
func portNames(fn *syntax.Op, results int, exporterNames bool) (inputs, outputs []string) {
	for _, param := range body(fn).Params {
		inputs = append(inputs, param.Name)
	}
	for i := range results {
		outputs = append(outputs, fmt.Sprintf("output%d", i))
	}
	if !exporterNames {
		return inputs, outputs
	}
	return renamed(inputs, fn.Attrs["arg_attrs"]), renamed(outputs, fn.Attrs["res_attrs"])
}

// renamed keeps all the names as they are if two would be the same.
func renamed(names []string, attrs syntax.Attr) []string {
	list, _ := attrs.(syntax.List)
	given := slices.Clone(names)
	for i, item := range list[:min(len(list), len(names))] {
		dict, _ := item.(syntax.Dict)
		for _, key := range slices.Backward(namingAttrs) {
			given[i] = cmp.Or(nameIn(dict[key]), given[i])
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(given)))) < len(given) {
		return names
	}
	return given
}

// nameIn reads a string, or a path such as ["scores", 0].
func nameIn(a syntax.Attr) string {
	switch a := a.(type) {
	case string:
		return a
	case syntax.Number:
		return strings.Clone(a.Text)
	case syntax.List:
		steps := make([]string, len(a))
		for i, step := range a {
			steps[i] = nameIn(step)
		}
		return strings.Join(steps, ".")
	}
	return ""
}
