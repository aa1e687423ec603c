// Package compiler turns ONNX, MLIR and TFLite models into modules of machine code,
// which package eyrie runs.
//
//	mod, err := compiler.CompileFile(ctx, "model.onnx")
//
// A model's format is told from its content. Sizes that the model leaves
// dynamic stay so, and one module serves them all. Models are untrusted: a bad
// one gives an error. One that is valid but uses what Eyrie lacks gives an error
// that lists all such nodes and wraps [errors.ErrUnsupported].
//
// Compiles may run at the same time. With one version of Eyrie, the same model
// and options give the same module, byte for byte, on machines that can run the
// same target. A machine that cannot run it folds constants with vmvx, so the
// last bits of the weights may differ.
//
// Imports: eyrie, hal/executable, internal/formats, internal/frontend, internal/frontend/onnx, internal/graph,
// internal/module, internal/optimize, internal/pipeline, internal/plan, internal/reference, internal/sanitize,
// internal/state, tensor.
package compiler
