package host

import (
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/wire"
	"github.com/eyrie-ml/eyrie/tensor"
)

var sampleScope = Scope{Constants: 1, Globals: 1, Kernels: 1}

// sample uses every op but a driver's.
func sample() *Function {
	b := NewBuilder(Signature{
		Name:    "main",
		Inputs:  []Param{{Name: "x\n", DType: tensor.F32, Dims: []Dim{Named("batch"), Fixed(4)}}},
		Outputs: []Param{{Name: "y", DType: tensor.I8, Dims: []Dim{Named("a\"b")}}},
	})
	n, k := b.InputDim(0, 0), b.Const(-1<<40)
	size := b.Max(b.Min(b.FloorDiv(b.Mul(b.Sub(b.Add(n, k), k), k), k), n), b.Const(-1<<40))
	b.Require(size, Message{"100%d ", "!"}, n)
	part := b.Subrange(b.Arena(size), k, n)
	b.Copy(b.Global(0), b.Constant(0))
	b.Dispatch(Dispatch{
		Workgroups: n, PrivateBytes: k, Cost: size, Flops: n, Bindings: []Buffer{b.Output(0, size), part, b.Input(0)},
		Sizes: []Int{k}, Name: "gather", Nodes: []string{"a", "b"}, Failures: []Message{{"id ", " of ", ""}},
	})
	return b.Return()
}

const sampleText = `func "main"("x\n": f32[batch,4]) -> ("y": i8["a\"b"]) {
  i0 = input_dim 0 0
  i1 = const -1099511627776
  i2 = add i0 i1
  i3 = sub i2 i1
  i4 = mul i3 i1
  i5 = floor_div i4 i1
  i6 = min i5 i0
  i7 = max i6 i1
  require i7 i0 {"100%d " _ "!"}
  b0 = arena i7
  b1 = subrange b0 i1 i0
  b2 = global 0
  b3 = constant 0
  copy b2 b3
  b4 = output 0 i7
  b5 = input 0
  dispatch 0 "gather" workgroups=i0 private=i1 cost=i7 flops=i0 bindings=[b4 b1 b5] sizes=[i1] nodes=["a" "b"] failures=[{"id " _ " of " _ ""}]
  return
}
`

func find(f *Function, op Op) *Instr {
	for i := range f.Code {
		if f.Code[i].Op == op {
			return &f.Code[i]
		}
	}
	return nil
}

func TestEveryOpPrintsAndSurvivesBytecode(t *testing.T) {
	for op := range numOps {
		if find(sample(), op) == nil && find(sampleDriver(), op) == nil && find(controlDriver(), op) == nil && find(extender(), op) == nil {
			t.Errorf("the samples lack %v", op)
		}
	}
	checkText(t, sample(), sampleScope, sampleText)
	checkText(t, controlDriver(), Scope{}, controlText)
	checkText(t, sampleDriver(), driverScope(), driverText)
}

func checkText(t *testing.T, built *Function, scope Scope, want string) {
	t.Helper()
	r := wire.NewReader(built.Encode())
	decoded := Read(r)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	for _, f := range []*Function{built, decoded} {
		if err := f.Verify(scope); err != nil {
			t.Error(err)
		}
		if f.String() != want {
			t.Errorf("got\n%v", f)
		}
	}
}

func TestCutBytecodeIsRefused(t *testing.T) {
	code := sample().Encode()
	for n := range code {
		r := wire.NewReader(code[:n])
		if Read(r); r.Close() == nil {
			t.Errorf("the first %d of %d bytes were accepted", n, len(code))
		}
	}
}

func TestBuilderReusesOnlyEqualValues(t *testing.T) {
	b := NewBuilder(Signature{})
	x, y := b.Const(1), b.Const(2)
	first, second, difference := b.Arena(x), b.Arena(x), b.Sub(x, y)
	if difference != b.Sub(x, y) || difference == b.Sub(y, x) || difference == b.Add(x, y) {
		t.Error("integers are shared wrongly")
	}
	if first == second || b.Subrange(first, x, y) == b.Subrange(second, x, y) {
		t.Error("different memory is shared")
	}
}

func TestVerifyNamesTheFault(t *testing.T) {
	for want, spoil := range map[string]func(*Function){
		"two inputs are named":      func(f *Function) { f.Inputs = append(f.Inputs, f.Inputs[0]) },
		"invalid type invalid":      func(f *Function) { f.Outputs[0].DType = tensor.Invalid },
		"invalid type f32[batch,-1": func(f *Function) { f.Inputs[0].Dims[1] = Fixed(-1) },
		"registers for":             func(f *Function) { f.NumInts = 1 << 30 },
		"does not end with return":  func(f *Function) { f.Code = f.Code[:len(f.Code)-1] },
		"unknown op":                func(f *Function) { f.Code[0].Op = numOps },
		"wrong number of operands":  func(f *Function) { find(f, OpDispatch).Labels = nil },
		"i7 is not set":             func(f *Function) { find(f, OpAdd).Ints[0] = 7 },
		"b-1 is not set":            func(f *Function) { find(f, OpCopy).Buffers[0] = -1 },
		"no register 8":             func(f *Function) { find(f, OpAdd).Dst = 8 },
		"no input 1":                func(f *Function) { find(f, OpInput).Imms[0] = 1 },
		"no input 2":                func(f *Function) { find(f, OpInputDim).Imms[0] = 2 },
		"no axis 2":                 func(f *Function) { find(f, OpInputDim).Imms[1] = 2 },
		"no constant 1":             func(f *Function) { find(f, OpConstant).Imms[0] = 1 },
		"no global -1":              func(f *Function) { find(f, OpGlobal).Imms[0] = -1 },
		"no kernel 1":               func(f *Function) { find(f, OpDispatch).Imms[0] = 1 },
		"no output 1":               func(f *Function) { find(f, OpOutput).Imms[0] = 1 },
		"0 sizes for":               func(f *Function) { find(f, OpOutput).Ints = nil },
		"allocated twice":           func(f *Function) { *find(f, OpInput) = *find(f, OpOutput) },
		"output 1 is not allocated": func(f *Function) { f.Outputs = append(f.Outputs, f.Inputs[0]) },
		"1 pieces of text for 1":    func(f *Function) { find(f, OpRequire).Messages[0] = Message{""} },
		"more than 2 values":        func(f *Function) { find(f, OpDispatch).Messages[0] = make(Message, 4) },
	} {
		f := sample()
		spoil(f)
		if err := f.Verify(sampleScope); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
