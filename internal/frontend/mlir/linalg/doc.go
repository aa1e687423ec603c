// Package linalg is MLIR's linalg dialect on tensors. A named op is a generic one whose
// maps and body come from a table. Package nn finds the dots and reductions in a body.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/affine, internal/frontend/mlir/builtin,
// internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph, internal/nn.
package linalg
