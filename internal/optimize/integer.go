package optimize

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// isInteger reports whether the product is best taken as an integer dot.
func (p product) isInteger() bool { return p.x.DType == tensor.I8 || p.x.DType == tensor.I16 }

func (l *layout) withInteger(op graph.Op, x *graph.Value, n int64) *graph.Value {
	return l.Apply(op, x, l.Fill(l.Integer(x.DType, n), x.Shape))
}

// integerOperands prepares x [B..., M..., K...] and y [B..., K..., N] for a
// packed integer dot, whose attributes it completes. If a lane can take a pair
// of terms, they become neighbours in x's memory, and one element of y.
func (l *layout) integerOperands(x, y *graph.Value, attrs *graph.Attrs) (_, _ *graph.Value) {
	attrs.DType, x = tensor.I32, l.convertBase(x, tensor.I16)
	if l.machine.LaneTerms != 2 || attrs.Contract == 0 {
		return x, y
	}
	attrs.Form = graph.HalvesDot
	return l.inWords(x, y, attrs)
}

// joinBiases rewrites (x - c) + bias, where c corrects an integer sum, as one addition. It returns nil for anything else.
func (l *layout) joinBiases(n *graph.Node, args []*graph.Value) *graph.Value {
	if n.Op != graph.OpAdd || args[0].DType != tensor.I32 {
		return nil
	}
	corrected := args[0].From(graph.OpSub)
	if corrected == nil || l.isConstant(args[0]) || !l.isConstant(args[1]) || !l.isConstant(corrected.Args[1]) {
		return nil
	}
	bias := l.beforeBroadcast(corrected, []*graph.Value{args[1], corrected.Args[1]})
	if bias == nil {
		return nil
	}
	return l.Apply(graph.OpAdd, corrected.Args[0], bias)
}
