package local

import (
	"sync/atomic"
	"time"
)

const (
	// costPerThread is the least work that repays handing it to another core.
	costPerThread = 2 * time.Microsecond
	// costToWake is the least work in a run that repays waking a parked worker.
	costToWake = 20 * time.Microsecond
	// trialRuns is how many of a command buffer's first runs are timed.
	trialRuns = 4
)

// sharing is what a command buffer knows of how much its steps gain from workers.
//
// A dispatch's cost counts arithmetic, so it is far too low for one that waits for
// memory or fills few lanes. The fastest of a step's first few runs corrects it.
type sharing struct {
	steps   []stepSharing
	threads int          // the device's
	cost    atomic.Int64 // of the steps that workers could help with
	trials  atomic.Int32 // runs that were timed
	brief   bool         // whether the estimates are short enough for a duel
	duel    duel
}

// stepSharing is a step's part of that.
type stepSharing struct {
	fastest fastest      // of the trials
	threads atomic.Int32 // how many are worth using
}

func (c *commandBuffer) onTrial() bool {
	return c.sharing.threads > 1 && c.sharing.trials.Load() < trialRuns
}

func (c *commandBuffer) endTrial() {
	if c.sharing.trials.Add(1) == trialRuns {
		c.share()
	}
}

// share decides how many threads each step gets.
func (c *commandBuffer) share() {
	var shared time.Duration
	for i := range c.steps {
		s, known := &c.steps[i], &c.sharing.steps[i]
		cost := max(s.cost, known.fastest.time())
		threads := min(int64(c.sharing.threads), s.workgroups, max(int64(cost/costPerThread), 1))
		if known.threads.Store(int32(threads)); threads > 1 {
			shared += min(cost, costToWake)
		}
	}
	c.sharing.cost.Store(int64(shared))
}

// wantsWorkers also returns where the run's time goes, if anywhere.
func (r *run) wantsWorkers() (wanted bool, record *fastest) {
	s := &r.commands.sharing
	if wanted = r.streak.repaysWorkers(time.Duration(s.cost.Load())); wanted && s.brief {
		return s.duel.next()
	}
	return wanted, nil
}

func (c *commandBuffer) threads(s *step) int { return int(c.sharing.steps[s.index].threads.Load()) }
