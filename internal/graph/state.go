package graph

import (
	"errors"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// LoadState reads a slot of the caller's state, which starts as zeros of the first
// shape. The sizes along the free axes are defined by the slot; see [OpLoadState].
func (b *Builder) LoadState(name string, t Type, first dim.Shape, free []int) *Value {
	first = slices.Concat(dim.Fixed(0), first)
	return b.emit(OpLoadState, Attrs{Text: []string{name}, Axes: free, Types: []Type{t}}, b.Fill(b.Integer(tensor.Bool, 0), first))
}

// StoreState replaces what a slot holds, once the call has succeeded.
func (b *Builder) StoreState(name string, x *Value) {
	b.Emit(OpStoreState, Attrs{Text: []string{name}}, x)
}

func inferLoadState(n *Node) ([]Type, error) {
	if len(n.Text) != 1 || len(n.Types) != 1 || n.Args[0].Rank() != n.Types[0].Rank()+1 {
		return nil, errors.New("needs a name, a type, and an operand with one more axis")
	}
	return n.Types, distinctAxes(n.Axes, n.Types[0].Rank())
}

func inferStoreState(n *Node) ([]Type, error) {
	if len(n.Text) != 1 {
		return nil, errors.New("needs a name")
	}
	return nil, nil
}

// An Extension is a result whose memory starts with that of a growing parameter.
// Given room after the parameter, it needs no copy of it.
type Extension struct{ Result, Param int }

// Extensions returns the results that append to a growing parameter, at most one for each.
func (f *Func) Extensions() (all []Extension) {
	taken := map[int]bool{}
	for i, v := range f.Results {
		n := v.BeforeReshape().From(OpConcat)
		if n == nil || !n.Args[0].Shape[:n.Axes[0]].Count().Is(1) {
			continue
		}
		if param := slices.Index(f.Params, n.Args[0].BeforeReshape()); slices.Contains(f.Growing, param) && !taken[param] {
			taken[param] = true
			all = append(all, Extension{i, param})
		}
	}
	return all
}

// BeforeReshape returns the value that v is made of by reshapes alone, which may be v.
func (v *Value) BeforeReshape() *Value {
	for v.From(OpReshape) != nil {
		v = v.Node.Args[0]
	}
	return v
}
