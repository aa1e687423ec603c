package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/module"
	"github.com/eyrie-ml/eyrie/internal/plan"
	"github.com/eyrie-ml/eyrie/internal/schedule"
	"github.com/eyrie-ml/eyrie/tensor"
)

// linker gathers what a module's functions share, each thing once.
type linker struct {
	module      *module.Module
	functions   []*host.Function
	segments    map[*graph.Func]int
	imports     map[string]int
	kernels     []*kernel.Kernel
	kernelIndex map[[32]byte]int
	linked      map[*kernel.Kernel]int
	constants   map[extent]int
	bySample    map[sample]int
	adopted     map[*byte]bool // memory that the compiler made, which needs no copy
}

// extent identifies a tensor's memory, which its reshapes share.
type extent struct {
	first *byte
	size  int
}

func extentOf(t *tensor.Tensor) extent {
	if data := t.Bytes(); len(data) > 0 {
		return extent{&data[0], len(data)}
	}
	return extent{}
}

func newLinker() *linker {
	return &linker{
		module: &module.Module{}, segments: map[*graph.Func]int{}, imports: map[string]int{},
		kernelIndex: map[[32]byte]int{}, linked: map[*kernel.Kernel]int{}, constants: map[extent]int{}, bySample: map[sample]int{}, adopted: map[*byte]bool{},
	}
}

func (l *linker) adopt(tensors []*tensor.Tensor) {
	for _, t := range tensors {
		l.adopted[extentOf(t).first] = true
	}
}

func (l *linker) owns(t *tensor.Tensor) bool { return l.adopted[extentOf(t).first] }

// Constant numbers constants in order of first use, so that a run reads them front to back.
func (l *linker) Constant(t *tensor.Tensor) int {
	key, data := extentOf(t), t.Bytes()
	if index, ok := l.constants[key]; ok {
		return index
	}
	sample := sampleOf(data)
	index, ok := l.bySample[sample]
	if !ok || !bytes.Equal(data, l.module.Constants[index]) { // two segments may fold the same weights
		if !l.owns(t) {
			data = cloneInPieces(data)
		}
		index, l.module.Constants = len(l.module.Constants), append(l.module.Constants, data)
	}
	l.constants[key], l.bySample[sample] = index, index
	return index
}

// cloneInPieces can be interrupted, as one long copy cannot. A collection would wait for that with
// every goroutine stopped, including the one that hands a mapped model's pages back as they are read.
func cloneInPieces(data []byte) []byte {
	const piece = 1 << 20
	clone := make([]byte, 0, len(data))
	for part := range slices.Chunk(data, piece) {
		clone = append(clone, part...)
		runtime.Gosched()
	}
	return clone
}

// A sample tells most constants apart without reading all of them.
type sample struct {
	size  int
	bytes [61]byte
}

func sampleOf(data []byte) sample {
	s := sample{size: len(data)}
	for i := range min(len(s.bytes), len(data)) {
		s.bytes[i] = data[i*max(len(data)/len(s.bytes), 1)]
	}
	return s
}

func (l *linker) Global(name string) int {
	return slices.IndexFunc(l.module.Globals, func(g module.Global) bool { return g.Name == name })
}

func (l *linker) Kernel(launch *schedule.Launch) int {
	if index, ok := l.linked[launch.Kernel]; ok {
		return index
	}
	key := launch.Kernel.Fingerprint()
	if _, ok := l.kernelIndex[key]; !ok {
		l.kernelIndex[key], l.kernels = len(l.kernels), append(l.kernels, launch.Kernel)
	}
	l.linked[launch.Kernel] = l.kernelIndex[key]
	return l.kernelIndex[key]
}

func planAll(_ context.Context, u *unit) error {
	for _, g := range u.source.Globals {
		u.Module.Globals = append(u.Module.Globals, module.Global{
			Name: g.Name, DType: g.Initial.DType(), Shape: g.Initial.Shape(), Init: u.linker.Constant(g.Initial),
		})
	}
	for i, p := range u.programs {
		u.linker.functions = append(u.linker.functions, plan.Host(p, u.launches[i], u.linker))
	}
	u.planDrivers()
	u.Module.Name = u.source.Name
	return nil
}

func emitAll(ctx context.Context, u *unit) error {
	codes := make([]native.Code, len(u.linker.kernels))
	if err := inParallel(ctx, "emit", len(codes), func(i int) (err error) {
		if err = kernel.Verify(u.linker.kernels[i]); err == nil {
			codes[i], err = u.Target.emit(u.linker.kernels[i], u.Target.extendedOps()...)
		}
		if err != nil {
			return fmt.Errorf("compiler bug: kernel %d: %w", i, err)
		}
		return nil
	}); err != nil {
		return err
	}
	v := module.Variant{Format: u.Target.Format, Arch: u.Target.Arch, Features: u.Target.narrowedTo(u.linker.kernels).Features(), Functions: u.linker.functions}
	for _, code := range codes {
		v.Code = append(v.Code, make([]byte, -len(v.Code)&(abi.Alignment-1))...)
		v.Entries = append(v.Entries, module.Entry{Offset: len(v.Code), SpillBytes: code.SpillBytes})
		v.Code = append(v.Code, code.Bytes...)
	}
	u.Module.Variants = append(u.Module.Variants, v)
	return nil
}
