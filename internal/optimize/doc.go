// Package optimize rewrites graph IR into graph IR that runs faster: it chooses
// layouts and the form of each product, packs their operands and folds constants.
//
// Imports: tensor, internal/dim, internal/graph, internal/minifloat, internal/target.
package optimize
