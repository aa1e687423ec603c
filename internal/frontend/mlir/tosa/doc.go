// Package tosa reads the TOSA dialect: version 1.0 of the specification, and the shape ops of 1.1.
//
// TOSA states all its scaling in operands, so a quantised element type stands only for its codes.
//
// Imports: tensor, internal/dim, internal/graph, internal/nn, internal/frontend/mlir/builtin,
// internal/frontend/mlir/lower, internal/frontend/mlir/syntax.
package tosa
