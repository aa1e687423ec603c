// Package arith is MLIR's arith and math dialects, on scalars and tensors alike.
//
// Their integers have no sign: each op says how it reads them. They are held
// in the signed types, with index as i64 and i1 as bool.
//
// Imports: tensor, internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph, internal/nn.
package arith
