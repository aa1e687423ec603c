// Package tensorops is MLIR's tensor dialect.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/arith, internal/frontend/mlir/builtin,
// internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph, internal/nn.
package tensorops
