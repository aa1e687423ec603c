package cts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
)

var queueTests = []test{
	{"queue/waits", holdsWorkUntilAllWaits},
	{"queue/signals-after-work", signalsAfterWork},
	{"queue/signals-only-success", signalsOnlySuccess},
	{"queue/order", followsTheTimeline},
	{"queue/independent", letsOthersPass},
	{"queue/diamond", forksAndJoins},
	{"queue/failed-wait", passesFailureOn},
	{"queue/fault", passesFaultsOn},
	{"queue/submitted-by-value", keepsNoLists},
	{"cancel/before", skipsCancelledWork},
	{"cancel/waiting", cancelsWaitingWork},
	{"cancel/running", cancelsRunningWork},
	{"close/waits", closesAfterWork},
}

// A mark is work that leaves a trace in host memory.
type mark struct {
	hal.Work
	trace []byte
}

func (t *trial) mark() mark {
	trace := []byte{0}
	return mark{t.record(hal.Fill{Dst: slot(0, 1), Pattern: []byte{1}}).onHost(trace), trace}
}

func (t *trial) wantRan(what string, m mark, ran bool) {
	if (m.trace[0] == 1) != ran {
		t.failf("%s: whether it ran is %t, want %t", what, !ran, ran)
	}
}

func holdsWorkUntilAllWaits(t *trial) {
	for last := range 2 {
		gates, done := []hal.Semaphore{t.semaphore(0), t.semaphore(0)}, t.semaphore(0)
		src, dst := []byte{1}, []byte{0}
		t.device.Submit(t.ctx, points(2, gates...), t.record(hal.Copy{Dst: slot(1, 1), Src: slot(0, 1)}).onHost(src, dst), point(done, 7))
		t.signal(gates[1-last], 2)
		t.signal(gates[last], 1)
		settle()
		t.wantValue("a submission with a wait that is not reached", done, 0, nil)
		src[0] = 2 // The work has not started, so it must see this.
		t.signal(gates[last], 3)
		t.await(done, 7)
		t.same("a copy of what was written before the last wait", dst, []byte{2})
		t.wantValue("after the submission", done, 7, nil)
	}
}

func signalsAfterWork(t *trial) {
	s := t.shuffle(301, 257, 3)
	commands, want := t.record(s.commands...), s.result(1)
	for first := range 2 {
		done := []hal.Semaphore{t.semaphore(0), t.semaphore(0)}
		state, room := s.start(1)
		t.device.Submit(t.ctx, nil, commands.onHost(state, room), points(1, done...))
		t.await(done[first], 1)
		t.same("the result at the time of the signal", state, want)
		t.await(done[1-first], 1)
	}
}

// A driver that signals before the end cannot know that the last command fails,
// so this finds one however the threads are timed.
func signalsOnlySuccess(t *trial) {
	done, faulty := t.semaphore(0), t.faulty()
	t.device.Submit(t.ctx, nil, t.record(hal.Fill{Dst: slot(0, 1), Pattern: []byte{1}}, faulty).onHost([]byte{0}), point(done, 1))
	err := done.Wait(t.ctx, 1)
	if value, _ := done.Value(); value != 0 {
		t.failf("the semaphore was signalled for work that fails")
	}
	t.wantFault("Wait for work that fails", err, faulty, 1, [2]int64{badIndex, axisSize})
}

// Step i moves a byte from place i to place i+1, so it arrives only if all run in order.
func followsTheTimeline(t *trial) {
	const steps = 32
	want := bytes.Repeat([]byte{9}, steps+1)
	for _, goroutines := range []int{1, 4} {
		timeline, track := t.semaphore(0), t.buffer(append([]byte{9}, make([]byte, steps)...))
		order := rand.New(rand.NewPCG(1, 2)).Perm(steps)
		t.inParallel(goroutines, func(g int) {
			for _, i := range order[g*steps/goroutines:][:steps/goroutines] {
				move := hal.Copy{Dst: part(whole(track), i+1, 1), Src: part(whole(track), i, 1)}
				t.device.Submit(t.ctx, point(timeline, uint64(i+1)), t.record(move).onHost(), point(timeline, uint64(i+2)))
			}
		})()
		t.signal(timeline, 1)
		t.await(timeline, steps+1)
		t.same("steps that were submitted out of order", t.contents(track), want)
	}
}

func letsOthersPass(t *trial) {
	gate, done, passed := t.semaphore(0), t.semaphore(0), t.semaphore(0)
	held, submitted, executed := t.mark(), t.mark(), t.mark()
	t.device.Submit(t.ctx, point(gate, 1), held.Work, point(done, 1))
	t.device.Submit(t.ctx, nil, submitted.Work, point(passed, 1))
	t.await(passed, 1)
	t.wantRan("a submission behind one that waits", submitted, true)
	t.execute(executed.Work)
	t.wantRan("Execute behind a submission that waits", executed, true)
	t.wantValue("the submission that waits", done, 0, nil)
	t.signal(gate, 1)
	t.await(done, 1)
	t.wantRan("the submission that waited", held, true)
}

func forksAndJoins(t *trial) {
	const size = 300_000
	data, got := noise(0, size), make([]byte, 2*size)
	top, left, right := whole(t.buffer(got[:size])), whole(t.buffer(got[:size])), whole(t.buffer(got[:size]))
	forked, leftDone, rightDone, joined := t.semaphore(0), t.semaphore(0), t.semaphore(0), t.semaphore(0)
	join := t.record(hal.Copy{Dst: slot(0, size), Src: left}, hal.Copy{Dst: part(slot(0, 0), size, size), Src: right})
	t.device.Submit(t.ctx, points(1, leftDone, rightDone), join.onHost(got), point(joined, 1))
	t.device.Submit(t.ctx, point(forked, 1), t.record(hal.Copy{Dst: left, Src: top}).onHost(), point(leftDone, 1))
	t.device.Submit(t.ctx, point(forked, 1), t.record(hal.Copy{Dst: right, Src: top}).onHost(), point(rightDone, 1))
	t.device.Submit(t.ctx, nil, t.record(hal.Copy{Dst: top, Src: slot(0, size)}).onHost(data), point(forked, 1))
	t.await(joined, 1)
	t.same("both branches", got, bytes.Repeat(data, 2))
}

