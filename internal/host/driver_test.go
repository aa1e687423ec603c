package host

import (
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

func driverScope() Scope {
	private := sample()
	private.Private = true
	return Scope{Constants: 1, Functions: []*Function{private, sample()}, Imports: []Signature{{Name: "m.f"}}}
}

// sampleDriver uses the ops of calls.
func sampleDriver() *Function {
	b := NewBuilder(sample().Signature)
	x := b.InputTensor(0)
	b.CallImport(0, "line 1")
	b.Call(0, b.ConstantTensor(0, tensor.F32, []int{2, 4}))
	b.Drop(x)
	return b.ReturnTensors(b.Result(0))
}

func controlDriver() *Function {
	b := NewBuilder(Signature{Inputs: sample().Inputs, Outputs: []Param{{Name: "y", DType: tensor.I8, Dims: AnyRank()}}})
	x := b.InputTensor(0)
	b.StoreState("s", b.LoadState("s", tensor.I8, b.Measure(x, 3, true), []int{0}))
	b.Loop(1, x, x, x, x)
	b.If(x)
	b.Else(b.InputTensor(0))
	b.EndIf(x)
	b.EndLoop("line 2", x, b.Result(0), x)
	return b.ReturnTensors(b.Reshape(x, b.Result(1)))
}

const controlText = `func ""("x\n": f32[batch,4]) -> ("y": i8[...]) {
  t0 = input_tensor 0
  t1 = measure 3 -1 t0
  t2 = load_state 2 0 t1 "s"
  store_state t2 "s"
  loop 1 t0 t0 t0 t0
  if t0
  t3 = input_tensor 0
  else t3
  end_if t0
  t4 = result 0
  end_loop t0 t4 t0 "line 2"
  t5 = result 1
  t6 = reshape t0 t5
  return_tensors t6
}
`

func extender() *Function {
	b := NewBuilder(sample().Signature)
	b.Output(0, b.Const(1))
	b.Extend(0, 0)
	f := b.Return()
	f.Private = true
	return f
}

func TestVerifyHoldsBlocksTogether(t *testing.T) {
	for i, c := range []struct {
		want  string
		spoil func(*Function)
	}{
		{"does not match", func(f *Function) { find(f, OpElse).Op = OpEndIf }},
		{"does not match", func(f *Function) { find(f, OpEndIf).Tensors = nil }},
		{"does not match", func(f *Function) { find(f, OpEndLoop).Tensors = []Tensor{0} }},
		{"no count of carried tensors 3", func(f *Function) { find(f, OpLoop).Imms[0] = 3 }},
		{"t3 is not set", func(f *Function) { find(f, OpEndIf).Tensors[0] = 3 }},
		{"t4 is not set", func(f *Function) { find(f, OpReshape).Tensors[0] = 4 }},
		{"t0 belongs to an outer block", func(f *Function) { f.Code[6].Dst = 0 }},
		{"t0 belongs to an outer block", func(f *Function) { f.Code[6] = Instr{Op: OpDrop, Tensors: []Tensor{0}} }},
		{"has not ended", func(f *Function) { f.Code[10] = Instr{Op: OpReturnTensors, Tensors: []Tensor{0}} }},
	} {
		f := controlDriver()
		c.spoil(f)
		if err := f.Verify(Scope{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got error %v, want one with %q", i, err, c.want)
		}
	}
}

const driverText = `func "main"("x\n": f32[batch,4]) -> ("y": i8["a\"b"]) {
  t0 = input_tensor 0
  call_import 0 "line 1"
  t1 = constant_tensor 0 12 2 4
  call 0 t1
  drop t0
  t2 = result 0
  return_tensors t2
}
`

func TestVerifyNamesADriversFault(t *testing.T) {
	for want, spoil := range map[string]func(*Function){
		"another kind of function": func(f *Function) { f.Code[1] = Instr{Op: OpReturn} },
		"registers for":            func(f *Function) { f.NumTensors = -1 },
		"no input 1":               func(f *Function) { find(f, OpInputTensor).Imms[0] = 1 },
		"no constant 1":            func(f *Function) { find(f, OpConstantTensor).Imms[0] = 1 },
		"no import 1":              func(f *Function) { find(f, OpCallImport).Imms[0] = 1 },
		"no function 2":            func(f *Function) { find(f, OpCall).Imms[0] = 2 },
		"public or a driver":       func(f *Function) { find(f, OpCall).Imms[0] = 1 },
		"0 tensors for 1 inputs":   func(f *Function) { find(f, OpCall).Tensors = nil },
		"no result 1":              func(f *Function) { find(f, OpResult).Imms[0] = 1 },
		"t9 is not set":            func(f *Function) { find(f, OpDrop).Tensors[0] = 9 },
		"t0 is not set":            func(f *Function) { find(f, OpReturnTensors).Tensors[0] = 0 },
		"0 tensors for 1 outputs":  func(f *Function) { find(f, OpReturnTensors).Tensors = nil },
	} {
		f := sampleDriver()
		spoil(f)
		if err := f.Verify(driverScope()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
