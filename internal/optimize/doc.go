// Package optimize rewrites graph IR into graph IR that runs faster: it chooses
// layouts, packs the operands of products and folds constants.
//
// Imports: tensor, internal/dim, internal/graph, internal/minifloat, internal/target.
package optimize
