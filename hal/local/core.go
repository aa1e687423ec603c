package local

import (
	"sync/atomic"
	"time"
)

// longWait is when a spinning thread starts to ask whether it is in the way.
const longWait = 50 * time.Microsecond

// whereabouts holds the core on which each seat last had a long wait, or 0.
//
// Beside a busy process, the system may put two of a team's threads on one core. One that
// spins there keeps the other from ending the wait. Yielding at every long wait
// would mend that too, but elsewhere it gives the team's turns to the busy process.
type whereabouts [maxThreads]atomic.Uint32

// meets notes a seat's core, and reports whether another of the first seats was seen there.
func (w *whereabouts) meets(seat, seats int, core uint32) bool {
	if w[seat].Load() != core {
		w[seat].Store(core)
	}
	for other := range seats {
		if other != seat && core != 0 && w[other].Load() == core {
			return true
		}
	}
	return false
}

// makeWay is for a seat that has spun for this long.
func (t *team) makeWay(seat int, waited time.Duration) {
	if waited > longWait && t.cores.meets(seat, int(t.width.Load()), currentCore()) {
		yieldCore()
	}
}
