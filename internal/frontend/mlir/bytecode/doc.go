// Package bytecode reads the container of MLIR bytecode, in versions 0 to 6. It
// knows no dialect: attributes, types and properties stay encoded, and a
// [Reader] gives a dialect the means to decode them.
//
// On a damaged file, everything here unwinds to [graph.Catch].
//
// Imports: internal/graph.
package bytecode
