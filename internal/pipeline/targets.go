package pipeline

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/cpu"
	"github.com/eyrie-ml/eyrie/internal/emit/amd64"
	"github.com/eyrie-ml/eyrie/internal/emit/arm64"
	"github.com/eyrie-ml/eyrie/internal/emit/native"
	"github.com/eyrie-ml/eyrie/internal/emit/vmvx"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/internal/target"
	bytecode "github.com/eyrie-ml/eyrie/internal/vmvx"
)

// The kinds of target.
const (
	CPU  = "cpu"  // machine code
	VMVX = "vmvx" // portable bytecode
)

// Target is one kind of machine that we write code for.
type Target struct {
	Kind       string // as --target names it
	Format     string // of its code, which picks the loader
	Arch       string // a GOARCH value, or empty for portable code
	Level      string // as package cpu names it, or else the kind; no two targets share one
	Machine    target.Machine
	emit       emitter
	extensions []extension // that it may use, beyond its level
}

// An emitter writes a kernel, with single instructions for the extended ops.
type emitter func(k *kernel.Kernel, extended ...kernel.Op) (native.Code, error)

// Of those that run on one machine, the slowest comes first.
var targets = []Target{
	Portable,
	{CPU, abi.Format, "amd64", "avx2", target.AVX2, at(amd64.AVX2), nil},
	{CPU, abi.Format, "amd64", "avx512", target.AVX512, at(amd64.AVX512), nil},
	{CPU, abi.Format, "arm64", "neon", target.NEON, unextended(arm64.Emit), nil},
}

// Portable is the target that runs everywhere.
var Portable = Target{VMVX, bytecode.Format, "", VMVX, target.VMVX, unextended(vmvx.Emit), nil}

func at(level amd64.Level) emitter {
	return func(k *kernel.Kernel, extended ...kernel.Op) (native.Code, error) {
		return amd64.Emit(k, level, extended...)
	}
}

func unextended(emit func(*kernel.Kernel) (native.Code, error)) emitter {
	return func(k *kernel.Kernel, _ ...kernel.Op) (native.Code, error) { return emit(k) }
}

// Targets lists every target.
func Targets() []Target { return slices.Clone(targets) }

// Features returns what a processor must have to run all the target's code.
func (t Target) Features() (features []string) {
	for _, level := range cpu.Levels(t.Arch) {
		if level.Name == t.Level {
			features = level.Features
		}
	}
	for _, e := range t.extensions {
		features = append(features, e.feature)
	}
	return features
}

// RunsHere reports whether this machine can run the target's code.
func (t Target) RunsHere() bool {
	return t.Kind == VMVX || t.Arch == runtime.GOARCH && len(cpu.Missing(t.Features(), cpu.Host())) == 0 && mem.CheckExecutable() == nil
}

// separateAdders is a feature that changes only which code is fastest, so no module requires it.
const separateAdders = "separate-adders"

func hostFeatures() []string {
	if cpu.HasSeparateAdders() {
		return append(cpu.Host(), separateAdders)
	}
	return cpu.Host()
}

func (t Target) tunedFor(features []string) Target {
	t.Machine.WidensFreely = slices.Contains(features, separateAdders)
	// With 16 registers a paired tile is so small that its loads take back all it gains.
	t.Machine.PairedProducts = slices.Contains(features, separateAdders) && t.Machine.VectorRegisters >= 32
	return t.extendedBy(features)
}

// DefaultTarget returns the best target that runs here. If that is not machine code, it says why.
func DefaultTarget() (t Target, why string) {
	return defaultTarget(runtime.GOARCH, hostFeatures(), mem.CheckExecutable())
}

func defaultTarget(arch string, features []string, refusal error) (t Target, why string) {
	why = "there is no code generator for " + arch
	for _, t := range slices.Backward(targets) {
		switch missing := cpu.Missing(t.Features(), features); {
		case t.Arch != arch:
		case len(missing) > 0:
			why = "this processor lacks " + strings.Join(missing, ", ")
		case refusal != nil:
			return Portable, refusal.Error()
		default:
			return t.tunedFor(features), ""
		}
	}
	return Portable, why
}

// FindTarget returns the best target of an architecture that some features
// allow: "host" or "", "baseline", a level, or a list such as "+a,+b" or "level,+a".
func FindTarget(arch, features string) (Target, error) {
	choices := slices.DeleteFunc(Targets(), func(t Target) bool { return t.Kind != CPU || t.Arch != arch })
	if len(choices) == 0 {
		return Target{}, fmt.Errorf("there is no code generator for %q: want the architecture amd64 or arm64", arch)
	}
	allowed, err := parseFeatures(choices, features)
	if err != nil {
		return Target{}, err
	}
	for _, t := range slices.Backward(choices) {
		if len(cpu.Missing(t.Features(), allowed)) == 0 {
			return t.tunedFor(allowed), nil
		}
	}
	return Target{}, fmt.Errorf("this processor lacks %s; to compile for another, set the CPU features to %s",
		strings.Join(cpu.Missing(choices[0].Features(), allowed), ", "), choices[0].Level)
}

func parseFeatures(choices []Target, text string) ([]string, error) {
	arch, baseline := choices[0].Arch, choices[0].Features()
	isHost := text == "" || text == "host"
	switch {
	case isHost && arch == runtime.GOARCH:
		return hostFeatures(), nil
	case text == "" || text == "baseline":
		return baseline, nil
	case isHost:
		return nil, fmt.Errorf("CPU features \"host\": this machine is not %s", arch)
	}
	names := []string{"host", "baseline"}
	allowed, known, items := baseline, append(cpu.Known(arch), separateAdders), strings.Split(text, ",")
	first := items[0]
	for _, t := range choices {
		if names = append(names, t.Level); first == t.Level {
			allowed, items = t.Features(), items[1:]
		}
	}
	for _, item := range items {
		name, added := strings.CutPrefix(strings.TrimSpace(item), "+")
		if !added || !slices.Contains(known, name) {
			return nil, fmt.Errorf("CPU features %q: want %s, or a list from +%s",
				item, strings.Join(names, ", "), strings.Join(known, ",+"))
		}
		allowed = append(allowed, name)
	}
	return allowed, nil
}
