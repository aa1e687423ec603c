package graph

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// Verify returns the first way in which the module breaks the rules of the IR, if any.
func (m *Module) Verify() error {
	globals := make(map[string]Type, len(m.Globals))
	for _, g := range m.Globals {
		if _, twice := globals[g.Name]; twice {
			return fmt.Errorf("two globals are named %q", g.Name)
		}
		if g.Initial == nil {
			return fmt.Errorf("global %q has no initial value", g.Name)
		}
		globals[g.Name] = TypeOf(g.Initial)
	}
	named := map[string]bool{}
	for _, f := range m.Funcs {
		if named[f.Name] && !f.Private {
			return fmt.Errorf("two functions are named %q", f.Name)
		}
		named[f.Name] = named[f.Name] || !f.Private
		v := &verifier{globals: globals, sizes: map[string]bool{}}
		if err := v.function(f); err != nil {
			return fmt.Errorf("function %q: %w", f.Name, err)
		}
	}
	return nil
}

type verifier struct {
	globals map[string]Type
	sizes   map[string]bool // that parameters and host ops have bound
	defined []string        // the latter, in order
}

func (v *verifier) function(f *Func) error {
	if f.Block == nil {
		return errors.New("no block")
	}
	if len(f.Inputs) != len(f.Params) || len(f.Outputs) != len(f.Results) {
		return fmt.Errorf("%d and %d names for %d inputs and %d outputs", len(f.Inputs), len(f.Outputs), len(f.Params), len(f.Results))
	}
	named := map[string]bool{}
	for i, name := range f.Inputs {
		if named[name] {
			return fmt.Errorf("two inputs are named %q", name)
		}
		named[name] = true
		for _, size := range f.Params[i].Shape {
			if size.IsConst() || f.Private && size.Name() == "" {
				continue
			}
			if size.Name() == "" || size.IsIndexed() {
				return fmt.Errorf("input %q has the size %s, which is neither a number nor a name", name, size)
			}
			v.sizes[size.Name()] = true
		}
	}
	return v.block(f.Block)
}

// scope is the values that a block has defined so far.
type scope struct {
	defined map[*Value]bool
	nextID  int
}

func (s *scope) define(values []*Value, by *Node) error {
	for _, v := range values {
		if v.Node != by {
			return fmt.Errorf("value %d does not point to its definition", v.ID)
		}
		if v.ID < s.nextID {
			return fmt.Errorf("value %d is out of order", v.ID)
		}
		s.defined[v], s.nextID = true, v.ID+1
	}
	return nil
}

func (s *scope) holds(values []*Value) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return !s.defined[v] })
}

func (v *verifier) block(b *Block) error {
	s := &scope{defined: make(map[*Value]bool, len(b.Params)+len(b.Nodes))}
	if err := s.define(b.Params, nil); err != nil {
		return err
	}
	for _, p := range b.Params {
		if err := cmp.Or(checkType(p.Type), v.bound(p.Shape)); err != nil {
			return err
		}
	}
	for i, n := range b.Nodes {
		if err := v.node(n, s); err != nil {
			return &Error{n.Loc, fmt.Errorf("node %d: %w", i, err)}
		}
	}
	if !s.holds(b.Results) {
		return errors.New("a result is not defined in the block")
	}
	return nil
}

func (v *verifier) node(n *Node, s *scope) error {
	if n.Op >= numOps {
		return fmt.Errorf("unknown op %d", uint8(n.Op))
	}
	if !s.holds(n.Args) {
		return fmt.Errorf("%s uses a value that is not defined before it", n.Op)
	}
	if n.Body != nil {
		if err := v.block(n.Body); err != nil {
			return fmt.Errorf("the body of %s: %w", n.Op, err)
		}
	}
	for i, block := range n.Blocks {
		if err := v.nested(block); err != nil {
			return fmt.Errorf("block %d of %s: %w", i, n.Op, err)
		}
	}
	types, err := infer(n)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(n.Results, types, (*Value).Equal) {
		return fmt.Errorf("%s gives %s, not %s", n.Op, joined(types, Type.String), joined(n.Results, (*Value).String))
	}
	return cmp.Or(v.bound(n.Shape), v.bound(n.Offsets), v.access(n), v.defineSizes(n), s.define(n.Results, n))
}

func (v *verifier) bound(sizes []dim.Expr) error {
	for _, e := range sizes {
		if e.IsIndexed() {
			return fmt.Errorf("the size %s holds an index variable", e)
		}
		for _, name := range e.Symbols() {
			if !v.sizes[name] {
				return fmt.Errorf("no input gives the size %q", name)
			}
		}
	}
	return nil
}

func (v *verifier) access(n *Node) error {
	var value *Value
	switch n.Op {
	case OpLoadGlobal:
		value = n.Results[0]
	case OpStoreGlobal:
		value = n.Args[0]
	default:
		return nil
	}
	t, ok := v.globals[n.Text[0]]
	if !ok {
		return fmt.Errorf("there is no global %q", n.Text[0])
	}
	if !value.Equal(t) {
		return fmt.Errorf("global %q is %s, not %s", n.Text[0], t, value.Type)
	}
	return nil
}
