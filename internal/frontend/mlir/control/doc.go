// Package control is MLIR's scf and cf dialects. Package lower turns the jumps of cf into branches and loops.
//
// Imports: tensor, internal/frontend/mlir/builtin, internal/frontend/mlir/lower, internal/frontend/mlir/syntax,
// internal/frontend/mlir/tensorops, internal/graph.
package control
