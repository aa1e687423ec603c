package local

import "time"

// streakGap is the most time between the starts of two runs in a streak. A worker stays awake for longer.
const streakGap = spinAfterRun / 2

// A streak is short runs that follow each other closely, as the steps of a
// recurrent layer do. Together they repay waking a worker, though none does alone.
type streak struct {
	latest time.Duration // when a run began
	cost   time.Duration
}

// repaysWorkers is told of each run how much of its work could be shared.
func (s *streak) repaysWorkers(cost time.Duration) bool {
	if cost == 0 || cost >= costToWake {
		return cost > 0
	}
	return s.extend(now(), cost)
}

func (s *streak) extend(began, cost time.Duration) bool {
	if began-s.latest > streakGap {
		s.cost = 0
	}
	s.latest, s.cost = began, min(s.cost+cost, costToWake)
	return s.cost == costToWake
}
