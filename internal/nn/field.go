package nn

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Domain is the points of a nest of loops.
type Domain struct {
	Builder
	Shape dim.Shape
}

// A Field has a scalar for each point of a domain. It is stored only along the axes on which it depends.
type Field struct {
	Axes []int // which rise. With none, all points share the value, which may then have any rank.
	// Outer says that it depends on more axes than any one tensor that it was computed from.
	Outer bool

	value *graph.Value
	view  *func(*graph.Value) *graph.Value // unless nil, takes value to Axes
}

// Uniform returns the field that is x at every point.
func Uniform(x *graph.Value) Field { return Field{value: x} }

// Along returns the field in which axis i of x runs along axes[i].
func (d Domain) Along(x *graph.Value, axes []int) Field {
	switch n := x.Node; { // The field does not depend on an axis along which x only repeats.
	case x.From(graph.OpBroadcast) != nil && n.Args[0].Shape.Equal(graph.Pick(x.Shape, n.Axes)):
		return d.Along(n.Args[0], graph.Pick(axes, n.Axes))
	case x.From(graph.OpTranspose) != nil:
		return d.Along(n.Args[0], graph.Pick(axes, graph.Invert(n.Axes)))
	}
	return d.sorted(x, axes)
}

func (d Domain) sorted(x *graph.Value, axes []int) Field {
	rising := slices.Sorted(slices.Values(axes))
	order := make([]int, len(axes))
	for i, axis := range rising {
		order[i] = slices.Index(axes, axis)
	}
	return Field{Axes: rising, value: d.Transpose(x, order)}
}

// Through is Along for a view of x that repeats elements, as windows do. Work on x alone is done before the view.
func (d Domain) Through(x *graph.Value, axes []int, view func(*graph.Value) *graph.Value) Field {
	return Field{Axes: slices.Sorted(slices.Values(axes)), value: x, view: new(func(x *graph.Value) *graph.Value {
		return d.sorted(view(x), axes).value
	})}
}

// Whole returns the field that a tensor of the domain's shape holds.
func (d Domain) Whole(x *graph.Value) Field { return d.Along(x, graph.AxisRange(0, len(d.Shape))) }

// Index returns each point's index along an axis, as i64.
func (d Domain) Index(axis int) Field {
	return Field{Axes: []int{axis}, value: d.Count(tensor.I64, d.Shape[axis])}
}

// DType returns the type of the scalars.
func (f Field) DType() tensor.DType { return f.value.DType }

// Repeats reports whether the field is read [Domain.Through] a view.
func (f Field) Repeats() bool { return f.view != nil }

// Source returns the tensor that the field is read from.
func (f Field) Source() *graph.Value { return f.value }

// WithSource returns the field that is read in the same way from x, which has the source's shape.
func (f Field) WithSource(x *graph.Value) Field {
	f.value = x
	return f
}

// Over returns the field as a tensor with the given axes, which include its own.
func (d Domain) Over(f Field, axes []int) *graph.Value {
	x := f.value
	if f.view != nil {
		x = (*f.view)(x)
	}
	if x.Rank() != len(f.Axes) {
		d.Failf("%s is not a scalar", x.Type)
	}
	var order, places []int
	for place, axis := range axes {
		if i := slices.Index(f.Axes, axis); i >= 0 {
			order, places = append(order, i), append(places, place)
		}
	}
	return d.Broadcast(d.Transpose(x, order), graph.Pick(d.Shape, axes), places)
}

// Everywhere returns the field as a tensor of the domain's shape.
func (d Domain) Everywhere(f Field) *graph.Value { return d.Over(f, graph.AxisRange(0, len(d.Shape))) }

// AxesOf returns the axes on which any of the fields depends.
func AxesOf(fields ...Field) (axes []int) {
	for _, f := range fields {
		axes = append(axes, f.Axes...)
	}
	slices.Sort(axes)
	return slices.Compact(axes)
}

// Join applies f, which works on each position by itself, to the fields as tensors of one shape.
func (d Domain) Join(f func(args ...*graph.Value) *graph.Value, fields ...Field) Field {
	joined, args := Field{Axes: AxesOf(fields...), Outer: true}, make([]*graph.Value, len(fields))
	for i, field := range fields {
		args[i] = d.Over(field, joined.Axes)
		joined.Outer = joined.Outer && (field.Outer || len(field.Axes) < len(joined.Axes))
	}
	joined.value = f(args...)
	return joined
}

// Each applies an elementwise op.
func (d Domain) Each(op graph.Op, fields ...Field) Field {
	return d.each(func(args ...*graph.Value) *graph.Value { return d.Apply(op, args...) }, fields)
}

// each is Join for what cannot fail, and so may also be applied to elements that a view leaves out.
func (d Domain) each(f func(args ...*graph.Value) *graph.Value, fields []Field) Field {
	i := slices.IndexFunc(fields, Field.Repeats)
	if i < 0 || slices.ContainsFunc(fields, func(g Field) bool { return len(g.Axes) > 0 && g.view != fields[i].view }) {
		return d.Join(f, fields...)
	}
	args := make([]*graph.Value, len(fields))
	for j, field := range fields {
		if args[j] = field.value; field.view == nil {
			args[j] = d.Fill(field.value, fields[i].value.Shape)
		}
	}
	return fields[i].WithSource(f(args...))
}

// Read returns the elements of data at an index for each of its axes.
func (d Domain) Read(data *graph.Value, indices ...Field) Field {
	if len(indices) == 0 {
		return Uniform(data)
	}
	read := d.Join(func(indices ...*graph.Value) *graph.Value { return d.Gather(data, indices...) }, indices...)
	read.Outer = false
	return read
}

// Any returns whether a bool field holds at some point, as a scalar.
func (d Domain) Any(f Field) *graph.Value {
	return d.Fold(graph.OpMax, d.Over(f, f.Axes), graph.AxisRange(0, len(f.Axes)))
}
