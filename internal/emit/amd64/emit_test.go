package amd64

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/cpu"
	"github.com/eyrie-ml/eyrie/internal/emit/amd64/x86"
	"github.com/eyrie-ml/eyrie/internal/emit/emittest"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/target"
	"github.com/eyrie-ml/eyrie/tensor"
)

var levels = []Level{AVX2, AVX512}

func (l Level) target() emittest.Target {
	machine := [...]target.Machine{AVX2: target.AVX2, AVX512: target.AVX512}[l]
	return emittest.Native(machine, "amd64", cpu.Levels("amd64")[l].Features, func(k *kernel.Kernel) (native.Code, error) { return Emit(k, l) })
}

func TestAgainstTheInterpreter(t *testing.T) {
	for _, level := range levels {
		t.Run(level.String(), level.target().Test)
	}
}

func TestExtensions(t *testing.T) {
	for _, c := range []struct {
		level   Level
		feature string
		op      kernel.Op
	}{{AVX2, cpu.AVXVNNI, kernel.OpDotQuads}, {AVX512, cpu.AVX512VNNI, kernel.OpDotQuads}, {AVX512, cpu.AVX512BF16, kernel.OpDotBFloats}} {
		features := slices.Concat(cpu.Levels("amd64")[c.level].Features, []string{c.feature})
		emit := func(k *kernel.Kernel) (native.Code, error) { return Emit(k, c.level, c.op) }
		t.Run(c.feature, emittest.Native(c.level.target().Machine, "amd64", features, emit).TestWords)
	}
}

func BenchmarkEmitter(b *testing.B) {
	for _, level := range levels {
		b.Run(level.String(), level.target().Benchmark)
	}
}

func takeCensus(t *testing.T, k *kernel.Kernel, level Level) emittest.Census {
	p, err := allocate(k, level)
	if err != nil {
		t.Fatal(err)
	}
	return emittest.TakeCensus(p)
}

func TestTilesStayInRegisters(t *testing.T) {
	for _, level := range levels {
		for _, tile := range level.target().Tiles() {
			c := takeCensus(t, tile.Kernel(), level)
			const overhead = 4 // two scaled indices, the prefetch and the step
			fmas, loads := emittest.Unroll*tile.Rows*tile.Vectors, emittest.Unroll*(tile.Rows+tile.Vectors)
			if c.InPlace[uint16(x86.VFMAPS)] != fmas || c.Instrs != fmas+loads+overhead || c.Moves+c.VectorMovesElsewhere != 0 {
				t.Errorf("%v/%v: %+v", level, tile, c)
			}
		}
	}
}

func TestLoopsKeepConstantsInRegistersAndAbsorbLoads(t *testing.T) {
	b := kernel.NewBuilder()
	b.Loop(b.Int(0), b.Size(0), 8, func(i *kernel.Value) {
		x := b.Load(kernel.Buffer{DType: tensor.F32}, 8, i, b.Int(8))
		y := b.Mul(x, b.Load(kernel.Buffer{Slot: 1, DType: tensor.F32}, 8, i, b.Int(8)))
		for c := range 10 {
			y = b.Do(kernel.OpLarger, b.Float(x.Type, float64(c)), b.Do(kernel.OpFMA, y, b.Do(kernel.OpNeg, b.Add(x, y)), x))
		}
		b.Store(kernel.Buffer{Slot: 2, DType: tensor.F32}, i, b.Int(8), y)
	})
	c := takeCensus(t, b.Finish(3, 1), AVX2)
	if c.Ops[uint16(x86.VMOVUPS)] != 1 || c.Ops[uint16(x86.VXORPS)] != 0 || c.Moves != 0 {
		t.Errorf("%+v", c)
	}
}

func TestVectorsThatFitNoRegisterAreRefused(t *testing.T) {
	for _, lanes := range []int{2, 6, 16} {
		b := kernel.NewBuilder()
		b.Store(kernel.Buffer{Slot: 2, DType: tensor.F32}, b.Int(0), b.Int(1), b.Float(kernel.Type{Elem: kernel.F32, Lanes: lanes}, 1))
		if _, err := Emit(b.Finish(3, 0), AVX2); err == nil || !strings.Contains(err.Error(), fmt.Sprint(lanes, "xf32")) {
			t.Errorf("%d lanes: got %v", lanes, err)
		}
	}
}
