package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// tiedTables finds the matrices whose transposes are the weights of a product,
// as a language model's embeddings often are, and that product.
func tiedTables(f *graph.Func) map[*graph.Value]*graph.Node {
	tied := map[*graph.Value]*graph.Node{}
	for _, n := range f.Nodes {
		if n.Op != graph.OpDot || n.Batch != 0 || n.Contract != 1 || !n.Args[1].DType.IsFloat() {
			continue
		}
		if t := n.Args[1].From(graph.OpTranspose); t != nil && len(t.Axes) == 2 {
			tied[t.Args[0]] = n
		}
	}
	return tied
}

// isTied reports whether a gather has read these weights from their panels.
func (l *layout) isTied(y *graph.Value) bool { return l.gathered[y.Base()] }

// gather reads a tied table from the product's panels, so that it is stored once.
func (l *layout) gather(n *graph.Node, args []*graph.Value) *graph.Value {
	if dot, table := l.tied[n.Args[0]], args[0]; dot != nil && l.isConstant(table) && byteSize(table) > negligibleBytes {
		x, y := dot.Args[0], l.transpose(table, []int{1, 0})
		packed, _ := l.pack(y, sumType(x.DType), 0, l.panelWidth(product{x: x, y: y, to: x.DType, m: x.Rank() - 1, k: 1, n: 1}, l.machine.TileRows))
		l.gathered[table.Base()] = true
		last := packed.Rank() - 1
		rows := l.AssumeShape(l.Transpose(packed, moveAxis(last+1, last, 1)), dim.Shape{packed.Shape[0].Mul(packed.Shape[last]), table.Shape[1]})
		args = slices.Concat([]*graph.Value{l.SliceAxis(rows, 0, dim.Const(0), table.Shape[0])}, args[1:])
		return l.Convert(l.Copy(n, args)[0], table.DType)
	}
	return l.gatherAsStored(args[0], args[1:])
}
