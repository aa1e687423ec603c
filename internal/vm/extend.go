package vm

import (
	"fmt"

	"github.com/eyrie-ml/eyrie/tensor"
)

// An extension is an output that starts with an input's bytes.
type extension struct{ output, input int }

// A room is memory in which a tensor grows, as a slice does under append. Shorter
// tensors in it stay valid, and only the longest may grow without a copy.
type room struct{ used []byte }

// extended is an output of the call under way that lies in a room.
type extended struct {
	output int
	room   *room
}

// extend provides the outputs of a callee that extend its inputs.
func (d *driver) extend(callee *Function, args []*value) error {
	if len(callee.extensions) == 0 {
		return nil
	}
	fr, err := callee.begin(d.tensors(args))
	if err != nil {
		return err
	}
	defer callee.end(fr)
	for _, e := range callee.extensions {
		r, t, err := args[e.input].grown(callee.def.Outputs[e.output].DType, fr.plan.shapes[e.output])
		if err != nil {
			return badInput(fmt.Errorf("growing %s: %w", args[e.input].tensor.Type(), err))
		}
		d.outs[e.output], d.extended = t, append(d.extended, extended{e.output, r})
	}
	return nil
}

// grown returns a larger tensor that starts with v's bytes, and its room.
func (v *value) grown(dtype tensor.DType, shape []int) (*room, *tensor.Tensor, error) {
	need, err := tensor.ByteSize(dtype, shape...)
	if err != nil {
		return nil, nil, err
	}
	r, start := v.room, v.tensor.Bytes()
	if r == nil || len(r.used) != len(start) || cap(r.used) < need {
		memory, err := tensor.New(tensor.U8, need+int(min(int64(need), max(tensor.MaxBytes-int64(need), 0))))
		if err != nil {
			return nil, nil, err
		}
		r = &room{append(memory.Bytes()[:0], start...)}
	}
	r.used = r.used[:need]
	t, err := tensor.FromBytes(dtype, r.used, shape...)
	return r, t, err
}
