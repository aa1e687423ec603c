// Package plan writes the host program of a function: it works out the sizes,
// lays the temporaries out in one arena, and orders the dispatches. For a
// function that has calls it writes the driver.
//
// Imports: tensor, internal/dim, internal/fuse, internal/graph, internal/host,
// internal/schedule, internal/split.
package plan

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/fuse"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/schedule"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Linker numbers what the functions of a module share.
type Linker interface {
	Constant(*tensor.Tensor) int
	Global(name string) int
	Kernel(*schedule.Launch) int
	Function(segment *graph.Func) int
	Import(host.Signature) int
}

type planner struct {
	*host.Builder
	sizes
	linker  Linker
	buffers map[*fuse.Buffer]host.Buffer
	outputs []host.Buffer
}

// Host returns the host program, given a launch for each dispatch.
func Host(program *fuse.Program, launches []*schedule.Launch, linker Linker) *host.Function {
	f := program.Func
	b := host.NewBuilder(signature(f))
	p := &planner{Builder: b, sizes: bindSizes(b, f), linker: linker, buffers: map[*fuse.Buffer]host.Buffer{}}
	for _, n := range program.Requires {
		p.Require(p.size(n.Offsets[0]), at(n.Loc, n.Text...), p.sizeList(n.Offsets[1:])...)
	}
	for i, v := range f.Results {
		p.outputs = append(p.outputs, p.Output(i, p.sizeList(v.Shape)...))
	}
	extensions := f.Extensions()
	for _, e := range extensions {
		p.Extend(e.Result, e.Param)
	}
	p.layOutArena(launches, program.Updates)
	for i, launch := range launches {
		if !copiesPrefix(program.Dispatches[i], extensions) {
			p.launch(program.Dispatches[i], launch)
		}
	}
	for _, next := range program.Updates {
		p.Copy(p.Global(linker.Global(next.Name)), p.buffer(next))
	}
	def := p.Return()
	def.Private, def.Defaults = f.Private, defaults(f, linker)
	return def
}

func defaults(f *graph.Func, linker Linker) (list []host.Default) {
	for _, t := range f.Defaults {
		list = append(list, host.Default{Constant: linker.Constant(t), Shape: t.Shape()})
	}
	return list
}

// copiesPrefix reports whether a dispatch only copies to the start of a result what is already there.
func copiesPrefix(d *fuse.Dispatch, extensions []graph.Extension) bool {
	store := d.Stages[0].Stores[0]
	from, to := store.Value.From, store.To
	return len(d.Stages) == 1 && d.Stages[0].Root == nil && store.Value.Kind == fuse.Load && from.Offset.Equal(to.Offset) &&
		from.Buffer.Storage == fuse.Input && to.Buffer.Storage == fuse.Output &&
		slices.Contains(extensions, graph.Extension{Result: to.Buffer.Index, Param: from.Buffer.Index})
}

func signature(f *graph.Func) host.Signature {
	params := func(names, complexNames []string, values []*graph.Value) (list []host.Param) {
		for i, v := range values {
			if list = append(list, Param(names[i], v.Type)); v.From(graph.OpAnyRank) != nil {
				list[i].Dims = host.AnyRank()
			}
			list[i].Complex = slices.Contains(complexNames, names[i])
			for axis, size := range v.Shape {
				if d := &list[i].Dims[axis]; f.Private && !d.IsFixed() {
					d.Name = size.String() // which tells 2*n from a size named "2*n"
				}
			}
		}
		return list
	}
	return host.Signature{Name: f.Name, Inputs: params(f.Inputs, f.ComplexInputs, f.Params), Outputs: params(f.Outputs, f.ComplexOutputs, f.Results)}
}

// Param returns an input or output as a module describes it.
func Param(name string, t graph.Type) host.Param {
	param := host.Param{Name: name, DType: t.DType}
	for _, size := range t.Shape {
		param.Dims = append(param.Dims, dimOf(size))
	}
	return param
}

func dimOf(size dim.Expr) host.Dim {
	if n, fixed := size.Const(); fixed {
		return host.Fixed(n)
	}
	if name := size.Name(); name != "" {
		return host.Named(name)
	}
	return host.Named(size.String())
}

// at starts a message with its node or line. The model's path means nothing where a module runs.
func at(loc graph.Loc, pieces ...string) host.Message {
	message := slices.Clone(pieces)
	if loc.File = ""; loc.Node != "" {
		message[0] = loc.String() + ": " + message[0]
	} else if loc.Line > 0 {
		message[0] = loc.Label() + ": " + message[0]
	}
	return message
}

func (p *planner) buffer(b *fuse.Buffer) host.Buffer {
	switch b.Storage {
	case fuse.Input:
		return p.Input(b.Index)
	case fuse.Output:
		return p.outputs[b.Index]
	case fuse.Constant:
		return p.Constant(p.linker.Constant(b.Tensor))
	case fuse.Global:
		return p.Global(p.linker.Global(b.Name))
	}
	return p.buffers[b]
}
