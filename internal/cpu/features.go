package cpu

import (
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"
)

// The amd64 features, spelt as LLVM spells them. Module files store these names.
const (
	AVX      = "avx"
	AVX2     = "avx2"
	FMA      = "fma"
	F16C     = "f16c"
	BMI1     = "bmi1"
	BMI2     = "bmi2"
	AVX512F  = "avx512f"
	AVX512DQ = "avx512dq"
	AVX512BW = "avx512bw"
	AVX512VL = "avx512vl"

	AVXVNNI    = "avxvnni"
	AVX512VNNI = "avx512vnni"
	AVX512BF16 = "avx512bf16"
)

// NEON is arm64's vector unit, which Linux calls asimd.
const NEON = "neon"

// A Level is a named set of features.
type Level struct {
	Name     string
	Features []string
}

type feature struct {
	name    string
	level   string // the lowest level that has it, if any does
	present *bool
}

// features lists each architecture's features, lowest level first, and those of no level last.
var features = map[string][]feature{
	"amd64": {
		{AVX, "avx2", &cpu.X86.HasAVX},
		{AVX2, "avx2", &cpu.X86.HasAVX2},
		{FMA, "avx2", &cpu.X86.HasFMA},
		{F16C, "avx2", &cpu.X86.HasF16C},
		{BMI1, "avx2", &cpu.X86.HasBMI1},
		{BMI2, "avx2", &cpu.X86.HasBMI2},
		{AVX512F, "avx512", &cpu.X86.HasAVX512F},
		{AVX512DQ, "avx512", &cpu.X86.HasAVX512DQ},
		{AVX512BW, "avx512", &cpu.X86.HasAVX512BW},
		{AVX512VL, "avx512", &cpu.X86.HasAVX512VL},
		{AVXVNNI, "", &cpu.X86.HasAVXVNNI},
		{AVX512VNNI, "", &cpu.X86.HasAVX512VNNI},
		{AVX512BF16, "", &cpu.X86.HasAVX512BF16},
	},
	"arm64": {
		{NEON, "neon", &cpu.ARM64.HasASIMD},
	},
}

// Known returns the names of the features of an architecture (a GOARCH value).
func Known(arch string) []string {
	var names []string
	for _, f := range features[arch] {
		names = append(names, f.name)
	}
	return names
}

// Host returns the features that both this processor and its operating system support.
func Host() []string {
	var names []string
	for _, f := range features[runtime.GOARCH] {
		if *f.present {
			names = append(names, f.name)
		}
	}
	return names
}

// Levels returns an architecture's levels. Each includes the ones before it.
func Levels(arch string) []Level {
	var levels []Level
	all := features[arch]
	for i, f := range all {
		if f.level != "" && (i+1 == len(all) || all[i+1].level != f.level) {
			levels = append(levels, Level{f.level, Known(arch)[: i+1 : i+1]})
		}
	}
	return levels
}

// BestLevel returns the highest level that needs nothing beyond have.
func BestLevel(arch string, have []string) (Level, bool) {
	for _, level := range slices.Backward(Levels(arch)) {
		if len(Missing(level.Features, have)) == 0 {
			return level, true
		}
	}
	return Level{}, false
}

// Missing returns the features in need that are not in have.
func Missing(need, have []string) []string {
	return slices.DeleteFunc(slices.Clone(need), func(name string) bool { return slices.Contains(have, name) })
}
