package module

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/mem"
)

// maxMoved is the most bytes of constants that are copied just to put them on huge pages.
// For a moment they then take twice their size, which a larger model may not have.
const maxMoved = 1 << 30

// Placed returns the module with its constants where kernels want them: aligned,
// and up to maxMoved on huge pages. That is m itself if it was read
// or placed before, and otherwise a copy.
func (m *Module) Placed() (*Module, error) { return m.placedWithin(maxMoved) }

func (m *Module) placedWithin(limit int64) (*Module, error) {
	if m.backing != nil {
		return m, nil
	}
	var size int64
	var moved []int
	for i, c := range m.Constants {
		if room := int64(mem.AlignUp(len(c), abi.Alignment)); size+room <= limit || mem.Address(c)%abi.Alignment != 0 {
			size, moved = size+room, append(moved, i)
		}
	}
	backing, err := mem.Alloc(size)
	if err != nil {
		return nil, err
	}
	placed := *m
	placed.backing, placed.Constants = backing, slices.Clone(m.Constants)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	free := backing.Bytes()
	for _, i := range moved {
		c := m.Constants[i]
		placed.Constants[i], free = free[:len(c):len(c)], free[mem.AlignUp(len(c), abi.Alignment):]
		group.Go(func() error {
			copy(placed.Constants[i], c)
			return nil
		})
	}
	return &placed, group.Wait()
}
