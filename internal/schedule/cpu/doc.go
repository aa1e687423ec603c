// Package cpu turns a dispatch into a kernel for a processor with vector
// registers and caches. It reads a description of the machine, never its name.
//
// A workgroup is a block of rows and, for a lone stage, of columns. Blocks
// depend on sizes alone, so results do not depend on the number of threads.
//
// Imports: tensor, internal/dim, internal/fuse, internal/graph, internal/kernel, internal/kernel/vmath,
// internal/schedule, internal/schedule/element, internal/target.
package cpu
