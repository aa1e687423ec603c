// Package linalgext is IREE's iree_linalg_ext dialect.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/affine, internal/frontend/mlir/builtin,
// internal/frontend/mlir/linalg, internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph,
// internal/nn.
package linalgext
