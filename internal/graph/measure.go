package graph

import (
	"errors"
	"fmt"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Measure returns the elements of a small integer or bool tensor as sizes. One
// that depends on data is read back at run time, where it must be a valid size.
func (b *Builder) Measure(v *Value) []dim.Expr {
	return b.measureEach(v, func(above, below dim.Expr) dim.Expr {
		b.Require(below.Times(-1), "a size that comes from data is negative: -", below)
		b.Require(dim.Const(dim.MaxSize-1).Sub(above), "a size that comes from data is ", dim.MaxSize, " or more")
		return above
	})
}

// MeasureSigned is [Builder.Measure] for elements of either sign. One that is
// read back is clamped to dim.MaxSize in magnitude.
func (b *Builder) MeasureSigned(v *Value) []dim.Expr { return b.measureEach(v, dim.Expr.Sub) }

// Abridge returns e, or if that is a long expression, a size that is read back as by
// [Builder.MeasureSigned]. Crops of crops would otherwise grow exponentially.
func (b *Builder) Abridge(e dim.Expr) dim.Expr {
	const long = 256
	if e.Weight() <= long {
		return e
	}
	above, below := b.readBack(b.Size(tensor.I64, e), 0)
	if e.NonNegative() {
		return above
	}
	return above.Sub(below)
}

func (b *Builder) measureEach(v *Value, combine func(above, below dim.Expr) dim.Expr) []dim.Expr {
	if !v.isShortList() {
		b.Failf("sizes that are given as %s, which is not a short list of fixed length%.0w", v.Type, errors.ErrUnsupported)
	}
	elements := make([]dim.Expr, v.Shape.Count().Guess())
	for i := range elements {
		if source, position := v.origin(i); source.elements != nil {
			elements[i] = source.elements[position]
		} else {
			elements[i] = combine(b.readBack(source, position))
		}
	}
	return elements
}

func (v *Value) isShortList() bool {
	_, fixed := v.Shape.Ints()
	return fixed && !v.DType.IsFloat() && v.Shape.Count().Guess() <= smallTensor
}

// origin follows an element back through views and concatenations, so that
// those of a list which are known stay so, and each other is read back once.
func (v *Value) origin(position int) (*Value, int) {
	for v.elements == nil && v.Node != nil && (v.Node.Op.IsView() || v.Node.Op == OpConcat) {
		n, index := v.Node, v.Shape.Unflatten(dim.Const(position))
		source := n.Args[0]
		if n.Op == OpConcat {
			axis := n.Axes[0]
			for i := 1; source.Shape[axis].AtMost(index[axis]); i++ {
				index[axis], source = index[axis].Sub(source.Shape[axis]), n.Args[i]
			}
		} else {
			index = n.SourceIndex(index)
		}
		earlier, ok := source.positionOf(index)
		if !ok || !source.isShortList() {
			break
		}
		v, position = source, earlier
	}
	return v, position
}

func (b *Builder) readBack(v *Value, position int) (above, below dim.Expr) {
	key := fmt.Sprint(readBackMark, v.ID, position)
	if b.known[key] == nil {
		carrier := func() Type { return Type{tensor.Bool, dim.Shape{b.newSize(), dim.Const(0)}} }
		b.share(key, b.Emit(OpMeasure, Attrs{Axes: []int{position}, Types: []Type{carrier(), carrier()}}, v)[0].Node)
	}
	types := b.known[key].Types
	return types[0].Shape[0], types[1].Shape[0]
}

func inferMeasure(n *Node) ([]Type, error) {
	v := n.Args[0]
	if !v.isShortList() || len(n.Axes) != 1 || n.Axes[0] < 0 || int64(n.Axes[0]) >= v.Shape.Count().Guess() {
		return nil, fmt.Errorf("%s has no element %v", v.Type, n.Axes)
	}
	for _, t := range n.Types {
		if len(n.Types) != 2 || t.DType != tensor.Bool || t.Rank() != 2 || !t.Shape[1].Is(0) {
			return nil, errors.New("gives two results of the form bool[n, 0]")
		}
	}
	return n.Types, nil
}
