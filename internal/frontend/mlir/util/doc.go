// Package util is the ops of IREE's util dialect that programs use as input, and those of ml_program: functions and globals.
//
// Imports: tensor, internal/frontend/mlir/builtin, internal/frontend/mlir/lower,
// internal/frontend/mlir/syntax, internal/graph.
package util