// follow submits a chain of two marks behind the waits, and returns a check that it ends with a failure.
func (t *trial) follow(ctx context.Context, wait []hal.Timepoint) (failure func() error) {
	middle, end, beside := t.semaphore(0), t.semaphore(0), t.semaphore(0)
	first, second := t.mark(), t.mark()
	t.device.Submit(t.ctx, point(middle, 1), second.Work, point(end, 1))
	t.device.Submit(ctx, wait, first.Work, points(1, middle, beside))
	return func() error {
		err := end.Wait(t.ctx, 1)
		t.refused("Wait for the end of a chain that failed", err)
		t.refused("Wait for a failed submission's second semaphore", beside.Wait(t.ctx, 1))
		t.wantRan("the submission that failed", first, false)
		t.wantRan("the submission after the one that failed", second, false)
		return err
	}
}

func passesFailureOn(t *trial) {
	never, doomed := t.semaphore(0), t.semaphore(0)
	failure := t.follow(t.ctx, points(1, never, doomed))
	settle()
	doomed.Fail(errInjected)
	t.failsWith("a chain whose wait fails", failure(), errInjected)
	t.failsWith("a chain whose wait had failed", t.follow(t.ctx, point(doomed, 1))(), errInjected)
	t.wantValue("a semaphore that was only waited for", never, 0, nil)
	t.execute(t.mark().Work)
}

func passesFaultsOn(t *trial) {
	done, faulty := t.semaphore(0), t.faulty()
	failure := t.follow(t.ctx, point(done, 1))
	t.device.Submit(t.ctx, nil, t.record(faulty).onHost(), point(done, 1))
	t.wantFault("a chain behind a fault", failure(), faulty, 0, [2]int64{badIndex, axisSize})
}

func keepsNoLists(t *trial) {
	gate, done, decoy := t.semaphore(0), t.semaphore(0), t.semaphore(0)
	m, wait, signal := t.mark(), point(gate, 1), point(done, 1)
	t.device.Submit(t.ctx, wait, m.Work, signal)
	wait[0].Value, m.Table[0].Host, signal[0].Semaphore = 0, []byte{0}, decoy
	t.signal(gate, 1)
	index, err := hal.WaitAny(t.ctx, points(1, done, decoy)...)
	t.succeeds("WaitAny", err)
	if index != 0 {
		t.failf("the driver read the list of signals after Submit returned")
	}
	t.wantRan("work whose table changed after Submit", m, true)
}

func skipsCancelledWork(t *trial) {
	m := t.mark()
	t.failsWith("Execute with a cancelled context", t.device.Execute(t.ended(), m.Work), context.Canceled)
	late, cancel := context.WithDeadline(t.ctx, time.Now().Add(-time.Second))
	defer cancel()
	t.failsWith("Execute past a deadline", t.device.Execute(late, m.Work), context.DeadlineExceeded)
	t.wantRan("cancelled work", m, false)
	t.failsWith("Submit with a cancelled context", t.follow(t.ended(), nil)(), context.Canceled)
}

func cancelsWaitingWork(t *trial) {
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	gate := t.semaphore(0)
	failure := t.follow(ctx, point(gate, 1))
	settle()
	cancel()
	t.failsWith("a chain that was cancelled as it waited", failure(), context.Canceled)
	t.wantValue("the semaphore that it waited for", gate, 0, nil)
}

// A device need not stop early, but it must say truly whether it did.
func cancelsRunningWork(t *trial) {
	s := t.shuffle(301, 257, 6)
	commands, want := t.record(s.commands...), s.result(1)
	for _, patience := range []time.Duration{50 * time.Microsecond, 500 * time.Microsecond, 5 * time.Millisecond} {
		state, room := s.start(1)
		ctx, cancel := context.WithTimeout(t.ctx, patience)
		err := t.device.Execute(ctx, commands.onHost(state, room))
		cancel()
		left := bytes.Clone(state)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.succeeds("Execute with a short deadline", err)
			t.same("work that ended without an error", left, want)
		}
		settle()
		t.same(fmt.Sprintf("memory after Execute returned the error %v", err), state, left)
	}
	state, room := s.start(1)
	t.execute(commands.onHost(state, room))
	t.same("a run after cancelled ones", state, want)
}

func closesAfterWork(t *trial) {
	const size, steps = 300_000, 8
	data, got := noise(0, size), make([]byte, size)
	timeline, from := t.semaphore(0), whole(t.buffer(data))
	for i := range uint64(steps) {
		to := whole(t.buffer(got))
		t.device.Submit(t.ctx, point(timeline, i+1), t.record(hal.Copy{Dst: to, Src: from}).onHost(), point(timeline, i+2))
		from = to
	}
	t.device.Submit(t.ctx, point(timeline, steps+1), t.record(hal.Copy{Dst: slot(0, size), Src: from}).onHost(got), nil)
	device := t.device
	t.device = nil
	closing := t.begin("Close with submissions that wait", device.Close)
	closing.wantBlocked()
	t.signal(timeline, 1)
	closing.wantEnd(nil)
	t.same("the result when Close returns", got, data)
}
