package optimize

import (
	"math"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Codes of up to 4 bits share words along the sum: the last axis but one of a panel counts through a word's fields.
const (
	maxFieldBits = 4
	maxWordCodes = 8
)

// joinCodes makes one word of the codes along the last axis but one.
func (d *decoding) joinCodes(codes *graph.Value) *graph.Value {
	count, word := int(d.split[2].Guess()), tensor.U8
	if bits := count * d.fieldBits; bits > 16 {
		word = tensor.I32
	} else if bits > 8 {
		word = tensor.U16
	}
	code := func(i int) *graph.Value {
		return d.Convert(d.SliceAxis(codes, codes.Rank()-2, dim.Const(i), dim.Const(1)), word)
	}
	joined := code(0)
	for i := 1; i < count; i++ {
		shift := d.Fill(d.Integer(word, int64(i*d.fieldBits)), joined.Shape)
		joined = d.Apply(graph.OpOr, joined, d.Apply(graph.OpShl, code(i), shift))
	}
	return joined
}

// pickCodes undoes joinCodes, given the words repeated.
func (d *decoding) pickCodes(words *graph.Value) *graph.Value {
	words = d.Convert(words, tensor.I32)
	shifted := d.Apply(graph.OpShr, words, d.fieldStarts(words.Shape, 1))
	codes := d.Apply(graph.OpAnd, shifted, d.Fill(d.Integer(tensor.I32, 1<<d.fieldBits-1), words.Shape))
	d.words[codes] = words
	return codes
}

// fieldStarts gives each field the first bit of its run of fields. That is an index, and so a constant once the axis is unrolled.
func (d *decoding) fieldStarts(shape dim.Shape, run int) *graph.Value {
	count := int(d.split[2].Guess())
	run = min(run, count)
	starts := d.Slice(d.Iota(graph.Type{DType: tensor.I32, Shape: dim.Fixed(32)}, 0), dim.Fixed(0), dim.Fixed(count/run), []int{run * d.fieldBits})
	return d.alongFields(d.Reshape(d.Broadcast(starts, dim.Fixed(count/run, run), []int{0}), dim.Fixed(count)), shape)
}

func (d *decoding) alongFields(v *graph.Value, shape dim.Shape) *graph.Value {
	return d.Broadcast(v, shape, []int{len(shape) - 2})
}

// codesAsFloats converts picked codes, perhaps less a zero point, or else returns nil. It takes half the
// usual steps: a field is left where it lies, as part of the fraction of a float whose exponent makes
// the field's lowest bit worth 1. One exact subtraction then removes both the leading 1 and the zero point.
func (d *decoding) codesAsFloats(x *graph.Value) *graph.Value {
	const fractionBits, bias, halfWord = 23, 127, 16
	var zero *graph.Value
	if n := x.From(graph.OpSub); n != nil {
		x, zero = n.Args[0], n.Args[1]
	}
	words := d.words[x]
	known, isKnown := integerIn(zero)
	if words == nil || !isKnown && !d.isSmall(zero) {
		return nil
	}
	masks, offsets := make([]float32, d.split[2].Guess()), make([]float32, d.split[2].Guess())
	for i := range masks {
		bit := i * d.fieldBits % halfWord
		masks[i] = math.Float32frombits(uint32((bias+fractionBits-bit)<<fractionBits | (1<<d.fieldBits-1)<<bit))
		offsets[i] = float32(1<<(fractionBits-bit) + known)
	}
	half := d.Apply(graph.OpShr, words, d.fieldStarts(x.Shape, halfWord/d.fieldBits))
	half = d.Apply(graph.OpOr, half, d.Fill(d.Integer(tensor.I32, 0xff<<fractionBits), x.Shape))
	floats := d.Apply(graph.OpAnd, half, d.alongFields(d.Bitcast(d.vector(masks), tensor.I32), x.Shape))
	floats = d.Apply(graph.OpSub, d.Bitcast(floats, tensor.F32), d.alongFields(d.vector(offsets), x.Shape))
	if isKnown {
		return floats
	}
	return d.Apply(graph.OpSub, floats, d.Convert(zero, tensor.F32))
}

// integerIn returns the small number that fills a zero point, which is 0 if there is none.
func integerIn(zero *graph.Value) (n int, ok bool) {
	if zero == nil {
		return 0, true
	}
	if wider := zero.From(graph.OpConvert); wider != nil && wider.Args[0].DType == tensor.U8 {
		zero = wider.Args[0]
	}
	if t := zero.Splat(); t != nil && t.Int(0) == int64(int16(t.Int(0))) {
		return int(t.Int(0)), true
	}
	return 0, false
}

// isSmall reports whether integers are plainly exact in f32, with room to spare.
func (d *decoding) isSmall(v *graph.Value) bool {
	n := v.From(graph.OpConvert)
	return d.words[v] != nil || n != nil && n.Args[0].DType.IsInteger() && n.Args[0].DType.Bits() <= 16
}
