package onnx

import (
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// An item is what a name stands for: a tensor or a sequence, either of which may
// be optional. The zero item stands for what is left out or could not be built.
type item struct {
	tensor   *graph.Value
	sequence *sequence
	present  *graph.Value // a bool scalar, if it is optional
}

func (it item) exists() bool { return it.tensor != nil || it.sequence != nil }

func tensorItems(values []*graph.Value) []item {
	items := make([]item, len(values))
	for i, v := range values {
		items[i].tensor = v
	}
	return items
}

func (im *importer) tensorsOf(items []item) []*graph.Value {
	values := make([]*graph.Value, len(items))
	for i, it := range items {
		if values[i] = it.tensor; it.sequence != nil {
			im.Failf("a sequence is given where a tensor is needed")
		}
	}
	return values
}

// A form is what tensors do not say of the item that they stand for.
type form struct {
	isSequence, isOptional bool
	rank                   int // of a sequence's elements, or unknownRank
}

func formsOf(items []item) []form {
	forms := make([]form, len(items))
	for i, it := range items {
		forms[i] = form{isSequence: it.sequence != nil, isOptional: it.present != nil}
		if it.sequence != nil {
			forms[i].rank = it.sequence.rank
		}
	}
	return forms
}

// unify adds to forms what other items in the same places say.
func (im *importer) unify(forms []form, items []item) {
	if len(forms) != len(items) {
		im.Failf("%d values are given in the place of %d", len(items), len(forms))
	}
	for i, other := range formsOf(items) {
		switch f := &forms[i]; {
		case f.isSequence != other.isSequence:
			im.Failf("one value is both a tensor and a sequence")
		case f.rank == unknownRank:
			f.rank = other.rank
		case other.rank != unknownRank && other.rank != f.rank:
			im.check(errMixedRanks)
		}
	}
}

// flatten returns the tensors that carry items into or out of a branch, a loop or the model.
func (im *importer) flatten(items []item, forms []form) (values []*graph.Value) {
	for i, it := range items {
		if it.sequence != nil {
			packed := im.packed(it.sequence)
			values = append(values, packed.data, packed.shapes)
		} else {
			values = append(values, it.tensor)
		}
		if forms[i].isOptional {
			values = append(values, im.isPresent(it))
		}
	}
	return values
}

// unflatten is the opposite of flatten.
func (im *importer) unflatten(values []*graph.Value, forms []form) []item {
	next := func() (v *graph.Value) {
		v, values = values[0], values[1:]
		return v
	}
	items := make([]item, len(forms))
	for i, f := range forms {
		if f.isSequence {
			items[i].sequence = im.packedSequence(next(), next(), f.rank)
		} else {
			items[i].tensor = next()
		}
		if f.isOptional {
			items[i].present = next()
		}
	}
	return items
}

func (im *importer) isPresent(it item) *graph.Value {
	switch {
	case it.present != nil:
		return it.present
	case it.exists():
		return im.Integer(tensor.Bool, 1)
	}
	return im.Integer(tensor.Bool, 0)
}

// declared makes an item optional or not, as a graph says that it is.
func (im *importer) declared(it item, v *valueInfo) item {
	if v.isOptional {
		it.present = im.isPresent(it)
	} else if v.dataType != 0 {
		it.present = nil
	}
	return it
}
