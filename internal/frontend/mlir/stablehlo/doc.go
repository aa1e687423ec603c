// Package stablehlo is the StableHLO dialect, as its specification defines it, and its client dialect CHLO.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/builtin,
// internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph,
// internal/nn.
package stablehlo
