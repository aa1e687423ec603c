package eyrie

import (
	"cmp"

	"github.com/eyrie-ml/eyrie/internal/vm"
)

// A State is what a session's modules keep from call to call: mutable globals, the tensors
// that were compiled as state, such as a decoder's caches, and the position in a stream of random
// numbers. Calls that use one State take turns; those on different States run at once. A
// call makes all of its changes or none: one that fails or is cancelled leaves
// its State as it was.
//
// The zero State holds nothing and belongs to no session.
type State struct{ globals *vm.State }

// State returns the state that the session's calls use.
func (s *Session) State() *State { return s.state }

// NewState returns a state for [Session.WithState] that no call has changed.
func (s *Session) NewState() *State { return &State{s.instance.NewState()} }

// WithState returns a view of the session whose calls use state, which must come
// from the same session: with any other, or nil, they fail. Closing the view
// closes the session.
func (s *Session) WithState(state *State) *Session {
	return &Session{s.instance, s.function, cmp.Or(state, &State{})}
}

// Reset makes the state like a new one.
func (s *State) Reset() {
	if s != nil && s.globals != nil {
		s.globals.Reset()
	}
}
