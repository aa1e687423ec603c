package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// Layout moves transposes and reshapes past the ops that follow them, where
// they cancel or end up as some reader's index arithmetic. Every tensor then
// keeps the order of axes in which its producer best writes it: after a
// convolution, channels last. It also turns each dot into a packed one.
func Layout(f *graph.Func, machine target.Machine, precision Precision) error {
	l := &layout{
		machine: machine, precision: precision, room: roomForFilters(f), growing: f.Growing, staysInCache: productsFit(f, machine),
		apart:    map[*graph.Value]*graph.Value{},
		constant: map[*graph.Value]bool{}, sources: sources{}, gathered: map[*graph.Value]bool{}, tied: tiedTables(f), multiplied: dotOperands(f),
	}
	uses := f.Uses()
	l.uses, l.final, l.sliding = map[*graph.Value]int{}, finalValues(f), slidingWindows(f)
	return f.Rewrite(func(b *graph.Builder, n *graph.Node, args []*graph.Value) []*graph.Value {
		l.Builder = b
		results := l.rewrite(n, args)
		for i, v := range results {
			l.uses[v.Base()] = max(l.uses[v.Base()], uses[n.Results[i]])
			l.isConstant(v) // now, so that the search never goes deep
		}
		return results
	})
}

type layout struct {
	*graph.Builder
	machine      target.Machine
	precision    Precision
	room         int64 // bytes left for transformed filters
	staysInCache bool  // from one call to the next: all that the products read
	growing      []int // see graph.Func; a parameter's ID is its number
	constant     map[*graph.Value]bool
	uses         map[*graph.Value]int // of the value that each replaces
	sources      sources
	tied         map[*graph.Value]*graph.Node  // in the function as it was
	gathered     map[*graph.Value]bool         // the tied tables, in the new function
	apart        map[*graph.Value]*graph.Value // what storeJoined was given, by its result
	multiplied   map[*graph.Value]bool         // in the function as it was
	final        map[*graph.Value]bool         // likewise
	sliding      map[*graph.Node][]*graph.Node // likewise
}

func (l *layout) isConstant(v *graph.Value) bool {
	known, ok := l.constant[v]
	if !ok {
		known = v.Node != nil && isFoldable(v.Node, l.isConstant)
		l.constant[v] = known
	}
	return known
}

func (l *layout) rewrite(n *graph.Node, args []*graph.Value) []*graph.Value {
	var v *graph.Value
	switch {
	case n.Op == graph.OpExp:
		v = l.elementwise(n, []*graph.Value{l.exponent(n.Args[0], args[0])})
	case n.Op.IsElementwise():
		v = l.elementwise(n, args)
	case n.Op == graph.OpReshape:
		if v = l.joinGroups(args[0], n.Shape); v == nil {
			v = l.reshape(args[0], n.Shape)
		}
	case n.Op == graph.OpTranspose:
		v = l.transpose(args[0], n.Axes)
	case n.Op == graph.OpBroadcast:
		v = l.broadcast(args[0], n.Shape, n.Axes)
	case n.Op == graph.OpSlice, n.Op == graph.OpPad:
		v = l.box(n, args)
	case n.Op == graph.OpWindow:
		v = l.window(n, l.channelsLast(args[0], l.sliding[n]))
	case n.Op == graph.OpConcat:
		v = l.concat(n.Axes[0], args)
	case n.Op == graph.OpDot:
		if v = l.pixelDot(n, args[0], args[1]); v == nil {
			x, y := l.withChannelsLast(n, args[0], args[1])
			v = l.dot(x, y, n.Results[0].DType, n.Batch, n.Contract)
		}
	case n.Op == graph.OpGather:
		v = l.gather(n, args)
	case n.Op == graph.OpReduce:
		return l.reduce(args[:len(args)/2], args[len(args)/2:], n.Axes, n.Body)
	case n.Op == graph.OpScan, n.Op == graph.OpSort:
		return l.alongAxis(n, args)
	default:
		return l.Copy(n, args)
	}
	return []*graph.Value{v}
}

// stored returns the value under v's transpose, and the order of axes that makes v of it.
func (l *layout) stored(v *graph.Value) (*graph.Value, []int) {
	if n := v.From(graph.OpTranspose); n != nil && !l.isConstant(v) {
		return n.Args[0], n.Axes
	}
	return v, graph.AxisRange(0, v.Rank())
}

// leader returns the operand whose layout an op should follow: the one computed
// last, since the op may fuse with its producer. Repeated data has no say.
func (l *layout) leader(args []*graph.Value) *graph.Value {
	var best *graph.Value
	for _, v := range args {
		if !l.isConstant(v) && !v.IsBroadcast() && (best == nil || v.Base().ID > best.Base().ID) {
			best = v
		}
	}
	return best
}

func each(values []*graph.Value, f func(*graph.Value) *graph.Value) []*graph.Value {
	mapped := make([]*graph.Value, len(values))
	for i, v := range values {
		mapped[i] = f(v)
	}
	return mapped
}

// untranspose returns the operands in the leader's stored order, and the order that undoes that.
func (l *layout) untranspose(args []*graph.Value) ([]*graph.Value, []int) {
	leader := l.leader(args)
	if leader == nil {
		return args, graph.AxisRange(0, args[0].Rank())
	}
	_, order := l.stored(leader)
	return each(args, func(v *graph.Value) *graph.Value { return l.transpose(v, graph.Invert(order)) }), order
}

