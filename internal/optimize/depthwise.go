package optimize

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Adding wholeBias to a whole f32 below 2^22 leaves that number in the low bits, where no conversion need check its range.
const (
	wholeBias     = 3 << 22
	maxFloatTerms = (1 << 22) / (math.MaxUint8 * math.MaxUint8)
)

// depthwise takes a short i32 sum of products of codes in f32, or returns nil.
// That is as exact, and a term takes one fused instruction in place of two or three.
func (q *quantizer) depthwise(n *graph.Node) *graph.Value {
	product := n.Args[0].From(graph.OpMul)
	if op, ok := n.Body.Combiner(); !ok || op != graph.OpAdd || product == nil || n.Args[0].DType != tensor.I32 || !isZero(n.Args[1]) ||
		!graph.Pick(n.Args[0].Shape, n.Axes).Count().AtMost(dim.Const(maxFloatTerms)) {
		return nil
	}
	x, y := q.coded[product.Args[0]].centred, q.coded[product.Args[1]].centred
	if x == nil || y == nil {
		return nil
	}
	sum := q.ReduceWith(graph.OpAdd, q.Apply(graph.OpMul, q.asFloat(x), q.asFloat(y)), n.Axes)
	biased := q.Apply(graph.OpAdd, sum, q.Fill(q.Scalar(tensor.F32, wholeBias), sum.Shape))
	return q.Apply(graph.OpSub, q.Bitcast(biased, tensor.I32), q.Fill(q.Integer(tensor.I32, int64(math.Float32bits(wholeBias))), sum.Shape))
}

// asFloat converts under views and pads, so that each element is converted once.
func (q *quantizer) asFloat(v *graph.Value) *graph.Value {
	if n := v.Node; n != nil && (n.Op.IsView() || n.Op == graph.OpPad) {
		return q.Copy(n, each(n.Args, q.asFloat))[0]
	}
	if known := v.Splat(); known != nil {
		return q.Fill(q.Scalar(tensor.F32, known.Float(0)), v.Shape)
	}
	return q.Convert(v, tensor.F32)
}
