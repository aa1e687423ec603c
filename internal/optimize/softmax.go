package optimize

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// exponent returns x, which replaces old. A maximum taken in chunks hides that a value less
// that maximum is never positive, so it is then capped at 0, which is less work than the exponential saves.
func (l *layout) exponent(old, x *graph.Value) *graph.Value {
	index := dim.Index(x.Shape.Vars("i"))
	if x.DType != tensor.F32 || !graph.LessItsMax(old, index) || graph.LessItsMax(x, index) {
		return x
	}
	return l.elementwise(&graph.Node{Op: graph.OpMin, Loc: l.Loc}, []*graph.Value{x, l.broadcast(l.Scalar(x.DType, 0), x.Shape, nil)})
}