func (l *layout) elementwise(n *graph.Node, args []*graph.Value) *graph.Value {
	if v := l.beforeBroadcast(n, args); v != nil {
		return v
	}
	if u, ok := l.unflatten(l.leader(args)); ok && !l.multiplied[n.Results[0]] {
		return l.reshape(l.elementwiseAsStored(n, l.cut(args, u)), args[0].Shape)
	}
	return l.elementwiseAsStored(n, args)
}

func (l *layout) elementwiseAsStored(n *graph.Node, args []*graph.Value) *graph.Value {
	args, order := l.untranspose(args)
	if v := l.beforeJoining(n, args); v != nil {
		return l.transpose(v, order)
	}
	if v := l.joinBiases(n, args); v != nil {
		return l.transpose(v, order)
	}
	shape := args[0].Shape
	if leader := l.leader(args); leader != nil && sinksReshape(leader, args) {
		args = each(args, func(v *graph.Value) *graph.Value { return l.reshape(v, leader.Node.Args[0].Shape) })
	}
	return l.transpose(l.reshape(l.Copy(n, args)[0], shape), order)
}

// sinksReshape reports whether an op had better be applied before the leader's
// reshape. That must not make other operands' innermost index a remainder.
func sinksReshape(leader *graph.Value, args []*graph.Value) bool {
	n := leader.From(graph.OpReshape)
	if n == nil || n.Args[0].Node == nil || n.Args[0].Node.Op.IsView() {
		return false
	}
	parts := runs(n.Args[0].Shape, leader.Shape)
	last := parts[len(parts)-1].to
	return dim.Mod(innermost(leader.Shape), innermost(n.Args[0].Shape)).Is(0) ||
		!slices.ContainsFunc(args, func(v *graph.Value) bool { return v.IsBroadcast() && v.Splat() == nil && !repeatsAlong(v, last) })
}

// repeatsAlong reports whether v is a broadcast along all of some axes, as a bias is along an image's pixels.
func repeatsAlong(v *graph.Value, axes []int) bool {
	n := v.From(graph.OpBroadcast)
	return n != nil && !slices.ContainsFunc(n.Axes, func(axis int) bool { return slices.Contains(axes, axis) })
}

func innermost(shape dim.Shape) dim.Expr {
	for _, size := range slices.Backward(shape) {
		if !size.Is(1) {
			return size
		}
	}
	return dim.Const(1)
}

// beforeBroadcast applies an op to operands that all repeat alike before they are repeated.
func (l *layout) beforeBroadcast(n *graph.Node, args []*graph.Value) *graph.Value {
	var widest *graph.Node
	for _, v := range args {
		repeat := v.From(graph.OpBroadcast)
		switch {
		case repeat == nil:
			return nil
		case widest == nil || len(widest.Axes) == 0:
			widest = repeat
		case len(repeat.Axes) > 0 && (!slices.Equal(repeat.Axes, widest.Axes) || !repeat.Args[0].Shape.Equal(widest.Args[0].Shape)):
			return nil
		}
	}
	small := each(args, func(v *graph.Value) *graph.Value {
		if x := v.Node.Args[0]; x.Rank() > 0 {
			return x
		}
		return l.broadcast(v.Node.Args[0], widest.Args[0].Shape, nil)
	})
	return l.broadcast(l.elementwise(n, small), widest.Shape, widest.Axes)
}

// box rewrites a slice or a pad.
func (l *layout) box(n *graph.Node, args []*graph.Value) *graph.Value {
	x, order := l.stored(args[0])
	undo := graph.Invert(order)
	attrs := graph.Attrs{Shape: graph.Pick(n.Shape, undo), Offsets: graph.Pick(n.Offsets, undo)}
	if n.Op == graph.OpSlice {
		attrs.Steps = graph.Pick(n.Steps, undo)
	}
	return l.transpose(l.Emit(n.Op, attrs, append([]*graph.Value{x}, args[1:]...)...)[0], order)
}

func (l *layout) window(n *graph.Node, arg *graph.Value) *graph.Value {
	x, order := l.stored(arg)
	split := order[n.Axes[0]]
	var widened []int
	for _, axis := range order {
		if axis <= split {
			widened = append(widened, axis)
		}
		if axis >= split {
			widened = append(widened, axis+1)
		}
	}
	return l.transpose(l.Emit(n.Op, graph.Attrs{Axes: []int{split}, Shape: n.Shape, Steps: n.Steps}, x)[0], widened)
}

// alongAxis rewrites a scan or a sort.
func (l *layout) alongAxis(n *graph.Node, args []*graph.Value) []*graph.Value {
	inputs, order := l.untranspose(args[:len(n.Results)])
	attrs := n.Attrs
	attrs.Axes = graph.Pick(order, n.Axes)
	return each(l.Emit(n.Op, attrs, slices.Concat(inputs, args[len(inputs):])...), func(v *graph.Value) *graph.Value {
		return l.transpose(v, order)
	})
}

func (l *layout) concat(axis int, args []*graph.Value) *graph.Value {
	if first := args[0].BeforeReshape(); axis == 0 && first.Node == nil && slices.Contains(l.growing, first.ID) {
		return l.Concat(axis, args...) // any other order would have to copy it
	}
	args, order := l.untranspose(args)
	return l.transpose(l.Concat(order[axis], args...), order)
}
