package tflite

import (
	"fmt"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	identifier    = "TFL3"
	schemaVersion = 3
	absent        = -1 // in place of a tensor's index
)

// Recognise reports whether a file says that it is a TFLite model.
func Recognise(model []byte) bool {
	return len(model) >= flatbuffers.SizeUOffsetT+len(identifier) && flatbuffers.BufferHasIdentifier(model, identifier)
}

type model struct {
	subgraphs  []*subgraph
	signatures []signature
}

type subgraph struct {
	tensors         []*operand
	inputs, outputs []*operand
	operators       []*operator
}

// An operand is what the schema calls a tensor.
type operand struct {
	name       string
	kind       elementKind
	shape      []int
	signature  []int // the shape, with -1 for dynamic sizes
	data       []byte
	isRanked   bool // if not, an empty shape is a scalar only until another is given
	isVariable bool
	isExternal bool
	sparsity   table
	quantization
	loaded *tensor.Tensor
}

type operator struct {
	name                           string
	isCustom                       bool
	inputs, outputs, intermediates []*operand // nil where one is left out
	options                        table
}

type signature struct {
	name            string
	subgraph        *subgraph
	inputs, outputs []namedOperand
}

type namedOperand struct {
	name string
	*operand
}

// element returns the item that a table refers to by its index.
func element[T any](t table, items []T, index int, what string) T {
	if index < 0 || index >= len(items) {
		t.failf("%s refers to %s %d, and there are %d", t.name, what, index, len(items))
	}
	return items[index]
}

func decodeModel(f *file) *model {
	root, m := f.tableAt(0, "Model"), &model{}
	if version := root.int(0); version != schemaVersion {
		f.failf("%w", frontend.Unsupportedf("the model has version %d of the schema, not %d", version, schemaVersion))
	}
	codes := children(root, 1, "operator_codes", "OperatorCode", decodeOperatorCode)
	buffers := children(root, 4, "buffers", "Buffer", decodeBuffer)
	m.subgraphs = children(root, 2, "subgraphs", "SubGraph", func(t table) *subgraph { return decodeSubgraph(t, codes, buffers) })
	if len(m.subgraphs) == 0 {
		f.failf("the model has no subgraphs")
	}
	m.signatures = children(root, 7, "signature_defs", "SignatureDef", func(t table) signature {
		g := element(t, m.subgraphs, t.int(4), "subgraph")
		port := func(t table) namedOperand {
			return namedOperand{t.text(0, "name"), element(t, g.tensors, t.int(1), "tensor")}
		}
		return signature{t.text(2, "signature_key"), g, children(t, 0, "inputs", "TensorMap", port), children(t, 1, "outputs", "TensorMap", port)}
	})
	return m
}

func decodeOperatorCode(t table) operator {
	// Codes outgrew their first field, a byte.
	switch code := max(t.enum(0), t.int(3)); {
	case code >= len(builtinNames):
		return operator{name: fmt.Sprintf("builtin operator %d", code)}
	case builtinNames[code] == "CUSTOM":
		return operator{name: t.text(1, "custom_code"), isCustom: true}
	default:
		return operator{name: builtinNames[code]}
	}
}

func decodeBuffer(t table) []byte {
	// A large model's data follows the flatbuffer. An offset of 1 is the writer's placeholder.
	if offset := t.long(1); offset != 0 && offset != 1 {
		return t.span(offset, t.long(2), "Buffer.offset")
	}
	_, data := t.vector(0, "data", 1)
	return data
}

func decodeSubgraph(t table, codes []operator, buffers [][]byte) *subgraph {
	g := &subgraph{tensors: children(t, 0, "tensors", "Tensor", func(t table) *operand { return decodeTensor(t, buffers) })}
	operands := func(t table, slot int, name string) (all []*operand) {
		for _, index := range t.ints(slot, name) {
			if index == absent {
				all = append(all, nil)
			} else {
				all = append(all, element(t, g.tensors, index, "tensor"))
			}
		}
		return all
	}
	for _, x := range g.tensors {
		if x.blocks != nil {
			x.blocks.tensors = g.tensors
		}
	}
	present := func(all []*operand) []*operand {
		return slices.DeleteFunc(all, func(x *operand) bool { return x == nil })
	}
	g.inputs, g.outputs = present(operands(t, 1, "inputs")), present(operands(t, 2, "outputs"))
	g.operators = children(t, 3, "operators", "Operator", func(t table) *operator {
		op := element(t, codes, t.int(0), "operator code")
		op.inputs, op.outputs, op.intermediates = operands(t, 1, "inputs"), operands(t, 2, "outputs"), operands(t, 8, "intermediates")
		if op.options = t.child(4, "the options of "+op.name); t.field(12) != 0 {
			op.options = t.child(12, "the options of "+op.name)
		}
		return &op
	})
	return g
}

func decodeTensor(t table, buffers [][]byte) *operand {
	x := &operand{
		name: t.text(3, "name"), kind: elementKind(t.enum(1)), shape: t.ints(0, "shape"), signature: t.ints(7, "shape_signature"),
		isRanked: t.flag(8), isVariable: t.flag(5), isExternal: t.int(10) != 0, sparsity: t.child(6, "SparsityParameters"),
		quantization: decodeQuantization(t.child(4, "QuantizationParameters")),
	}
	if len(x.signature) != len(x.shape) {
		x.signature = x.shape
	}
	if index := t.int(2); index != 0 {
		x.data = element(t, buffers, index, "buffer")
	}
	return x
}

// quantization says that a code q stands for (q - zero) * scale.
type quantization struct {
	scales []float32 // one, or one for each index along the axis
	zeros  []int64
	axis   int
	blocks *blocks
	isOdd  bool // it is of a kind that we do not read
}

// blocks share a scale among neighbours along the last axis.
type blocks struct {
	size, scales, zeros int
	tensors             []*operand // which scales and zeros index
}

func decodeQuantization(t table) quantization {
	const plain, blockwise = 0, 2
	q := quantization{scales: t.floats(2, "scale"), zeros: list(t, 3, "zero_point", 8, flatbuffers.GetInt64), axis: t.int(6)}
	if len(q.scales) == 1 && q.scales[0] == 0 { // how some writers say that there is none
		q.scales = nil
	}
	details := t.child(5, "QuantizationDetails")
	if t.enum(4) == blockwise && len(details.ints(3, "block_shape")) == 0 {
		q.blocks = &blocks{scales: details.int(0), zeros: details.int(1), size: details.int(2)}
	} else {
		q.isOdd = t.enum(4) != plain
	}
	return q
}
