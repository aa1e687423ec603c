package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Scatter writes updates into a copy of data; see [OpScatter]. The body may be nil.
func (b *Builder) Scatter(data, updates *Value, indices []*Value, body *Block) *Value {
	return b.emit(OpScatter, Attrs{Body: body}, append([]*Value{data, updates}, indices...)...)
}

// Scan gives the running totals along an axis; see [OpScan].
func (b *Builder) Scan(inputs, identities []*Value, axis int, body *Block) []*Value {
	return b.Emit(OpScan, Attrs{Axes: []int{axis}, Body: body}, slices.Concat(inputs, identities)...)
}

// ScanWith scans by one of add, mul, min, max, and, or, xor.
func (b *Builder) ScanWith(op Op, x *Value, axis int) *Value {
	if !op.Takes(x.DType) {
		b.Failf("%s does not take %s", op, x.DType)
	}
	return b.Scan([]*Value{x}, []*Value{b.Identity(op, x.DType)}, axis, CombinerBody(op, x.DType))[0]
}

// SortBy orders tensors together along an axis, and keeps the first elements; see [OpSort].
func (b *Builder) SortBy(inputs []*Value, axis int, keep dim.Expr, before *Block) []*Value {
	sorted := b.Emit(OpSort, Attrs{Axes: []int{axis}, Shape: dim.Shape{keep}, Body: before}, inputs...)
	shape := inputs[0].Shape
	b.Require(dim.Min(keep, shape[axis].Sub(keep)), "cannot take ", keep, " elements along axis ", axis, " of ", shape)
	b.Require(dim.Const(dim.MaxSize).Sub(shape[axis]), "cannot sort ", shape[axis], " elements: the limit is ", dim.MaxSize)
	return sorted
}

func inferScatter(n *Node) ([]Type, error) {
	if len(n.Args) < 3 {
		return nil, errors.New("needs data, updates and indices")
	}
	data, updates := n.Args[0], n.Args[1]
	if err := checkIndices(data, n.Args[2:]); err != nil {
		return nil, err
	}
	switch scalar := (Type{DType: data.DType}); {
	case updates.DType != data.DType:
		return mismatch("element types", data, updates)
	case !updates.Shape.Equal(n.Args[2].Shape):
		return mismatch("the shapes of the updates and the indices", updates, n.Args[2])
	case n.Body != nil && !n.Body.maps([]Type{scalar, scalar}, scalar):
		return nil, fmt.Errorf("the body does not combine two scalars of %s", data.DType)
	}
	return []Type{data.Type}, nil
}

func inferScan(n *Node) ([]Type, error) {
	if err := oneAxis(n, n.Args[0].Rank()); err != nil {
		return nil, err
	}
	types, err := inferReduce(n)
	for i := range types {
		types[i] = n.Args[i].Type
	}
	return types, err
}

func inferSort(n *Node) ([]Type, error) {
	first := n.Args[0]
	if err := oneAxis(n, first.Rank()); err != nil {
		return nil, err
	}
	if len(n.Shape) != 1 {
		return nil, errors.New("needs the number of elements to keep")
	}
	shape := slices.Clone(first.Shape)
	shape[n.Axes[0]] = n.Shape[0]
	var types, scalars []Type
	for _, x := range n.Args {
		if !x.Shape.Equal(first.Shape) {
			return mismatch("shapes", first, x)
		}
		types, scalars = append(types, Type{x.DType, shape}), append(scalars, Type{DType: x.DType})
	}
	if n.Body == nil || !n.Body.maps(slices.Repeat(scalars, 2), Type{DType: tensor.Bool}) {
		return nil, errors.New("the body does not compare two tuples of the operands' elements")
	}
	return types, nil
}

// maps reports whether a block takes parameters of the given types to one result.
func (b *Block) maps(params []Type, result Type) bool {
	return slices.EqualFunc(b.Params, params, (*Value).Equal) && len(b.Results) == 1 && b.Results[0].Equal(result)
}
