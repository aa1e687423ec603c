package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/nn"
	"github.com/eyrie-ml/eyrie/tensor"
)

var sequenceOperators = table{
	"ConcatFromSequence": {1, concatFromSequence},
	"SequenceAt":         {2, sequenceAt},
	"SequenceConstruct":  givingSequence(many, sequenceConstruct),
	"SequenceEmpty":      givingSequence(0, sequenceEmpty),
	"SequenceErase":      givingSequence(2, sequenceErase),
	"SequenceInsert":     givingSequence(3, sequenceInsert),
	"SequenceLength":     {1, sequenceLength},
	"SequenceMap":        givingItems(many, sequenceMap),
	"SplitToSequence":    givingSequence(2, splitToSequence),
}

func givingSequence(maxInputs int, build func(n *node) *sequence) operator {
	return givingItem(maxInputs, func(n *node) item { return item{sequence: build(n)} })
}

func (n *node) sequence(i int) *sequence {
	s := n.item(i).sequence
	if s == nil {
		n.Failf("input %d of %s is not a sequence", i+1, n.proto.opType)
	}
	return s
}

// position reads input i as a place up to last in the first input, and gives last if it is left out.
func (n *node) position(i int, last dim.Expr) dim.Expr {
	length, given := n.sequence(0).length(), last
	if n.optional(i) != nil {
		given = n.folder.Ints(n.scalar(i))[0]
	}
	position := nn.FromEnd(given, length)
	n.Require(dim.Min(position, last.Sub(position)), "position ", given, " is out of range for a sequence of length ", length)
	return position
}

func sequenceEmpty(n *node) *sequence {
	const float = 1
	return listOf(n.elementType(int64(n.integer("dtype", float))), nil)
}

func sequenceConstruct(n *node) *sequence {
	return n.splice(listOf(n.in(0).DType, nil), dim.Const(0), 0, n.all()...)
}

func sequenceLength(n *node) *graph.Value { return n.Size(tensor.I64, n.sequence(0).length()) }

func sequenceAt(n *node) *graph.Value {
	n.in(1)
	return n.element(n.sequence(0), n.position(1, n.sequence(0).length().Plus(-1)))
}

func sequenceInsert(n *node) *sequence {
	return n.splice(n.sequence(0), n.position(2, n.sequence(0).length()), 0, n.in(1))
}

func sequenceErase(n *node) *sequence {
	return n.splice(n.sequence(0), n.position(1, n.sequence(0).length().Plus(-1)), 1)
}

func sequenceMap(n *node) []item {
	body, length := n.required("body", kindGraph).graph, n.sequence(0).length()
	dtypes := make([]tensor.DType, len(body.outputs))
	for i, v := range body.outputs {
		dtypes[i] = n.elementType(v.dataType)
	}
	return n.generate(length, dtypes, func(position dim.Expr) []*graph.Value {
		args := make([]*graph.Value, len(n.items))
		for i := range args {
			if args[i] = n.item(i).tensor; args[i] == nil {
				s := n.sequence(i)
				n.RequireEqual(length, s.length(), "the sequences have lengths ", length, " and ", s.length())
				args[i] = n.element(s, position)
			}
		}
		return n.inlineGraph(body, args)
	})
}

