package pipeline

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/cpu"
	"github.com/eyrie-ml/eyrie/internal/kernel"
)

// An extension is a feature that gives one level an instruction for an op.
type extension struct {
	level, feature string
	op             kernel.Op
}

var extensions = []extension{
	{"avx2", cpu.AVXVNNI, kernel.OpDotQuads},
	{"avx512", cpu.AVX512VNNI, kernel.OpDotQuads},
	{"avx512", cpu.AVX512BF16, kernel.OpDotBFloats},
}

func (t Target) extendedBy(features []string) Target {
	t.extensions = slices.DeleteFunc(slices.Clone(extensions), func(e extension) bool {
		return e.level != t.Level || !slices.Contains(features, e.feature)
	})
	t.Machine.ByteQuads = slices.Contains(t.extendedOps(), kernel.OpDotQuads)
	t.Machine.BFloatPairs = slices.Contains(t.extendedOps(), kernel.OpDotBFloats)
	return t
}

func (t Target) extendedOps() (ops []kernel.Op) {
	for _, e := range t.extensions {
		ops = append(ops, e.op)
	}
	return ops
}

// narrowedTo drops the extensions that some kernels do not use, so that their module runs on more machines.
func (t Target) narrowedTo(kernels []*kernel.Kernel) Target {
	t.extensions = slices.DeleteFunc(slices.Clone(t.extensions), func(e extension) bool {
		used := false
		for _, k := range kernels {
			k.Body.Walk(func(in *kernel.Instr) { used = used || in.Op == e.op })
		}
		return !used
	})
	return t
}
