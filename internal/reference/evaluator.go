package reference

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

// Run calls one of m's functions, with the globals at their initial values.
func Run(m *graph.Module, fn *graph.Func, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	return NewEvaluator(m).Run(fn, inputs)
}

// Func is a function that a module imports.
type Func func(args []*tensor.Tensor) ([]*tensor.Tensor, error)

// Evaluator keeps a module's globals from one call to the next.
type Evaluator struct {
	// Imports supplies the functions that calls name. They must not change their arguments.
	Imports map[string]Func

	globals, state map[string]*tensor.Tensor
}

// NewEvaluator starts with m's globals at their initial values.
func NewEvaluator(m *graph.Module) *Evaluator {
	e := &Evaluator{globals: map[string]*tensor.Tensor{}, state: map[string]*tensor.Tensor{}}
	for _, g := range m.Globals {
		e.globals[g.Name] = g.Initial
	}
	return e
}

// Run calls a function of the module, which must be valid. The results share
// no memory with anything else. An error is a [*graph.Error].
func (e *Evaluator) Run(fn *graph.Func, inputs []*tensor.Tensor) ([]*tensor.Tensor, error) {
	return e.RunContext(context.Background(), fn, inputs)
}

// RunContext is like [Evaluator.Run], but stops between nodes once ctx ends.
func (e *Evaluator) RunContext(ctx context.Context, fn *graph.Func, inputs []*tensor.Tensor) (outputs []*tensor.Tensor, err error) {
	c := &call{ctx: ctx, imports: e.Imports, globals: e.globals, state: e.state, sizes: map[string]int64{}, values: map[*graph.Value]*tensor.Tensor{}}
	err = graph.Catch(func() {
		c.bind(fn, inputs)
		c.run(fn.Block)
		for _, v := range fn.Results {
			outputs = append(outputs, c.values[v].Clone())
		}
	})
	return outputs, err
}

// call is one run of a function. Its methods fail by unwinding to [graph.Catch].
type call struct {
	ctx            context.Context
	imports        map[string]Func
	globals, state map[string]*tensor.Tensor
	sizes          map[string]int64
	values         map[*graph.Value]*tensor.Tensor
	rest           []*graph.Node // from the current node on
}

func (c *call) failf(format string, args ...any) {
	fault := &graph.Error{Err: fmt.Errorf(format, args...)}
	if len(c.rest) > 0 {
		fault.Loc = c.rest[0].Loc
	}
	panic(fault)
}

// misfit fails for sizes that do not suit the current node. The requirement
// that says so in the model's terms may follow the node.
func (c *call) misfit(format string, args ...any) {
	for _, n := range c.rest {
		if n.Op.RunsOnHost() { // later sizes may not be known yet
			break
		}
		if n.Op == graph.OpRequire {
			c.require(n)
		}
	}
	c.failf("%s: %w", c.rest[0].Op, fmt.Errorf(format, args...))
}

func (c *call) require(n *graph.Node) {
	if c.size(n.Offsets[0]) >= 0 {
		return
	}
	var message strings.Builder
	message.WriteString(n.Text[0])
	for i, text := range n.Text[1:] {
		message.WriteString(strconv.FormatInt(c.size(n.Offsets[i+1]), 10) + text)
	}
	panic(&graph.Error{Loc: n.Loc, Err: errors.New(message.String())})
}

func (c *call) bind(fn *graph.Func, inputs []*tensor.Tensor) {
	if left := len(fn.Params) - len(inputs); left > 0 && left <= len(fn.Defaults) {
		inputs = slices.Concat(inputs, make([]*tensor.Tensor, left))
	}
	if len(inputs) != len(fn.Params) {
		c.failf("function %q takes %d inputs, got %d", fn.Name, len(fn.Params), len(inputs))
	}
	for i, p := range fn.Params {
		x, name := inputs[i], strconv.Itoa(i)
		if i < len(fn.Inputs) {
			name = strconv.Quote(fn.Inputs[i])
		}
		if k := i - len(fn.Params) + len(fn.Defaults); x == nil && k >= 0 {
			x = fn.Defaults[k]
		} else if x == nil {
			c.failf("input %s is missing", name)
		}
		if x.DType() != p.DType || x.Rank() != p.Rank() {
			c.failf("input %s must be %s, got %s", name, p.Type, graph.TypeOf(x))
		}
		for axis, size := range p.Shape {
			if _, bound := c.sizes[size.Name()]; !bound && size.Name() != "" {
				c.sizes[size.Name()] = int64(x.Dim(axis))
			}
			if size.Name() == "" && fn.Private { // its names may come from later inputs
				continue
			}
			if want := c.size(size); want != int64(x.Dim(axis)) {
				c.failf("input %s must be %s, with size %d along axis %d, got %s", name, p.Type, want, axis, graph.TypeOf(x))
			}
		}
		c.values[p] = x
	}
}

