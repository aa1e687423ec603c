// Package flow is the ops of IREE's flow, iree_tensor_ext and hal dialects that programs use as input.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/builtin, internal/frontend/mlir/lower,
// internal/frontend/mlir/stablehlo, internal/frontend/mlir/syntax, internal/frontend/mlir/tensorops, internal/graph.
package flow