func splitToSequence(n *node) *sequence {
	x, keep := n.in(0), n.integer("keepdims", 1) != 0
	axis := n.axis(n.integer("axis", 0), x.Rank())
	total, chunk := x.Shape[axis], dim.Const(1)
	count, sizes := total, n.optional(1)
	if sizes != nil && sizes.Rank() == 0 {
		chunk = n.folder.Sizes(sizes)[0]
		n.Require(chunk.Plus(-1), "cannot split into parts of size 0")
		count = dim.CeilDiv(total, chunk)
	}
	piece := func(position dim.Expr) (start, size dim.Expr) {
		return position.Mul(chunk), dim.Min(chunk, total.Sub(position.Mul(chunk)))
	}
	if sizes != nil && sizes.Rank() > 0 {
		count, piece = sizes.Shape[0], n.listedPieces(n.Reshape(sizes, sizes.Shape[:1]), total)
	}
	// ONNX ignores keepdims beside a split, but PyTorch writes unbind as a scalar split of 1 without it.
	unbinds := !keep && (sizes == nil || sizes.Rank() == 0 && chunk.Is(1))
	return n.generate(count, []tensor.DType{x.DType}, func(position dim.Expr) []*graph.Value {
		if unbinds {
			return []*graph.Value{n.Squeeze(n.SliceAxis(x, axis, position, chunk), []int{axis})}
		}
		start, size := piece(position)
		return []*graph.Value{n.SliceAxis(x, axis, start, size)}
	})[0].sequence
}

// listedPieces returns what finds a part of an axis that is split by a list of sizes.
func (n *node) listedPieces(sizes *graph.Value, total dim.Expr) func(position dim.Expr) (start, size dim.Expr) {
	sum := func(from, count dim.Expr) dim.Expr {
		return n.folder.Sizes(n.Sum(n.SliceAxis(sizes, 0, from, count), []int{0}))[0]
	}
	all := sum(dim.Const(0), sizes.Shape[0])
	n.RequireEqual(all, total, "the parts add up to ", all, ", but the axis has size ", total)
	return func(position dim.Expr) (start, size dim.Expr) {
		return sum(dim.Const(0), position), sum(position, dim.Const(1))
	}
}

func concatFromSequence(n *node) *graph.Value {
	s, axis, stacks := n.sequence(0), int(n.required("axis", kindInt).integer), n.flag("new_axis")
	n.Require(s.length().Plus(-1), "the sequence is empty")
	part := func(position dim.Expr) *graph.Value {
		v := n.element(s, position)
		if stacks {
			return n.Unsqueeze(v, []int{n.axis(axis, v.Rank()+1)})
		}
		return v
	}
	parts := []*graph.Value{part(dim.Const(0))}
	along := n.axis(axis, parts[0].Rank())
	if s.isList() {
		for i := range s.list[1:] {
			parts = append(parts, part(dim.Const(i+1)))
		}
		return n.Concat(along, parts...)
	}
	order := graph.AxisFirst(along, parts[0].Rank())
	switch {
	case stacks:
		shape := n.commonShape(s, 0)
		return n.Transpose(n.Reshape(s.data, append(dim.Shape{s.length()}, shape...)), graph.Invert(order))
	case along == 0:
		shape := n.commonShape(s, 1)
		rows := n.Measure(n.Sum(n.SliceAxis(s.shapes, 1, dim.Const(0), dim.Const(1)), []int{0}))
		return n.Reshape(s.data, append(rows, shape...))
	}
	// With its axis first, the result grows in place.
	joined, _ := n.Loop(n.Size(tensor.I64, s.length().Plus(-1)), nil, []*graph.Value{n.Transpose(parts[0], order)},
		func(i *graph.Value, joined []*graph.Value) graph.Step {
			return graph.Step{Carried: []*graph.Value{n.Concat(0, joined[0], n.Transpose(part(n.Measure(i)[0].Plus(1)), order))}}
		})
	return n.Transpose(joined[0], graph.Invert(order))
}

// commonShape returns the sizes, from an axis on, that a packed sequence's elements must share.
func (n *node) commonShape(s *sequence, from int) dim.Shape {
	sizes := n.SliceAxis(s.shapes, 1, dim.Const(from), dim.Const(s.rank-from))
	least, most := dim.Shape(n.Measure(n.Fold(graph.OpMin, sizes, []int{0}))), dim.Shape(n.Measure(n.Fold(graph.OpMax, sizes, []int{0})))
	for i := range most {
		n.RequireEqual(least[i], most[i], "cannot join elements that have sizes ", least[i], " and ", most[i], " along axis ", from+i)
	}
	return most
}
