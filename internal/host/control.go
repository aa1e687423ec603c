package host

import (
	"errors"
	"fmt"
)

// Measure returns an empty tensor of type bool[n, 0], where n is how far an element of
// an integer or bool tensor is above zero, or else below it, up to 2³¹ − 1.
func (b *Builder) Measure(list Tensor, element int, below bool) Tensor {
	sign := int64(1)
	if below {
		sign = -1
	}
	return Tensor(b.emit(Instr{Op: OpMeasure, Imms: []int64{int64(element), sign}, Tensors: []Tensor{list}}))
}

// If runs what comes before its [Builder.Else] if a bool scalar is true, and otherwise what
// comes between that and [Builder.EndIf]. A register that is set in a branch or a loop ends with it.
func (b *Builder) If(condition Tensor) { b.emit(Instr{Op: OpIf, Tensors: []Tensor{condition}}) }

// Else ends the first branch, which gives results.
func (b *Builder) Else(results ...Tensor) { b.emit(Instr{Op: OpElse, Tensors: results}) }

// EndIf ends the second branch, which gives results.
func (b *Builder) EndIf(results ...Tensor) { b.emit(Instr{Op: OpEndIf, Tensors: results}) }

// Loop takes an i64 count, a bool condition, the carried tensors, and an empty
// tensor for each stack. While the step's number is below the count and the
// condition holds, it runs what follows, giving that number and the carried tensors.
func (b *Builder) Loop(carried int, operands ...Tensor) {
	b.emit(Instr{Op: OpLoop, Imms: []int64{int64(carried)}, Tensors: operands})
}

// EndLoop takes the next condition, the next carried tensors, and an item for each stack.
// After the last step it gives the carried tensors and the stacks. Any error starts with site.
func (b *Builder) EndLoop(site string, operands ...Tensor) {
	b.emit(Instr{Op: OpEndLoop, Tensors: operands, Labels: []string{site}})
}

// Partners returns, by instruction, where a verified driver goes when it does not go on: from an if
// to its else, from an else to its end_if, and from each end of a loop to the other.
func (f *Function) Partners() []int {
	partners := make([]int, len(f.Code))
	var open []int
	for pc, in := range f.Code {
		if in.Op == OpElse || in.Op == OpEndIf || in.Op == OpEndLoop {
			start := open[len(open)-1]
			partners[start], partners[pc], open = pc, start, open[:len(open)-1]
		}
		if in.Op == OpIf || in.Op == OpElse || in.Op == OpLoop {
			open = append(open, pc)
		}
	}
	return partners
}

// An openBlock is a branch or a loop that is being verified.
type openBlock struct {
	start *Instr
	set   []Tensor
}

func (v *verifier) setTensor(r Tensor) error {
	if int(r) >= 0 && int(r) < len(v.tensors) && v.tensors[r] && v.depths[r] < len(v.open) {
		return fmt.Errorf("%v belongs to an outer block", r)
	}
	if err := set("register", v.tensors, int64(r)); err != nil {
		return err
	}
	if v.depths[r] = len(v.open); len(v.open) > 0 {
		block := &v.open[len(v.open)-1]
		block.set = append(block.set, r)
	}
	return nil
}

func (v *verifier) drop(r Tensor) error {
	if v.tensors[r] = false; v.depths[r] < len(v.open) {
		return fmt.Errorf("%v belongs to an outer block", r)
	}
	return nil
}

func (v *verifier) control(in *Instr) (err error) {
	switch v.results = 0; in.Op {
	case OpLoop:
		err = inRange("count of carried tensors", in.Imms[0], len(in.Tensors)-1)
		v.results = 1 + int(in.Imms[0])
	case OpElse:
		err = v.close(OpIf, 1)
	case OpEndIf:
		v.results = len(in.Tensors)
		return v.close(OpElse, len(in.Tensors))
	case OpEndLoop:
		v.results = len(in.Tensors) - 1
		return v.close(OpLoop, len(in.Tensors)+1)
	}
	v.open = append(v.open, openBlock{start: in})
	return err
}

// close ends the innermost block, which must have started with the given op and number of operands.
func (v *verifier) close(start Op, operands int) error {
	last := len(v.open) - 1
	if last < 0 || v.open[last].start.Op != start || len(v.open[last].start.Tensors) != operands {
		return errors.New("does not match the start of its block")
	}
	for _, r := range v.open[last].set {
		v.tensors[r] = false
	}
	v.open = v.open[:last]
	return nil
}
