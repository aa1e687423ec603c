// Package affine is MLIR's affine maps, and the ops that compute indices with them.
//
// Imports: tensor, internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph.
package affine
