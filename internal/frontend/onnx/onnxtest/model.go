package onnxtest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/eyrie-ml/eyrie/tensor"
)

// Model is a model being written. Its methods return it, so that calls chain.
type Model struct {
	opset     int
	graph     []byte
	functions []byte
}

// Attrs are a node's attributes. A value is an int, a float64, a string, a slice of
// one of those, a *tensor.Tensor, a *Model for its graph, or a tensor.DType for its ONNX code.
type Attrs map[string]any

// New starts a model that uses the given version of the standard operators.
func New(opset int) *Model { return &Model{opset: opset} }

// Bytes returns the model's file.
func (m *Model) Bytes() []byte {
	const irVersion = 10
	return slices.Concat(Integer(1, irVersion), Message(7, m.graph), Message(8, Integer(2, m.opset)), m.functions)
}

// Raw adds a field to the GraphProto, from the encoded fields of its message.
func (m *Model) Raw(number protowire.Number, fields ...[]byte) *Model {
	m.graph = append(m.graph, Message(number, fields...)...)
	return m
}

// Input adds an input. A size is an int, a name, or nil if it is dynamic but unnamed.
func (m *Model) Input(name string, dtype tensor.DType, sizes ...any) *Model {
	return m.Raw(11, valueInfo(name, dtype, sizes))
}

// Untyped adds inputs with no declared type, as a subgraph may have.
func (m *Model) Untyped(names ...string) *Model {
	for _, name := range names {
		m.Raw(11, Text(1, name))
	}
	return m
}

// TypedOutput adds an output, with sizes as for Input.
func (m *Model) TypedOutput(name string, dtype tensor.DType, sizes ...any) *Model {
	return m.Raw(12, valueInfo(name, dtype, sizes))
}

// A Reference is an attribute that stands for a float attribute of the function that it is in.
type Reference string

// Function defines an operator by the nodes of body. The arguments are as for Node.
func (m *Model) Function(operator, inputs, outputs string, defaults Attrs, body *Model) *Model {
	domain, name, _ := strings.Cut(operator, ".")
	fields := [][]byte{Text(1, name), names(4, inputs), names(5, outputs), Message(9, Integer(2, body.opset)), Text(10, domain), attributes(11, defaults)}
	for nodes := body.graph; len(nodes) > 0; {
		node, length := protowire.ConsumeBytes(nodes[1:])
		fields, nodes = append(fields, Message(7, node)), nodes[1+length:]
	}
	m.functions = append(m.functions, Message(25, fields...)...)
	return m
}

// Hint declares the type of a computed value, with sizes as for Input.
func (m *Model) Hint(name string, dtype tensor.DType, sizes ...any) *Model {
	return m.Raw(13, valueInfo(name, dtype, sizes))
}

// Output adds outputs, with no declared type.
func (m *Model) Output(names ...string) *Model {
	for _, name := range names {
		m.Raw(12, Text(1, name))
	}
	return m
}

// Constant adds an initializer.
func (m *Model) Constant(name string, t *tensor.Tensor) *Model {
	return m.Raw(5, Text(8, name), Tensor(t))
}

// External adds an initializer whose data is in another file, at the place that
// the keys location, offset and length give.
func (m *Model) External(name string, dtype tensor.DType, shape []int, place map[string]string) *Model {
	fields := [][]byte{Text(8, name), TensorType(dtype, shape...), Integer(14, 1)}
	for _, key := range slices.Sorted(maps.Keys(place)) {
		fields = append(fields, Message(13, Text(1, key), Text(2, place[key])))
	}
	return m.Raw(5, fields...)
}

// Node adds a node that has no name. Inputs and outputs are names with spaces
// between, where _ leaves one out. The operator may start with a domain and a dot.
func (m *Model) Node(operator, inputs, outputs string, attrs Attrs) *Model {
	return m.NamedNode("", operator, inputs, outputs, attrs)
}

// NamedNode is Node with a name.
func (m *Model) NamedNode(name, operator, inputs, outputs string, attrs Attrs) *Model {
	dot := strings.LastIndex(operator, ".")
	fields := [][]byte{names(1, inputs), names(2, outputs), Text(3, name), Text(4, operator[dot+1:]), Text(7, operator[:max(dot, 0)])}
	return m.Raw(1, append(fields, attributes(5, attrs))...)
}

