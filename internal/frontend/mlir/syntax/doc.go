// Package syntax parses MLIR text into generic operations. It knows no dialect:
// the caller supplies a [Form] for each op that has a custom syntax, and an op
// without one is skipped as far as the next, so that all can be reported.
//
// Names of values and symbols are left unresolved, and the bodies of dense
// literals and of dialects' attributes and types stay text until asked for.
//
// Imports: tensor, internal/graph, internal/minifloat.
package syntax
