// Package check finds and runs self-checking programs and ONNX test folders.
// Each test is compiled by itself and gets a session of its own, so that
// neither what it lacks nor the state that it leaves bears on another.
//
// Imports: compiler, eyrie, internal/frontend/mlir/check, internal/frontend/onnx, internal/host,
// internal/module, internal/result, internal/testgen, internal/values, tensor.
package check
