package module

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/mem"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A Module is everything needed to run a model.
//
// The constants of a module that was read from a file lie outside the Go heap.
// They stay valid only while the Module itself is reachable.
type Module struct {
	Name      string            // may be empty
	Imports   []host.Signature  // one for each name and types that drivers call
	Metadata  map[string]string // for people: the producer, operator counts and the like
	Constants [][]byte
	Globals   []Global
	Variants  []Variant // among those that run, the one with most features is used, and then the first

	backing *mem.Block
}

// RandomKey is the key of the metadata that names the model's operators which draw random numbers, if any do.
const RandomKey = "random"

// StateKey is the key of the metadata that lists the outputs which feed inputs of the next call, if any do.
const StateKey = "state"

// A Global is mutable state that lasts from call to call.
type Global struct {
	Name  string
	DType tensor.DType
	Shape []int
	Init  int // the constant that gives its first value
}

// A Variant is the whole program, compiled for one kind of machine. The variants
// of a module have the same signatures, and share its constants and globals.
type Variant struct {
	Format    string // abi.Format for machine code
	Arch      string // a GOARCH value
	Features  []string
	Code      []byte
	Entries   []Entry // by kernel index
	Functions []*host.Function
}

// An Entry is where a kernel starts in a variant's code, and the scratch that it spills to.
type Entry struct {
	Offset     int
	SpillBytes int
}

// ImportName returns the name by which other modules import from m. The default is that of IREE.
func (m *Module) ImportName() string { return cmp.Or(m.Name, "module") }

// Functions returns the first variant's public functions, whose signatures all variants have.
func (m *Module) Functions() []*host.Function {
	if len(m.Variants) == 0 {
		return nil
	}
	return m.Variants[0].public()
}

func (v *Variant) public() []*host.Function {
	return slices.DeleteFunc(slices.Clone(v.Functions), func(f *host.Function) bool { return f.Private })
}

// Verify checks that the parts of the module fit together.
func (m *Module) Verify() error {
	if len(m.Functions()) == 0 {
		return errors.New("the module has no function")
	}
	for _, g := range m.Globals {
		if err := m.verifyGlobal(g); err != nil {
			return fmt.Errorf("global %q: %w", g.Name, err)
		}
	}
	for i := range m.Variants {
		if err := m.verifyVariant(&m.Variants[i]); err != nil {
			return fmt.Errorf("code variant %d: %w", i, err)
		}
	}
	return nil
}

func (m *Module) verifyGlobal(g Global) error {
	if g.Init < 0 || g.Init >= len(m.Constants) {
		return fmt.Errorf("no constant %d", g.Init)
	}
	size, err := tensor.ByteSize(g.DType, g.Shape...)
	if have := len(m.Constants[g.Init]); err == nil && size != have {
		return fmt.Errorf("takes %d bytes, but constant %d has %d", size, g.Init, have)
	}
	return err
}

func (m *Module) verifyVariant(v *Variant) error {
	if !slices.EqualFunc(v.public(), m.Functions(), func(a, b *host.Function) bool { return a.Equal(b.Signature) }) {
		return errors.New("its signatures differ from those of the first variant")
	}
	scope := host.Scope{Constants: len(m.Constants), Globals: len(m.Globals), Kernels: len(v.Entries), Functions: v.Functions, Imports: m.Imports}
	seen := map[string]bool{}
	for _, f := range v.public() {
		if seen[f.Name] {
			return fmt.Errorf("two functions are named %q", f.Name)
		}
		seen[f.Name] = true
	}
	for _, f := range v.Functions {
		if err := f.Verify(scope); err != nil {
			return err
		}
	}
	return v.verifyEntries()
}

func (v *Variant) verifyEntries() error {
	for i, e := range v.Entries {
		if e.Offset < 0 || e.Offset >= len(v.Code) {
			return fmt.Errorf("kernel %d starts at %d, outside the %d bytes of code", i, e.Offset, len(v.Code))
		}
		if e.SpillBytes < 0 || e.SpillBytes%abi.Alignment != 0 {
			return fmt.Errorf("kernel %d spills %d bytes: want a multiple of %d", i, e.SpillBytes, abi.Alignment)
		}
	}
	return nil
}
