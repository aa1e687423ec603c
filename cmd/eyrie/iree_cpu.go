package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/cpu"
)

// ireeCPU is what IREE says of a processor in three flags, and we in two.
type ireeCPU struct {
	arch, processor string // the latter as --cpu-features has it
	additions       []string
}

// processors gives LLVM's names for the processors that have some features. Those for neon are prefixes.
var processors = map[string]string{
	"host":                           "host native",
	"baseline":                       "generic",
	"avx2":                           "x86-64-v3 haswell core-avx2 broadwell skylake znver1 znver2 znver3",
	"avx2,+avxvnni":                  "alderlake raptorlake meteorlake arrowlake lunarlake sierraforest",
	"avx512":                         "x86-64-v4 skylake-avx512 skx cannonlake",
	"avx512,+avx512vnni":             "cascadelake icelake-client icelake-server tigerlake rocketlake",
	"avx512,+avx512vnni,+avx512bf16": "cooperlake sapphirerapids emeraldrapids graniterapids znver4 znver5",
	"neon":                           "apple- cortex-a neoverse- cortex-x",
}

func (c *commandLine) setCPU(name string) error {
	for features, names := range processors {
		for known := range strings.FieldsSeq(names) {
			if name == known || features == "neon" && strings.HasPrefix(name, known) {
				c.processor = features
				return nil
			}
		}
	}
	return errors.New("this processor is unknown, or lacks AVX2: use --cpu-features, or --target=vmvx")
}

// setFeatures passes over the features that no code of ours uses.
func (c *commandLine) setFeatures(list string) error {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		switch name := item[1:]; {
		case item == "host":
			c.processor = item
		case item[0] == '+':
			c.additions = append(c.additions, name)
		case item[0] != '-':
			return errors.New("want host, or a list such as +avx2,+fma")
		case slices.Contains(cpu.Known("amd64"), name) || slices.Contains(cpu.Known("arm64"), name):
			return fmt.Errorf("%s cannot be taken away: list only what the processor has", name)
		}
	}
	return nil
}

func (c *commandLine) setTriple(triple string) error {
	machine, _, _ := strings.Cut(triple, "-")
	if c.arch = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[machine]; c.arch == "" {
		return errors.New("want a triple for x86_64 or aarch64, or use --target=vmvx")
	}
	c.set("arch", c.arch)
	return nil
}

// cpuFeatures returns the value for --cpu-features, or "" if no flag of IREE's asks for one.
func (c *ireeCPU) cpuFeatures() string {
	if c.processor == "host" || len(c.additions) == 0 {
		return c.processor
	}
	arch := cmp.Or(c.arch, runtime.GOARCH)
	var items []string
	if c.processor != "" && c.processor != "baseline" {
		items = []string{c.processor}
	}
	for _, name := range c.additions {
		if slices.Contains(cpu.Known(arch), name) {
			items = append(items, "+"+name)
		}
	}
	return cmp.Or(strings.Join(items, ","), "baseline")
}
