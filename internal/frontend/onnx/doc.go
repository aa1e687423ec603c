// Package onnx reads ONNX models into the graph IR. docs/onnx.md says what it supports.
//
// A model passes through these files:
//
//   - wire.go, proto.go, tensor.go, subbyte.go and value.go decode the protocol buffers
//     by hand, so that weights stay where they are in the file's memory.
//   - order.go, defaults.go and signature.go sort and check the graph, and describe it.
//   - import.go, boundary.go, scope.go and function.go walk it. A name stands for
//     an item (item.go): a tensor, a sequence (sequence.go), or an optional one.
//   - Each op_*.go is a family of operators with its table, and operators.go joins the
//     tables. An operator reads its node through node.go, attributes.go and lists.go,
//     and leaves the arithmetic to package nn.
//
// Imports: tensor, internal/dim, internal/frontend, internal/graph, internal/nn.
package onnx
