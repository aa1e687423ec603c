package onnx

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/eyrie-ml/eyrie/tensor"
)

// The types here hold what we use of the messages in onnx.proto, and the
// numbers in their decode methods are that file's field numbers.

type modelProto struct {
	opsets    opsets
	graph     *graphProto
	irVersion int64
	defaults  []*tensorProto // of the last inputs
	functions map[functionKey]*functionProto
}

// opsets holds a version for each domain.
type opsets map[string]int64

type graphProto struct {
	nodes                  []*nodeProto
	initializers           []*tensorProto
	inputs, outputs, hints []*valueInfo
}

type nodeProto struct {
	name, domain, opType, overload string
	inputs, outputs                []string // an empty name leaves an optional one out
	attributes                     []*attribute
	forks                          bool // its results differ in rank from branch to branch
}

type attributeKind int64

const (
	kindFloat   attributeKind = 1
	kindInt     attributeKind = 2
	kindString  attributeKind = 3
	kindTensor  attributeKind = 4
	kindGraph   attributeKind = 5
	kindFloats  attributeKind = 6
	kindInts    attributeKind = 7
	kindStrings attributeKind = 8
	kindSparse  attributeKind = 11
	kindType    attributeKind = 13
)

type attribute struct {
	name      string
	kind      attributeKind
	integer   int64
	ints      []int64
	floats    []byte // one or many, little-endian
	text      string
	texts     []string
	tensor    tensorProto
	graph     *graphProto
	typ       valueInfo
	reference string // to an attribute of the function that it is in
	used      bool
}

type tensorProto struct {
	name     string
	dims     []int64
	dataType int64
	raw      []byte  // raw_data, float_data or double_data, which are laid out alike
	ints     []int64 // int32_data, int64_data or uint64_data
	external bool
	place    map[string]string // of external data
	partial  bool              // a segment
	sparse   *sparseProto
	loaded   *tensor.Tensor
}

type valueInfo struct {
	name                   string
	dataType               int64 // 0 if it is not a tensor or a sequence of them
	isSequence, isOptional bool
	ranked                 bool
	dims                   []dimension
}

type dimension struct {
	size int64 // negative if unknown
	name string
}

// Recognise reports whether data starts as an ONNX model does: with the IR
// version, and then another of a model's fields.
func Recognise(data []byte) bool {
	const irVersionTag = 1 << 3
	if len(data) < 3 || data[0] != irVersionTag || data[1] == 0 || data[1] >= 0x80 {
		return false
	}
	number, kind, _ := protowire.ConsumeTag(data[2:])
	if number == 5 { // model_version
		return kind == protowire.VarintType
	}
	return kind == protowire.BytesType && slices.Contains([]protowire.Number{2, 3, 4, 6, 7, 8}, number)
}

func decodeModel(data []byte) (*modelProto, error) {
	var d decoder
	m := &modelProto{opsets: opsets{}, functions: map[functionKey]*functionProto{}}
	for f := range d.fields(data) {
		switch f.number {
		case 1:
			m.irVersion = f.integer()
		case 7:
			if m.graph == nil {
				m.graph = &graphProto{}
			}
			m.graph.decode(f.message())
		case 8:
			m.opsets.decode(f.message())
		case 25:
			fn := decodeNew[functionProto](f)
			m.functions[fn.key] = fn
		}
	}
	switch {
	case m.graph == nil:
		d.fail(errors.New("it has no graph"))
	case len(m.opsets) == 0:
		d.fail(errors.New("it names no operator set"))
	}
	if d.err != nil {
		return nil, fmt.Errorf("not an ONNX model, or a truncated or damaged one: %w", d.err)
	}
	return m, d.checkDenseBytes(len(data))
}

func (o opsets) decode(fields iter.Seq[field]) {
	var name string
	var version int64
	for f := range fields {
		switch f.number {
		case 1:
			name = domain(f)
		case 2:
			version = f.integer()
		}
	}
	o[name] = max(o[name], version)
}

// domain gives "" for both names of the standard one.
func domain(f field) string {
	if name := f.text(); name != "ai.onnx" {
		return name
	}
	return ""
}

// decodeNew decodes a field as a message of type T.
func decodeNew[T any, P interface {
	*T
	decode(iter.Seq[field])
}](f field) P {
	message := P(new(T))
	message.decode(f.message())
	return message
}

func (g *graphProto) decode(fields iter.Seq[field]) {
	for f := range fields {
		switch f.number {
		case 1:
			g.nodes = append(g.nodes, decodeNew[nodeProto](f))
		case 5:
			g.initializers = append(g.initializers, decodeNew[tensorProto](f))
		case 11:
			g.inputs = append(g.inputs, decodeNew[valueInfo](f))
		case 12:
			g.outputs = append(g.outputs, decodeNew[valueInfo](f))
		case 13:
			g.hints = append(g.hints, decodeNew[valueInfo](f))
		case 15:
			g.initializers = append(g.initializers, f.decodeSparse(f.message()))
		}
	}
}