func attributes(number protowire.Number, attrs Attrs) (fields []byte) {
	for _, key := range slices.Sorted(maps.Keys(attrs)) {
		kind, value := attribute(attrs[key])
		fields = append(fields, Message(number, Text(1, key), value, Integer(20, kind))...)
	}
	return fields
}

func names(number protowire.Number, list string) (fields []byte) {
	for name := range strings.FieldsSeq(list) {
		if name == "_" {
			name = ""
		}
		fields = append(fields, Text(number, name)...)
	}
	return fields
}

func attribute(value any) (kind int, fields []byte) {
	switch value := value.(type) {
	case float64:
		return 1, Floats(2, value)
	case int:
		return 2, Integer(3, value)
	case tensor.DType:
		return 2, Integer(3, dataTypes[value])
	case string:
		return 3, Text(4, value)
	case *tensor.Tensor:
		return 4, Message(5, Tensor(value))
	case []float64:
		return 6, Floats(7, value...)
	case []int:
		return 7, Integer(8, value...)
	case []string:
		for _, text := range value {
			fields = append(fields, Text(9, text)...)
		}
		return 8, fields
	case Reference:
		return 1, Text(21, string(value))
	case *Model:
		return 5, Message(6, value.graph)
	}
	panic(fmt.Sprintf("onnxtest: a %T is not an attribute", value))
}

func valueInfo(name string, dtype tensor.DType, sizes []any) []byte {
	var shape []byte
	for _, size := range sizes {
		var dimension []byte
		if n, fixed := size.(int); fixed {
			dimension = Integer(1, n)
		} else if size != nil {
			dimension = Text(2, size.(string))
		}
		shape = append(shape, Message(1, dimension)...)
	}
	return slices.Concat(Text(1, name), Message(2, Message(1, Integer(1, dataTypes[dtype]), Message(2, shape))))
}

var dataTypes = map[tensor.DType]int{
	tensor.F32: 1, tensor.U8: 2, tensor.I8: 3, tensor.U16: 4, tensor.I16: 5, tensor.I32: 6, tensor.I64: 7,
	tensor.Bool: 9, tensor.F16: 10, tensor.F64: 11, tensor.U32: 12, tensor.U64: 13, tensor.BF16: 16,
	tensor.F8E4M3FN: 17, tensor.F8E4M3FNUZ: 18, tensor.F8E5M2: 19, tensor.F8E5M2FNUZ: 20, tensor.U4: 21, tensor.I4: 22,
	tensor.F4E2M1: 23, tensor.F8E8M0: 24, tensor.U2: 25, tensor.I2: 26, tensor.F6E2M3: 27, tensor.F6E3M2: 28,
}

// Tensor returns a TensorProto, as in a .pb file.
func Tensor(t *tensor.Tensor) []byte {
	data := t.Bytes()
	if bits := t.DType().Bits(); bits < 8 { // they are stored with no gaps
		data = make([]byte, (t.Len()*bits+7)/8)
		for i := range t.Len() * bits {
			data[i/8] |= byte(t.Bits(i/bits)>>(i%bits)&1) << (i % 8)
		}
	}
	return slices.Concat(TensorType(t.DType(), t.Shape()...), Message(9, data))
}

// TensorType returns the fields of a TensorProto that come before its data.
func TensorType(dtype tensor.DType, shape ...int) []byte {
	return slices.Concat(Integer(1, shape...), Integer(2, dataTypes[dtype]))
}

// Message encodes a field that holds bytes, or the given fields.
func Message(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
}

// Text encodes a field that holds a string.
func Text(number protowire.Number, text string) []byte { return Message(number, []byte(text)) }

// Integer encodes a field once for each value.
func Integer(number protowire.Number, values ...int) (fields []byte) {
	for _, v := range values {
		fields = protowire.AppendVarint(protowire.AppendTag(fields, number, protowire.VarintType), uint64(v))
	}
	return fields
}

// Floats encodes a field once for each value, as a float32.
func Floats(number protowire.Number, values ...float64) (fields []byte) {
	for _, v := range values {
		fields = protowire.AppendFixed32(protowire.AppendTag(fields, number, protowire.Fixed32Type), math.Float32bits(float32(v)))
	}
	return fields
}
