package local

import (
	"runtime"
	"time"
)

const (
	// clockInterval is how much estimated work passes between looks at the clock.
	clockInterval = 64 * time.Microsecond
	// A turn is how long a thread works between yields.
	shortestTurn = 150 * time.Microsecond
	longestTurn  = 20 * time.Millisecond
	// emptyYield is the most that a yield takes if nobody else runs, unless the machine is slow.
	emptyYield = time.Microsecond
)

// A courtesy lets timers, the garbage collector and other goroutines run while
// kernels fill every processor. Left alone, Go would make them wait 10 ms or
// more for each turn.
type courtesy struct {
	unclocked time.Duration
	nextYield time.Duration
}

// spend comes before a kernel call of about this cost.
func (c *courtesy) spend(cost time.Duration) {
	if c.unclocked += cost; c.unclocked >= clockInterval {
		c.unclocked = 0
		c.yieldIfDue()
	}
}

func (c *courtesy) yieldIfDue() {
	if !workers.full() { // A yield would only wake an idle processor.
		return
	}
	before := now()
	if before < c.nextYield {
		return
	}
	after := yieldWhileWanted(before)
	// Working for as long as the others did keeps a fair share beside busy goroutines.
	c.nextYield = after + min(max(after-before, shortestTurn), longestTurn)
}

// yieldWhileWanted lends the processor for up to a turn, and returns the time at which it came back.
// The collector yields after each span that it sweeps, so single yields would give it one span a turn.
func yieldWhileWanted(began time.Duration) time.Duration {
	for before := began; ; {
		runtime.Gosched()
		after := now()
		if wasEmpty(after-before, &quickestYield) || after-began > shortestTurn {
			return after
		}
		before = after
	}
}

var quickestYield fastest

// wasEmpty reports whether nobody ran during a yield. Where all yields are slow, as with a
// slow clock, a fixed limit would have a thread yield for half its time.
func wasEmpty(took time.Duration, quickest *fastest) bool {
	quickest.note(took)
	return took < max(emptyYield, 2*quickest.time())
}

var epoch = time.Now()

// now reads only the monotonic clock, which is half the cost of time.Now.
func now() time.Duration { return time.Since(epoch) }
