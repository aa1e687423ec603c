package lower

import (
	"cmp"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// flattenModules returns one module with the ops of all. A module that holds only
// another gives way to it. Otherwise @f within @inner becomes "inner::f", as others refer to it.
func flattenModules(module *syntax.Op) *syntax.Op {
	block := body(module)
	if block == nil {
		return module
	}
	if len(block.Ops) == 1 && block.Ops[0].Name == syntax.Module {
		return flattenModules(block.Ops[0])
	}
	block.Ops = hoisted(block.Ops)
	return module
}

func hoisted(ops []*syntax.Op) (flat []*syntax.Op) {
	for _, op := range ops {
		if op.Name != syntax.Module {
			flat = append(flat, op)
			continue
		}
		inner := hoisted(cmp.Or(body(op), &syntax.Block{}).Ops)
		if name, ok := op.Attrs["sym_name"].(string); ok {
			qualify(name+"::", inner)
		}
		flat = append(flat, inner...)
	}
	return flat
}

// qualify puts a prefix on the symbols that some ops define, and on their uses there. Imports keep their names.
func qualify(prefix string, ops []*syntax.Op) {
	defined := map[syntax.Symbol]bool{}
	for _, op := range ops {
		name, named := op.Attrs["sym_name"].(string)
		if isImport := op.Attrs["function_type"] != nil && body(op) == nil; named && !isImport {
			defined[syntax.Symbol(name)], op.Attrs["sym_name"] = true, prefix+name
		}
	}
	for _, outer := range ops {
		for op := range outer.Walk() {
			for key, a := range op.Attrs {
				if symbol, ok := a.(syntax.Symbol); ok && defined[symbol] {
					op.Attrs[key] = syntax.Symbol(prefix) + symbol
				}
			}
		}
	}
}
