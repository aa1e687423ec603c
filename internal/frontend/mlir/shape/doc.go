// Package shape is MLIR's shape dialect, which comes with dynamic StableHLO. A shape is a vector
// of i64 and a size a scalar. A constraint is required where it stands, so a witness holds nothing.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/lower,
// internal/frontend/mlir/syntax, internal/graph, internal/nn.
package shape
