// Eyrie compiles machine-learning models to machine code and runs them.
//
// Usage:
//
//	eyrie compile MODEL -o OUT    compile a model to a module file
//	eyrie run FILE                run a model or module once
//	eyrie bench FILE              time it
//	eyrie check PATH...           run self-checking programs and ONNX test folders
//	eyrie test SUITE.toml|MODEL   run tests over a matrix of targets
//	eyrie inspect FILE            show its signatures, operators and sizes
//	eyrie devices                 list the devices on this machine
//
// "eyrie help COMMAND" lists the flags, and IREE's spellings of them work too. The exit
// status is 0 for success, 1 for a bad model or input or a failed check, and 2 for bad usage.
//
// Imports: compiler, eyrie, hal, internal/atomicfile, internal/bench, internal/check, internal/cpu, internal/crosscheck,
// internal/formats, internal/frontend, internal/graph, internal/module, internal/optimize, internal/pipeline,
// internal/reference, internal/result, internal/sanitize, internal/suite, internal/testgen, internal/values,
// internal/vm, tensor.
package main
