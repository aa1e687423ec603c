// Package nn builds the composite operators of neural networks from the
// primitives of the graph IR, once for all front ends. It knows no model
// format: front ends resolve negative axes, defaults and versions first.
//
// The forms are plain, since views are free and layouts are chosen later.
// Composites and sums over f16 and bf16 compute in f32. Operands that do not
// fit together unwind to the nearest [graph.Catch].
//
// Start with builder.go, broadcast.go and shape.go, whose helpers all the rest
// use. Each other file is one family of operators.
//
// Imports: tensor, internal/dim, internal/graph, internal/minifloat.
package nn
