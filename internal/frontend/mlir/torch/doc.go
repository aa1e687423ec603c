// Package torch reads the Torch dialect, as iree-turbine exports it: PyTorch's ATen operators on value tensors, and the
// numbers and lists that go with them.
//
// Start with torch.go and call.go. Each other file is one family of operators, with a table at its top.
//
// Imports: tensor, internal/dim, internal/frontend/mlir/lower, internal/frontend/mlir/syntax, internal/graph, internal/nn.
package torch
