package kernel

import (
	"math/rand/v2"
	"testing"

	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	floats8 = Type{F32, 8}
	input   = Buffer{DType: tensor.F32, ReadOnly: true}
	output  = Buffer{Slot: 1, DType: tensor.F32}
)

func checkText(t *testing.T, k *Kernel, want string) {
	t.Helper()
	if err := Verify(k); err != nil {
		t.Error(err)
	}
	if got := "\n" + k.String(); got != want {
		t.Errorf("got:%swant:%s", got, want)
	}
}

func TestBuilderSharesHoistsAndDrops(t *testing.T) {
	b := NewBuilder()
	scale := b.LoadSplat(input, 8, b.Workgroup())
	sums := b.For(b.Int(0), b.Size(0), 8, []*Value{b.Float(floats8, 0)}, func(i *Value, sums []*Value) []*Value {
		x := b.Add(b.Load(input, 8, i, b.Int(8)), b.Load(input, 8, i, b.Int(8)))
		b.Do(OpSqrt, x)
		b.When(i, func() { b.Store(output, i, b.Int(1), b.Do(OpNeg, scale)) })
		return []*Value{b.Do(OpFMA, x, b.Mul(scale, b.Float(floats8, 0.1)), sums[0])}
	})
	b.Loop(b.Int(0), b.Size(0), 1, func(i *Value) { b.Load(output, 8, i, b.Int(1)) })
	b.Store(output, b.Int(0), b.Int(8), sums[0])
	checkText(t, b.Finish(2, 1), `
kernel bindings=2 sizes=1 {
  %0:index = workgroup
  %1:8xf32 = load_splat<readonly global0:f32> %0
  %2:index = size<0>
  %3:8xf32 = mul %1, 8xf32(0.1)
  %4:8xf32 = for<8> 0, %2, 8xf32(0) (%5:index, %6:8xf32) {
    %7:8xf32 = load<readonly global0:f32> %5, 8
    %8:8xf32 = add %7, %7
    if %5 {
      %9:8xf32 = neg %1
      store<global1:f32> %5, 1, %9
    } {
    }
    %10:8xf32 = fma %8, %3, %6
    yield %10
  }
  store<global1:f32> 0, 8, %4
}
`)
}

func TestBuilderFoldsControl(t *testing.T) {
	b := NewBuilder()
	fail := func(i *Value) { b.Fail(1, i, i) }
	b.Loop(b.Int(4), b.Int(4), 1, fail)
	b.Loop(b.Size(0), b.Size(0), 1, fail)
	b.Loop(b.Int(2), b.Int(10), 8, fail)
	b.When(b.Int(0), func() { fail(b.Int(3)) })
	b.When(b.Do(OpLt, b.Int(1), b.Int(2)), func() { fail(b.Int(4)) })
	checkText(t, b.Finish(0, 1), `
kernel bindings=0 sizes=1 {
  fail<1> 2, 2
  fail<1> 4, 4
}
`)
}

func TestBuilderSharesNoLoadThatMayChangeOrIsOutOfSight(t *testing.T) {
	b := NewBuilder()
	if first := b.LoadSplat(output, 8, b.Int(0)); first == b.LoadSplat(output, 8, b.Int(0)) {
		t.Error("loads of a writable buffer are shared")
	}
	var inner *Value
	b.Loop(b.Int(0), b.Size(0), 1, func(*Value) { inner = b.LoadSplat(input, 8, b.Int(0)) })
	if b.Visible(inner) || b.LoadSplat(input, 8, b.Int(0)) == inner {
		t.Error("a load escapes its loop")
	}
}

func TestSimplifiedIndicesKeepTheirValues(t *testing.T) {
	sizes := []int64{5, -3}
	var evaluate func(v *Value) int64
	evaluate = func(v *Value) int64 {
		switch v.Def.Op {
		case OpConst:
			return v.Def.Imm
		case OpSize:
			return sizes[v.Def.Imm]
		}
		return EvalIndex(v.Def.Op, evaluate(v.Def.Args[0]), evaluate(v.Def.Args[1]))
	}
	r := rand.New(rand.NewPCG(1, 2))
	choices := []Op{OpAdd, OpAdd, OpSub, OpSub, OpMul, OpDiv, OpRem, OpMin, OpMax, OpEq, OpNe, OpLt, OpLe}
	for range 2000 {
		b := NewBuilder()
		values := []*Value{b.Size(0), b.Size(1), b.Int(0), b.Int(1), b.Int(7)}
		for range 10 {
			op, x, y := choices[r.IntN(len(choices))], values[r.IntN(len(values))], values[r.IntN(len(values))]
			values = append(values, b.Do(op, x, y))
			if got, want := evaluate(values[len(values)-1]), EvalIndex(op, evaluate(x), evaluate(y)); got != want {
				t.Fatalf("%s of %d and %d is %d, want %d", op, evaluate(x), evaluate(y), got, want)
			}
		}
	}
}

func TestEveryOpHasARow(t *testing.T) {
	for op := range numOps {
		if op.String() == "" {
			t.Errorf("op %d has no name", op)
		}
	}
}

func TestLoadsOfAChangingBufferAreSharedOnlyWhileReading(t *testing.T) {
	b := NewBuilder()
	load := func() *Value { return b.LoadSplat(output, 8, b.Int(0)) }
	var first, second, later *Value
	b.OnlyRead(func() { first, second = load(), load() })
	between := load()
	b.OnlyRead(func() { later = load() })
	if first != second || between == first || later == first || later == between {
		t.Errorf("the loads give values %d, %d, %d and %d; want only the first two alike", first.ID, second.ID, between.ID, later.ID)
	}
}
