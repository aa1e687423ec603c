package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/hal"
)

// A State is the values of the mutable globals and the slots of an instance's modules. It takes
// no memory until a call uses it, and its memory is garbage collected.
type State struct {
	instance *Instance
	turn     chan struct{} // a lock that a context can give up on
	programs []programState
}

type programState struct {
	globals []hal.Buffer
	started bool // whether the globals have been given their first values
	slots   map[string]value
}

// NewState returns a state in which each global has its first value.
func (in *Instance) NewState() *State {
	return &State{instance: in, turn: make(chan struct{}, 1), programs: make([]programState, len(in.programs))}
}

func (p *program) initialValue(global int) hal.Buffer {
	return p.constants[p.module.Globals[global].Init]
}

// Reset waits for a call that is using the state, gives each global its first value again and empties the slots.
func (s *State) Reset() {
	s.turn <- struct{}{}
	defer s.unlock()
	for i := range s.programs {
		s.programs[i].started, s.programs[i].slots = false, nil
	}
}

func (s *State) lock(ctx context.Context) error {
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *State) unlock() { <-s.turn }

// bind puts a program's globals in slots. It needs the lock and an open instance.
func (s *State) bind(p *program, slots []hal.Memory) error {
	own := &s.programs[p.index]
	if !own.started {
		for i, g := range p.module.Globals {
			if err := own.start(s.instance.device, i, p.module.Constants[g.Init]); err != nil {
				return fmt.Errorf("global %q: %w", g.Name, err)
			}
		}
		own.started = true
	}
	for i, buffer := range own.globals {
		slots[i].Buffer = buffer
	}
	return nil
}

func (s *programState) start(device hal.Device, global int, value []byte) error {
	if global == len(s.globals) {
		buffer, err := device.Allocate(int64(len(value)))
		if err != nil {
			return err
		}
		s.globals = append(s.globals, buffer)
	}
	return s.globals[global].Write(value, 0)
}

// A journal holds what globals and slots were when a driver started, in case it fails after they change.
type journal struct {
	before map[globalID]savedGlobal
	slots  []savedSlot
}

// A globalID stands for a global's buffer in a map, since a hal.Buffer need not be comparable.
type globalID struct{ program, global int }

type savedGlobal struct {
	buffer hal.Buffer
	value  []byte
}

func (j *journal) save(program int, slots []hal.Memory, globals []int) error {
	if j.before == nil {
		j.before = map[globalID]savedGlobal{}
	}
	for _, global := range globals {
		id, buffer := globalID{program, global}, slots[global].Buffer
		if _, saved := j.before[id]; saved {
			continue
		}
		value := make([]byte, buffer.Len())
		if err := buffer.Read(value, 0); err != nil {
			return err
		}
		j.before[id] = savedGlobal{buffer, value}
	}
	return nil
}

func (j *journal) undo() (err error) {
	for _, g := range j.before {
		err = errors.Join(err, g.buffer.Write(g.value, 0))
	}
	for _, s := range slices.Backward(j.slots) {
		s.among[s.name] = s.value
	}
	return err
}
