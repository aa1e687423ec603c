package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
)

// Call calls a function from outside the module; see [OpCall]. The import needs
// no declaration, so one name may be called with different types.
func (b *Builder) Call(name string, results []Type, args ...*Value) []*Value {
	for _, t := range results {
		for _, size := range t.Shape {
			if size.Name() != "" {
				b.block.define(size.Name())
			}
		}
	}
	return b.Emit(OpCall, Attrs{Text: []string{name}, Types: slices.Clone(results)}, args...)
}

func inferCall(n *Node) ([]Type, error) {
	if len(n.Text) != 1 || n.Text[0] == "" {
		return nil, errors.New("needs the name of an import")
	}
	return n.Types, nil
}

// defineSizes notes the named sizes that the results of a host op bring.
func (v *verifier) defineSizes(n *Node) error {
	for _, t := range n.Types {
		for _, size := range t.Shape {
			if !v.define(size) && !size.IsConst() && (n.Op == OpCall || n.Op == OpMeasure) {
				return fmt.Errorf("%s gives the size %s, which is neither a number nor a new name", n.Op, size)
			}
		}
		if err := v.bound(t.Shape); err != nil {
			return err
		}
	}
	return nil
}

// define notes a size if it is a new name.
func (v *verifier) define(size dim.Expr) bool {
	isNew := size.Name() != "" && !size.IsIndexed() && !v.sizes[size.Name()]
	if isNew {
		v.sizes[size.Name()], v.defined = true, append(v.defined, size.Name())
	}
	return isNew
}

// nested verifies a block of an if or a loop, whose names end with it.
func (v *verifier) nested(b *Block) error {
	outer := len(v.defined)
	for _, p := range b.Params {
		for _, size := range p.Shape {
			v.define(size)
		}
	}
	err := v.block(b)
	for _, name := range v.defined[outer:] {
		delete(v.sizes, name)
	}
	v.defined = v.defined[:outer]
	return err
}
