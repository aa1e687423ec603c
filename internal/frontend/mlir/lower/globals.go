package lower

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// maxFilledBytes bounds the mutable globals that start as splats, since these are written out.
const maxFilledBytes = 1 << 30

// Variable is a global of the module. It is also the value of its own address, which is always known when compiling.
type Variable struct {
	name    string
	typ     *syntax.Type
	mutable bool
	initial syntax.Attr
	set     []*tensor.Tensor // the parts that an initializer gave it
	parts   []*graph.Global  // of a mutable one, once it is used
}

// Variable returns the global that an op declares, which starts as [Site.LiteralValue] would give.
func (s *Site) Variable(op *syntax.Op, t *syntax.Type, initial syntax.Attr, mutable bool) *Variable {
	if s.importer.variables[op] == nil {
		v := &Variable{name: attr[string](op, "sym_name"), typ: t, mutable: mutable, initial: initial}
		if isTuple(v.typ) || v.typ.Held() == tensor.Invalid {
			s.Unsupportedf("a global of type %s", v.typ)
		}
		if v.mutable && (v.typ.Unranked || slices.ContainsFunc(v.typ.Shape, func(size int) bool { return size < 0 })) {
			s.Unsupportedf("a global whose shape may change")
		}
		s.importer.variables[op] = v
	}
	return s.importer.variables[op]
}

// Load returns what a global holds.
func (s *Site) Load(v *Variable) Value {
	if start := s.importer.start; start != nil && start.values[v] != nil {
		return start.values[v]
	}
	if !v.mutable || s.importer.start != nil {
		return s.firstValue(v)
	}
	var parts []*graph.Value
	for _, g := range s.storage(v) {
		parts = append(parts, s.LoadGlobal(g))
	}
	return FromParts(v.typ, parts...)
}

// Store writes a global. An initializer may write one that is not mutable.
func (s *Site) Store(v *Variable, value Value) {
	value = s.Conform("stored value", []Value{value}, []*syntax.Type{v.typ})[0]
	switch start := s.importer.start; {
	case start != nil:
		start.store(s, v, value)
	case !v.mutable:
		s.Failf("the global %.60q is not mutable", v.name)
	default:
		for i, g := range s.storage(v) {
			s.StoreGlobal(g, Parts(value)[i])
		}
	}
}

func (s *Site) firstValue(v *Variable) Value {
	if v.set == nil {
		if own := syntax.TypeOf(v.initial); own != nil && slices.Contains(v.typ.Shape, syntax.Dynamic) {
			return s.LiteralValue(v.initial, own)
		}
		return s.LiteralValue(v.initial, v.typ)
	}
	parts := make([]*graph.Value, len(v.set))
	for i, part := range v.set {
		parts[i] = s.Constant(part)
	}
	return FromParts(v.typ, parts...)
}

// storage returns a global of graph IR for each part of a mutable one.
func (s *Site) storage(v *Variable) []*graph.Global {
	if v.parts != nil {
		return v.parts
	}
	first, t := v.set, s.fixed(partType(v.typ))
	if first == nil {
		first, _ = s.literal(v.initial, v.typ)
	}
	for i, part := range first {
		g := &graph.Global{Name: v.name, Initial: s.writeOut(part, t)}
		if i > 0 {
			g.Name = fmt.Sprintf("%s#%d", v.name, i)
		}
		v.parts = append(v.parts, g)
	}
	s.importer.module.Globals = append(s.importer.module.Globals, v.parts...)
	return v.parts
}

func (s *Site) writeOut(elements *tensor.Tensor, t graph.Type) *tensor.Tensor {
	if elements.Rank() == t.Rank() {
		return elements
	}
	size, _ := t.Bytes().Const()
	if s.importer.filledBytes += size; s.importer.filledBytes > maxFilledBytes {
		s.Failf("mutable globals that start as one repeated value take more than the limit of %d GiB", maxFilledBytes>>30)
	}
	shape, _ := t.Shape.Ints()
	full, err := tensor.FromBytes(t.DType, bytes.Repeat(elements.Bytes(), int(size)/t.DType.Size()), shape...)
	if err != nil {
		s.Failf("%w", err)
	}
	return full
}
