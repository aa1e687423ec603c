package vm

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/eyrie-ml/eyrie/hal"
	"github.com/eyrie-ml/eyrie/internal/abi"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/module"
)

// An Instance is a module and those that it imports from, loaded on a device.
// It is safe for concurrent use.
type Instance struct {
	device   hal.Device
	programs []*program // the main module's first

	mu     sync.RWMutex // calls hold it for reading, so that Close waits for them
	closed bool
}

// A program is one module of an instance.
type program struct {
	index     int
	module    *module.Module // keeps the constants' memory alive
	variant   *module.Variant
	code      hal.Executable // nil if no kernel is needed
	entries   map[int]int    // the code's entry for each kernel that is loaded
	constants []hal.Buffer
	functions []*Function
	imports   []target
}

// Options say what supplies an instance's imports, and what it measures.
type Options struct {
	Modules   []*module.Module // verified and placed
	GoFuncs   map[string]GoFunc
	Profiling bool // times every dispatch
}

// New loads a verified and placed module. The instance owns the device, and
// closes it on failure too.
func New(m *module.Module, device hal.Device, opt Options) (*Instance, error) {
	in := &Instance{device: device}
	if err := in.loadAll(m, opt); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return in, nil
}

func (in *Instance) loadAll(m *module.Module, opt Options) error {
	for i, m := range append([]*module.Module{m}, opt.Modules...) {
		if err := in.load(m, opt.Profiling); err != nil {
			return inModule(i, m, err)
		}
	}
	if err := in.link(opt.GoFuncs); err != nil {
		return err
	}
	reached := reach(in.programs[0].functions...)
	for i, p := range in.programs {
		if err := p.loadKernels(in.device, reached); err != nil {
			return inModule(i, p.module, err)
		}
	}
	return nil
}

// inModule names any module but the main one in an error.
func inModule(index int, m *module.Module, err error) error {
	if index == 0 {
		return err
	}
	return fmt.Errorf("module %q: %w", m.ImportName(), err)
}

// loadKernels loads all the main module's kernels. Of another's it loads those
// that can run, so that importing one function does not cost a whole library.
func (p *program) loadKernels(device hal.Device, reached []*Function) (err error) {
	needed := map[int]bool{}
	for _, f := range reached {
		for i := range f.def.Code {
			if in := &f.def.Code[i]; f.program == p && in.Op == host.OpDispatch {
				needed[in.Dispatch().Kernel] = true
			}
		}
	}
	code := p.variant.Loadable()
	all := code.Entries
	code.Entries, p.entries = nil, map[int]int{}
	for kernel, entry := range all {
		if p.index == 0 || needed[kernel] {
			p.entries[kernel], code.Entries = len(code.Entries), append(code.Entries, entry)
		}
	}
	if len(code.Entries) == 0 {
		return nil
	}
	if code.Format == abi.Format && len(code.Entries) < len(all) {
		code = cutOut(code, all)
	}
	if p.code, err = device.Load(code); err != nil {
		return cannotLoad(p.variant, err)
	}
	return nil
}

// cutOut keeps only the bytes of the code's entries, each of which ends where the
// next of all begins. A loader has to copy machine code, however little of it runs.
func cutOut(code hal.Code, all []hal.Entry) hal.Code {
	ends := []int{len(code.Bytes)}
	for _, entry := range all {
		ends = append(ends, entry.Offset)
	}
	slices.Sort(ends)
	var kept []byte
	for i, entry := range code.Entries {
		next, _ := slices.BinarySearch(ends, entry.Offset+1)
		kept = append(kept, make([]byte, -len(kept)&(abi.Alignment-1))...)
		code.Entries[i].Offset = len(kept)
		kept = append(kept, code.Bytes[entry.Offset:ends[next]]...)
	}
	code.Bytes = kept
	return code
}

func (in *Instance) load(m *module.Module, profiling bool) error {
	variant, err := chooseVariant(m.Variants, in.device)
	if err != nil {
		return err
	}
	p := &program{index: len(in.programs), module: m, variant: variant}
	in.programs = append(in.programs, p)
	for _, data := range m.Constants {
		buffer, err := in.device.Import(data)
		if err != nil {
			return err
		}
		p.constants = append(p.constants, buffer)
	}
	for _, def := range variant.Functions {
		f := newFunction(in, p, def, profiling)
		if p.functions = append(p.functions, f); err == nil {
			err = f.loadDefaults()
		}
	}
	return err
}

// Function returns a public function of the main module by name. The empty name
// stands for the only one, or else for the one called main.
func (in *Instance) Function(name string) (*Function, error) {
	public := slices.DeleteFunc(slices.Clone(in.programs[0].functions), func(f *Function) bool { return f.def.Private })
	var names []string
	for _, f := range public {
		if f.def.Name == name || name == "" && (len(public) == 1 || f.def.Name == "main") {
			return f, nil
		}
		names = append(names, f.def.Name)
	}
	if name == "" {
		return nil, fmt.Errorf("%w: name one of %q", ErrSeveralFunctions, names)
	}
	return nil, fmt.Errorf("unknown function %q: the module has %q", name, names)
}

// enter starts a call, which must end with leave.
func (in *Instance) enter() error {
	in.mu.RLock()
	if in.closed {
		in.mu.RUnlock()
		return ErrClosed
	}
	return nil
}

func (in *Instance) leave() { in.mu.RUnlock() }

// Close waits for the calls under way, and releases everything.
func (in *Instance) Close() (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		return nil
	}
	in.closed = true
	for _, p := range in.programs {
		err = errors.Join(err, p.release())
	}
	return errors.Join(err, in.device.Close())
}

func (p *program) release() error {
	for _, f := range p.functions {
		f.release()
	}
	for _, buffer := range p.constants {
		buffer.Free()
	}
	p.module, p.variant, p.constants = nil, nil, nil
	if p.code == nil {
		return nil
	}
	return p.code.Close()
}
