package torch

import (
	"maps"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
)

// Dialect holds the ops and the types.
var Dialect = lower.Dialect{Types: types, Ops: rules(
	structure, numbers, creation, elementwise, division, logic, activations, views, pieces, indexing, reductions,
	products, norms, losses, windows, spatial(1), spatial(2), spatial(3), resampling, recurrent,
)}

// table gives a rule to each name in a key. A name is in the namespace aten unless it starts with another.
type table map[string]lower.Rule

func rules(tables ...table) map[string]lower.Rule {
	all := maps.Clone(builtinOps)
	for _, t := range tables {
		for names, rule := range t {
			for name := range strings.FieldsSeq(names) {
				if !strings.HasPrefix(name, "prim.") && !strings.HasPrefix(name, "prims.") {
					name = "aten." + name
				}
				all["torch."+name] = rule
			}
		}
	}
	return all
}
