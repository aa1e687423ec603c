package pipeline_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/graph/graphtest"
	"github.com/eyrie-ml/eyrie/internal/kernel"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/sanitize"
	"github.com/eyrie-ml/eyrie/internal/schedule"
	"github.com/eyrie-ml/eyrie/tensor"
)

var (
	sanitizer = flag.String("sanitize", "", "compile every test's models with this sanitizer")
	overrun   = flag.String("overrun", "", "for TestGuardPages: run this case, which kills the process")
)

// node names the nodes that are added from now on.
func (m model) node(name string) model {
	m.Loc = graph.Loc{Node: name}
	return m
}

// The models that are given faults. Their size n leaves a tail on every machine.
var (
	tail = sizes{"n": 7}

	negated = func(m model) values { return values{m.node("neg").Apply(graph.OpNeg, m.input(f32, "n"))} }
	biased  = func(m model) values {
		return values{m.node("bias").Apply(graph.OpAdd, m.input(f32, 7), m.weights(f32, 7))}
	}
	strided = func(m model) values {
		return values{m.node("neg").Apply(graph.OpNeg, m.SliceAxis(m.input(f32, 4, 3), 1, dim.Const(0), dim.Const(1)))}
	}
	normalized = func(m model) values {
		x := m.node("exp").Apply(graph.OpExp, m.input(f32, 2, 7))
		sum := m.node("sum").Sum(x, []int{1})
		return values{m.node("div").Apply(graph.OpDiv, x, m.Broadcast(m.Reshape(sum, shape(2)), x.Shape, []int{0}))}
	}
	joined = func(m model) values {
		x := m.node("neg").Apply(graph.OpNeg, m.input(f32, "n"))
		x = m.Concat(0, x, m.node("abs").Apply(graph.OpAbs, m.input(f32, "n")))
		return values{m.node("last").Convert(x, tensor.I32)}
	}
	gathered = func(m model) values {
		picks := must(tensor.FromSlice([]int32{0, 3, 6, 1, 2}, 5))
		x := m.node("neg").Apply(graph.OpNeg, m.input(f32, "n"))
		return values{m.node("pick").Gather(x, m.Constant(picks))}
	}
	long = func(m model) values { return values{m.node("neg").Apply(graph.OpNeg, m.input(f32, 1<<19))} }
)

func multiplied(columns int) func(m model) values {
	return func(m model) values {
		return values{m.node("dot").MatMul(m.input(f32, 5, 40), m.weights(f32, 40, columns))}
	}
}

// runWithFault saves and loads the module on the way, and calls it twice.
func runWithFault(t *testing.T, source *graph.Module, opt pipeline.Options, f fault, opts ...eyrie.Option) error {
	t.Helper()
	inputs := graphtest.Inputs(source.Funcs[0], tail)
	var file bytes.Buffer
	must(must(pipeline.RunMutated(t.Context(), source, opt, f)).Module.WriteTo(&file))
	sess := must(eyrie.NewSession(must(eyrie.Load(file.Bytes())), opts...))
	defer func() { must(0, sess.Close()) }()
	run := func() error {
		return sess.RunInto(t.Context(), inputs, make([]*tensor.Tensor, len(source.Funcs[0].Results)))
	}
	first, second := run(), run()
	if (first == nil) != (second == nil) || first != nil && first.Error() != second.Error() {
		t.Errorf("one call gave %v, and the next %v", first, second)
	}
	return first
}

func onTargetsHere(t *testing.T, test func(*testing.T, pipeline.Target)) {
	for _, target := range pipeline.Targets() {
		if target.RunsHere() {
			t.Run(target.Level, func(t *testing.T) { test(t, target) })
		}
	}
}

func noFault([]*schedule.Launch) {}

