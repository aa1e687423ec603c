package graph

import (
	"slices"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// A draft is a block that is being written. It may use the values of the drafts around it.
type draft struct {
	Block
	outer *draft
	keys  []string        // of its nodes that the builder shares
	sizes map[string]bool // the names that it defines
	// sealed says that its values may no longer be used.
	sealed bool
}

// nest writes a block inside the current one.
func (b *Builder) nest(build func() []*Value) *draft {
	d, loc := &draft{outer: b.block}, b.Loc
	b.block = d
	defer func() {
		for _, key := range d.keys {
			delete(b.known, key)
		}
		b.block, b.Loc, d.sealed = d.outer, loc, true
	}()
	d.Results = slices.Clone(build())
	return d
}

// adopt makes a nested block's nodes the current block's own.
func (b *Builder) adopt(d *draft) {
	for _, n := range d.Nodes {
		for _, v := range n.Results {
			v.draft, v.ID = b.block, b.values
			b.values++
		}
	}
	for name := range d.sizes {
		b.block.define(name)
	}
	b.block.Nodes = append(b.block.Nodes, d.Nodes...)
}

// InScope reports whether a builder may still use v, which it may not once the
// branch or loop body that made v has ended.
func (v *Value) InScope() bool { return !v.draft.sealed }

func (b *Builder) share(key string, n *Node) {
	if b.known[key] = n; b.block.outer != nil {
		b.block.keys = append(b.block.keys, key)
	}
}

func (d *draft) define(name string) {
	if d.sizes == nil {
		d.sizes = map[string]bool{}
	}
	d.sizes[name] = true
}

// confines reports whether a size means nothing outside the draft.
func (d *draft) confines(size dim.Expr) bool {
	return slices.ContainsFunc(size.Symbols(), func(name string) bool { return d.sizes[name] })
}

// newSize returns a name that no input has, for the current block to define.
func (b *Builder) newSize() dim.Expr {
	for {
		b.sizes++
		if name := "size" + strconv.Itoa(b.sizes); !b.inputSizes[name] {
			b.block.define(name)
			return dim.Symbol(name)
		}
	}
}

// enclose finishes drafts as blocks that take, as their last parameters, the outer values that any of them uses.
func enclose(drafts ...*draft) (blocks []*Block, captured []*Value) {
	seen := map[*Value]bool{}
	for _, d := range drafts {
		d.removeDead()
		capture := func(values []*Value) {
			for _, v := range values {
				if v.draft != d && !seen[v] {
					seen[v], captured = true, append(captured, v)
				}
			}
		}
		for _, n := range d.Nodes {
			capture(n.Args)
		}
		capture(d.Results)
	}
	for _, d := range drafts {
		closed := Func{Block: &Block{Params: slices.Concat(d.Params, captured), Nodes: d.Nodes, Results: d.Results}}
		if err := closed.Rewrite((*Builder).Copy); err != nil {
			panic(err)
		}
		blocks = append(blocks, closed.Block)
	}
	return blocks, captured
}
