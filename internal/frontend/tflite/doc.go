// Package tflite reads LiteRT's flatbuffers, the .tflite files, as graph IR.
//
// flatbuffer.go and schema.go decode a file, import.go walks its subgraphs, and each
// op_*.go is a family of operators. Quantised operators round as LiteRT's
// reference kernels do: requantize.go has what they share.
//
// Imports: tensor, internal/dim, internal/frontend, internal/graph, internal/nn.
package tflite
