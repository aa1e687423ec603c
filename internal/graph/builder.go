package graph

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Builder writes a block, sharing equal nodes. A method that is given operands
// which do not fit together unwinds to the nearest [Catch].
type Builder struct {
	Loc Loc // given to each new node and error

	block      *draft
	values     int
	sizes      int // how many names it has tried for new sizes
	inputSizes map[string]bool
	known      map[string]*Node // by [Node.appendKey], or by a key that starts with one of the marks below
}

// No node's key starts with these.
const (
	readBackMark     = "\x01"
	sizeOutcomeMark  = "\x02" // of a branch whose condition follows from sizes
	valueOutcomeMark = "\x03"
)

// NewBuilder starts an empty block.
func NewBuilder() *Builder {
	return &Builder{block: &draft{}, inputSizes: map[string]bool{}, known: map[string]*Node{}}
}

// Catch runs build and returns the [*Error] with which a builder gave up, if any.
func Catch(build func()) (err error) {
	defer func() {
		switch fault := recover().(type) {
		case nil:
		case *Error:
			err = fault
		default:
			panic(fault)
		}
	}()
	build()
	return nil
}

// Failf gives up with an error at the current location.
func (b *Builder) Failf(format string, args ...any) {
	panic(&Error{b.Loc, fmt.Errorf(format, args...)})
}

func (b *Builder) newValue(t Type, n *Node) *Value {
	b.values++
	v := &Value{Type: t, ID: b.values - 1, Node: n, draft: b.block}
	if n != nil && n.Op.IsView() {
		v.base, v.broadcast = n.Args[0].Base(), n.Op == OpBroadcast || n.Args[0].broadcast
	}
	return v
}

// CheckType gives up if t is beyond the limits on a model. Its sizes are then safe to multiply.
func (b *Builder) CheckType(t Type) {
	if err := checkType(t); err != nil {
		b.Failf("%w", err)
	}
}

// Param adds a parameter.
func (b *Builder) Param(t Type) *Value {
	b.CheckType(t)
	for _, size := range t.Shape {
		b.inputSizes[size.Name()] = true
	}
	v := b.newValue(t, nil)
	b.block.Params = append(b.block.Params, v)
	return v
}

// Finish returns the block, less the nodes that its results do not need.
func (b *Builder) Finish(results ...*Value) *Block {
	b.block.Results = results
	b.block.removeDead()
	return &b.block.Block
}

// Emit adds a node exactly as given. Unlike the methods named after ops, it
// neither simplifies nor requires at run time that the sizes fit.
func (b *Builder) Emit(op Op, attrs Attrs, args ...*Value) []*Value {
	n := &Node{Op: op, Attrs: attrs, Args: slices.Clone(args), Loc: b.Loc}
	types, err := infer(n)
	if err != nil {
		b.Failf("%w", err)
	}
	if !op.HasEffect() || op == OpRequire {
		key := string(n.appendKey(nil))
		if equal := b.known[key]; equal != nil {
			return slices.Clone(equal.Results)
		}
		b.share(key, n)
	}
	for _, t := range types {
		n.Results = append(n.Results, b.newValue(t, n))
	}
	if len(n.Results) == 1 && !op.HasEffect() {
		n.Results[0].elements = evaluateSmall(n)
	}
	b.block.Nodes = append(b.block.Nodes, n)
	return slices.Clone(n.Results)
}

func (b *Builder) emit(op Op, attrs Attrs, args ...*Value) *Value {
	return b.Emit(op, attrs, args...)[0]
}

// appendKey writes what makes two nodes compute the same.
func (n *Node) appendKey(key []byte) []byte {
	if n.Op == OpRequire {
		return append(key, n.Offsets[0].String()...)
	}
	key = append(key, 0, byte(n.Op), byte(n.DType), byte(n.Batch), byte(n.Contract), byte(n.Form))
	for _, v := range n.Args {
		key = append(strconv.AppendInt(key, int64(v.ID), 36), ' ')
	}
	switch op, combines := n.combiner(); {
	case n.Op.IsElementwise():
		return key
	case combines:
		return fmt.Append(key, n.Shape, n.Axes, op)
	case n.Tensor != nil && n.Tensor.Len() <= smallTensor:
		return fmt.Append(key, TypeOf(n.Tensor), string(n.Tensor.Bytes()))
	}
	return fmt.Appendf(key, "%v%v%v%v%p%p", n.Shape, n.Axes, n.Offsets, n.Steps, n.Tensor, n.Body)
}

// Constant returns a tensor's value. The tensor must not change afterwards.
func (b *Builder) Constant(t *tensor.Tensor) *Value { return b.emit(OpConstant, Attrs{Tensor: t}) }

// Scalar returns a number as a constant of rank 0. Integer types take whole numbers only.
func (b *Builder) Scalar(dtype tensor.DType, x float64) *Value {
	if !dtype.IsFloat() {
		return b.Integer(dtype, int64(x))
	}
	t := b.newScalar(dtype)
	t.SetFloat(0, x)
	return b.Constant(t)
}

