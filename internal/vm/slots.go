package vm

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A savedSlot is what a slot held before a store.
type savedSlot struct {
	among map[string]value
	name  string
	value value
}

func (d *driver) loadState(in *host.Instr) (err error) {
	name, dtype, free := in.Labels[0], tensor.DType(in.Imms[0]), in.Imms[1:]
	sizes, slot := d.operands(in)[0].tensor, d.state.programs[d.program.index].slots[name]
	if sizes.Rank() == 0 || slot.tensor != nil && slot.tensor.Rank() != sizes.Rank()-1 {
		return d.invalid(d.pc, "%s does not give the sizes of the slot", sizes.Type())
	}
	if slot.tensor == nil {
		if slot.tensor, err = tensor.New(dtype, sizes.Shape()[1:]...); err != nil {
			return badInput(fmt.Errorf("state %q: %w", name, err))
		}
	}
	for axis := range slot.tensor.Rank() {
		if have, want := slot.tensor.Dim(axis), sizes.Dim(axis+1); have != want && !slices.Contains(free, int64(axis)) {
			return badInput(fmt.Errorf("state %q has a size of %d where these inputs need %d: reset the state, or use another", name, have, want))
		}
	}
	v := d.values.hold(slot.tensor, kept)
	v.room = slot.room
	d.set(in, v)
	return nil
}

func (d *driver) storeState(in *host.Instr) {
	own, name, v := &d.state.programs[d.program.index], in.Labels[0], d.operands(in)[0]
	if own.slots == nil {
		own.slots = map[string]value{}
	}
	if v.origin != owned && v.origin != kept {
		v.tensor = v.tensor.Clone()
	}
	d.journal.slots = append(d.journal.slots, savedSlot{own.slots, name, own.slots[name]})
	v.origin, own.slots[name] = kept, value{tensor: v.tensor, room: v.room}
}
