package emittest

import (
	"testing"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/kernel/kerneltest"
	"github.com/eyrie-ml/eyrie/internal/target"
)

// Target is an emitter under test.
type Target struct {
	Machine target.Machine
	// Emit returns code whose one entry is the kernel. Tests skip if the local
	// drivers do not support it.
	Emit func(*kernel.Kernel) (hal.Code, error)
}

// Native returns the target of an emitter of machine code.
func Native(m target.Machine, arch string, features []string, emit func(*kernel.Kernel) (native.Code, error)) Target {
	return Target{m, func(k *kernel.Kernel) (hal.Code, error) {
		code, err := emit(k)
		return hal.Code{
			Format: abi.Format, Arch: arch, Features: features,
			Bytes: code.Bytes, Entries: []hal.Entry{{SpillBytes: code.SpillBytes}},
		}, err
	}}
}

var tests = []struct {
	name string
	run  func(machine)
}{
	{"LanewiseOps", machine.testLanewiseOps},
	{"FMAWithNegatedOperands", machine.testFMAWithNegatedOperands},
	{"SelectWithMasksOfEitherWidth", machine.testSelectWithMasksOfEitherWidth},
	{"Conversions", machine.testConversions},
	{"OpsAcrossLanes", machine.testOpsAcrossLanes},
	{"LoadsAndStoresOfEveryCount", machine.testLoadsAndStoresOfEveryCount},
	{"OffsetsPast32Bits", machine.testOffsetsPast32Bits},
	{"PairsFromMemory", machine.testPairsFromMemory},
	{"Words", machine.testWords},
	{"IndexOps", machine.testIndexOps},
	{"Tiles", machine.testTiles},
	{"RandomKernels", machine.testRandomKernels},
	{"EmittingTwiceGivesTheSameCode", machine.testEmittingTwiceGivesTheSameCode},
}

// Test runs every test as a subtest.
func (t Target) Test(parent *testing.T) {
	for _, test := range tests {
		parent.Run(test.name, func(sub *testing.T) { test.run(newMachine(sub, t)) })
	}
}

// TestWords runs only the tests of the ops that extensions have.
func (t Target) TestWords(tt *testing.T) { newMachine(tt, t).testWords() }

// Check runs one kernel, and compares what it does with the interpreter.
func (t Target) Check(tb testing.TB, k *kernel.Kernel, sizes []int64, columns ...kerneltest.Column) {
	newMachine(tb, t).check(k, sizes, columns...)
}

// Benchmark times the target's tiles, and the emitter itself.
func (t Target) Benchmark(b *testing.B) {
	for _, tile := range t.Tiles() {
		b.Run("tile/"+tile.String(), func(b *testing.B) { t.benchmarkTile(b, tile) })
	}
	b.Run("emit/tile", func(b *testing.B) { t.benchmarkEmit(b, t.Tiles()[0].Kernel()) })
	b.Run("emit/random", func(b *testing.B) { t.benchmarkEmit(b, newMachine(b, t).randomKernel(16)) })
}

func (t Target) benchmarkTile(b *testing.B, tile Tile) {
	const depth, workgroups = 256, 16
	rows, columns := int64(8*tile.Rows), int64(8*tile.width())
	sizes := []int64{rows, columns, 1, depth, -1}
	m := newMachine(b, t)
	run, unload := m.load(tile.Kernel())
	defer unload()
	var bindings [][]byte
	for _, c := range tile.operands(sizes) {
		bindings = append(bindings, c.Bytes())
	}
	for b.Loop() {
		m.ok(run(bindings, sizes, workgroups))
	}
	b.ReportMetric(float64(2*rows*columns*depth*workgroups)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}

func (t Target) benchmarkEmit(b *testing.B, k *kernel.Kernel) {
	instrs := 0
	k.Body.Walk(func(*kernel.Instr) { instrs++ })
	for b.Loop() {
		must(t.Emit(k))
	}
	b.ReportMetric(float64(instrs), "instrs")
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*instrs), "ns/instr")
}
