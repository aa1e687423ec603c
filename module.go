package eyrie

import (
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/module"
)

// A Module is a compiled model: its functions, machine code and weights. It
// never changes, and is safe for concurrent use. Its sessions share the weights,
// which are released when neither it nor any open session is reachable.
//
// The zero Module is empty, and cannot be run or saved.
type Module module.Shared

// Open reads a module file and checks it for damage. The file may be changed or
// removed afterwards.
func Open(path string) (*Module, error) { return wrap(module.Open(path)) }

// Load is like [Open] for a file's contents, such as those of go:embed. It copies data.
func Load(data []byte) (*Module, error) { return wrap(module.Load(data)) }

func wrap(def *module.Module, err error) (*Module, error) {
	if err != nil {
		return nil, err
	}
	return (*Module)(module.Share(def)), nil
}

// place readies modules for a session.
func place(mods []*Module) ([]*module.Module, error) {
	defs := make([]*module.Module, len(mods))
	for i, mod := range mods {
		if len(mod.definition().Variants) == 0 {
			return nil, errors.New("no module: get one from Open, Load or the compiler")
		}
		var err error
		if defs[i], err = mod.shared().Placed(); err != nil {
			return nil, err
		}
	}
	return defs, nil
}

func (m *Module) shared() *module.Shared { return (*module.Shared)(m) }

func (m *Module) definition() *module.Module { return m.shared().Get() }

// WriteTo writes the module file. Equal modules give equal bytes.
func (m *Module) WriteTo(w io.Writer) (int64, error) { return m.definition().WriteTo(w) }

// Save writes the module file to path. It replaces an existing file in one
// step, and leaves it untouched on failure.
func (m *Module) Save(path string) error { return m.definition().Save(path) }

// Functions returns the signatures of the module's functions.
func (m *Module) Functions() []Signature {
	var all []Signature
	for _, f := range m.definition().Functions() {
		all = append(all, signatureOf(f))
	}
	return all
}

// Metadata returns what the compiler noted about the module, such as its producer.
func (m *Module) Metadata() map[string]string { return maps.Clone(m.definition().Metadata) }

// A Variant is a module's code, compiled for one kind of machine. A session
// uses the one with the most features among those that its device runs.
type Variant struct {
	Format    string   // "native" for machine code, or "vmvx" for portable bytecode
	Arch      string   // a GOARCH value, or empty for portable code
	Features  []string // what the processor must have
	Kernels   int
	CodeBytes int64
}

// Variants describes the module's code.
func (m *Module) Variants() []Variant {
	var all []Variant
	for _, v := range m.definition().Variants {
		all = append(all, Variant{v.Format, v.Arch, slices.Clone(v.Features), len(v.Entries), int64(len(v.Code))})
	}
	return all
}

// WeightBytes returns the size of the module's constants.
func (m *Module) WeightBytes() int64 {
	var total int64
	for _, c := range m.definition().Constants {
		total += int64(len(c))
	}
	return total
}
