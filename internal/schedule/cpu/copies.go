package cpu

import "github.com/eyrie-ml/eyrie/internal/fuse"

// passedOnBytes is what a workgroup copies of a tensor that its stage passes on.
const passedOnBytes = 16 << 10

// passesOn reports whether a stage only copies an input to an output, as a decoder does with its caches.
// Neither is likely to be in a core's own caches, so memory sets the pace.
func passesOn(s *fuse.Stage) bool {
	if s.Root != nil || len(s.Stores) != 1 {
		return false
	}
	store := s.Stores[0]
	return store.Value.Kind == fuse.Load && store.Value.From.Buffer.Storage == fuse.Input && store.To.Buffer.Storage == fuse.Output
}