// Integer returns a constant of rank 0, of an integer type or bool.
func (b *Builder) Integer(dtype tensor.DType, x int64) *Value {
	t := b.newScalar(dtype)
	t.SetInt(0, x)
	return b.Constant(t)
}

func (b *Builder) newScalar(dtype tensor.DType) *tensor.Tensor {
	t, err := tensor.New(dtype)
	if err != nil {
		b.Failf("%w", err)
	}
	return t
}

// Size returns the value of a size expression as a scalar.
func (b *Builder) Size(dtype tensor.DType, e dim.Expr) *Value {
	if n, ok := e.Const(); ok {
		return b.Convert(b.Integer(tensor.I64, n), dtype)
	}
	return b.emit(OpSize, Attrs{DType: dtype, Offsets: []dim.Expr{e}})
}

// Iota returns a tensor whose elements are their own indices along an axis.
func (b *Builder) Iota(t Type, axis int) *Value {
	b.requireSizes(t.Shape)
	return b.emit(OpIota, Attrs{DType: t.DType, Shape: t.Shape, Axes: []int{axis}})
}

// Apply applies an elementwise op to operands of one shape.
func (b *Builder) Apply(op Op, args ...*Value) *Value { return b.emit(op, Attrs{}, args...) }

// Convert changes the element type.
func (b *Builder) Convert(x *Value, to tensor.DType) *Value {
	if x.DType == to {
		return x
	}
	return b.emit(OpConvert, Attrs{DType: to}, x)
}

// Bitcast reads the bits of each element as another type.
func (b *Builder) Bitcast(x *Value, to tensor.DType) *Value {
	if x.DType == to {
		return x
	}
	return b.emit(OpBitcast, Attrs{DType: to}, x)
}

// Gather reads data at an index for each of its axes; see [OpGather].
func (b *Builder) Gather(data *Value, indices ...*Value) *Value {
	return b.emit(OpGather, Attrs{}, append([]*Value{data}, indices...)...)
}

// Reduce combines the elements along axes, in any order; see [OpReduce].
func (b *Builder) Reduce(inputs, identities []*Value, axes []int, body *Block) []*Value {
	return b.Emit(OpReduce, Attrs{Axes: slices.Sorted(slices.Values(axes)), Body: body}, slices.Concat(inputs, identities)...)
}

// ReduceWith reduces by one of add, mul, min, max, and, or, xor.
func (b *Builder) ReduceWith(op Op, x *Value, axes []int) *Value {
	if !op.Takes(x.DType) {
		b.Failf("%s does not take %s", op, x.DType)
	}
	return b.Reduce([]*Value{x}, []*Value{b.Identity(op, x.DType)}, axes, CombinerBody(op, x.DType))[0]
}

// ReduceEach is ReduceWith for several values in one pass, each with its own op.
func (b *Builder) ReduceEach(ops []Op, values []*Value, axes []int) []*Value {
	body, identities := NewBuilder(), make([]*Value, len(values))
	var params []*Value
	for _, v := range slices.Concat(values, values) {
		params = append(params, body.Param(Type{DType: v.DType}))
	}
	for i, op := range ops {
		params[i], identities[i] = body.Apply(op, params[i], params[len(values)+i]), b.Identity(op, values[i].DType)
	}
	return b.Reduce(values, identities, axes, body.Finish(params[:len(values)]...))
}

// Dot multiplies two tensors; see [OpDot]. Sizes that must agree are checked at run time if need be.
func (b *Builder) Dot(x, y *Value, batch, contract int) *Value {
	if shared := batch + contract; batch >= 0 && contract >= 0 && x.Rank() >= shared && y.Rank() >= shared {
		want := slices.Concat(x.Shape[:batch], x.Shape[x.Rank()-contract:], y.Shape[shared:])
		for i, size := range want[:shared] {
			b.RequireEqual(size, y.Shape[i], "cannot multiply ", x.Shape, " by ", y.Shape)
		}
		y = b.AssumeShape(y, want)
	}
	return b.emit(OpDot, Attrs{Batch: batch, Contract: contract}, x, y)
}

// LoadGlobal reads a global.
func (b *Builder) LoadGlobal(g *Global) *Value {
	t := TypeOf(g.Initial)
	return b.emit(OpLoadGlobal, Attrs{DType: t.DType, Shape: t.Shape, Text: []string{g.Name}})
}

// StoreGlobal writes a global.
func (b *Builder) StoreGlobal(g *Global, x *Value) {
	if t := TypeOf(g.Initial); !x.Equal(t) {
		b.Failf("cannot store %s in global %q, which is %s", x.Type, g.Name, t)
	}
	b.Emit(OpStoreGlobal, Attrs{Text: []string{g.Name}}, x)
}
