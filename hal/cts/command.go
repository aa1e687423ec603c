package cts

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
)

var commandTests = []test{
	{"commands/empty", runsNothing},
	{"commands/transfer-barriers", ordersTransfers},
	{"commands/dispatch-barriers", ordersDispatches},
	{"commands/reuse", reusesWithOtherTables},
	{"commands/reuse-concurrently", reusesConcurrently},
	{"commands/recorded-by-value", keepsNoArguments},
	{"commands/times", timesCommands},
	{"commands/unknown", refusesUnknownCommands},
	{"commands/bad-work", refusesBadWork},
}

func runsNothing(t *trial) {
	spare := noise(0, 10)
	t.execute(hal.Work{Commands: t.record().commands})
	t.execute(t.record().onHost(spare))
	t.same("a slot that no command uses", spare, noise(0, 10))
}

// Each command reads what the one before wrote, or overwrites what it read.
func ordersTransfers(t *trial) {
	const size, rounds = 300_000, 4
	a, b := whole(t.buffer(make([]byte, size))), whole(t.buffer(make([]byte, size)))
	var commands []hal.Command
	var want []byte
	for i := range rounds {
		pattern := []byte{byte(i + 1)}
		commands = append(commands, hal.Fill{Dst: a, Pattern: pattern}, hal.Copy{Dst: b, Src: a}, hal.Copy{Dst: part(slot(0, 0), i*size, size), Src: b})
		want = append(want, bytes.Repeat(pattern, size)...)
	}
	got := make([]byte, len(want))
	t.execute(t.record(commands...).onHost(got))
	t.same("a chain of fills and copies", got, want)
}

func ordersDispatches(t *trial) {
	s := t.shuffle(301, 257, 3)
	state, room := s.start(1)
	work := t.record(s.commands...).with(hal.Memory{Buffer: t.buffer(state)}, hal.Memory{Buffer: t.buffer(room)})
	t.execute(work)
	t.same("a chain of dispatches", t.contents(work.Table[0].Buffer), s.result(1))
}

func reusesWithOtherTables(t *trial) {
	s := t.shuffle(9, 7, 2)
	commands := t.record(s.commands...)
	for seed := range 3 * len(places) {
		state, room := s.start(seed)
		inSlots := places[1:]
		a, b := inSlots[seed%2].put(t, 0, state), inSlots[seed/2%2].put(t, 1, append(room, make([]byte, seed)...))
		t.execute(commands.with(a.memory, b.memory))
		t.same(fmt.Sprintf("run %d", seed), a.read(), s.result(seed))
	}

	// The same memory, with new contents.
	state, room := s.start(0)
	source := t.buffer(state)
	work := t.record(slices.Concat([]hal.Command{hal.Copy{Dst: slot(0, len(state)), Src: whole(source)}}, s.commands)...).onHost(state, room)
	for seed := range 3 {
		fresh, _ := s.start(seed)
		t.succeeds("Write", source.Write(fresh, 0))
		t.execute(work)
		t.same("a run after its buffer changed", state, s.result(seed))
		copy(state, fresh)
		t.execute(commands.onHost(state, room))
		t.same("a run after its host memory changed", state, s.result(seed))
	}
}

func reusesConcurrently(t *trial) {
	s := t.shuffle(67, 31, 2)
	commands := t.record(s.commands...)
	t.inParallel(8, func(i int) {
		want := s.result(i)
		for range 5 {
			state, room := s.start(i)
			t.execute(commands.onHost(state, room))
			t.same(fmt.Sprintf("the result of goroutine %d", i), state, want)
		}
	})()
}

func keepsNoArguments(t *trial) {
	const size = 6 * word
	x, got := noise(0, size), make([]byte, size+2)
	fill := hal.Fill{Dst: part(slot(1, 0), size, 2), Pattern: []byte{7}}
	d := t.transpose(2, 3, slot(0, size), slot(1, size))
	recorded := t.record(fill, d)
	clear(fill.Pattern)
	clear(d.Sizes)
	slices.Reverse(d.Bindings)
	t.execute(recorded.onHost(x, got))
	t.same("commands that were changed after Record", got, append(transposed(2, 3, noise(0, size)), 7, 7))
}

func timesCommands(t *trial) {
	fill := hal.Fill{Dst: slot(0, 100), Pattern: []byte{1}}
	work := t.record(fill, fill, fill).onHost(make([]byte, 100))
	work.Times = []time.Duration{-1, -1, -1}
	t.execute(work)
	if slices.Min(work.Times) < 0 { // A coarse clock may give 0.
		t.failf("the times are %v: want each to be set", work.Times)
	}
}

// A future is a type of command that no driver knows yet.
type future struct{ hal.Copy }

func refusesUnknownCommands(t *trial) {
	t.failsWith("Record of a new type of command", errorOf(t.device.Record([]hal.Command{future{}})), errors.ErrUnsupported)
	t.refusesToRecord("nil", nil)
}

type strangeCommands struct{}

func (strangeCommands) Len() int { return 0 }

func refusesBadWork(t *trial) {
	commands := t.record(hal.Fill{Dst: part(slot(1, 0), 8, 8), Pattern: []byte{1}}).commands
	with := func(m hal.Memory) hal.Work { return hal.Work{Commands: commands, Table: []hal.Memory{{}, m}} }
	good := with(hal.Memory{Host: make([]byte, 16)})
	for what, work := range map[string]hal.Work{
		"no commands":               {},
		"another driver's commands": {Commands: strangeCommands{}},
		"another driver's buffer":   with(hal.Memory{Buffer: stranger{}}),
		"too few slots":             {Commands: commands, Table: good.Table[1:]},
		"too little host memory":    with(hal.Memory{Host: make([]byte, 15, 16)}),
		"too small a buffer":        with(hal.Memory{Buffer: t.buffer(make([]byte, 15))}),
		"too many times":            {Commands: commands, Table: good.Table, Times: make([]time.Duration, 2)},
	} {
		t.refused("Execute with "+what, t.device.Execute(t.ctx, work))
		done := t.semaphore(0)
		t.device.Submit(t.ctx, nil, work, point(done, 1))
		t.refused("Wait after Submit with "+what, done.Wait(t.ctx, 1))
	}
	t.execute(good)
}
