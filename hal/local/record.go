package local

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/mem"
)

const (
	// leastCallCost keeps an estimate that is far too low from hiding the clock for long.
	leastCallCost = 4 * time.Microsecond

	maxWorkgroups = math.MaxInt32
	maxSlots      = 1 << 20
)

type commandBuffer struct {
	steps        []step
	slotBytes    []int64 // how much of each slot the steps use
	scratchBytes int64
	params       int  // the most that a step has
	long         bool // whether a run counts as occupying a processor
	guarded      bool // whether steps run on copies that end at guard pages
	sharing      sharing
}

func (c *commandBuffer) Len() int { return len(c.steps) }

// A step is a recorded command.
type step struct {
	index        int
	library      Library
	entry        int
	workgroups   int64
	scratchBytes int64
	cost         time.Duration // as estimated
	callCost     time.Duration
	bindings     []binding
	sizes        []int64
}

// A binding is part of a buffer, or of the memory in a slot.
type binding struct {
	buffer     *buffer
	slot       int
	start, end int64
}

func (b *binding) whole(table [][]byte) []byte {
	if b.buffer != nil {
		return b.buffer.bytes
	}
	return table[b.slot]
}

func (b *binding) bytes(table [][]byte) []byte { return b.whole(table)[b.start:b.end:b.end] }

func (d *device) Record(commands []hal.Command) (hal.CommandBuffer, error) {
	c := &commandBuffer{steps: make([]step, 0, len(commands)), guarded: d.guarded, sharing: sharing{threads: d.threads, steps: make([]stepSharing, len(commands))}}
	var cost time.Duration
	for i, command := range commands {
		dispatch, err := asDispatch(command)
		if err == nil {
			err = c.add(dispatch)
		}
		if err != nil {
			return nil, fmt.Errorf("command %d: %w", i, err)
		}
		cost += min(dispatch.Cost, longestDuel)
	}
	c.long, c.sharing.brief = cost >= costToWake, cost < longestDuel
	c.share()
	return c, nil
}

func asDispatch(command hal.Command) (hal.Dispatch, error) {
	switch c := command.(type) {
	case hal.Dispatch:
		return c, nil
	case hal.Copy:
		return copyDispatch(c)
	case hal.Fill:
		return fillDispatch(c)
	}
	return hal.Dispatch{}, fmt.Errorf("unknown command %T%.0w", command, errors.ErrUnsupported)
}

func (c *commandBuffer) add(d hal.Dispatch) error {
	code, ok := d.Executable.(*executable)
	switch {
	case !ok:
		return fmt.Errorf("executable: %w", errForeign)
	case d.Entry < 0 || d.Entry >= len(code.entries):
		return fmt.Errorf("no kernel %d: there are %d", d.Entry, len(code.entries))
	case d.Workgroups < 0 || d.Workgroups > maxWorkgroups:
		return fmt.Errorf("%d workgroups: want 0 to %d", d.Workgroups, maxWorkgroups)
	case d.PrivateBytes < 0 || d.PrivateBytes > mem.Limit():
		return fmt.Errorf("%d bytes of scratch: want 0 to %d", d.PrivateBytes, mem.Limit())
	}
	s := step{
		index:        len(c.steps),
		library:      code.Library,
		entry:        d.Entry,
		workgroups:   d.Workgroups,
		scratchBytes: int64(code.entries[d.Entry].SpillBytes) + d.PrivateBytes,
		cost:         d.Cost,
		callCost:     max(d.Cost/time.Duration(max(d.Workgroups, 1)), leastCallCost),
		bindings:     make([]binding, len(d.Bindings)),
		sizes:        slices.Clone(d.Sizes),
	}
	for i, r := range d.Bindings {
		var err error
		if s.bindings[i], err = c.bind(r); err != nil {
			return fmt.Errorf("binding %d: %w", i, err)
		}
	}
	c.steps = append(c.steps, s)
	c.scratchBytes = max(c.scratchBytes, s.scratchBytes)
	c.params = max(c.params, len(s.bindings)+len(s.sizes))
	return nil
}

func (c *commandBuffer) bind(r hal.Range) (binding, error) {
	b := binding{slot: r.Slot, start: r.Offset, end: r.Offset + r.Length}
	if r.Buffer != nil {
		var ok bool
		if b.buffer, ok = r.Buffer.(*buffer); !ok {
			return b, errForeign
		}
		return b, checkRange(r.Offset, r.Length, b.buffer.Len())
	}
	if r.Slot < 0 || r.Slot >= maxSlots {
		return b, fmt.Errorf("slot %d: want 0 to %d", r.Slot, maxSlots-1)
	}
	for len(c.slotBytes) <= r.Slot {
		c.slotBytes = append(c.slotBytes, 0)
	}
	c.slotBytes[r.Slot] = max(c.slotBytes[r.Slot], b.end)
	return b, checkRange(r.Offset, r.Length, math.MaxInt64)
}
