// Package complexes is MLIR's complex dialect. Most of its ops are StableHLO's by other names, and need that dialect beside them.
//
// Imports: tensor, internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph.
package complexes
