// Package formats is the table of front ends, which it tells apart by a model's content.
//
// Imports: internal/frontend, internal/frontend/mlir, internal/frontend/onnx, internal/frontend/tflite, internal/graph, internal/module.
package formats
