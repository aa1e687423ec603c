package optimize

import (
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Evaluator runs a function.
type Evaluator func(f *graph.Func, inputs []*tensor.Tensor) ([]*tensor.Tensor, error)

// Fold computes now what depends on constants alone, all in one call of
// evaluate. It leaves what would be materially larger than the constants it is
// made of, and what would take long.
func Fold(f *graph.Func, evaluate Evaluator) error {
	derived := derivedValues(f)
	return foldValues(f, derived, frontier(f, derived), evaluate)
}

// foldValues replaces some of the derived values by constants.
func foldValues(f *graph.Func, derived map[*graph.Value]int64, wanted []*graph.Value, evaluate Evaluator) error {
	folded, err := compute(f, derived, wanted, evaluate)
	if err != nil {
		return err
	}
	return f.Rewrite(func(b *graph.Builder, n *graph.Node, args []*graph.Value) []*graph.Value {
		results := b.Copy(n, args)
		for i, v := range n.Results {
			if t := folded[v]; t != nil {
				results[i] = b.Constant(t)
			}
		}
		return results
	})
}

func isFoldable(n *graph.Node, isConstant func(*graph.Value) bool) bool {
	dynamic := func(e dim.Expr) bool { return !e.IsConst() }
	return !n.Op.HasEffect() && !slices.ContainsFunc(n.Shape, dynamic) && !slices.ContainsFunc(n.Offsets, dynamic) &&
		!slices.ContainsFunc(n.Args, func(v *graph.Value) bool { return !isConstant(v) })
}

// Work is counted in elements. A few passes over the stored data are free, and the rest shares one budget.
const (
	freeWorkPerElement     = 16
	maxExtraWork           = 1 << 30
	multiplyAddsPerElement = 16
)

func workOf(n *graph.Node) (work int64) {
	if n.Op == graph.OpConstant || n.Op == graph.OpIota || n.Op.IsView() {
		return 0
	}
	for _, v := range slices.Concat(n.Args, n.Results) {
		work = max(work, v.Shape.Count().Guess())
	}
	if n.Op == graph.OpPackedDot {
		work = max(work, n.Args[0].Shape.Count().Mul(n.Shape[0]).Guess()/multiplyAddsPerElement)
	}
	return work
}

// derivedValues finds the values that depend on constants alone, and for each
// how many stored elements it is made from.
func derivedValues(f *graph.Func) map[*graph.Value]int64 {
	derived, budget := map[*graph.Value]int64{}, int64(maxExtraWork)
	for _, n := range f.Nodes {
		if !isFoldable(n, func(v *graph.Value) bool { _, ok := derived[v]; return ok }) {
			continue
		}
		sources := int64(0)
		for _, arg := range n.Args {
			sources += derived[arg]
		}
		extra := max(workOf(n)-freeWorkPerElement*sources, 0)
		if extra > budget {
			continue
		}
		budget -= extra
		for _, v := range n.Results {
			count := v.Shape.Count().Guess()
			if n.Op == graph.OpConstant || n.Op == graph.OpMap {
				sources = count
			}
			derived[v] = min(sources, count)
		}
	}
	return derived
}

// frontier returns the derived values to replace by constants.
func frontier(f *graph.Func, derived map[*graph.Value]int64) []*graph.Value {
	var wanted []*graph.Value
	needed, stored := map[*graph.Value]bool{}, sources{}
	for _, v := range f.Results {
		needed[v] = true
	}
	for _, n := range slices.Backward(f.Nodes) {
		stays := len(n.Results) == 0
		for _, v := range n.Results {
			if elements, ok := derived[v]; needed[v] && ok && worthStoring(v, elements) && !stored.grows(v) {
				wanted = append(wanted, v)
			} else if needed[v] {
				stays = true
			}
		}
		for _, arg := range n.Args {
			needed[arg] = needed[arg] || stays
		}
	}
	slices.Reverse(wanted)
	return wanted
}

func worthStoring(v *graph.Value, sources int64) bool {
	const negligible = 256
	count := v.Shape.Count().Guess()
	switch op := v.Node.Op; {
	case op == graph.OpConstant, v.Base().From(graph.OpIota) != nil, v.IsBroadcast():
		return false
	case op.IsView() && v.Base().From(graph.OpPack) != nil: // a tied table
		return false
	case op == graph.OpPack:
		count /= int64(v.Node.Steps[0]) // a narrow matrix is mostly padding
	}
	return count <= 2*sources+negligible
}

func compute(f *graph.Func, derived map[*graph.Value]int64, wanted []*graph.Value, evaluate Evaluator) (map[*graph.Value]*tensor.Tensor, error) {
	folded := map[*graph.Value]*tensor.Tensor{}
	part := &graph.Func{Name: f.Name, Block: &graph.Block{}}
	for _, v := range wanted {
		if t := reshapedConstant(v); t != nil {
			folded[v] = t
		} else {
			part.Results, part.Outputs = append(part.Results, v), append(part.Outputs, strconv.Itoa(len(part.Outputs)))
		}
	}
	computed := part.Results
	if len(computed) == 0 {
		return folded, nil
	}
	for _, n := range f.Nodes {
		if len(n.Results) > 0 {
			if _, ok := derived[n.Results[0]]; ok {
				part.Nodes = append(part.Nodes, n)
			}
		}
	}
	inputs, err := passWeights(part)
	if err != nil {
		return nil, err
	}
	values, err := evaluate(part, inputs)
	for i, t := range values {
		folded[computed[i]] = t
	}
	return folded, err
}

// passWeights turns the constants that a function needs into parameters, so that running it copies none.
func passWeights(f *graph.Func) (weights []*tensor.Tensor, err error) {
	if err := f.Rewrite((*graph.Builder).Copy); err != nil { // drops what is not needed
		return nil, err
	}
	err = f.Rewrite(func(b *graph.Builder, n *graph.Node, args []*graph.Value) []*graph.Value {
		if n.Op != graph.OpConstant || n.Tensor.Len() == 1 {
			return b.Copy(n, args)
		}
		weights, f.Inputs = append(weights, n.Tensor), append(f.Inputs, strconv.Itoa(len(weights)))
		return []*graph.Value{b.Param(n.Results[0].Type)}
	})
	return weights, err
}

// reshapedConstant folds a reshape without copying.
func reshapedConstant(v *graph.Value) *tensor.Tensor {
	if n := v.From(graph.OpReshape); n != nil && n.Args[0].From(graph.OpConstant) != nil {
		shape, _ := v.Shape.Ints()
		if t, err := n.Args[0].Node.Tensor.Reshape(shape...); err == nil {
			return t
		}
	}
	return nil
}
