package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/eyrie-ml/eyrie/internal/testenv"
)

func TestIREESpellings(t *testing.T) {
	const amd64 = "--iree-llvmcpu-target-triple=x86_64-pc-linux-gnu "
	for theirs, want := range map[string]string{
		"run m --iree-hal-target-backends=llvm-cpu --input=f32=1":                     "run m --target=cpu --input=f32=1",
		"--iree-hal-target-device local --iree-hal-local-target-device-backends vmvx": "--target=vmvx",
		"--iree-input-type=tosa --iree-llvmcpu-link-embedded m":                       "m",
		"--iree-llvmcpu-link-embedded=false --iree-llvmcpu-link-static=false":         "",
		"--iree-llvmcpu-sanitize=address --expected_output=i32=1":                     "--sanitize=address --expected-output=i32=1",
		"--output-format=vm-bytecode --output-format vm-asm --output-format=asm":      "--output-format=module --output-format=asm --output-format=asm",
		"--iree-llvmcpu-target-cpu=generic -- --flagfile":                             "--cpu-features=baseline -- --flagfile",
		"--iree-llvmcpu-target-cpu-features=host":                                     "--cpu-features=host",
		"iree-input-type flagfile":                                                    "iree-input-type flagfile",

		amd64 + "--iree-llvmcpu-target-cpu-features=+sse4.2,+avxvnni,-xop --iree-llvmcpu-target-cpu=znver3": "--arch=amd64 --cpu-features=avx2,+avxvnni",
		amd64 + "--iree-llvmcpu-target-cpu=generic --iree-llvmcpu-target-cpu-features=+avx2,+fma":           "--arch=amd64 --cpu-features=+avx2,+fma",
		"--iree-llvmcpu-target-triple=arm64-apple-darwin --iree-llvmcpu-target-cpu=apple-m1":                "--arch=arm64 --cpu-features=neon",
		"--iree-llvmcpu-target-triple=aarch64-none-elf --iree-llvmcpu-target-cpu-features=+sve":             "--arch=arm64 --cpu-features=baseline",
	} {
		if got, err := translateIREEFlags(strings.Fields(theirs)); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, %v; want %q", theirs, got, err, want)
		}
	}
}

func TestRefusedIREESpellings(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("loop", []byte("--flagfile=loop\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]string{
		"--iree-llvmcpu-link-static":                    "does not write static libraries",
		"--iree-llvmcpu-static-library-output-path=a.o": "does not write static libraries",
		"--output-format=vm-c":                          "does not write C",
		"--iree-hal-target-backends=llvm-cpu,vmvx":      "want one of cuda, llvm-cpu",
		"--iree-input-type=caffe":                       "want one of auto",
		"--iree-llvmcpu-target-cpu=nehalem":             "lacks AVX2",
		"--iree-llvmcpu-target-cpu-features=-fma":       "cannot be taken away",
		"--iree-llvmcpu-target-cpu-features=avx2":       "a list such as",
		"--iree-llvmcpu-target-triple=riscv64":          "x86_64 or aarch64",
		"--iree-opt-data-tiling":                        "--iree-opt-data-tiling has no counterpart",
		"--expected_output":                             "needs an argument",
		"--flagfile=absent":                             "--flagfile=absent: open",
		"--flagfile=loop":                               "more than 8 deep",
	} {
		if status, err := execute(t.Context(), []string{"compile", "model.mlir", flag}); status != exitUsage || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got status %d and %v, want bad usage and %q", flag, status, err, want)
		}
	}
}

// The guide names a file in the line before its text, and shows what some commands print.
func TestCommandsOfTheGuideFromIREE(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "from-iree.md"))
	if err != nil {
		t.Fatal(err)
	}
	guide := strings.ReplaceAll(string(data), "\r\n", "\n")
	var script strings.Builder
	for _, session := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		for line := range strings.Lines(session[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				fmt.Fprint(&script, "exec ", command)
			} else {
				fmt.Fprintf(&script, "stdout '^%s$'\n", regexp.QuoteMeta(strings.TrimSpace(line)))
			}
		}
	}
	if script.Len() == 0 {
		t.Fatal("the guide has no commands")
	}
	for _, file := range regexp.MustCompile("(?s)With `([^`]+)`:\n\n```\\w+\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		fmt.Fprintf(&script, "-- %s --\n%s", file[1], file[2])
	}
	path := filepath.Join(t.TempDir(), "guide.txtar")
	if err := os.WriteFile(path, []byte(script.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Files: []string{path}})
}
