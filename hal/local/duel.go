package local

import (
	"sync/atomic"
	"time"
)

const (
	// longestDuel is the longest run that may be faster alone.
	longestDuel = 250 * time.Microsecond
	// Of each duelPeriod runs, the first settlingRuns let the workers arrive, and then each side has trialRuns.
	duelPeriod   = 2048
	settlingRuns = 24
)

// A duel finds out whether short runs are faster with workers or alone. No estimate can tell: moving
// data between cores that share no cache may cost more than the work, and the system moves threads.
type duel struct {
	runs            atomic.Int64
	together, alone fastest
	aloneWon        atomic.Bool
}

// next returns whether a run should have workers, and where its time goes, if anywhere.
func (d *duel) next() (together bool, record *fastest) {
	switch n := (d.runs.Add(1)-1)%duelPeriod - settlingRuns; {
	case n < 0:
		return true, nil
	case n < trialRuns:
		return true, &d.together
	case n < 2*trialRuns && d.together.time() < longestDuel:
		return false, &d.alone
	case n == 2*trialRuns:
		d.judge(d.together.Swap(0), d.alone.Swap(0))
	}
	return !d.aloneWon.Load(), nil
}

// judge changes nothing if workers did only a little harm: they may not have arrived.
func (d *duel) judge(together, alone int64) {
	if alone == 0 || together < alone {
		d.aloneWon.Store(false)
	} else if together > alone+alone/8 {
		d.aloneWon.Store(true)
	}
}

// fastest is the least of some times, or 0.
type fastest struct{ atomic.Int64 }

func (f *fastest) time() time.Duration { return time.Duration(f.Load()) }

// note may keep the slower of two times that come at once, which does little harm.
func (f *fastest) note(took time.Duration) {
	if least := f.time(); least == 0 || took < least {
		f.Store(max(int64(took), 1))
	}
}
