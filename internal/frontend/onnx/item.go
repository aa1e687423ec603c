package onnx

import (
	"errors"
	"slices"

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
	ranks                  // of a sequence
}

func formsOf(items []item) []form {
	forms := make([]form, len(items))
	for i, it := range items {
		forms[i] = form{isSequence: it.sequence != nil, isOptional: it.present != nil}
		if it.sequence != nil {
			forms[i].ranks = it.sequence.ranks
		}
	}
	return forms
}

// errWiderForm ends a branch or a loop whose values so far were flattened to forms that are too narrow.
var errWiderForm = unsupported("a sequence or an optional value changes its form")

// unify adds to forms what other items in the same places say. If that is anything, [untilUnified] starts again.
func (im *importer) unify(forms []form, items []item) {
	if len(forms) != len(items) {
		im.Failf("%d values are given in the place of %d", len(items), len(forms))
	}
	before := slices.Clone(forms)
	for i, other := range formsOf(items) {
		f := &forms[i]
		if f.isSequence != other.isSequence {
			im.Failf("one value is both a tensor and a sequence")
		}
		f.ranks, f.isOptional = f.join(other.ranks), f.isOptional || other.isOptional
	}
	if !slices.Equal(before, forms) {
		im.check(errWiderForm)
	}
}

func untilUnified(build func()) {
	for {
		if err := graph.Catch(build); err == nil {
			return
		} else if !errors.Is(err, errWiderForm) {
			panic(err)
		}
	}
}

// flatten returns the tensors that carry items into or out of a branch, a loop or the model.
func (im *importer) flatten(items []item, forms []form) (values []*graph.Value) {
	for i, it := range items {
		if it.sequence != nil {
			packed := im.packed(it.sequence, forms[i].ranks)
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
			items[i].sequence = im.packedSequence(next(), next(), f.ranks)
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
