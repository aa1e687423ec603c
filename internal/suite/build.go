package suite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// A build is one compile, and the tests that share its output.
type build struct {
	tests []*Test
	dir   string
	*outcome
}

// groupBuilds keeps the order in which the builds are first needed.
func groupBuilds(tests []*Test, scratch string) []*build {
	type key struct {
		generated *program
		args      string
	}
	var builds []*build
	found := map[key]*build{}
	for _, t := range tests {
		k := key{args: fmt.Sprintf("%q %q %q", t.suite.dir, t.compileArgs(""), t.program.modules)}
		if t.program.generate != nil {
			k.generated = t.program
		}
		if found[k] == nil {
			found[k] = &build{dir: filepath.Join(scratch, fmt.Sprint("build", len(builds)))}
			builds = append(builds, found[k])
		}
		found[k].tests = append(found[k].tests, t)
	}
	return builds
}

// The contents of a build's folder.
const (
	compiledName = "compiled"
	testsName    = "tests.mlir"
	callsName    = "calls.mlir"
)

// prepare makes the folder, and returns the tasks of compiling.
func (b *build) prepare() ([]task, error) {
	first := b.tests[0]
	compile := task{Args: first.compileArgs(b.dir), Dir: first.suite.dir}
	for _, t := range b.tests {
		compile.timeout = max(compile.timeout, t.settings.timeout)
	}
	tasks := []task{compile}
	for i, output := range first.compiledModules(b.dir) {
		compile.Args = slices.Concat([]string{"compile", "--output=" + output}, first.config.compilerFlags(), []string{"--", first.program.modules[i]})
		tasks = append(tasks, compile)
	}
	if err := os.Mkdir(b.dir, 0o700); err != nil || first.program.generate == nil {
		return tasks, err
	}
	tests, calls, err := first.program.generate()
	return tasks, errors.Join(err,
		os.WriteFile(filepath.Join(b.dir, testsName), tests, 0o600),
		os.WriteFile(filepath.Join(b.dir, callsName), calls, 0o600))
}

// compiledModules returns where a run's modules go. Those of checks are saved with the tests.
func (t *Test) compiledModules(dir string) (paths []string) {
	if t.program.isRun {
		for i := range t.program.modules {
			paths = append(paths, filepath.Join(dir, fmt.Sprint("module", i)))
		}
	}
	return paths
}

func (t *Test) compileArgs(dir string) []string {
	source, modules, output := t.program.source, t.program.modules, filepath.Join(dir, compiledName)
	if t.program.generate != nil {
		source, modules = filepath.Join(dir, callsName), []string{filepath.Join(dir, testsName)}
	}
	args := []string{"check", "--json", "--compile-to=" + output}
	if t.program.isRun {
		args, modules = []string{"compile", "--output=" + output}, nil
	}
	for _, module := range modules {
		args = append(args, "--module="+module)
	}
	return slices.Concat(args, t.config.compilerFlags(), t.settings.compilerFlags, []string{"--", source})
}

// runTask returns the task of running what a build has left in dir.
func (t *Test) runTask(dir string, e *Emulator) task {
	compiled := filepath.Join(dir, compiledName)
	args := []string{"check", compiled, "--json"}
	if t.program.isRun {
		args = []string{"run", compiled}
	}
	modules := t.compiledModules(dir)
	for _, module := range modules {
		args = append(args, "--module="+module)
	}
	args = slices.Concat(args, t.config.runnerFlags(), t.program.runFlags, t.settings.runnerFlags)
	run := task{
		Args: args, Dir: t.suite.dir, Features: t.features(), Driver: t.config.driver,
		timeout: t.settings.timeout,
		reads:   slices.Concat(t.suite.filesIn(args), modules, []string{compiled}),
	}
	if e != nil {
		run.timeout = time.Duration(float64(run.timeout) * e.Slowdown)
	}
	return run
}

func (t *Test) features() []string {
	features := slices.Clone(t.config.variant.features)
	for _, name := range t.settings.requires {
		if !slices.Contains(features, name) {
			features = append(features, name)
		}
	}
	return features
}

// obstacle returns why the test cannot run here, or "". An emulator's runner may yet find one.
func (t *Test) obstacle(e *Emulator) string {
	v := t.config.variant
	switch {
	case v.obstacle != "" || t.CompileOnly():
		return v.obstacle
	case e != nil:
		return e.obstacle(v.arch)
	case v.arch != "" && v.arch != runtime.GOARCH:
		return fmt.Sprintf("this machine is %s, and no emulator is set for %s", runtime.GOARCH, v.arch)
	}
	return job{Features: t.features(), Driver: t.config.driver}.obstacle()
}

// key is equal for emulators that can share a process.
func (e *Emulator) key() string {
	return strings.Join(append(e.prefix(nil), e.CopyFlag, e.Runner), "\x00")
}
