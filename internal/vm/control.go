package vm

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/tensor"
)

// element reads an integer or bool. One past the largest int64 is that.
func (d *driver) element(v *value, i int64) (int64, error) {
	t := v.tensor
	if t.DType().IsFloat() || i < 0 || i >= int64(t.Len()) {
		return 0, d.invalid(d.pc, "%s has no integer %d", t.Type(), i)
	}
	if n := t.Int(int(i)); n >= 0 || !t.DType().IsUnsigned() {
		return n, nil
	}
	return math.MaxInt64, nil
}

func (d *driver) measure(in *host.Instr) error {
	n, err := d.element(d.operands(in)[0], in.Imms[0])
	if err != nil {
		return err
	}
	n = min(max(n, -math.MaxInt32), math.MaxInt32)
	carrier, err := d.values.make(tensor.Bool, int(max(n*in.Imms[1], 0)), 0)
	if err == nil {
		d.set(in, carrier)
	}
	return err
}

func (d *driver) reshape(in *host.Instr) error {
	data, sizes := d.operands(in)[0], d.operands(in)[1].tensor
	shape := make([]int, min(sizes.Len(), tensor.MaxRank+1))
	for axis := range shape {
		shape[axis] = int(sizes.Int(axis))
	}
	t, err := data.tensor.Reshape(shape...)
	if err != nil {
		return d.invalid(d.pc, "%v", err)
	}
	if data.origin == owned { // neither may be handed out, since the other could become state
		data.origin = kept
	}
	d.set(in, d.values.hold(t, data.origin))
	return nil
}

func (d *driver) branch(in *host.Instr) error {
	if in.Op != host.OpIf {
		if d.give(d.operands(in)...); in.Op == host.OpElse {
			d.pc = d.partners[d.pc]
		}
		return nil
	}
	holds, err := d.element(d.operands(in)[0], 0)
	if holds == 0 {
		d.pc = d.partners[d.pc]
	}
	return err
}

// A loop is one that is under way.
type loop struct {
	start       *host.Instr
	step, count int64
	stacks      []stack
}

// A stack is the items of the steps so far.
type stack struct {
	first *tensor.Tensor // only its type counts
	data  []byte
}

func (d *driver) enterLoop(in *host.Instr) error {
	operands := d.operands(in)
	count, err := d.element(operands[0], 0)
	if err != nil {
		return err
	}
	holds, err := d.element(operands[1], 0)
	if err != nil || holds == 0 || count <= 0 {
		d.give(operands[2:]...)
		d.pc = d.partners[d.pc]
		return err
	}
	carried := int(in.Imms[0])
	d.loops = append(d.loops, loop{start: in, count: count, stacks: make([]stack, len(operands)-2-carried)})
	return d.beginStep(0, operands[1:2+carried])
}

// beginStep gives the step's number, in place of the first of values, and the rest.
func (d *driver) beginStep(step int64, values []*value) (err error) {
	if values[0], err = d.values.make(tensor.I64); err == nil {
		values[0].tensor.SetInt(0, step)
		d.give(values...)
	}
	return err
}

func (d *driver) repeat(ctx context.Context, in *host.Instr) error {
	l, operands := &d.loops[len(d.loops)-1], d.operands(in)
	items := operands[1+l.start.Imms[0]:]
	for i, item := range items {
		if l.step == 0 {
			l.stacks[i].begin(item.tensor, l.count, &d.values.spares)
		}
		if err := l.stacks[i].push(item.tensor); err != nil {
			return badInput(fmt.Errorf("%s: step %d %w", in.Labels[0], l.step, err))
		}
	}
	holds, err := d.element(operands[0], 0)
	if err != nil {
		return err
	}
	if l.step++; holds != 0 && l.step < l.count {
		if err := ctx.Err(); err != nil {
			return err
		}
		d.pc = d.partners[d.pc]
		return d.beginStep(l.step, operands[:len(operands)-len(items)])
	}
	for i, s := range l.stacks {
		all, err := tensor.FromBytes(s.first.DType(), s.data, slices.Insert(s.first.Shape(), 0, int(l.step))...)
		if err != nil {
			return badInput(fmt.Errorf("%s: %w", in.Labels[0], err))
		}
		items[i] = d.values.hold(all, owned)
	}
	d.give(operands[1:]...)
	d.loops = d.loops[:len(d.loops)-1]
	return nil
}

// begin takes the memory of an earlier stack of count such items, if there is one. The loop may end sooner, so it reserves no more.
func (s *stack) begin(item *tensor.Tensor, count int64, from *spares) {
	const aligned = 64 // Go aligns an allocation of a whole cache line for any element
	s.first = item
	if spare := from.take(item.DType(), slices.Insert(item.Shape(), 0, int(min(count, math.MaxInt32)))); spare != nil {
		s.data = slices.Clip(spare.Bytes())[:0]
	} else {
		s.data = make([]byte, 0, aligned)
	}
}

func (s *stack) push(item *tensor.Tensor) error {
	if item.DType() != s.first.DType() || !sameShape(item, s.first) {
		return fmt.Errorf("gives %s, which does not stack on %s", item.Type(), s.first.Type())
	}
	need := len(s.data) + len(item.Bytes())
	if limit := min(tensor.MaxBytes, mem.Limit()/4); int64(need) > limit { // growing holds it thrice
		return fmt.Errorf("takes the results past the limit of %d bytes", limit)
	}
	if need > cap(s.data) {
		s.data = slices.Grow(s.data, 2*need-len(s.data))
	}
	s.data = append(s.data, item.Bytes()...)
	return nil
}
