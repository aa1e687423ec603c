package compiler

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/internal/state"
)

// ErrBadOption is wrapped by the error for an option whose value is not one of its choices.
var ErrBadOption = errors.New("bad option")

// An Option changes how a model is compiled.
type Option func(*options)

type options struct {
	target, arch, features string
	frontend               frontend.Options
	precision, sanitizer   string
	state                  []state.Pair
	progress               func(Progress)
	dumpDir                string
	stats                  *Stats
}

func collect(opts []Option) options {
	o := options{stats: &Stats{}, frontend: frontend.Options{Evaluate: reference.Run, Dims: map[string]int{}, Shapes: map[string][]int{}}}
	for _, opt := range opts {
		opt(&o)
	}
	return o
}

// WithTarget picks the kind of code: "cpu" for machine code, or "vmvx" for bytecode,
// which is far slower but runs anywhere and so ignores [WithArch] and [WithCPUFeatures].
// The default is "cpu", unless the code is for this machine and this machine cannot
// run any: then it is "vmvx", and [Stats.Fallback] says why.
func WithTarget(name string) Option { return func(o *options) { o.target = name } }

// WithArch picks the processor family by its GOARCH name. The default is this
// machine's. Any machine can compile for "amd64" or "arm64".
func WithArch(name string) Option { return func(o *options) { o.arch = name } }

// WithCPUFeatures says what the code may use: "host" for all
// that this machine has, a level ("avx2", "avx512" or "neon"), "baseline" for the lowest
// level, or a list of features beyond either, such as "+avxvnni" or "avx512,+avx512vnni". The
// default is "host", or "baseline" for another architecture.
func WithCPUFeatures(features string) Option { return func(o *options) { o.features = features } }

// WithPrecision says how products may round. The default, "model", keeps the model's types, and uses
// fast algorithms on data that passes their guards. A result is then within 1e-4 of the sum of its terms'
// magnitudes, unless the data was made so that all its large inputs meet a few tiny weights.
// "strict" only ever sums the terms themselves. "bf16" is like "model", but if the CPU features
// include avx512bf16, products of f32 with constant weights may round their factors to bf16. That
// instruction has run only in an emulator. Integer products are exact at every precision.
func WithPrecision(name string) Option { return func(o *options) { o.precision = name } }

// WithDim fixes a dynamic size by its name.
func WithDim(name string, size int) Option { return func(o *options) { o.frontend.Dims[name] = size } }

// WithShape fixes all the sizes of an input.
func WithShape(input string, shape ...int) Option {
	return func(o *options) { o.frontend.Shapes[input] = slices.Clone(shape) }
}

// WithState feeds an output of each call to an input of the next, inside the session's
// [eyrie.State], and takes both out of the signature. A * in the two names matches the same
// text, as in WithState("past_key_values.*", "present.*").
//
// The input starts as zeros, and as empty along an axis that the output lengthens. Nothing is
// copied between calls, and a cache that the model appends to grows in place.
func WithState(input, output string) Option {
	return func(o *options) { o.state = append(o.state, state.Pair{Input: input, Output: output}) }
}

func (o options) keepState(m *graph.Module) error {
	if err := state.Keep(m, o.state); err != nil {
		return fmt.Errorf("%w: %w", ErrBadOption, err)
	}
	return nil
}

// WithExporterNames names the inputs and outputs of an MLIR function as attributes such as
// iree.abi.name and jax.result_info do, where they have one.
func WithExporterNames() Option { return func(o *options) { o.frontend.ExporterNames = true } }

// WithSeed decides the numbers that a model's random operators draw, unless they name
// a seed themselves. The default is 0. Each call draws afresh, and a new state starts over.
func WithSeed(seed uint64) Option { return func(o *options) { o.frontend.Seed = seed } }

// WithOverridable names the inputs with defaults that a call may give; see [eyrie.Signature]. The others
// become constants, which is faster. Without this option that depends on how large they all are.
func WithOverridable(inputs ...string) Option {
	return func(o *options) { o.frontend.Overridable = append([]string{}, inputs...) }
}

// Progress is the step that a compile is starting.
type Progress struct {
	Pass        string
	Done, Total int // steps
}

// WithProgress has report called before each step, on the goroutine that is compiling.
func WithProgress(report func(Progress)) Option { return func(o *options) { o.progress = report } }

func (o options) report(steps []string, done int) {
	if o.progress != nil && done < len(steps) {
		o.progress(Progress{steps[done], done, len(steps)})
	}
}

// WithSanitizer adds checks of the generated code itself, which fail a call
// with the kernel, nodes, buffer and element at fault: "address" for an access
// outside its buffer, "memory" for a read of what nothing has written, or
// "thread" for workgroups that touch the same element. The empty name adds none.
func WithSanitizer(name string) Option { return func(o *options) { o.sanitizer = name } }

// WithDumpDir writes the program after each pass, as text, to files in dir.
func WithDumpDir(dir string) Option { return func(o *options) { o.dumpDir = dir } }

// WithStats fills in stats during the compile.
func WithStats(stats *Stats) Option {
	return func(o *options) {
		if stats != nil {
			o.stats = stats
		}
	}
}

// Stats describes a compile.
type Stats struct {
	Passes      []PassTime
	Nodes       int // primitives, as imported
	Dispatches  int
	Kernels     int // equal dispatches share one
	CodeBytes   int64
	WeightBytes int64
	Files       []string // those read: the model and its external data
	Fallback    string   // why the default target was vmvx, if it was
}

// PassTime is how long one step of a compile took.
type PassTime struct {
	Name string
	Time time.Duration
}

func (o options) findTarget() (t pipeline.Target, fallback string, err error) {
	switch arch := cmp.Or(o.arch, runtime.GOARCH); {
	case o.target == "" && arch == runtime.GOARCH && cmp.Or(o.features, "host") == "host":
		t, fallback = pipeline.DefaultTarget()
	case o.target == "" || o.target == pipeline.CPU:
		t, err = pipeline.FindTarget(arch, o.features)
	case o.target == pipeline.VMVX:
		t = pipeline.Portable
	default:
		err = fmt.Errorf("target %q: want cpu or vmvx", o.target)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrBadOption, err)
	}
	return t, fallback, err
}
