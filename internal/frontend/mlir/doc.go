// Package mlir imports MLIR. Package syntax parses text and package vhlo bytecode, package lower walks
// the result, and each dialect's package is a table with a row for each op.
//
// Imports: internal/frontend, internal/frontend/mlir/affine, internal/frontend/mlir/arith,
// internal/frontend/mlir/builtin, internal/frontend/mlir/check, internal/frontend/mlir/complexes,
// internal/frontend/mlir/control, internal/frontend/mlir/flow, internal/frontend/mlir/linalg,
// internal/frontend/mlir/linalgext, internal/frontend/mlir/lower, internal/frontend/mlir/shape,
// internal/frontend/mlir/stablehlo, internal/frontend/mlir/tensorops, internal/frontend/mlir/torch,
// internal/frontend/mlir/tosa, internal/frontend/mlir/util, internal/frontend/mlir/vhlo, internal/graph.
package mlir
