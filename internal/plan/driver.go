package plan

import (
	"fmt"
	"slices"

	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/host"
	"github.com/eyrie-ml/eyrie/internal/split"
)

// A bodyPlanner writes the steps of one body.
type bodyPlanner struct {
	*host.Builder
	linker    Linker
	outer     *bodyPlanner
	registers map[*graph.Value]host.Tensor // that the body has set
	uses      map[*graph.Value]int         // that are still to come
}

// Driver returns the host program of a function that has host ops.
func Driver(d *split.Driver, linker Linker) *host.Function {
	p := &bodyPlanner{Builder: host.NewBuilder(signature(d.Func)), linker: linker}
	def := p.ReturnTensors(p.body(d.Body, p.InputTensor)...)
	def.Defaults = defaults(d.Func, linker)
	return def
}

// body writes a body inside p's, and returns its results.
func (p *bodyPlanner) body(b split.Body, param func(int) host.Tensor) []host.Tensor {
	p = &bodyPlanner{p.Builder, p.linker, p, map[*graph.Value]host.Tensor{}, map[*graph.Value]int{}}
	for _, v := range reads(split.Step{Bodies: []split.Body{b}}) {
		p.uses[v]++
	}
	p.receive(b.Params, param)
	for _, step := range b.Steps {
		p.step(step)
		for _, v := range reads(step) {
			p.uses[v]--
			if r, own := p.registers[v]; own && p.uses[v] == 0 {
				p.Drop(r)
			}
		}
	}
	return p.tensors(b.Results)
}

// reads lists each use of a value by a step and the bodies within it.
func reads(step split.Step) []*graph.Value {
	all := slices.Clone(step.Args)
	for _, b := range step.Bodies {
		for _, inner := range b.Steps {
			all = append(all, reads(inner)...)
		}
		all = append(all, b.Results...)
	}
	return all
}

func (p *bodyPlanner) step(step split.Step) {
	args, result := p.tensors(step.Args), p.Result
	switch n := step.Node; {
	case n == nil:
		p.Call(p.linker.Function(step.Segment), args...)
	case n.Op == graph.OpMeasure:
		result = func(i int) host.Tensor { return p.Measure(args[0], n.Axes[0], i == 1) }
	case n.Op == graph.OpIf:
		p.If(args[0])
		p.Else(p.body(step.Bodies[0], nil)...)
		p.EndIf(p.body(step.Bodies[1], nil)...)
	case n.Op == graph.OpLoop:
		carried, _ := n.LoopParts()
		p.Loop(carried, args...)
		p.EndLoop(at(n.Loc, "loop")[0], p.body(step.Bodies[0], p.Result)...)
	case n.Op == graph.OpAnyRank:
		result = func(int) host.Tensor { return p.Reshape(args[0], args[1]) }
	case n.Op == graph.OpLoadState:
		result = func(int) host.Tensor { return p.LoadState(n.Text[0], n.Types[0].DType, args[0], n.Axes) }
	case n.Op == graph.OpStoreState:
		p.StoreState(n.Text[0], args[0])
	default:
		sig := host.Signature{Name: n.Text[0], Inputs: importParams(n.Args), Outputs: importParams(n.Results)}
		p.CallImport(p.linker.Import(sig), at(n.Loc, fmt.Sprintf("import %q", sig.Name))[0], args...)
	}
	p.receive(step.Results, result)
}

// receive puts in registers those of the values that are used.
func (p *bodyPlanner) receive(values []*graph.Value, get func(int) host.Tensor) {
	for i, v := range values {
		if p.uses[v] > 0 {
			p.registers[v] = get(i)
		}
	}
}

func (p *bodyPlanner) tensors(values []*graph.Value) []host.Tensor {
	list := make([]host.Tensor, len(values))
	for i, v := range values {
		list[i] = p.register(v)
	}
	return list
}

func (p *bodyPlanner) register(v *graph.Value) host.Tensor {
	for scope := p; scope != nil; scope = scope.outer {
		if r, ok := scope.registers[v]; ok {
			return r
		}
	}
	t := v.Node.Tensor
	p.registers[v] = p.ConstantTensor(p.linker.Constant(t), t.DType(), t.Shape())
	return p.registers[v]
}

// importParams leaves out the names of sizes, so that calls which differ only in those share an import.
func importParams(values []*graph.Value) []host.Param {
	params := make([]host.Param, len(values))
	for i, v := range values {
		params[i] = Param("", v.Type)
		for axis, d := range params[i].Dims {
			if !d.IsFixed() {
				params[i].Dims[axis] = host.Named("?")
			}
		}
	}
	return params
}
