package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/tensor"
)

// A GoFunc supplies an import.
type GoFunc = func(ctx context.Context, args []*tensor.Tensor) ([]*tensor.Tensor, error)

// A target is what supplies an import: a Go function, or else a function of another module.
type target struct {
	goFunc   GoFunc
	function *Function
}

// link gives each import of each program its target.
func (in *Instance) link(goFuncs map[string]GoFunc) error {
	exports, err := in.exports()
	if err != nil {
		return err
	}
	var missing []string
	for _, p := range in.programs {
		for _, sig := range p.module.Imports {
			t := target{goFunc: goFuncs[sig.Name]}
			if t.goFunc == nil {
				t.function = exports[sig.Name]
			}
			if t.goFunc == nil && t.function == nil {
				missing = append(missing, sig.Name)
			}
			p.imports = append(p.imports, t)
		}
	}
	if slices.Sort(missing); missing != nil {
		return fmt.Errorf("%w: no module or Go function supplies %q", ErrMissingImport, slices.Compact(missing))
	}
	linked := map[*program]bool{}
	for _, p := range in.programs {
		if err := p.link(linked, nil); err != nil {
			return err
		}
	}
	return nil
}

// exports returns the public functions by their full names. The main module's are
// there so that importing one is reported as a cycle, and give way to any other.
func (in *Instance) exports() (map[string]*Function, error) {
	exports, named := map[string]*Function{}, map[string]bool{}
	for i, p := range in.programs {
		name := p.module.ImportName()
		if named[name] {
			return nil, fmt.Errorf("two of the modules to import from are named %q", name)
		}
		named[name] = i > 0
		for _, f := range p.functions {
			if !f.def.Private {
				exports[name+"."+f.def.Name] = f
			}
		}
	}
	return exports, nil
}

// link prepares the program's drivers, after those of the programs that it imports
// from. Cycles are refused, because a function takes its globals to stay as they are during its calls.
func (p *program) link(linked map[*program]bool, importers []*program) error {
	if linked[p] {
		return nil
	}
	if start := slices.Index(importers, p); start >= 0 {
		var names []string
		for _, q := range append(importers[start:], p) {
			names = append(names, q.module.ImportName())
		}
		return fmt.Errorf("modules import from each other in a cycle: %q", names)
	}
	for i, t := range p.imports {
		if t.function == nil {
			continue
		}
		if err := matchImport(&p.module.Imports[i], t.function.def); err != nil {
			return fmt.Errorf("module %q: %w", p.module.ImportName(), err)
		}
		if err := t.function.program.link(linked, append(importers, p)); err != nil {
			return err
		}
	}
	linked[p] = true
	var faults []error
	for _, f := range p.functions {
		if f.def.IsDriver() {
			faults = append(faults, f.prepareDriver())
		}
	}
	return errors.Join(faults...)
}

func matchImport(want *host.Signature, have *host.Function) error {
	given := min(max(len(want.Inputs), have.Required()), len(have.Inputs))
	if !slices.EqualFunc(want.Inputs, have.Inputs[:given], host.Param.Fits) || !slices.EqualFunc(want.Outputs, have.Outputs, host.Param.Fits) {
		return fmt.Errorf("import %q is called as %s, but is %s", want.Name, want.Types(), have.Types())
	}
	return nil
}

// prepareDriver makes the tensors of a driver's constants, and finds what it calls.
func (f *Function) prepareDriver() (err error) {
	f.constants, f.partners = make([]*tensor.Tensor, len(f.def.Code)), f.def.Partners()
	for i := range f.def.Code {
		in := &f.def.Code[i]
		if in.Op == host.OpConstantTensor {
			index, dtype, shape := in.ConstantTensor()
			if f.constants[i], err = tensor.FromBytes(dtype, f.program.module.Constants[index], shape...); err != nil {
				return f.invalid(i, "%v", err)
			}
		}
		if callee := f.callee(in); callee != nil {
			f.stateful = f.stateful || callee.stateful
		}
	}
	return nil
}

// callee returns the function that an instruction calls, or nil if it calls none of a module.
func (f *Function) callee(in *host.Instr) *Function {
	switch in.Op {
	case host.OpCall:
		return f.program.functions[in.Imms[0]]
	case host.OpCallImport:
		return f.program.imports[in.Imms[0]].function
	}
	return nil
}

// reach returns the roots and the functions that they call, each once, in the order in which they first run.
func reach(roots ...*Function) []*Function {
	var all []*Function
	seen := map[*Function]bool{}
	var visit func(*Function)
	visit = func(g *Function) {
		if g == nil || seen[g] {
			return
		}
		seen[g], all = true, append(all, g)
		for i := range g.def.Code {
			visit(g.callee(&g.def.Code[i]))
		}
	}
	for _, f := range roots {
		visit(f)
	}
	return all
}
