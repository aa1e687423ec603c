package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/tensor"
)

// IsDriver reports whether the function hands whole tensors from call to call.
// Any other works on sizes and buffers, and does the same for inputs of the same sizes.
func (f *Function) IsDriver() bool {
	return len(f.Code) > 0 && f.Code[len(f.Code)-1].Op == OpReturnTensors
}

// InputTensor returns an input of a driver.
func (b *Builder) InputTensor(index int) Tensor {
	return Tensor(b.emit(Instr{Op: OpInputTensor, Imms: []int64{int64(index)}}))
}

// ConstantTensor returns a constant of the module as a tensor.
func (b *Builder) ConstantTensor(index int, dtype tensor.DType, shape []int) Tensor {
	imms := []int64{int64(index), int64(dtype)}
	for _, size := range shape {
		imms = append(imms, int64(size))
	}
	return Tensor(b.emit(Instr{Op: OpConstantTensor, Imms: imms}))
}

// ConstantTensor returns the operands of an OpConstantTensor.
func (in *Instr) ConstantTensor() (index int, dtype tensor.DType, shape []int) {
	for _, size := range in.Imms[2:] {
		shape = append(shape, int(size))
	}
	return int(in.Imms[0]), tensor.DType(in.Imms[1]), shape
}

// Call runs a private function of the module, which must not be a driver.
func (b *Builder) Call(function int, args ...Tensor) {
	b.emit(Instr{Op: OpCall, Imms: []int64{int64(function)}, Tensors: args})
}

// CallImport runs an import and holds its results to the import's signature.
// Any error starts with site.
func (b *Builder) CallImport(index int, site string, args ...Tensor) {
	b.emit(Instr{Op: OpCallImport, Imms: []int64{int64(index)}, Tensors: args, Labels: []string{site}})
}

// Result returns a result of the latest call, or what the latest control op gives.
func (b *Builder) Result(index int) Tensor {
	return Tensor(b.emit(Instr{Op: OpResult, Imms: []int64{int64(index)}}))
}

// Reshape returns data in the shape that a list of i64 holds.
func (b *Builder) Reshape(data, shape Tensor) Tensor {
	return Tensor(b.emit(Instr{Op: OpReshape, Tensors: []Tensor{data, shape}}))
}

// LoadState returns what a slot of the call's state holds: at first, zeros with the shape of sizes
// less its first axis. The call fails if it holds another shape, but along the free axes.
func (b *Builder) LoadState(slot string, dtype tensor.DType, sizes Tensor, free []int) Tensor {
	imms := []int64{int64(dtype)}
	for _, axis := range free {
		imms = append(imms, int64(axis))
	}
	return Tensor(b.emit(Instr{Op: OpLoadState, Imms: imms, Tensors: []Tensor{sizes}, Labels: []string{slot}}))
}

// StoreState puts a tensor in a slot, where it stays if the call succeeds.
func (b *Builder) StoreState(slot string, t Tensor) {
	b.emit(Instr{Op: OpStoreState, Tensors: []Tensor{t}, Labels: []string{slot}})
}

// Drop empties a register, so that its memory can be used again.
func (b *Builder) Drop(t Tensor) { b.emit(Instr{Op: OpDrop, Tensors: []Tensor{t}}) }

// ReturnTensors ends a driver and hands it over.
func (b *Builder) ReturnTensors(outputs ...Tensor) *Function {
	b.emit(Instr{Op: OpReturnTensors, Tensors: outputs})
	return &b.fn
}

func (v *verifier) driverOperands(in *Instr) error {
	switch in.Op {
	case OpInputTensor:
		return inRange("input", in.Imms[0], len(v.fn.Inputs))
	case OpConstantTensor:
		return inRange("constant", in.Imms[0], v.scope.Constants)
	case OpCall:
		if err := inRange("function", in.Imms[0], len(v.scope.Functions)); err != nil {
			return err
		}
		callee := v.scope.Functions[in.Imms[0]]
		if !callee.Private || callee.IsDriver() {
			return errors.New("the function is public or a driver")
		}
		return v.call(in, &callee.Signature)
	case OpCallImport:
		if err := inRange("import", in.Imms[0], len(v.scope.Imports)); err != nil {
			return err
		}
		return v.call(in, &v.scope.Imports[in.Imms[0]])
	case OpResult:
		return inRange("result", in.Imms[0], v.results)
	case OpDrop:
		return v.drop(in.Tensors[0])
	case OpIf, OpElse, OpEndIf, OpLoop, OpEndLoop:
		return v.control(in)
	case OpReturnTensors:
		if len(v.open) > 0 {
			return errors.New("an if or a loop has not ended")
		}
		if len(in.Tensors) != len(v.fn.Outputs) {
			return fmt.Errorf("%d tensors for %d outputs", len(in.Tensors), len(v.fn.Outputs))
		}
	}
	return nil
}

func (v *verifier) call(in *Instr, callee *Signature) error {
	if len(in.Tensors) != len(callee.Inputs) {
		return fmt.Errorf("%d tensors for %d inputs", len(in.Tensors), len(callee.Inputs))
	}
	v.results = len(callee.Outputs)
	return nil
}

// Fits reports whether one tensor may have both types.
func (p Param) Fits(q Param) bool {
	return p.DType == q.DType && slices.EqualFunc(p.Dims, q.Dims, func(a, b Dim) bool { return !a.IsFixed() || !b.IsFixed() || a == b })
}

// Types returns the signature without its names, such as (f32[?,2]) -> (i32[]).
func (s Signature) Types() string {
	return "(" + join(s.Inputs, ", ", Param.Type) + ") -> (" + join(s.Outputs, ", ", Param.Type) + ")"
}
