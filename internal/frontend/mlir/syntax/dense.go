package syntax

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Dense is a tensor literal: dense<...>, dense_resource<...> or sparse<...>.
type Dense struct {
	Type *Type

	body    span
	keyword string
	raw     *[]byte // in place of the body, in a binary file
	parts   []*tensor.Tensor
}

// denseOf returns the parts of the literal that MLIR stores as these bytes.
func (p *Parser) denseOf(t *Type, data []byte) []*tensor.Tensor {
	n, shape := t.Stored().number, t.Shape
	size, err := tensor.ByteSize(n.held, shape...)
	p.check(err)
	switch {
	case n.held == tensor.Bool:
		data = unpackBools(data, size)
	case n.narrow:
		data = p.widenBytes(data, n)
	}
	parts := [][]byte{data}
	if t.IsComplex() {
		parts = p.splitPairs(data, n.held.Size())
	}
	if len(parts[0]) == n.held.Size() {
		shape = nil
	}
	tensors := make([]*tensor.Tensor, len(parts))
	for i, part := range parts {
		tensors[i], err = tensor.FromBytes(n.held, part, shape...)
		p.check(err)
	}
	return tensors
}

// Tensor returns the elements as [Type.Held] does, or for a splat the one element as
// a scalar. It unwinds as a [Parser] does.
func (d *Dense) Tensor() *tensor.Tensor {
	if d.Type.IsComplex() {
		d.body.parser().Failf("expected real numbers, not %s", d.Type)
	}
	return d.Parts()[0]
}

// Parts is Tensor for any literal. A complex one has a real and an imaginary part.
func (d *Dense) Parts() []*tensor.Tensor {
	if d.parts == nil {
		d.parts = d.decode(d.body.parser())
	}
	return d.parts
}

func (d *Dense) decode(p *Parser) (parts []*tensor.Tensor) {
	t := d.Type
	if t.Held() == tensor.Invalid {
		p.Failf("a literal of type %s is not supported%.0w", t, errors.ErrUnsupported)
	}
	if t.Element == nil || t.Unranked || slices.Contains(t.Shape, Dynamic) {
		p.Failf("a literal needs a tensor type of fixed shape, not %s", t)
	}
	size, err := tensor.ByteSize(t.Held(), t.Shape...)
	p.check(err)
	switch count := size / t.Held().Size(); {
	case d.raw != nil:
		parts = p.denseOf(t, *d.raw)
	case d.keyword == "sparse":
		parts = p.sparse(t, size)
	case d.keyword == "dense_resource":
		parts = p.denseOf(t, p.resource())
	case p.At(`"`):
		parts = p.denseOf(t, p.rawString().hexBytes(0))
	case p.At("["):
		if count > len(p.rest()) {
			p.Failf("the literal has too few elements for %s", t)
		}
		parts = p.zeros(t, t.Shape...)
		p.elements(t.Stored(), parts, 0, 0)
	case count == 0 && p.atEnd():
		parts = p.zeros(t, t.Shape...)
	default:
		parts = p.zeros(t)
		p.elements(t.Stored(), parts, 0, 0)
	}
	if !p.atEnd() {
		p.unexpected(`">"`)
	}
	return parts
}

func (p *Parser) check(err error) {
	if err != nil {
		p.Failf("%w", err)
	}
}

func (p *Parser) zeros(t *Type, shape ...int) []*tensor.Tensor {
	first, err := tensor.New(t.Held(), shape...)
	if p.check(err); t.IsComplex() {
		return append(p.zeros(t.Stored(), shape...), first)
	}
	return []*tensor.Tensor{first}
}

// elements reads the index-th of the lists that lie along an axis.
func (p *Parser) elements(stored *Type, parts []*tensor.Tensor, axis, index int) {
	t := parts[0]
	if axis == t.Rank() {
		p.element(stored, parts, index)
		return
	}
	p.Expect("[")
	start, count := p.pos-1, 0
	p.List("]", func() {
		if count == t.Dim(axis) {
			p.failAt(start, "the list is too long for axis %d of %s", axis, t.Type())
		}
		p.elements(stored, parts, axis+1, index*t.Dim(axis)+count)
		count++
	})
	if count < t.Dim(axis) {
		p.failAt(start, "the list is too short for axis %d of %s", axis, t.Type())
	}
}

// element reads a number, or for two parts a pair of them.
func (p *Parser) element(stored *Type, parts []*tensor.Tensor, index int) {
	if len(parts) == 2 {
		p.Expect("(")
		p.element(stored, parts[:1], index)
		p.Expect(",")
		p.element(stored, parts[1:], index)
		p.Expect(")")
		return
	}
	p.skipSpace()
	start := p.pos
	if err := stored.setElement(parts[0], index, p.number()); err != nil {
		p.failAt(start, "%w", err)
	}
}

// unpackBools takes a bit or a byte for each element: versions of MLIR differ.
func unpackBools(data []byte, count int) []byte {
	if len(data) == (count+7)/8 {
		bools := make([]byte, count)
		for i := range bools {
			bools[i] = data[i/8] >> (i % 8) & 1
		}
		return bools
	}
	bools := make([]byte, len(data))
	for i, b := range data {
		bools[i] = min(b, 1)
	}
	return bools
}

// widenBytes turns narrow numbers, each in whole bytes, into what holds them.
func (p *Parser) widenBytes(data []byte, n number) []byte {
	size := (n.bits + 7) / 8
	if len(data)%size != 0 {
		p.Failf("%d bytes do not make elements of %d bits", len(data), n.bits)
	}
	held, err := tensor.New(n.held, len(data)/size)
	p.check(err)
	for i := range held.Len() {
		var word [8]byte
		copy(word[:size], data[i*size:])
		n.setBits(held, i, binary.LittleEndian.Uint64(word[:]))
	}
	return held.Bytes()
}

// splitPairs parts complex numbers into their real and imaginary parts.
func (p *Parser) splitPairs(data []byte, size int) [][]byte {
	if len(data)%(2*size) != 0 {
		p.Failf("%d bytes do not make complex numbers of %d", len(data), 2*size)
	}
	re, im := make([]byte, 0, len(data)/2), make([]byte, 0, len(data)/2)
	for pair := range slices.Chunk(data, 2*size) {
		re, im = append(re, pair[:size]...), append(im, pair[size:]...)
	}
	return [][]byte{re, im}
}
