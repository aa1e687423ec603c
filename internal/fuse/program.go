package fuse

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Program is a function as dispatches, in the order in which they run.
type Program struct {
	Func       *graph.Func
	Requires   []*graph.Node // checked before anything runs
	Dispatches []*Dispatch
	Updates    []*Buffer // copied to their globals after everything has run
}

// Fuse groups a function's nodes into dispatches.
func Fuse(f *graph.Func, machine target.Machine) *Program {
	p := &Program{Func: f}
	g := group(p)
	c := newChainer(machine)
	for _, job := range g.jobs {
		c.add(g.express(job))
	}
	p.Dispatches = c.finish()
	return p
}

// Storage says whose memory a buffer is.
type Storage uint8

// The kinds of storage.
const (
	Temporary Storage = iota
	Private           // one workgroup's rows of a tensor that never leaves its dispatch
	Input
	Output
	Constant
	Global
	NextGlobal // a temporary that holds a global's next value
)

// Buffer is the memory of one dense, row-major tensor.
type Buffer struct {
	graph.Type
	Storage Storage
	Index   int            // of an input or output
	Name    string         // of a global
	Tensor  *tensor.Tensor // of a constant
}

// Access is one element of a buffer. A private buffer is addressed as if it were whole.
type Access struct {
	Buffer *Buffer
	Offset dim.Expr
}

// Dispatch is one or more stages that run as one kernel.
type Dispatch struct {
	Stages []*Stage
	Cut    Cut
}

// A Cut says what a workgroup takes through all the stages of a dispatch. It is [Rows], *[Patches] or [Stacks].
type Cut interface{ isCut() }

// Rows is how many leading axes the stages share. Each stage needs only the
// same row from earlier ones. A lone stage may be cut up in any way.
type Rows int

// Stacks shares out an elementwise stage, a batched product of what it writes, and an elementwise stage that
// reads the result. It is how many rows a workgroup takes, of every batch. The buffers between hold just those.
type Stacks int64

func (Rows) isCut()     {}
func (*Patches) isCut() {}
func (Stacks) isCut()   {}

// Stage computes and stores a value at each point of its axes.
type Stage struct {
	Axes   []dim.Expr // index variables
	Root   *Root
	Stores []Store
	Locs   []graph.Loc // of the nodes that it computes, the root's first
}

// Store writes one value at each point of a stage.
type Store struct {
	To    Access
	Value *Expr
}

// Root is the part of a stage that is not elementwise.
type Root struct {
	Node *graph.Node // a reduce, a packed dot, a pack, a scatter, a scan or a sort
	Sum  []dim.Expr  // the variables that are reduced over, or that a serial root steps through
	// Args are the node's operands. A packed dot's first does not depend on the
	// stage's last axis. Its second is read at Panel and Column, which is the
	// position in the panel. A pack's is read at Column, along its last axis,
	// which the stage's last axis counts within Panel. If a packed element holds
	// several terms, the first operand at the later ones follows. Any further operands of the dot come last.
	// A sort's results are stored at Column. A scatter has two: the element that it changes, and the update.
	Args          []*Expr
	Panel, Column dim.Expr
}

// ExprKind says how an [Expr] gets its value.
type ExprKind uint8

// The kinds of expression.
const (
	Literal ExprKind = iota // Bits
	Load                    // From
	Index                   // the value of Index
	Apply                   // the elementwise Op of Args
	Result                  // the root's result number Bits
	// Lookup is Args[1], with the variable Index standing for Args[0], an integer
	// that counts from the end if negative. If out of range it fails, at Loc.
	Lookup
)

// Expr is a scalar that depends on index variables. Equal parts are shared.
type Expr struct {
	Kind  ExprKind
	DType tensor.DType
	Op    graph.Op
	Args  []*Expr
	Bits  uint64
	From  Access
	Index dim.Expr
	Loc   graph.Loc
	// InBounds says that a lookup's index is never negative or too large.
	InBounds bool
	// NeverPositive says that an exponent is 0 or less, or NaN.
	NeverPositive bool
	// NeverWraps says that an op gives the same in i32 as in its narrower type.
	NeverWraps bool
	// Fuses says that an addition of a product, its second operand, may round once.
	Fuses bool
	// Step counts the ops of a map's body from 1, in an order that keeps few values waiting.
	Step int
}
