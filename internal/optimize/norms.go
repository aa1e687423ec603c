package optimize

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// FoldNorms moves the constant factors that follow a convolution, one for each
// channel, into its weights, and joins the constant terms in one bias. That is what
// a batch norm comes to. It rounds differently, so it is not for [Strict].
func FoldNorms(f *graph.Func, evaluate Evaluator) error {
	norms := findNorms(f)
	if len(norms) == 0 {
		return nil
	}
	renamed := map[*graph.Value]*graph.Value{}
	var weights []*graph.Value
	err := f.Rewrite(func(b *graph.Builder, n *graph.Node, args []*graph.Value) []*graph.Value {
		for i, arg := range n.Args {
			renamed[arg] = args[i]
		}
		if norm := norms[n]; norm != nil {
			y, scaled := norm.build(b, renamed)
			weights = append(weights, scaled.Base())
			return []*graph.Value{y}
		}
		return b.Copy(n, args)
	})
	if err != nil {
		return err
	}
	// Layout chooses algorithms by the weights that it can read.
	derived := derivedValues(f)
	return foldValues(f, derived, slices.DeleteFunc(weights, func(v *graph.Value) bool { return derived[v] == 0 }), evaluate)
}

// A channelNorm is a convolution, and the steps that follow it with a constant for each channel.
type channelNorm struct {
	path        []*graph.Node // from the node that reads the weights to the convolution's result; each is the next one's first operand
	weights     *graph.Value
	weightsAxis int
	axis        int
	steps       []channelStep
}

type channelStep struct {
	op      graph.Op
	numbers *graph.Value
}

// findNorms returns those that have a factor, by their last nodes.
func findNorms(f *graph.Func) map[*graph.Node]*channelNorm {
	uses, constant, norms := f.Uses(), map[*graph.Value]bool{}, map[*graph.Node]*channelNorm{}
	for _, n := range f.Nodes {
		if n.Op == graph.OpConstant || n.Op.IsView() || n.Op.IsElementwise() {
			constant[n.Results[0]] = !slices.ContainsFunc(n.Args, func(v *graph.Value) bool { return !constant[v] })
		}
		if n.Op != graph.OpAdd && n.Op != graph.OpSub && n.Op != graph.OpMul {
			continue
		}
		x, other := n.Args[0], n.Args[1]
		if constant[x] && n.Op != graph.OpSub {
			x, other = other, x
		}
		numbers, axis := spreadVector(other)
		if numbers == nil || !constant[other] || uses[x] != 1 || x.DType != tensor.F32 {
			continue
		}
		norm := norms[x.Node]
		if norm == nil {
			norm = convolutionOf(x, axis, uses)
		}
		if norm != nil && norm.axis == axis {
			delete(norms, x.Node)
			norm.steps, norms[n] = append(norm.steps, channelStep{n.Op, numbers}), norm
		}
	}
	for n, norm := range norms {
		if !slices.ContainsFunc(norm.steps, func(s channelStep) bool { return s.op == graph.OpMul }) {
			delete(norms, n)
		}
	}
	return norms
}

// spreadVector returns what v is a broadcast of, if that has all its elements along one axis of v.
func spreadVector(v *graph.Value) (numbers *graph.Value, axis int) {
	if n := v.From(graph.OpBroadcast); n != nil {
		for i, size := range n.Args[0].Shape {
			if !size.Is(1) && size.Equal(n.Args[0].Shape.Count()) && size.Equal(v.Shape[n.Axes[i]]) {
				return n.Args[0], n.Axes[i]
			}
		}
	}
	return nil, 0
}

// convolutionOf returns nil unless y is a plain or depthwise convolution by stored weights, with its channels along the axis.
func convolutionOf(y *graph.Value, axis int, uses map[*graph.Value]int) *channelNorm {
	norm := &channelNorm{axis: axis}
	if turn := y.From(graph.OpTranspose); turn != nil {
		norm.path, y, axis = []*graph.Node{turn}, turn.Args[0], turn.Axes[axis]
	}
	switch n := y.Node; {
	case n == nil || uses[y] != 1:
		return nil
	case n.Op == graph.OpDot && n.Contract > 1 && axis == y.Rank()-1 && n.Args[1].Rank() > n.Batch+n.Contract:
		norm.path, norm.weights, norm.weightsAxis = slices.Insert(norm.path, 0, n), n.Args[1], n.Args[1].Rank()-1
	case n.Op == graph.OpReduce && n.Args[0].From(graph.OpMul) != nil && uses[n.Args[0]] == 1:
		product := n.Args[0].Node
		if op, ok := n.Body.Combiner(); !ok || op != graph.OpAdd {
			return nil
		}
		norm.path, norm.weights = slices.Insert(norm.path, 0, product, n), product.Args[1]
		norm.weightsAxis = graph.OtherAxes(norm.weights.Rank(), n.Axes)[axis]
	default:
		return nil
	}
	if norm.weights.Base().From(graph.OpConstant) == nil {
		return nil
	}
	return norm
}

// build returns the result, and the weights that give it.
func (norm *channelNorm) build(b *graph.Builder, renamed map[*graph.Value]*graph.Value) (y, weights *graph.Value) {
	channels := norm.weights.Shape[norm.weightsAxis:][:1]
	factor, bias := b.Fill(b.Scalar(tensor.F32, 1), channels), b.Fill(b.Scalar(tensor.F32, 0), channels)
	for _, step := range norm.steps {
		numbers := b.AssumeShape(renamed[step.numbers], channels)
		if bias = b.Apply(step.op, bias, numbers); step.op == graph.OpMul {
			factor = b.Apply(graph.OpMul, factor, numbers)
		}
	}
	weights = scaleAlong(b, renamed[norm.weights], factor, norm.weightsAxis)
	for _, n := range norm.path {
		args := make([]*graph.Value, len(n.Args))
		for i, arg := range n.Args {
			args[i] = renamed[arg]
		}
		if y == nil {
			args[1] = weights
		} else {
			args[0] = y
		}
		b.Loc = n.Loc
		y = b.Copy(n, args)[0]
	}
	return b.Apply(graph.OpAdd, y, b.Broadcast(bias, y.Shape, []int{norm.axis})), weights
}

// scaleAlong multiplies the weights as they are stored, before any transpose or broadcast.
func scaleAlong(b *graph.Builder, weights, factor *graph.Value, axis int) *graph.Value {
	if n := weights.From(graph.OpTranspose); n != nil {
		return b.Transpose(scaleAlong(b, n.Args[0], factor, n.Axes[axis]), n.Axes)
	}
	if n := weights.From(graph.OpBroadcast); n != nil {
		if i := slices.Index(n.Axes, axis); i >= 0 && n.Args[0].Shape[i].Equal(factor.Shape[0]) {
			return b.Broadcast(scaleAlong(b, n.Args[0], factor, i), weights.Shape, n.Axes)
		}
	}
	return b.Apply(graph.OpMul, weights, b.Broadcast(factor, weights.Shape, []int{axis}))
}
