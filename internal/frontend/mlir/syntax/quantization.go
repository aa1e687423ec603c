package syntax

import (
	"math"
	"slices"
	"strconv"
)

// PerTensor is the Axis of a [Quantization] with one scale.
const PerTensor = -1

// Quantization says that a code q stands for the number (q - zero) * scale.
type Quantization struct {
	Storage, Expressed *Type
	Min, Max           int64 // of the codes
	Axis               int   // along which the scales and zero points vary, or PerTensor
	Scales             []float64
	Zeros              []int64
}

// Equal reports whether two quantisations are the same. Either may be nil.
func (q *Quantization) Equal(r *Quantization) bool {
	if q == r || q == nil || r == nil {
		return q == r
	}
	return q.Storage.number == r.Storage.number && q.Expressed.number == r.Expressed.number &&
		q.Min == r.Min && q.Max == r.Max && q.Axis == r.Axis && slices.Equal(q.Scales, r.Scales) && slices.Equal(q.Zeros, r.Zeros)
}

// quantization reads "<i8<-127:127>:f32, 0.5:3>" or "<i8:f32:1, {0.5:3, 0.25}>".
// It returns nil for a kind that we lack, such as one in blocks.
func (p *Parser) quantization() *Quantization {
	start := p.pos
	p.Expect("<")
	q := &Quantization{Storage: NamedType(p.Word()), Axis: PerTensor}
	codes := q.Storage.number
	if q.Max = 1<<codes.bits - 1; codes.held.IsSigned() {
		q.Min, q.Max = -(q.Max+1)/2, q.Max/2
	}
	if p.Accept("<") {
		least := p.integerIn(q.Min, q.Max)
		p.Expect(":")
		q.Min, q.Max = least, p.integerIn(least, q.Max)
		p.Expect(">")
	}
	p.Expect(":")
	q.Expressed = NamedType(p.Word())
	if !codes.held.IsInteger() || codes.format != "" || codes.bits > 32 || !q.Expressed.DType().IsFloat() || p.Accept(":", "{") {
		p.pos = start
		p.body()
		return nil
	}
	if p.Accept(":") {
		q.Axis = p.count()
		p.Expect(",", "{")
		p.List("}", func() { p.scaleAndZero(q) })
	} else {
		p.Expect(",")
		p.scaleAndZero(q)
	}
	p.Expect(">")
	return q
}

func (p *Parser) scaleAndZero(q *Quantization) {
	p.skipSpace()
	start := p.pos
	scale, err := strconv.ParseFloat(p.number(), 64)
	if err != nil || !(scale > 0) || math.IsInf(scale, 0) {
		p.failAt(start, "a scale must be a positive number")
	}
	var zero int64
	if p.Accept(":") {
		zero = p.integerIn(math.MinInt32, math.MaxUint32)
	}
	q.Scales, q.Zeros = append(q.Scales, scale), append(q.Zeros, zero)
}

func (p *Parser) integerIn(least, most int64) int64 {
	p.skipSpace()
	start := p.pos
	n, err := strconv.ParseInt(p.number(), 10, 64)
	if err != nil || n < least || n > most {
		p.failAt(start, "expected an integer from %d to %d", least, most)
	}
	return n
}
