package local

import (
	"testing"
	"time"
	"unsafe"

	"github.com/eyrie-ml/eyrie/internal/abi"
)

// Busy returns how many callers and seated workers the pool has.
func Busy() int { return int(workers.busy.Load()) }

func TestFrameMatchesABI(t *testing.T) {
	var w Workgroup
	got := [...]uintptr{
		unsafe.Offsetof(w.paramsAddress), unsafe.Offsetof(w.ID), unsafe.Offsetof(w.scratchAddress), unsafe.Offsetof(w.Fault),
	}
	if want := [...]uintptr{abi.ParamsOffset, abi.WorkgroupOffset, abi.ScratchOffset, abi.FaultOffset}; got != want {
		t.Errorf("offsets are %v, want %v", got, want)
	}
}

func TestShareIsTakenFromFrontAndStolenFromBack(t *testing.T) {
	var s share
	s.set(10, 20)
	for i, c := range []struct {
		claim      func(int64) (int64, int64)
		arg        int64
		first, end int64
	}{
		{s.take, 1, 10, 11}, {s.steal, 4, 17, 20}, {s.take, 1, 11, 12}, {s.steal, 100, 16, 17},
		{s.take, 100, 12, 16}, {s.take, 1, 16, 16}, {s.steal, 2, 16, 16},
	} {
		if first, end := c.claim(c.arg); first != c.first || end != c.end {
			t.Errorf("claim %d gave %d to %d, want %d to %d", i, first, end, c.first, c.end)
		}
	}
}

func TestOnlyAStreakOfShortRunsRepaysWorkers(t *testing.T) {
	var s streak
	for i, c := range []struct {
		began time.Duration
		want  bool
	}{{0, false}, {streakGap, true}, {2 * streakGap, true}, {4 * streakGap, false}, {6 * streakGap, false}} {
		if got := s.extend(c.began, costToWake/2); got != c.want {
			t.Errorf("run %d: got %v, want %v", i, got, c.want)
		}
	}
}

func TestTrialsCorrectOnlyAnEstimateThatIsTooLow(t *testing.T) {
	const unit = costPerThread
	for _, c := range []struct {
		estimate time.Duration
		times    [trialRuns]time.Duration
		want     int
	}{
		{0, [...]time.Duration{9 * unit, 3 * unit, 5 * unit, 9 * unit}, 3},
		{0, [...]time.Duration{9 * unit, 0, 9 * unit, 9 * unit}, 1},
		{0, [...]time.Duration{time.Hour, time.Hour, time.Hour, time.Hour}, 6},
		{4 * unit, [...]time.Duration{unit, unit, unit, unit}, 4},
	} {
		commands := &commandBuffer{steps: []step{{workgroups: 6, cost: c.estimate}}, sharing: sharing{threads: 8, steps: make([]stepSharing, 1)}}
		for _, took := range c.times {
			commands.sharing.steps[0].fastest.note(took)
			commands.endTrial()
		}
		if got := commands.threads(&commands.steps[0]); got != c.want || commands.onTrial() || (commands.sharing.cost.Load() > 0) != (got > 1) {
			t.Errorf("estimate %v and times %v: got %d threads, want %d", c.estimate, c.times, got, c.want)
		}
	}
}

func TestEachDuelDecidesUntilTheNext(t *testing.T) {
	var d duel
	for _, c := range []struct {
		together, alone time.Duration
		wantAlone       int // runs
	}{
		{100, 200, trialRuns},
		{200, 100, duelPeriod - settlingRuns - trialRuns},
		{100, 95, duelPeriod - settlingRuns - trialRuns},
		{100, 101, trialRuns},
		{100, 95, trialRuns},
		{longestDuel, 100, 0},
	} {
		alone := 0
		for range duelPeriod {
			together, record := d.next()
			took := c.together
			if !together {
				took = c.alone
				alone++
			}
			if record != nil {
				record.note(took)
			}
		}
		if alone != c.wantAlone {
			t.Errorf("%v together and %v alone: %d runs were alone, want %d", c.together, c.alone, alone, c.wantAlone)
		}
	}
}

func TestSeatsMeetOnlyOnAKnownCore(t *testing.T) {
	var w whereabouts
	for i, c := range []struct {
		seat int
		core uint32
		want bool
	}{{0, 0, false}, {0, 1, false}, {0, 1, false}, {1, 2, false}, {1, 1, true}, {0, 1, true}, {0, 2, false}, {1, 1, false}} {
		if got := w.meets(c.seat, 2, c.core); got != c.want {
			t.Errorf("wait %d: got %v, want %v", i, got, c.want)
		}
	}
}

func TestAYieldIsEmptyIfItIsAsQuickAsAny(t *testing.T) {
	var quickest fastest
	for _, c := range []struct {
		took time.Duration
		want bool
	}{{3 * emptyYield, true}, {4 * emptyYield, true}, {9 * emptyYield, false}, {emptyYield / 8, true}, {emptyYield / 2, true}, {3 * emptyYield, false}} {
		if got := wasEmpty(c.took, &quickest); got != c.want {
			t.Errorf("a yield of %v after one of %v: got %v, want %v", c.took, quickest.time(), got, c.want)
		}
	}
}
