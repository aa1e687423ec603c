// Package fuse decides what runs together, and where each tensor lives.
//
// A stage is one loop nest: at most one root (such as a product or a
// reduction) with the elementwise work before and after it. Views have become index
// arithmetic, and pads, concatenations and results have become the places that
// stages write to. A dispatch is a chain of stages that share their leading
// axes, the rows, so that a worker takes a block of rows through all of them
// and keeps what lies between in its own scratch. Softmax, the norms, attention
// and depthwise-then-pointwise convolution are all such chains. Patches and
// stacks are two other ways for stages to share a dispatch.
//
// Tile sizes and instructions are chosen later. Every dot must be packed.
//
// Imports: tensor, internal/dim, internal/graph, internal/target.
package fuse
