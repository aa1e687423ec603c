// Package eyrie runs compiled machine-learning models, in pure Go.
//
// A [Module] is a compiled model. It comes from a file ([Open]), from embedded
// bytes ([Load]) or from package compiler, which this package does not import,
// so a program that only runs modules stays small. A [Session] runs a module,
// for any number of goroutines at once:
//
//	mod, err := eyrie.Open("model.eyrie")
//	...
//	sess, err := eyrie.NewSession(mod)
//	...
//	defer sess.Close()
//	out, err := sess.Run(ctx, eyrie.Values{"input_ids": ids})
//
// [Session.RunInto] binds by position and for most models allocates nothing once warm. A module
// may keep a [State] from call to call, and call functions of other modules ([WithModules])
// and of the program ([WithImport]).
//
// # Trust and limits
//
// Inputs are untrusted: a wrong one gives an [ErrBadInput], and the session still works.
// A module holds machine code, so trust it as you would a program. Its checksums
// catch damage, not malice.
//
// A call is refused if its outputs and temporary values would take more than the
// machine's memory (on systems other than Linux, 64 GiB). [Session.Run] allocates
// outputs of up to [tensor.MaxBytes] each.
//
// Imports: hal, hal/local, tensor, internal/host, internal/module, internal/vm.
package eyrie
