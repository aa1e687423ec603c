// Package sanitize adds checks to scheduled kernels. A check is ordinary kernel
// IR, and its state lies in ordinary temporaries and scratch, so neither the
// emitters nor the runtime know of it. A check that fails ends the call with a
// message that the module holds.
//
// Imports: tensor, internal/dim, internal/fuse, internal/kernel, internal/schedule, internal/target.
package sanitize
