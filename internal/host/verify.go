package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/abi"
)

// A Scope is what a function's module has.
type Scope struct {
	Constants, Globals, Kernels int
	Functions                   []*Function
	Imports                     []Signature
}

// Verify checks everything about a function that does not depend on the sizes
// of its inputs, so that the VM can index without checking.
func (f *Function) Verify(scope Scope) error {
	if err := f.verify(scope); err != nil {
		return fmt.Errorf("function %q: %w", f.Name, err)
	}
	return nil
}

func (f *Function) verify(scope Scope) error {
	if err := errors.Join(verifyParams("input", f.Inputs), verifyParams("output", f.Outputs)); err != nil {
		return err
	}
	if f.Required() < 0 || slices.ContainsFunc(f.Defaults, func(d Default) bool { return inRange("", int64(d.Constant), scope.Constants) != nil }) {
		return errors.New("a default has no input or no constant")
	}
	if min(f.NumInts, f.NumBuffers, f.NumTensors) < 0 || max(f.NumInts, f.NumBuffers, f.NumTensors) > len(f.Code) {
		return fmt.Errorf("%d integer, %d buffer and %d tensor registers for %d instructions", f.NumInts, f.NumBuffers, f.NumTensors, len(f.Code))
	}
	if len(f.Code) == 0 || f.Code[len(f.Code)-1].Op != OpReturn && !f.IsDriver() {
		return errors.New("does not end with return")
	}
	v := verifier{
		fn: f, scope: scope, tensors: make([]bool, f.NumTensors), depths: make([]int, f.NumTensors),
		ints: make([]bool, f.NumInts), buffers: make([]bool, f.NumBuffers), outputs: make([]bool, len(f.Outputs)),
	}
	for i := range f.Code {
		if err := v.instr(&f.Code[i]); err != nil {
			return fmt.Errorf("instruction %d (%v): %w", i, &f.Code[i], err)
		}
	}
	return nil
}

func verifyParams(kind string, params []Param) error {
	seen := map[string]bool{}
	for _, p := range params {
		if seen[p.Name] {
			return fmt.Errorf("two %ss are named %q", kind, p.Name)
		}
		seen[p.Name] = true
		if !p.DType.Valid() || slices.ContainsFunc(p.Dims, func(d Dim) bool { return d.IsFixed() && d.Size < 0 }) {
			return fmt.Errorf("%s %q has the invalid type %s", kind, p.Name, p.Type())
		}
	}
	return nil
}

// check holds the instruction to its row of the op table.
func (in *Instr) check() error {
	if in.Op >= numOps {
		return errors.New("unknown op")
	}
	op := &ops[in.Op]
	if !op.imms.allows(len(in.Imms)) || !op.ints.allows(len(in.Ints)) || !op.buffers.allows(len(in.Buffers)) ||
		!op.tensors.allows(len(in.Tensors)) || !op.labels.allows(len(in.Labels)) || !op.messages.allows(len(in.Messages)) {
		return errors.New("wrong number of operands")
	}
	return nil
}

// A verifier tracks which registers and outputs are set.
type verifier struct {
	fn                              *Function
	scope                           Scope
	ints, buffers, tensors, outputs []bool
	results                         int // of the latest call
	open                            []openBlock
	depths                          []int // for each tensor register, how many blocks were open when it was set
}

func (v *verifier) instr(in *Instr) error {
	if err := in.check(); err != nil {
		return err
	}
	if ops[in.Op].inDriver != v.fn.IsDriver() {
		return errors.New("the op is for another kind of function")
	}
	if err := errors.Join(allSet(v.ints, in.Ints), allSet(v.buffers, in.Buffers), allSet(v.tensors, in.Tensors)); err != nil {
		return err
	}
	if err := errors.Join(v.operands(in), v.driverOperands(in)); err != nil {
		return err
	}
	switch ops[in.Op].result {
	case intRegister:
		return set("register", v.ints, int64(in.Dst))
	case bufferRegister:
		return set("register", v.buffers, int64(in.Dst))
	case tensorRegister:
		return v.setTensor(Tensor(in.Dst))
	}
	return nil
}

func (v *verifier) operands(in *Instr) error {
	switch in.Op {
	case OpInput:
		return inRange("input", in.Imms[0], len(v.fn.Inputs))
	case OpInputDim:
		if err := inRange("input", in.Imms[0], len(v.fn.Inputs)); err != nil {
			return err
		}
		return inRange("axis", in.Imms[1], len(v.fn.Inputs[in.Imms[0]].Dims))
	case OpConstant:
		return inRange("constant", in.Imms[0], v.scope.Constants)
	case OpGlobal:
		return inRange("global", in.Imms[0], v.scope.Globals)
	case OpOutput:
		return v.output(in.Imms[0], len(in.Ints))
	case OpExtend:
		if err := inRange("output", in.Imms[0], len(v.outputs)); err != nil || !v.outputs[in.Imms[0]] || !v.fn.Private {
			return errors.New("needs an allocated output of a private function")
		}
		return inRange("input", in.Imms[1], len(v.fn.Inputs))
	case OpRequire:
		if len(in.Messages[0]) != len(in.Ints) {
			return fmt.Errorf("%d pieces of text for %d values", len(in.Messages[0]), len(in.Ints)-1)
		}
	case OpDispatch:
		if slices.ContainsFunc(in.Messages, func(m Message) bool { return len(m) > abi.FaultValues+1 }) {
			return fmt.Errorf("a failure message prints more than %d values", abi.FaultValues)
		}
		return inRange("kernel", in.Imms[0], v.scope.Kernels)
	case OpReturn:
		if i := slices.Index(v.outputs, false); i >= 0 {
			return fmt.Errorf("output %d is not allocated", i)
		}
	}
	return nil
}

func (v *verifier) output(index int64, rank int) error {
	if err := inRange("output", index, len(v.outputs)); err != nil {
		return err
	}
	if v.outputs[index] {
		return fmt.Errorf("output %d is allocated twice", index)
	}
	v.outputs[index] = true
	if p := v.fn.Outputs[index]; rank != len(p.Dims) {
		return fmt.Errorf("%d sizes for %s", rank, p.Type())
	}
	return nil
}

func inRange(kind string, index int64, count int) error {
	if index < 0 || index >= int64(count) {
		return fmt.Errorf("no %s %d: there are %d", kind, index, count)
	}
	return nil
}

func set(kind string, isSet []bool, index int64) error {
	if err := inRange(kind, index, len(isSet)); err != nil {
		return err
	}
	isSet[index] = true
	return nil
}

func allSet[R Int | Buffer | Tensor](isSet []bool, registers []R) error {
	for _, r := range registers {
		if r < 0 || int(r) >= len(isSet) || !isSet[r] {
			return fmt.Errorf("%v is not set", r)
		}
	}
	return nil
}
