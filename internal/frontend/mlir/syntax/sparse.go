package syntax

import (
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// maxSparseBytes bounds a file's sparse literals, which take far more memory than their text.
const maxSparseBytes = 1 << 30

// sparse reads "[[0, 1], [2, 0]], [5, 6]": where the elements that are not zero lie, and what they are.
func (p *Parser) sparse(t *Type, size int) []*tensor.Tensor {
	if size > maxSparseBytes-p.sparseBytes {
		p.Failf("sparse literals take more than the limit of %d GiB", maxSparseBytes>>30)
	}
	p.sparseBytes += size
	parts := p.zeros(t, t.Shape...)
	if p.atEnd() {
		return parts
	}
	places := p.sparsePlaces(t)
	p.Expect(",")
	values := (&Dense{Type: &Type{Text: t.Text, Element: t.Element, Shape: []int{len(places)}}}).decode(p)
	for i, part := range parts {
		for j, place := range slices.Backward(places) { // the first of two at one place counts
			part.SetBits(place, values[i].Bits(j%values[i].Len()))
		}
	}
	return parts
}

// sparsePlaces returns positions in row-major order. One number stands for one index that has it on every axis.
func (p *Parser) sparsePlaces(t *Type) (places []int) {
	p.skipSpace()
	start := p.pos
	add := func(index []int) {
		if len(index) != len(t.Shape) {
			p.failAt(start, "an index of %d axes does not fit %s", len(index), t)
		}
		place := 0
		for axis, i := range index {
			if i >= t.Shape[axis] {
				p.failAt(start, "the index %d is beyond axis %d of %s", i, axis, t)
			}
			place = place*t.Shape[axis] + i
		}
		places = append(places, place)
	}
	if !p.Accept("[") {
		add(slices.Repeat([]int{p.count()}, len(t.Shape)))
		return places
	}
	p.List("]", func() {
		var index []int
		if p.Accept("[") {
			p.List("]", func() { index = append(index, p.count()) })
		} else {
			index = []int{p.count()}
		}
		add(index)
	})
	return places
}
