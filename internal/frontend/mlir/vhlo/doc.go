// Package vhlo reads StableHLO's portable artifacts, which are MLIR bytecode in the versioned
// dialect VHLO, and the files of jax.export that hold one. It gives the ops that the
// program's StableHLO text would, so it knows how each op is stored but not what it means.
//
// Imports: tensor, internal/frontend/mlir/bytecode, internal/frontend/mlir/syntax, internal/graph.
package vhlo
