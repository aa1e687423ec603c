package graph

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Module is a whole model.
type Module struct {
	Name    string // by which others import from it; may be empty
	Globals []*Global
	Funcs   []*Func
	// Unfoldable keeps work on constants in the program. A folded test would pass with no kernel having run.
	Unfoldable bool
}

// Global is a tensor that keeps its value from one call to the next.
type Global struct {
	Name    string
	Initial *tensor.Tensor
}

// Func is an entry point, unless it is private. Each size of a parameter is a number
// or a single name; in a private function it may also be an expression over those.
type Func struct {
	Name     string
	Private  bool
	Inputs   []string         // a name for each parameter
	Outputs  []string         // a name for each result
	Defaults []*tensor.Tensor // of the last parameters
	// ComplexInputs and ComplexOutputs name those that users see as complex numbers, whose parts lie along their last axis.
	ComplexInputs, ComplexOutputs []string
	// Growing lists the parameters of a private function that its caller will keep extending; see [Func.Extensions].
	Growing []int
	*Block
}

// Block is a list of nodes, each after those whose results it uses. It uses no
// value from outside, but may use named sizes.
type Block struct {
	Params  []*Value
	Nodes   []*Node
	Results []*Value
}

// Node applies one op.
type Node struct {
	Op Op
	Attrs
	Args    []*Value
	Results []*Value
	Loc     Loc
}

// Attrs are the fixed operands of a node. Each [Op] says which it reads, and
// leaves the others zero.
type Attrs struct {
	DType    tensor.DType
	Shape    dim.Shape
	Axes     []int
	Offsets  []dim.Expr
	Steps    []int
	Batch    int
	Contract int
	Form     DotForm
	Text     []string
	Types    []Type
	Tensor   *tensor.Tensor
	Body     *Block
	Blocks   []*Block
}

// Type is an element type and a shape.
type Type struct {
	DType tensor.DType
	Shape dim.Shape
}

// TypeOf returns a tensor's type.
func TypeOf(t *tensor.Tensor) Type { return Type{t.DType(), dim.Fixed(t.Shape()...)} }

// Rank returns the number of axes.
func (t Type) Rank() int { return len(t.Shape) }

// Bytes returns the room that a tensor of this type takes.
func (t Type) Bytes() dim.Expr { return t.Shape.Count().Times(int64(t.DType.Size())) }

// Equal reports whether two types are the same.
func (t Type) Equal(u Type) bool { return t.DType == u.DType && t.Shape.Equal(u.Shape) }

func (t Type) String() string { return t.DType.String() + t.Shape.String() }

// Value is a tensor: a block's parameter or a node's result.
type Value struct {
	Type
	ID   int   // rises in order of definition within a block
	Node *Node // nil for a parameter

	elements  []dim.Expr // see Ints
	base      *Value     // nil unless this is a view
	broadcast bool
	draft     *draft // that it was made in
}

// From returns the node that defines v if it applies op, or else nil.
func (v *Value) From(op Op) *Node {
	if v.Node != nil && v.Node.Op == op {
		return v.Node
	}
	return nil
}

// Base returns the value that v is a view of, through any number of views.
func (v *Value) Base() *Value { return cmp.Or(v.base, v) }

// IsBroadcast reports whether a broadcast is among the views that lead from v's base to v.
func (v *Value) IsBroadcast() bool { return v.broadcast }

// Splat returns the one-element constant that every element of v equals, or nil.
func (v *Value) Splat() *tensor.Tensor {
	if n := v.Base().From(OpConstant); n != nil && n.Tensor.Len() == 1 {
		return n.Tensor
	}
	return nil
}

// Uses counts how often each value is an operand or a result of the block.
func (b *Block) Uses() map[*Value]int {
	uses := map[*Value]int{}
	for _, v := range b.Results {
		uses[v]++
	}
	for _, n := range b.Nodes {
		for _, v := range n.Args {
			uses[v]++
		}
	}
	return uses
}

// removeDead drops the nodes that have no effect and whose results nothing uses.
func (b *Block) removeDead() {
	used := map[*Value]bool{}
	for _, v := range b.Results {
		used[v] = true
	}
	for i, n := range slices.Backward(b.Nodes) {
		if len(n.Results) > 0 && !n.Op.RunsOnHost() && !slices.ContainsFunc(n.Results, func(v *Value) bool { return used[v] }) {
			b.Nodes[i] = nil
			continue
		}
		for _, v := range n.Args {
			used[v] = true
		}
	}
	b.Nodes = slices.DeleteFunc(b.Nodes, func(n *Node) bool { return n == nil })
}

// Loc is where in a model something came from.
type Loc struct {
	File      string
	Line, Col int    // in a text model
	Node      string // in a binary model
}

// Label returns a short name for profiles: the node's name or its line.
func (l Loc) Label() string {
	if l.Line > 0 && l.Node == "" {
		return fmt.Sprintf("line %d", l.Line)
	}
	return l.Node
}

func (l Loc) String() string {
	text := l.File
	if l.Line > 0 {
		text = strings.TrimPrefix(fmt.Sprintf("%s:%d:%d", text, l.Line, l.Col), ":")
	}
	if l.Node == "" {
		return text
	}
	if text != "" {
		text += ": "
	}
	return fmt.Sprintf("%snode %q", text, l.Node)
}

// Error is a fault in a model. Err wraps errors.ErrUnsupported when the model
// is valid but uses something that we lack.
type Error struct {
	Loc Loc
	Err error
}

func (e *Error) Error() string {
	if e.Loc == (Loc{}) {
		return e.Err.Error()
	}
	return e.Loc.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }
