package syntax

import (
	"iter"

	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Op is an operation as its generic syntax gives it.
type Op struct {
	Name         string
	Loc          graph.Loc
	Results      []Group // may be empty, if nothing uses them
	Operands     []Use
	Attrs        Dict // properties too
	Regions      []Region
	Successors   []string // the labels of blocks, without the ^
	OperandTypes []*Type
	ResultTypes  []*Type
}

// Group names Count results in a row: %name:2.
type Group struct {
	Name  string
	Count int
}

// Use refers to a value: %name#1.
type Use struct {
	Name  string
	Index int
}

// Region is a list of blocks, which is empty for a declaration.
type Region []*Block

// Block is a list of operations.
type Block struct {
	Label  string // without the ^; the first block may have none
	Params []Param
	Ops    []*Op
}

// Param is a block's argument.
type Param struct {
	Name  string
	Type  *Type
	Attrs Dict // of a function's parameter
}

// Walk yields the operation and all those within it, in the order of the text.
func (op *Op) Walk() iter.Seq[*Op] { return func(yield func(*Op) bool) { op.walk(yield) } }

func (op *Op) walk(yield func(*Op) bool) bool {
	if !yield(op) {
		return false
	}
	for _, region := range op.Regions {
		for _, block := range region {
			for _, inner := range block.Ops {
				if !inner.walk(yield) {
					return false
				}
			}
		}
	}
	return true
}