func (c *call) size(e dim.Expr) int64 {
	return e.Eval(func(name string) int64 {
		n, ok := c.sizes[name]
		if !ok {
			c.failf("no input gives the size %q", name)
		}
		return n
	})
}

func (c *call) ints(list []dim.Expr) []int {
	numbers := make([]int, len(list))
	for i, e := range list {
		numbers[i] = int(c.size(e))
	}
	return numbers
}

func (c *call) zeros(dtype tensor.DType, shape ...int) *tensor.Tensor {
	t, err := tensor.New(dtype, shape...)
	if err != nil {
		c.misfit("%w", err)
	}
	return t
}

func (c *call) run(block *graph.Block) {
	uses := block.Uses()
	for i, n := range block.Nodes {
		if c.rest = block.Nodes[i:]; c.ctx.Err() != nil {
			c.failf("%w", c.ctx.Err())
		}
		args := make([]*tensor.Tensor, len(n.Args))
		for j, v := range n.Args {
			args[j] = c.values[v]
			if uses[v]--; uses[v] == 0 {
				delete(c.values, v)
			}
		}
		for j, result := range c.step(n, args) {
			c.values[n.Results[j]] = result
		}
	}
}

func (c *call) step(n *graph.Node, args []*tensor.Tensor) []*tensor.Tensor {
	switch n.Op {
	case graph.OpConstant:
		return []*tensor.Tensor{n.Tensor}
	case graph.OpLoadGlobal:
		if c.globals[n.Text[0]] == nil {
			c.failf("there is no global %q", n.Text[0])
		}
		return []*tensor.Tensor{c.globals[n.Text[0]]}
	case graph.OpStoreGlobal:
		c.globals[n.Text[0]] = args[0].Clone()
		return nil
	case graph.OpRequire:
		c.require(n)
		return nil
	case graph.OpCall:
		return c.callImport(n, args)
	case graph.OpMeasure:
		return c.bindAll(n.Results, c.measure(args[0], n.Axes[0]))
	case graph.OpAnyRank:
		return []*tensor.Tensor{c.anyRank(args[0], args[1])}
	case graph.OpLoadState:
		return c.bindAll(n.Results, []*tensor.Tensor{c.loadState(n, args[0].Shape()[1:])})
	case graph.OpStoreState:
		c.state[n.Text[0]] = args[0].Clone()
		return nil
	case graph.OpIf:
		return c.bindAll(n.Results, c.runNested(n.Blocks[1-args[0].Int(0)], args[1:]))
	case graph.OpLoop:
		return c.bindAll(n.Results, c.loop(n, args))
	}
	results := make([]*tensor.Tensor, len(n.Results))
	for i, v := range n.Results {
		results[i] = c.zeros(v.DType, c.ints(v.Shape)...)
	}
	switch n.Op {
	case graph.OpReduce:
		c.reduce(n, results, args)
	case graph.OpScan:
		c.scan(n, results, args)
	case graph.OpMap:
		c.mapEach(n, results, args)
	case graph.OpSort:
		c.sort(n, results, args)
	default:
		c.compute(n, results[0], args)
	}
	return results
}

// compute fills out, which starts as zeros.
func (c *call) compute(n *graph.Node, out *tensor.Tensor, args []*tensor.Tensor) {
	switch n.Op {
	case graph.OpSize:
		out.SetInt(0, c.size(n.Offsets[0]))
	case graph.OpIota:
		along := layout{shape: out.Shape(), strides: make([]int, out.Rank())}
		along.strides[n.Axes[0]] = 1
		along.each(func(i, index int) { out.SetInt(i, int64(index)) })
	case graph.OpReshape:
		if out.Len() != args[0].Len() {
			c.misfit("%s and %s differ in length", args[0].Type(), out.Type())
		}
		copy(out.Bytes(), args[0].Bytes())
	case graph.OpTranspose, graph.OpBroadcast, graph.OpSlice, graph.OpWindow:
		c.view(n, out.Shape(), args[0].Shape()).read(out, args[0])
	case graph.OpPad:
		layout{shape: out.Shape(), strides: make([]int, out.Rank())}.read(out, args[1])
		c.place(out, args[0], c.ints(n.Offsets))
	case graph.OpConcat:
		corner := make([]int, out.Rank())
		for _, part := range args {
			c.place(out, part, corner)
			corner[n.Axes[0]] += part.Dim(n.Axes[0])
		}
	case graph.OpGather:
		c.gather(out, args[0], args[1:])
	case graph.OpScatter:
		c.scatter(n, out, args[0], args[1], args[2:])
	case graph.OpDot:
		dot(n, out, args[0], args[1])
	case graph.OpPack:
		pack(n, out, args[0])
	case graph.OpPackedDot:
		dot(n, out, c.firstFactors(n, args), c.splitWords(n, c.unpack(n, args[1])))
	default:
		apply := elementwise(n.Op, out, args)
		for i := range out.Len() {
			apply(i)
		}
	}
}
