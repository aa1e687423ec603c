package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Limits on a model, well above real use.
const (
	MaxRank       = 32
	MaxElements   = 1 << 40 // of one value, which may be a view that takes no room
	maxSizeWeight = 4096
)

// Takes reports whether the op's last operand may have this element type.
func (op Op) Takes(t tensor.DType) bool {
	if t.IsStorage() {
		return op.IsView() || slices.Contains([]Op{OpSelect, OpBitcast, OpPad, OpConcat, OpStoreGlobal, OpCall, OpIf, OpLoop}, op)
	}
	set := ops[op].takes
	return set&bools != 0 && t == tensor.Bool || set&integers != 0 && t.IsInteger() || set&floats != 0 && t.IsFloat() ||
		set&onlyI32 != 0 && t == tensor.I32
}

// infer checks all that can be checked without knowing the named sizes, and
// returns the node's result types.
func infer(n *Node) ([]Type, error) {
	info := ops[n.Op]
	if info.arity >= 0 && len(n.Args) != info.arity || info.arity < 0 && len(n.Args) == 0 && n.Op != OpCall {
		return nil, fmt.Errorf("%s: wrong number of operands: %d", n.Op, len(n.Args))
	}
	if len(n.Args) > 0 && !n.Op.Takes(n.Args[len(n.Args)-1].DType) {
		return nil, fmt.Errorf("%s does not take %s", n.Op, n.Args[len(n.Args)-1].DType)
	}
	if n.DType.IsStorage() && n.Op != OpBitcast && n.Op != OpLoadGlobal {
		return nil, fmt.Errorf("%s does not give %s", n.Op, n.DType)
	}
	if n.Body != nil {
		for _, inner := range n.Body.Nodes {
			if !inner.Op.IsElementwise() && inner.Op != OpConstant || inner.Results[0].Rank() != 0 {
				return nil, fmt.Errorf("%s is not supported in the body of %s%.0w", inner.Op, n.Op, errors.ErrUnsupported)
			}
		}
	}
	types, err := info.infer(n)
	for _, t := range types {
		if err == nil {
			err = checkType(t)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", n.Op, err)
	}
	return types, nil
}

func checkType(t Type) error {
	if !t.DType.Valid() {
		return errors.New("no element type")
	}
	if t.DType.IsComplex() {
		return fmt.Errorf("%s is not a real type", t.DType)
	}
	if t.Rank() > MaxRank {
		return fmt.Errorf("%d axes are more than the limit of %d", t.Rank(), MaxRank)
	}
	count, weight := int64(1), 1
	for _, size := range t.Shape {
		lo, hi := size.Bounds()
		if hi < 0 {
			return fmt.Errorf("%s has a negative size", t)
		}
		if lo > MaxElements/count {
			return fmt.Errorf("%s has more than the limit of %d elements", t, int64(MaxElements))
		}
		count *= max(lo, 1)
		// Multiplying the sizes out must stay cheap too.
		if weight *= size.Terms(); weight > maxSizeWeight || size.Weight() > maxSizeWeight {
			return fmt.Errorf("a size is too complex an expression%.0w", errors.ErrUnsupported)
		}
	}
	return nil
}

func one(dtype tensor.DType, shape dim.Shape) ([]Type, error) { return []Type{{dtype, shape}}, nil }

func mismatch(what string, x, y *Value) ([]Type, error) {
	return nil, fmt.Errorf("%s differ: %s and %s", what, x.Type, y.Type)
}

// distinctAxes checks that axes are in range and do not repeat.
func distinctAxes(axes []int, rank int) error {
	for i, axis := range axes {
		if axis < 0 || axis >= rank || slices.Contains(axes[:i], axis) {
			return fmt.Errorf("axes %v do not suit a tensor of rank %d", axes, rank)
		}
	}
	return nil
}

func oneAxis(n *Node, rank int) error {
	if len(n.Axes) != 1 {
		return fmt.Errorf("needs one axis, not %v", n.Axes)
	}
	return distinctAxes(n.Axes, rank)
}

func inferConstant(n *Node) ([]Type, error) {
	if n.Tensor == nil {
		return nil, errors.New("no value")
	}
	return []Type{TypeOf(n.Tensor)}, nil
}

func inferSize(n *Node) ([]Type, error) {
	if len(n.Offsets) != 1 {
		return nil, errors.New("needs one expression")
	}
	return one(n.DType, nil)
}

func inferIota(n *Node) ([]Type, error) { return []Type{{n.DType, n.Shape}}, oneAxis(n, len(n.Shape)) }

func inferElementwise(n *Node) ([]Type, error) {
	last := n.Args[len(n.Args)-1]
	for i, arg := range n.Args {
		if !arg.Shape.Equal(last.Shape) {
			return mismatch("shapes", arg, last)
		}
		if n.Op == OpSelect && i == 0 {
			if arg.DType != tensor.Bool {
				return nil, fmt.Errorf("the condition is %s, not bool", arg.DType)
			}
		} else if arg.DType != last.DType {
			return mismatch("element types", arg, last)
		}
	}
	switch n.Op {
	case OpEq, OpNe, OpLt, OpLe:
		return one(tensor.Bool, last.Shape)
	case OpBitcast:
		if n.DType == tensor.Bool || n.DType.Size() != last.DType.Size() {
			return nil, fmt.Errorf("cannot read %s as %s", last.DType, n.DType)
		}
		fallthrough
	case OpConvert:
		return one(n.DType, last.Shape)
	}
	return []Type{last.Type}, nil
}

func inferReshape(n *Node) ([]Type, error) { return one(n.Args[0].DType, n.Shape) }

func inferTranspose(n *Node) ([]Type, error) {
	x := n.Args[0]
	if len(n.Axes) != x.Rank() || distinctAxes(n.Axes, x.Rank()) != nil {
		return nil, fmt.Errorf("%v is not an order for the axes of %s", n.Axes, x.Type)
	}
	return one(x.DType, Pick(x.Shape, n.Axes))
}

func inferBroadcast(n *Node) ([]Type, error) {
	x := n.Args[0]
	if len(n.Axes) != x.Rank() || distinctAxes(n.Axes, len(n.Shape)) != nil {
		return nil, fmt.Errorf("axes %v do not place %s in %s", n.Axes, x.Type, n.Shape)
	}
	return one(x.DType, n.Shape)
}

func inferSlice(n *Node) ([]Type, error) {
	x := n.Args[0]
	if len(n.Shape) != x.Rank() || len(n.Offsets) != x.Rank() || len(n.Steps) != x.Rank() {
		return nil, fmt.Errorf("needs a start, a size and a step for each axis of %s", x.Type)
	}
	return []Type{{x.DType, n.Shape}}, checkSteps(n.Steps, -dim.MaxSize)
}

func checkSteps(steps []int, least int) error {
	if slices.ContainsFunc(steps, func(step int) bool { return step == 0 || step < least || step > dim.MaxSize }) {
		return fmt.Errorf("steps %v are out of range", steps)
	}
	return nil
}

func inferWindow(n *Node) ([]Type, error) {
	x := n.Args[0]
	if len(n.Shape) != 2 || len(n.Steps) != 2 {
		return nil, errors.New("needs two sizes and two steps")
	}
	if err := errors.Join(oneAxis(n, x.Rank()), checkSteps(n.Steps, 1)); err != nil {
		return nil, err
	}
	return one(x.DType, slices.Concat(x.Shape[:n.Axes[0]], n.Shape, x.Shape[n.Axes[0]+1:]))
}

func inferPad(n *Node) ([]Type, error) {
	x, fill := n.Args[0], n.Args[1]
	if !fill.Equal(Type{DType: x.DType}) {
		return nil, fmt.Errorf("cannot fill %s with %s", x.Type, fill.Type)
	}
	if len(n.Shape) != x.Rank() || len(n.Offsets) != x.Rank() {
		return nil, fmt.Errorf("needs padding for each axis of %s", x.Type)
	}
	return one(x.DType, n.Shape)
}

func inferConcat(n *Node) ([]Type, error) {
	first := n.Args[0]
	if err := oneAxis(n, first.Rank()); err != nil {
		return nil, err
	}
	axis, shape := n.Axes[0], slices.Clone(first.Shape)
	for _, x := range n.Args[1:] {
		if x.DType != first.DType || x.Rank() != first.Rank() ||
			!x.Shape[:axis].Equal(shape[:axis]) || !x.Shape[axis+1:].Equal(shape[axis+1:]) {
			return mismatch("operands", first, x)
		}
		shape[axis] = shape[axis].Add(x.Shape[axis])
	}
	return one(first.DType, shape)
}

func inferGather(n *Node) ([]Type, error) {
	if err := checkIndices(n.Args[0], n.Args[1:]); err != nil {
		return nil, err
	}
	return one(n.Args[0].DType, n.Args[1].Shape)
}

func checkIndices(data *Value, indices []*Value) error {
	if len(indices) == 0 || len(indices) != data.Rank() {
		return fmt.Errorf("%d indices into %s", len(indices), data.Type)
	}
	for _, index := range indices {
		if !index.DType.IsInteger() || index.DType.IsStorage() {
			return fmt.Errorf("an index is %s, not an integer", index.DType)
		}
		if !index.Shape.Equal(indices[0].Shape) {
			return fmt.Errorf("the shapes of the indices differ: %s and %s", indices[0].Type, index.Type)
		}
	}
	return nil
}

func inferReduce(n *Node) ([]Type, error) {
	count, first := len(n.Args)/2, n.Args[0]
	if n.Body == nil || len(n.Args) != 2*count || len(n.Body.Params) != 2*count || len(n.Body.Results) != count {
		return nil, errors.New("the operands and the body do not match")
	}
	if distinctAxes(n.Axes, first.Rank()) != nil || !slices.IsSorted(n.Axes) {
		return nil, fmt.Errorf("cannot reduce axes %v of %s", n.Axes, first.Type)
	}
	types := make([]Type, count)
	for i, x := range n.Args[:count] {
		if !x.Shape.Equal(first.Shape) {
			return mismatch("shapes", first, x)
		}
		for _, v := range []*Value{n.Args[count+i], n.Body.Params[i], n.Body.Params[count+i], n.Body.Results[i]} {
			if !v.Equal(Type{DType: x.DType}) {
				return nil, fmt.Errorf("reducing %s needs scalars of that type, not %s", x.Type, v.Type)
			}
		}
		types[i] = Type{x.DType, Pick(x.Shape, OtherAxes(x.Rank(), n.Axes))}
	}
	return types, nil
}

func inferDot(n *Node) ([]Type, error) {
	if n.IsIntegerDot() {
		return narrowDotType(n, n.Args[1].Type)
	}
	return dotType(n, n.Args[1].Type)
}

func dotType(n *Node, y Type) ([]Type, error) {
	x, shared := n.Args[0], n.Batch+n.Contract
	if n.Batch < 0 || n.Contract < 0 || x.Rank() < shared || y.Rank() < shared {
		return nil, fmt.Errorf("too few axes in %s and %s", x.Type, y)
	}
	free := x.Rank() - n.Contract
	switch {
	case x.DType != y.DType:
		return mismatch("element types", x, n.Args[1])
	case !x.Shape[:n.Batch].Equal(y.Shape[:n.Batch]):
		return mismatch("batch sizes", x, n.Args[1])
	case !x.Shape[free:].Equal(y.Shape[n.Batch:shared]):
		return mismatch("inner sizes", x, n.Args[1])
	}
	return one(x.DType, slices.Concat(x.Shape[:free], y.Shape[shared:]))
}

func inferPack(n *Node) ([]Type, error) {
	x := n.Args[0]
	if len(n.Steps) != 1 || n.Steps[0] < 1 || n.Batch < 0 || n.Batch >= x.Rank() {
		return nil, fmt.Errorf("cannot pack %s", x.Type)
	}
	last, width := x.Rank()-1, dim.Const(n.Steps[0])
	panels := dim.CeilDiv(x.Shape[last], width)
	return one(x.DType, slices.Concat(x.Shape[:n.Batch], dim.Shape{panels}, x.Shape[n.Batch:last], dim.Shape{width}))
}

func inferPackedDot(n *Node) ([]Type, error) {
	if want := dotForms[n.Form].operands; len(n.Args) != want || len(n.Steps) > 0 {
		return nil, fmt.Errorf("the form %s takes %d operands, and no steps", n.Form, want)
	}
	y := n.Args[1]
	last := y.Rank() - 1
	if n.Batch < 0 || len(n.Shape) != 1 || last != n.Batch+n.Contract+1 || last <= n.Batch ||
		!y.Shape[n.Batch].Equal(dim.CeilDiv(n.Shape[0], y.Shape[last])) {
		return nil, fmt.Errorf("%s is not packed for %s columns", y.Type, n.Shape)
	}
	if n.IsPaired() {
		if err := checkPaired(n); err != nil {
			return nil, err
		}
	}
	dtype := y.DType
	if n.IsIntegerDot() || n.WordTerms() > 1 {
		return narrowDotType(n, Type{dtype, slices.Concat(y.Shape[:n.Batch], y.Shape[n.Batch+1:last], n.Shape)})
	}
	if n.Args[0].DType == tensor.F32 && dtype.IsFloat() && dtype.Bits() < 32 {
		dtype = tensor.F32
	}
	return dotType(n, Type{dtype, slices.Concat(y.Shape[:n.Batch], y.Shape[n.Batch+1:last], n.Shape)})
}

func inferLoadGlobal(n *Node) ([]Type, error) {
	_, err := inferStoreGlobal(n)
	return []Type{{n.DType, n.Shape}}, err
}

func inferStoreGlobal(n *Node) ([]Type, error) {
	if len(n.Text) != 1 {
		return nil, errors.New("needs the name of a global")
	}
	return nil, nil
}

func inferRequire(n *Node) ([]Type, error) {
	if len(n.Offsets) == 0 || len(n.Text) != len(n.Offsets) {
		return nil, errors.New("needs a condition, and text around each value")
	}
	return nil, nil
}
