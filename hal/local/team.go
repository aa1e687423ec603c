package local

import (
	"math"
	"slices"
	"sync/atomic"
	"time"
)

const (
	// maxThreads is the most threads that one run uses.
	maxThreads = 128
	// callerSpin is how long the caller spins at a barrier. After that a worker
	// has probably lost its processor, and could use the caller's.
	callerSpin = 500 * time.Microsecond
	// spinsPerCheck is how often a spin loop goes round between looks at the clock.
	spinsPerCheck = 64
)

// A team is a caller, in seat 0, and the workers that help it. Workers stay
// seated for a moment after a run, so the next run finds them awake.
//
// Nobody waits for a worker to arrive or leave. A dispatch ends when all its
// workgroups are reported finished, so it cannot end while a thread holds one.
// A worker therefore claims first, and only then reads run and step.
//
// A cache line takes 20 to over 100 ns to change cores, so a dispatch moves only
// two before the next can start: the worker's share, and the count of finished workgroups.
type team struct {
	run      *run
	failure  atomic.Pointer[error]
	running  atomic.Bool
	width    atomic.Int32 // shares from this seat up are empty
	sleeping atomic.Bool  // whether the caller waits on wake
	wake     chan struct{}
	seated   [maxThreads]atomic.Bool
	cores    whereabouts

	_        linePair
	finished atomic.Int64 // by workers, over all dispatches
	_        linePair

	shares [maxThreads]share

	// Only the caller uses these.
	expected int64 // of finished
	widest   int32 // that width has been
}

// A linePair keeps fields apart. Processors fetch cache lines in pairs.
type linePair [128]byte

// A share is the workgroup ids that a seat has not yet claimed: the first in
// the low half of the word, and the end in the high half.
type share struct {
	bounds atomic.Uint64
	step   *step
	_      [len(linePair{}) - 16]byte
}

func (s *share) set(first, end int64) { s.bounds.Store(uint64(end)<<32 | uint64(first)) }

func unpack(bounds uint64) (first, end int64) { return int64(uint32(bounds)), int64(bounds >> 32) }

func (s *share) empty() bool {
	first, end := unpack(s.bounds.Load())
	return first == end
}

// take claims up to n ids from the front.
func (s *share) take(n int64) (first, end int64) {
	for {
		bounds := s.bounds.Load()
		first, end = unpack(bounds)
		end = min(end, first+n)
		if first == end || s.bounds.CompareAndSwap(bounds, bounds+uint64(end-first)) {
			return first, end
		}
	}
}

// steal claims one part in divisor from the back, and at least one id if there is any.
func (s *share) steal(divisor int64) (first, end int64) {
	for {
		bounds := s.bounds.Load()
		first, end = unpack(bounds)
		n := (end - first + divisor - 1) / divisor
		if n == 0 || s.bounds.CompareAndSwap(bounds, bounds-uint64(n)<<32) {
			return end - n, end
		}
	}
}

// dispatch runs a step on the caller and whichever workers can be had.
func (t *team) dispatch(s *step, threads int) error {
	var room [maxThreads]uint8
	seats := append(room[:0], 0)
	for seat := 1; seat < threads; seat++ {
		if t.seated[seat].Load() || workers.recruit(t, seat) {
			seats = append(seats, uint8(seat))
		}
	}
	if width := int32(seats[len(seats)-1]) + 1; width != t.width.Load() {
		t.width.Store(width)
		t.widest = max(t.widest, width)
	}
	for i, seat := range slices.Backward(seats) { // the caller's last, since it is the first to see it
		i, n := int64(i), int64(len(seats))
		t.shares[seat].step = s
		t.shares[seat].set(s.workgroups*i/n, s.workgroups*(i+1)/n)
	}
	t.expected += s.workgroups - t.workOwn(&t.run.caller, 0)
	for t.finished.Load() != t.expected {
		stolen := t.workStolen(&t.run.caller, 0)
		if t.expected -= stolen; stolen == 0 {
			t.awaitWorkers()
		}
	}
	if failure := t.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// help runs a worker's share, and then others until none is left. It reports each part at
// once, so that the caller does not wait for it to look at the other shares.
func (t *team) help(e *executor, seat int) {
	if own := t.workOwn(e, seat); own > 0 {
		t.report(own)
	}
	for t.shares[seat].empty() { // or else the next dispatch has begun
		stolen := t.workStolen(e, seat)
		if stolen == 0 {
			return
		}
		t.report(stolen)
	}
}

// report counts the workgroups that a worker has finished.
func (t *team) report(count int64) {
	if t.finished.Add(count); t.sleeping.Load() {
		select {
		case t.wake <- struct{}{}:
		default:
		}
	}
}

// workOwn runs what others leave of the seat's share, and returns how many workgroups that was.
func (t *team) workOwn(e *executor, seat int) (count int64) {
	own := &t.shares[seat]
	for {
		n := int64(1)
		if t.failure.Load() != nil {
			n = math.MaxInt32 // None of them will run.
		}
		first, end := own.take(n)
		if first == end {
			return count
		}
		if count == 0 {
			t.fail(e.bind(t.run, own.step))
		}
		count += t.callEach(e, first, end)
	}
}

// workStolen steals one run of workgroups, short enough to keep the ends of all threads close together.
func (t *team) workStolen(e *executor, seat int) (count int64) {
	width := int(t.width.Load())
	for i := 1; i < width; i++ {
		other := &t.shares[(seat+i)%width]
		if first, end := other.steal(2 * int64(width)); first != end {
			t.fail(e.bind(t.run, other.step))
			return t.callEach(e, first, end)
		}
	}
	return 0
}

func (t *team) callEach(e *executor, first, end int64) (count int64) {
	for id := first; id < end && t.failure.Load() == nil; id++ {
		t.fail(e.call(t.run, id))
	}
	return end - first
}

// fail records the run's first error, if err is one.
func (t *team) fail(err error) {
	if err != nil {
		t.failure.CompareAndSwap(nil, new(err))
	}
}

func (t *team) awaitWorkers() {
	var began time.Duration
	for spins := 1; t.finished.Load() != t.expected; spins++ {
		pause()
		if spins%spinsPerCheck != 0 {
			continue
		}
		if spins == spinsPerCheck {
			began = now()
		} else if waited := now() - began; waited > callerSpin {
			t.sleep()
		} else {
			t.makeWay(0, waited)
		}
	}
}

func (t *team) sleep() {
	t.sleeping.Store(true)
	for t.finished.Load() != t.expected {
		<-t.wake
	}
	t.sleeping.Store(false)
}
