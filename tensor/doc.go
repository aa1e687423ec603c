// Package tensor holds the values that models take and return: dense,
// row-major arrays of one element type over ordinary Go memory.
//
// [FromSlice] wraps a slice without copying it and [Data] gives it back.
// Tensors are garbage collected and need no closing. Any number of goroutines
// may read a tensor while none writes to it.
//
// The [StorageDTypes], such as 8-bit floats and 4-bit integers, take a byte for
// each element and have no Go type: see [DType.IsStorage].
//
// [Parse] and [Tensor.Literal] read and write tensors as text, and [Compare]
// checks one against another. NumPy files are in the subpackage npy.
//
// Imports: internal/minifloat.
package tensor
