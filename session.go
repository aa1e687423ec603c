package eyrie

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/hal/local"
	"github.com/eyrie-ml/eyrie/internal/vm"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Values are tensors by name.
type Values map[string]*tensor.Tensor

// A Session runs a function of a module on a device. It is safe for concurrent
// use, and uses no CPU while idle.
//
// Each call under way has its own working memory, which is kept for later calls.
// A few seconds after a burst, only enough for GOMAXPROCS calls is left. Memory
// that a hundred calls in a row find far too large is replaced.
type Session struct {
	instance *vm.Instance
	function *vm.Function
	state    *State
}

// NewSession makes a module ready to run. If the module has no code that the
// device can run, the error is an [ErrNoCode] that says how to recompile it.
// An [ErrMissingImport] lists every import that the options do not supply.
func NewSession(mod *Module, opts ...Option) (*Session, error) {
	var o options
	for _, apply := range opts {
		apply(&o)
	}
	defs, err := place(append([]*Module{mod}, o.modules...))
	if err != nil {
		return nil, err
	}
	device, err := hal.Open(cmp.Or(o.device, local.Task), hal.Options{Threads: o.threads, GuardPages: o.guarded})
	if err != nil {
		return nil, err
	}
	instance, err := vm.New(defs[0], device, vm.Options{Modules: defs[1:], GoFuncs: o.imports, Profiling: o.profiling})
	if err != nil {
		return nil, err
	}
	function, err := instance.Function(o.function)
	if err != nil {
		return nil, errors.Join(err, instance.Close())
	}
	s := &Session{instance: instance, function: function}
	s.state = s.NewState()
	return s, nil
}

// Signature returns the signature of the function that the session runs.
func (s *Session) Signature() Signature { return signatureOf(s.function.Definition()) }

// Run calls the function and returns new tensors. It does not change the inputs
// or keep them. If ctx ends first, Run stops promptly and returns its error.
func (s *Session) Run(ctx context.Context, inputs Values) (Values, error) {
	ordered, err := s.function.Order(inputs)
	if err != nil {
		return nil, err
	}
	outputs := make([]*tensor.Tensor, len(s.function.Definition().Outputs))
	if err := s.RunInto(ctx, ordered, outputs); err != nil {
		return nil, err
	}
	named := make(Values, len(outputs))
	for i, p := range s.function.Definition().Outputs {
		named[p.Name] = outputs[i]
	}
	return named, nil
}

// RunInto is like [Session.Run], but takes the tensors in the order of the
// signature and writes into outputs. These must have the types and shapes that
// [Session.NewOutputs] gives, and share no memory with the inputs or each other.
// A nil entry gets a new tensor, which is stored in outputs. After an error the
// outputs' contents are undefined.
//
// Otherwise it allocates nothing for input shapes that the session has lately
// seen, unless the function calls imports, keeps state, stacks the results of a loop
// or has complex inputs or outputs.
func (s *Session) RunInto(ctx context.Context, inputs, outputs []*tensor.Tensor) error {
	if hasComplex(s.function.Definition()) {
		return s.runComplex(ctx, inputs, outputs)
	}
	return s.function.Call(ctx, s.state.globals, inputs, outputs)
}

// NewOutputs allocates the outputs that [Session.RunInto] needs for inputs of these shapes.
// In a function that calls imports, branches, loops, keeps state or takes sizes
// from data, it leaves nil an output that has a named size.
// RunInto fills such an entry, so set it to nil again before the next call.
func (s *Session) NewOutputs(inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if hasComplex(s.function.Definition()) {
		return s.newComplexOutputs(inputs)
	}
	return s.function.NewOutputs(inputs)
}

// Function returns a view of the session that runs another function of the
// module. The two share their device and state, and closing one closes both.
func (s *Session) Function(name string) (*Session, error) {
	function, err := s.instance.Function(name)
	if err != nil {
		return nil, err
	}
	return &Session{s.instance, function, s.state}, nil
}

// Close waits for the calls under way and releases the session's memory. Later
// calls return [ErrClosed]. Closing again does nothing.
func (s *Session) Close() error { return s.instance.Close() }

// A DispatchProfile is the totals for one step of a function, over all calls that succeeded.
type DispatchProfile struct {
	Name  string   // the kind of work, such as "matmul"
	Nodes []string // the model's nodes that it computes
	Calls int64
	Time  time.Duration
	Flops int64
}

// Profile returns the totals of the dispatches that have run, in program order.
// It is empty without [WithProfiling].
func (s *Session) Profile() []DispatchProfile {
	return convert(s.function.Profile(), func(t vm.Timing) DispatchProfile { return DispatchProfile(t) })
}

// ResetProfile sets the totals to zero, for instance after warming up.
func (s *Session) ResetProfile() { s.function.ResetProfile() }
