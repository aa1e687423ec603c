package optimize

import (
	"math/bits"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Limits on a decoding.
const (
	maxDecodeSteps = 48
	maxDecodeViews = 12
	maxDecodeBlock = 1024
)

// A step is part of the elementwise decoding of a product's weights: an op, or data that is stored.
type step struct {
	op   *graph.Node
	args []*step
	data *graph.Value // in the weights' shape
}

// decoding rebuilds weights [B..., K..., N] as the same steps on packed data.
// The last axis K becomes three: blocks that share a scale, words, and the codes in a word.
type decoding struct {
	*layout
	steps        []*step // operands first
	batch, width int
	split        dim.Shape                     // the three
	fieldBits    int                           // that a code takes in its word
	words        map[*graph.Value]*graph.Value // from which codes were picked
}

// pack cuts y into panels for sums of a type. If it leaves y to be decoded, it
// also returns the axes that the last axis K has become.
func (l *layout) pack(y *graph.Value, sums tensor.DType, batch, width int) (*graph.Value, dim.Shape) {
	if sums == tensor.F32 && y.Rank() > batch+1 && y.Rank()+3 <= graph.MaxRank && l.isConstant(y) && l.sources.grows(y) {
		if packed, split := l.packDecoded(y, batch, width); packed != nil {
			return packed, split
		}
	}
	return l.Emit(graph.OpPack, graph.Attrs{Batch: batch, Steps: []int{width}}, y)[0], nil
}

// packDecoded returns nil unless y is a cheap decoding.
func (l *layout) packDecoded(y *graph.Value, batch, width int) (*graph.Value, dim.Shape) {
	const maxVectors = 4 // which leaves registers for the decoding
	d := &decoding{layout: l, batch: batch, width: min(width, maxVectors*l.machine.Lanes(32)), words: map[*graph.Value]*graph.Value{}}
	last := d.trace(y, nil, map[*graph.Value]*step{})
	if last == nil || last.op == nil {
		return nil, nil
	}
	if last.op.Op == graph.OpConvert && last.op.Args[0].DType == tensor.F32 {
		last = last.args[0] // f16 is computed in f32
	}
	d.chooseSplit(y.Shape[y.Rank()-2].Guess())
	built := map[*step]*graph.Value{}
	for _, s := range d.steps {
		if built[s] = d.build(s, built); built[s] == nil {
			return nil, nil
		}
	}
	return l.Convert(built[last], tensor.F32), d.split
}

// trace returns the step that computes v under some views, the outermost first, or nil if that takes too much.
func (d *decoding) trace(v *graph.Value, views []*graph.Node, known map[*graph.Value]*step) *step {
	n, s := v.Node, &step{}
	switch {
	case known[v] != nil:
		return known[v]
	case len(d.steps) > maxDecodeSteps || len(views) > maxDecodeViews || v.DType.Bits() > 32:
		return nil
	case n.Op.IsView():
		known[v] = d.trace(n.Args[0], append(slices.Clip(views), n), map[*graph.Value]*step{})
		return known[v]
	case n.Op == graph.OpConvert && n.Args[0].DType.Size() < v.DType.Size(),
		n.Op.IsElementwise() && !n.Op.IsCostly() && codeBits(v) == 8 && d.sources.grows(v):
		s.op = n
		for _, arg := range n.Args {
			if s.args = append(s.args, d.trace(arg, views, known)); slices.Contains(s.args, nil) {
				return nil
			}
		}
	default:
		s.data = v
		for _, view := range slices.Backward(views) {
			s.data = d.Copy(view, []*graph.Value{s.data})[0]
		}
	}
	known[v], d.steps = s, append(d.steps, s)
	return s
}

// codeBits returns how many low bits of a u8 can be set, if that is plain to see, and otherwise 8.
func codeBits(v *graph.Value) int {
	n := v.Base().Node
	switch {
	case v.DType != tensor.U8:
	case n.Op == graph.OpBitcast:
		return n.Args[0].DType.Bits()
	case n.Op == graph.OpAnd && n.Args[1].Splat() != nil:
		return max(bits.Len64(n.Args[1].Splat().Bits(0)), 1)
	case n.Op == graph.OpXor && n.Args[1].Splat() != nil:
		return max(bits.Len64(n.Args[1].Splat().Bits(0)), codeBits(n.Args[0]))
	}
	return 8
}

// dependsOn reports whether the element of a view changes with a variable of its index.
func dependsOn(v *graph.Value, index []dim.Expr, variable dim.Expr) bool {
	const maxWeight = 256
	for ; v != v.Base(); v = v.Node.Args[0] {
		if index = v.Node.SourceIndex(index); slices.ContainsFunc(index, func(e dim.Expr) bool { return e.Weight() > maxWeight }) {
			return true
		}
	}
	return slices.ContainsFunc(index, func(e dim.Expr) bool { return e.Uses(variable) })
}

// repeatsIn reports whether data is the same all through each block along its last axis K.
func repeatsIn(data *graph.Value, block int64) bool {
	index, axis := dim.Index(data.Shape.Vars("i")), data.Rank()-2
	within := dim.Var("within", dim.Const(block))
	index[axis] = dim.Var("block", dim.Div(data.Shape[axis], dim.Const(block))).Times(block).Add(within)
	return !dependsOn(data, index, within)
}

// chooseSplit takes the longest block in which every scale and zero point is constant.
func (d *decoding) chooseSplit(terms int64) {
	block := terms
	for _, s := range d.steps {
		if s.data == nil || repeatsIn(s.data, block) {
			continue
		}
		shorter := min(block/2, maxDecodeBlock)
		for shorter > 1 && (block%shorter != 0 || !repeatsIn(s.data, shorter)) {
			shorter--
		}
		if shorter > 1 {
			block = shorter
		} else if width := codeBits(s.data); width <= maxFieldBits {
			d.fieldBits = max(d.fieldBits, 1<<bits.Len(uint(width-1)))
		}
	}
	perWord := int64(1)
	if d.fieldBits > 0 && block > 0 {
		perWord = min(block&-block, maxWordCodes)
	}
	d.split = dim.Shape{dim.Const(terms / block), dim.Const(block / perWord), dim.Const(perWord)}
}

// build returns a step's value in panels, or nil if its data would grow.
func (d *decoding) build(s *step, built map[*step]*graph.Value) *graph.Value {
	if s.op == nil {
		return d.packData(s.data)
	}
	args := make([]*graph.Value, len(s.args))
	for i, arg := range s.args {
		if args[i] = built[arg]; s.op.Op != graph.OpConvert {
			args[i] = d.Convert(args[i], s.op.Args[i].DType) // codes come as i32
		}
	}
	if s.op.Op != graph.OpConvert {
		return d.Copy(s.op, args)[0]
	}
	if s.op.DType == tensor.F32 {
		if floats := d.codesAsFloats(args[0]); floats != nil {
			return floats
		}
	}
	return d.Convert(args[0], s.op.DType)
}

// packData packs data once along each axis on which it repeats, and repeats it after.
func (d *decoding) packData(data *graph.Value) *graph.Value {
	columns := data.Shape[data.Rank()-1]
	outer := slices.Concat(data.Shape[:data.Rank()-2], d.split)
	panels := slices.Concat(outer[:d.batch], dim.Shape{dim.CeilDiv(columns, dim.Const(d.width))}, outer[d.batch:], dim.Fixed(d.width))
	if t := data.Splat(); t != nil {
		return d.broadcast(d.AssumeShape(data.Base(), nil), panels, nil)
	}
	data = d.withoutRepeats(d.AssumeShape(data, append(outer, columns)))
	last := data.Rank() - 1
	if data.Shape[last].Is(1) {
		return d.Emit(graph.OpBroadcast, graph.Attrs{Shape: panels, Axes: graph.OtherAxes(len(panels), []int{d.batch})}, data)[0]
	}
	shared := !data.Shape[last-1].Is(1) && codeBits(data) <= d.fieldBits
	if shared {
		data = d.joinCodes(data)
	}
	packed := d.Emit(graph.OpPack, graph.Attrs{Batch: d.batch, Steps: []int{d.width}}, data)[0]
	if d.sources.grows(packed) { // scales whose blocks do not follow the split are read where they lie
		if d.sources.grows(data.Base()) || shared || !dim.Mod(columns, dim.Const(d.width)).Is(0) {
			return nil
		}
		cut := slices.Concat(data.Shape[:last], dim.Shape{panels[d.batch], dim.Const(d.width)})
		packed = d.Transpose(d.AssumeShape(data, cut), moveAxis(last+2, last, d.batch))
	}
	if !packed.Shape.Equal(panels) {
		packed = d.Emit(graph.OpBroadcast, graph.Attrs{Shape: panels, Axes: graph.AxisRange(0, len(panels))}, packed)[0]
	}
	if shared {
		return d.pickCodes(packed)
	}
	return packed
}

func (d *decoding) withoutRepeats(data *graph.Value) *graph.Value {
	vars, shape := data.Shape.Vars("i"), slices.Clone(data.Shape)
	for axis, v := range vars {
		if !dependsOn(data, dim.Index(vars), v) {
			shape[axis] = dim.Const(1)
		}
	}
	return d.Slice(data, make([]dim.Expr, len(shape)), shape, slices.Repeat([]int{1}, len(shape)))
}
