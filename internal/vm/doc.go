// Package vm runs a module's host programs on a device.
//
// What a host program does depends only on the sizes of its inputs. The VM
// therefore interprets it once for each set of sizes, into a plan: the shapes
// of the outputs, the size of the arena, and its commands. A warm call
// checks its tensors, binds them and replays the plan.
//
// A function that calls imports, branches, loops, reads sizes back or has state slots is
// a driver. It is interpreted in every call, and runs functions of the first kind between those steps.
//
// Imports: hal, tensor, internal/abi, internal/cpu, internal/freelist, internal/host, internal/mem, internal/module, internal/vmvx.
package vm