func TestSanitizersCatchFaults(t *testing.T) {
	for _, c := range []struct {
		name, sanitizer string
		write           func(m model) values
		fault           fault
		want            string // a pattern for what follows the kernel's number
	}{
		{"long store", "address", negated, wrongTail(kernel.OpStore, fuse.Output, 1),
			`\(map\) of nodes \["neg"\] writes element 7 of output "y0", whose length is 7`},
		{"long load", "address", negated, wrongTail(kernel.OpLoad, fuse.Input, 1),
			`\["neg"\] reads element 7 of input "x0", whose length is 7`},
		{"long store to scratch", "address", normalized, wrongTail(kernel.OpStore, fuse.Private, 1),
			`\["exp"\] writes element 14 of scratch for rows of f32\[2, 7\], whose length is 14`},
		{"long store to a temporary", "address", joined, wrongTail(kernel.OpStore, fuse.Temporary, 1),
			`"abs".* writes element 14 of temporary f32\[2\*n\], whose length is 14`},
		{"more lanes than there are", "address", negated, wrongTail(kernel.OpStore, fuse.Output, 1000),
			`writes 100\d lanes of output "y0"`},
		{"early load", "address", biased, shifted(fuse.Constant, -1), `\["bias"\] reads element -1 of constant f32\[7\]`},
		{"late load in an unrolled sum", "address", multiplied(64), shifted(fuse.Input, 1),
			`\["dot"\] reads element 200 of input "x0", whose length is 200`},
		{"late gather", "address", gathered, shifted(fuse.Temporary, 1), `\["pick"\] reads element 7 of temporary f32\[n\]`},
		{"long stride", "address", strided, wrongStride, `reads element 12 of input "x0", whose length is 12`},

		{"short store", "memory", negated, wrongTail(kernel.OpStore, fuse.Output, -1), `\["neg"\] leaves element 6 of output "y0" unwritten`},
		{"short store to scratch", "memory", normalized, wrongTail(kernel.OpStore, fuse.Private, -1),
			`"sum".* reads element 6 of scratch for rows of f32\[2, 7\], which nothing has written`},
		{"short store to a temporary", "memory", joined, wrongTail(kernel.OpStore, fuse.Temporary, -1),
			`\["last"\] reads element 6 of temporary f32\[2\*n\], which nothing has written`},
		{"short store before a gather", "memory", gathered, wrongTail(kernel.OpStore, fuse.Temporary, -1),
			`\["pick"\] reads element 6 of temporary f32\[n\], which nothing has written`},
		{"no store", "memory", negated, forgetting, `leaves element 0 of output "y0" unwritten`},
		{"sum from the output", "memory", multiplied(768), staleSums,
			`\(matmul\) of nodes \["dot"\] reads element 0 of output "y0", which nothing has written`},
		{"sum from scratch", "memory", multiplied(17), staleSums, `\["dot"\] reads element 0 of scratch, which nothing has written`},

		{"overlap", "thread", long, overlapping,
			`\(map\) of nodes \["neg"\] writes element \d+ of output "y0" in workgroup 1, and another workgroup writes it`},
		{"read after write", "thread", long, peeking(3), `reads element 3 of output "y0" in workgroup 1, and another workgroup writes it`},
		{"write after read", "thread", long, peeking(1<<19 - 1),
			`writes element 524287 of output "y0" in workgroup \d+, and another workgroup reads it`},
	} {
		t.Run(c.name, func(t *testing.T) {
			onTargetsHere(t, func(t *testing.T, target pipeline.Target) {
				opt := pipeline.Options{Target: target, Sanitizer: c.sanitizer}
				if err := runWithFault(t, build(t, c.write), opt, noFault); err != nil {
					t.Errorf("without the fault: %v", err)
				}
				want := regexp.MustCompile("^" + c.sanitizer + ` sanitizer: kernel \d+ .*` + c.want)
				if err := runWithFault(t, build(t, c.write), opt, c.fault); err == nil || !want.MatchString(err.Error()) {
					t.Errorf("got error %v, want one that matches %s", err, want)
				}
			})
		})
	}
}

// The temporaries and their shadows take turns in the same few slots.
func TestMemorySanitizerForgetsEarlierTenants(t *testing.T) {
	const products = 5
	write := func(m model) values {
		x := m.input(f32, 8, 8)
		for range products {
			x = m.Transpose(m.MatMul(x, m.weights(f32, 8, 8)), []int{1, 0})
		}
		return values{x}
	}
	onTargetsHere(t, func(t *testing.T, target pipeline.Target) {
		for dispatch := range products {
			err := runWithFault(t, build(t, write), pipeline.Options{Target: target, Sanitizer: "memory"}, skipping(dispatch))
			if err == nil || !strings.Contains(err.Error(), "written") {
				t.Errorf("without dispatch %d: got error %v", dispatch, err)
			}
		}
	})
}

func TestSanitizersChangeNoResult(t *testing.T) {
	slow(t)
	inputs := graphtest.Inputs(mixedWork(t).Funcs[0], sizes{"n": 101})
	onTargetsHere(t, func(t *testing.T, target pipeline.Target) {
		run := func(name string) []*tensor.Tensor {
			return must(must(pipeline.Run(t.Context(), mixedWork(t), pipeline.Options{Target: target, Sanitizer: name})).Call(t.Context(), inputs))
		}
		want := run("")
		for _, name := range sanitize.Names() {
			for i, got := range run(name) {
				if err := withinULP(0)(got, want[i]); err != nil {
					t.Errorf("%s, output %d: %v", name, i, err)
				}
			}
		}
	})
}

func TestGuardPages(t *testing.T) {
	slow(t) // An emulated program cannot start itself.
	cases := map[string]struct {
		write func(m model) values
		fault fault
	}{
		"nothing":   {normalized, noFault},
		"input":     {negated, wrongTail(kernel.OpLoad, fuse.Input, 1)},
		"output":    {negated, wrongTail(kernel.OpStore, fuse.Output, 1)},
		"constant":  {biased, shifted(fuse.Constant, 1)},
		"temporary": {joined, wrongTail(kernel.OpStore, fuse.Temporary, 1)},
		"scratch":   {normalized, shifted(fuse.Private, 32)},
	}
	onTargetsHere(t, func(t *testing.T, target pipeline.Target) {
		if target.Kind != pipeline.CPU {
			return
		}
		if c, ok := cases[*overrun]; ok {
			must(0, runWithFault(t, build(t, c.write), pipeline.Options{Target: target}, c.fault, eyrie.WithGuardPages()))
			return
		}
		for name := range cases {
			output, err := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$", "-overrun="+name).CombinedOutput()
			died := err != nil && regexp.MustCompile(`SIGSEGV|SIGBUS|0xc0000005`).Match(output)
			if name == "nothing" && err != nil || name != "nothing" && !died {
				t.Errorf("overrunning %s: got %v and\n%.500s", name, err, output)
			}
		}
	})
}