// maxNesting is how deep graphs and function calls may lie within each other.
const maxNesting = 64

// graph decodes a field as a subgraph.
func (f field) graph() *graphProto {
	defer func() { f.depth-- }()
	if f.depth++; f.depth > maxNesting {
		f.fail(fmt.Errorf("graphs are nested more than %d deep", maxNesting))
	}
	return decodeNew[graphProto](f)
}

// inside yields the fields of the message that has the given number within f.
func inside(f field, number protowire.Number) iter.Seq[field] {
	var found []byte
	for inner := range f.message() {
		if inner.number == number {
			found = inner.bytes()
		}
	}
	return f.fields(found)
}

func (n *nodeProto) decode(fields iter.Seq[field]) {
	for f := range fields {
		switch f.number {
		case 1:
			n.inputs = append(n.inputs, f.text())
		case 2:
			n.outputs = append(n.outputs, f.text())
		case 3:
			n.name = f.text()
		case 4:
			n.opType = f.text()
		case 5:
			n.attributes = append(n.attributes, decodeNew[attribute](f))
		case 7:
			n.domain = domain(f)
		case 8:
			n.overload = f.text()
		}
	}
}

func (a *attribute) decode(fields iter.Seq[field]) {
	for f := range fields {
		switch f.number {
		case 1:
			a.name = f.text()
		case 2, 7:
			a.floats = f.repeated(a.floats, protowire.Fixed32Type)
		case 3:
			a.integer = f.integer()
		case 4:
			a.text = f.text()
		case 5:
			a.tensor.decode(f.message())
		case 6:
			a.graph = f.graph()
		case 8:
			a.ints = f.integers(a.ints)
		case 9:
			a.texts = append(a.texts, f.text())
		case 14:
			a.typ.decodeType(f.message())
		case 21:
			a.reference = f.text()
		case 22:
			a.tensor = *f.decodeSparse(f.message())
		case 20:
			a.kind = attributeKind(f.integer())
		}
	}
}

func (t *tensorProto) decode(fields iter.Seq[field]) {
	for f := range fields {
		switch f.number {
		case 1:
			t.dims = f.integers(t.dims)
		case 2:
			t.dataType = f.integer()
		case 3:
			t.partial = true
		case 4:
			t.raw = f.repeated(t.raw, protowire.Fixed32Type)
		case 5, 7, 11:
			t.ints = f.integers(t.ints)
		case 8:
			t.name = f.text()
		case 9:
			t.raw = f.bytes()
		case 10:
			t.raw = f.repeated(t.raw, protowire.Fixed64Type)
		case 13:
			t.decodePlace(f.message())
		case 14:
			t.external = f.integer() == 1
		}
	}
}

func (t *tensorProto) decodePlace(fields iter.Seq[field]) {
	var key, value string
	for f := range fields {
		switch f.number {
		case 1:
			key = f.text()
		case 2:
			value = f.text()
		}
	}
	if t.place == nil {
		t.place = map[string]string{}
	}
	t.place[key] = value
}

func (v *valueInfo) decode(fields iter.Seq[field]) {
	for f := range fields {
		switch f.number {
		case 1:
			v.name = f.text()
		case 2:
			v.decodeType(f.message())
		}
	}
}

// decodeType reads a tensor, a sequence of tensors, or an optional one of those.
func (v *valueInfo) decodeType(fields iter.Seq[field]) {
	for f := range fields {
		switch {
		case f.number == 1:
			v.decodeTensorType(f.message())
		case f.number == 4 && !v.isSequence:
			v.isSequence = true
			v.decodeType(inside(f, 1))
		case f.number == 9 && !v.isSequence && !v.isOptional:
			v.isOptional = true
			v.decodeType(inside(f, 1))
		}
	}
}

func (v *valueInfo) decodeTensorType(fields iter.Seq[field]) {
	for f := range fields {
		switch f.number {
		case 1:
			v.dataType = f.integer()
		case 2:
			v.ranked = true
			for axis := range f.message() {
				if axis.number == 1 {
					v.dims = append(v.dims, *decodeNew[dimension](axis))
				}
			}
		}
	}
}

func (d *dimension) decode(fields iter.Seq[field]) {
	d.size = -1
	for f := range fields {
		switch f.number {
		case 1:
			d.size = f.integer()
		case 2:
			d.name = f.text()
		}
	}
}
