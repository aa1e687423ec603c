package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// An alias turns the value of one of IREE's flags into ours.
type alias struct {
	isSwitch  bool // it needs no value
	translate func(line *commandLine, value string) error
}

var backends = oneOf("target", map[string]string{"llvm-cpu": "cpu", "vmvx": "vmvx", "vmvx-inline": "vmvx", "vulkan-spirv": "vulkan", "cuda": "cuda"})

// ireeAliases are the flags of iree-compile and iree-run-module. Those that we spell alike, such as --module, need no row.
var ireeAliases = map[string]alias{
	"iree-hal-target-backends":                {translate: backends},
	"iree-hal-local-target-device-backends":   {translate: backends},
	"iree-hal-target-device":                  {translate: oneOf("target", map[string]string{"local": "", "llvm-cpu": "cpu", "vmvx": "vmvx", "vulkan": "vulkan", "cuda": "cuda"})},
	"iree-input-type":                         {translate: needless("auto", "none", "stablehlo", "stablehlo_xla", "mhlo", "xla", "tosa", "torch", "tm_tensor", "onnx")},
	"iree-opt-level":                          {translate: needless("O0", "O1", "O2", "O3")},
	"iree-llvmcpu-target-cpu":                 {translate: (*commandLine).setCPU},
	"iree-llvmcpu-target-cpu-features":        {translate: (*commandLine).setFeatures},
	"iree-llvmcpu-target-triple":              {translate: (*commandLine).setTriple},
	"iree-llvmcpu-sanitize":                   {translate: oneOf("sanitize", map[string]string{"none": "", "address": "address", "thread": "thread"})},
	"iree-llvmcpu-link-embedded":              {isSwitch: true, translate: needless("true", "false")},
	"iree-llvmcpu-link-static":                {isSwitch: true, translate: linkStatic},
	"iree-llvmcpu-static-library-output-path": {translate: func(*commandLine, string) error { return errNoStaticLibrary }},
	"output-format":                           {translate: outputFormat},
	"expected_output":                         {translate: renamed("expected-output")},
	"output_max_element_count":                {translate: renamed("max-elements")},
	"task_topology_group_count":               {translate: renamed("threads")},
}

var errNoStaticLibrary = errors.New("this version of Eyrie does not write static libraries")

// A commandLine is the arguments in our own spelling.
type commandLine struct {
	args []string
	ireeCPU
}

func (c *commandLine) set(flag, value string) { c.args = append(c.args, "--"+flag+"="+value) }

// translateIREEFlags reads flag files, and gives IREE's flags our spelling.
func translateIREEFlags(args []string) ([]string, error) {
	var rest []string
	if end := slices.Index(args, "--"); end >= 0 {
		args, rest = args[:end], args[end:]
	}
	var line commandLine
	if err := line.add(args, maxFlagFileDepth); err != nil {
		return nil, err
	}
	if features := line.cpuFeatures(); features != "" {
		line.set("cpu-features", features)
	}
	return append(line.args, rest...), nil
}

const maxFlagFileDepth = 8

func (c *commandLine) add(args []string, depthLeft int) error {
	for i := 0; i < len(args); i++ {
		flag, isFlag := strings.CutPrefix(args[i], "--")
		name, value, hasValue := strings.Cut(flag, "=")
		a, known := ireeAliases[name]
		if name == "flagfile" {
			a.translate, known = func(_ *commandLine, path string) error { return c.addFile(path, depthLeft) }, true
		}
		switch {
		case isFlag && !known && strings.HasPrefix(name, "iree-"):
			return fmt.Errorf("IREE's flag --%s has no counterpart in Eyrie: leave it out", name)
		case !isFlag || !known:
			c.args = append(c.args, args[i])
			continue
		case hasValue:
		case a.isSwitch:
			value = "true"
		case i+1 == len(args):
			return fmt.Errorf("flag needs an argument: --%s", name)
		default:
			i++
			value = args[i]
		}
		if err := a.translate(c, value); err != nil {
			return fmt.Errorf("--%s=%s: %w", name, value, err)
		}
	}
	return nil
}

// addFile reads a flag on each line. A value needs no quotes, but may have them.
func (c *commandLine) addFile(path string, depthLeft int) error {
	if depthLeft == 0 {
		return fmt.Errorf("flag files name each other more than %d deep", maxFlagFileDepth)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var args []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		if name, value, _ := strings.Cut(line, "="); len(value) > 1 && (value[0] == '"' || value[0] == '\'') && value[len(value)-1] == value[0] {
			line = name + "=" + value[1:len(value)-1]
		}
		args = append(args, line)
	}
	return c.add(args, depthLeft-1)
}

func renamed(flag string) func(*commandLine, string) error {
	return func(line *commandLine, value string) error {
		line.set(flag, value)
		return nil
	}
}

// oneOf maps IREE's values to those of our flag, or to "" for no flag.
func oneOf(flag string, values map[string]string) func(*commandLine, string) error {
	return func(line *commandLine, value string) error {
		ours, ok := values[value]
		if !ok {
			return wantOneOf(slices.Sorted(maps.Keys(values)))
		}
		if ours != "" {
			line.set(flag, ours)
		}
		return nil
	}
}

// needless checks the value of a flag that changes nothing here.
func needless(values ...string) func(*commandLine, string) error {
	return func(_ *commandLine, value string) error {
		if !slices.Contains(values, value) {
			return wantOneOf(values)
		}
		return nil
	}
}

func wantOneOf(values []string) error {
	return fmt.Errorf("want one of %s", strings.Join(values, ", "))
}

func linkStatic(_ *commandLine, value string) error {
	if value == "false" {
		return nil
	}
	return errNoStaticLibrary
}

// outputFormat lets our own values through, since the flag has the same name.
func outputFormat(line *commandLine, value string) error {
	switch value {
	case "vm-c":
		return errors.New("this version of Eyrie does not write C")
	case "vm-bytecode":
		value = "module"
	case "vm-asm":
		value = "asm"
	}
	line.set("output-format", value)
	return nil
}
