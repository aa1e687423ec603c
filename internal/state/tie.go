package state

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// tiedSizes finds the sizes of the slots that the function's own checks make
// equal to a given one. Many exporters name the batch differently in each input.
func tiedSizes(f *graph.Func, slots []slot, given []string) map[string]dim.Expr {
	var conds []dim.Expr
	for _, n := range f.Nodes {
		if n.Op == graph.OpRequire {
			conds = append(conds, n.Offsets[0])
		}
	}
	var open []string
	for _, s := range slots {
		for _, size := range s.Shape {
			if name := size.Name(); name != "" && !slices.Contains(given, name) {
				open = append(open, name)
			}
		}
	}
	tied := map[string]dim.Expr{}
	for found := -1; found < len(tied); { // one tie may show another
		found = len(tied)
		for _, name := range open {
			size := dim.Symbol(name)
			if i := slices.IndexFunc(given, func(g string) bool { return forceEqual(conds, size, dim.Symbol(g)) }); i >= 0 {
				tied[name] = dim.Symbol(given[i])
				for j, cond := range conds {
					conds[j] = cond.Substitute(size, tied[name])
				}
			}
		}
	}
	return tied
}

// forceEqual reports whether conditions that hold when size is other refuse both less and more.
func forceEqual(conds []dim.Expr, size, other dim.Expr) bool {
	refuse := func(value dim.Expr) bool {
		return slices.ContainsFunc(conds, func(cond dim.Expr) bool {
			return cond.Uses(size) && cond.Substitute(size, other).NonNegative() && cond.Substitute(size, value).Guess() < 0
		})
	}
	return refuse(dim.Const(0)) && refuse(other.Times(2))
}
