package lower

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxInitializerWork bounds what is computed while compiling, in elements written and terms summed.
const maxInitializerWork = 1 << 28

// startup is what the initializers have stored so far. They take no input, so they run while compiling.
type startup struct {
	order  []*Variable
	values map[*Variable]Value
}

func (start *startup) store(s *Site, v *Variable, value Value) {
	if s.importer.conditional > 0 {
		s.Unsupportedf("an initializer that stores within a branch or a loop")
	}
	if start.values[v] == nil {
		start.order = append(start.order, v)
	}
	start.values[v] = value
}

// initialize gives globals the values that the initializers store, in the order of the file.
func (m *importer) initialize(evaluate frontend.Evaluator) {
	if len(m.initializers) == 0 {
		return
	}
	start, b := &startup{values: map[*Variable]Value{}}, graph.NewBuilder()
	m.start = start
	defer func() { m.start = nil }()
	for _, op := range m.initializers {
		m.attempt(op, func() {
			s := m.newSite(op, b)
			s.run(s.Region(0), nil)
		})
	}
	var parts []*graph.Value
	for _, v := range start.order {
		parts = append(parts, Parts(start.values[v])...)
	}
	if last := m.initializers[len(m.initializers)-1]; m.unsupported.Err() == nil {
		m.attempt(last, func() {
			tensors := m.newSite(last, b).compute(evaluate, parts)
			for _, v := range start.order {
				count := len(Parts(start.values[v]))
				v.set, tensors = tensors[:count], tensors[count:]
			}
		})
	}
}

// compute finishes the site's block and runs it.
func (s *Site) compute(evaluate frontend.Evaluator, results []*graph.Value) []*tensor.Tensor {
	f := &graph.Func{Name: "initializers", Block: s.Finish(results...), Outputs: make([]string, len(results))}
	if !slices.ContainsFunc(f.Nodes, func(n *graph.Node) bool { return n.Op != graph.OpConstant }) {
		tensors := make([]*tensor.Tensor, len(results))
		for i, v := range results {
			tensors[i] = v.Node.Tensor
		}
		return tensors
	}
	if evaluate == nil || workOf(f.Block) > maxInitializerWork {
		s.Unsupportedf("an initializer that calls an import, or may take more than %d steps", maxInitializerWork)
	}
	tensors, err := evaluate(&graph.Module{Funcs: []*graph.Func{f}}, f, nil)
	if err != nil {
		s.Failf("an initializer fails: %w", err)
	}
	return tensors
}

// workOf is more than the limit for a block whose work cannot be told.
func workOf(block *graph.Block) (work float64) {
	const unknown = maxInitializerWork + 1
	count := func(v *graph.Value) float64 {
		if n, ok := v.Shape.Count().Const(); ok {
			return float64(n)
		}
		return unknown
	}
	for _, n := range block.Nodes {
		times := 1.0
		switch n.Op {
		case graph.OpConstant:
			continue
		case graph.OpCall:
			return unknown
		case graph.OpDot:
			terms, _ := n.Args[0].Shape[n.Args[0].Rank()-n.Contract:].Count().Const()
			work += count(n.Results[0]) * float64(terms)
		case graph.OpLoop:
			if times = unknown; n.Args[0].Splat() != nil {
				times = max(n.Args[0].Splat().Float(0), 0)
			}
		}
		for _, v := range n.Results {
			work += count(v)
		}
		for _, inner := range n.Blocks {
			work += times * (workOf(inner) + 1)
		}
	}
	return work
}
