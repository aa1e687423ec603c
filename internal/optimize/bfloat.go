package optimize

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// roundsToBFloat reports whether a product may be taken in bf16, and is quicker so. That needs
// constant weights, and those that are decoded or shared with a gather are best left as they are.
func (l *layout) roundsToBFloat(p product, x, y *graph.Value) bool {
	return l.precision == BFloat && l.machine.BFloatPairs && p.x.DType == tensor.F32 && p.k > 0 &&
		l.isConstant(y) && !l.isConstant(x) && !l.isTied(y) && !l.sources.grows(y)
}

// bfloatDot multiplies x by y [B..., K..., N] in pairs of bf16 terms.
func (l *layout) bfloatDot(p product, x, y *graph.Value) *graph.Value {
	attrs := graph.Attrs{DType: tensor.F32, Batch: p.b, Contract: p.k, Shape: y.Shape[y.Rank()-1:], Form: graph.BFloatDot}
	x, y = l.inWords(l.bfloatBits(x), l.bfloatBits(y), &attrs)
	packed := l.Emit(graph.OpPack, graph.Attrs{Batch: p.b, Steps: []int{l.panelWidth(p, l.machine.TileRows)}}, y)[0]
	return l.Emit(graph.OpPackedDot, attrs, x, packed)[0]
}

// bfloatBits rounds beneath x's views and padding, where it can be its producer's last step.
func (l *layout) bfloatBits(x *graph.Value) *graph.Value {
	switch n := x.Node; {
	case isZero(x):
		return l.Fill(l.Integer(tensor.U16, 0), x.Shape)
	case n != nil && (n.Op.IsView() || n.Op == graph.OpPad):
		return l.Copy(n, each(n.Args, l.bfloatBits))[0]
	}
	return l.Bitcast(l.Convert(x, tensor.BF16), tensor.U16)
}
