package flow

import (
	"slices"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/tensor"
)

const (
	bufferView = "!hal.buffer_view"
	fence      = "!hal.fence"
)

// HAL holds the ops with which IREE's tools wrap an entry point. A buffer view is
// just its tensor, and a fence has nothing to wait for, since work happens in order.
var HAL = lower.Dialect{
	Types:    map[string]syntax.TypeForm{bufferView: nil, fence: nil, "!hal.device": nil},
	Adapters: []func(*syntax.Op){typeEntries},
	Ops: map[string]lower.Rule{
		"hal.tensor.import":   whole(boundaryForm, passThrough),
		"hal.tensor.export":   whole(boundaryForm, passThrough),
		"hal.tensor.barrier":  same(barrierForm),
		"hal.buffer_view.dim": lower.Op(viewDimForm, 1, viewDim).Whole(),
		"hal.devices.get":     whole(handleForm, handle),
		"hal.fence.create":    whole(handleForm, handle),
		"util.null":           whole(handleForm, handle),
		"hal.fence.await":     lower.Op(handleForm, lower.Variadic, func(s *lower.Site) *graph.Value { return s.Integer(tensor.I32, 0) }),
	},
}

func handle(*lower.Site) []lower.Value { return []lower.Value{struct{}{}} }

// handleForm drops the operands, which are a value or clauses such as device(%d : type).
func handleForm(p *syntax.Parser, op *syntax.Op) {
	var unused syntax.Op
	for !p.Accept(":") {
		if p.At("%") {
			p.Operand(&unused)
			continue
		}
		p.Word()
		p.Expect("(")
		switch {
		case p.At("["):
			p.Indices(&unused, "[", "]")
		case !p.At("%"):
			p.BareAttr()
		default:
			if p.Operand(&unused); p.Accept(":") {
				p.Type()
			}
		}
		p.Expect(")")
	}
	op.ResultTypes = []*syntax.Type{p.Type()}
	attributesForm(p, op)
}

var affinityForm = syntax.Format("(? on ( $affinity ) ?)")

func boundaryForm(p *syntax.Parser, op *syntax.Op) {
	var unused syntax.Op
	if affinityForm(p, op); p.Accept("wait") {
		p.Indices(&unused, "(", ")")
		p.Expect("=>")
	}
	p.Accept("consume")
	if p.Operand(op); p.At(`"`) {
		op.Attrs["name"] = p.BareAttr()
	}
	p.Expect(":")
	op.LeadingTypes(sized(p, &unused))
	p.Expect("->")
	op.ResultTypes = []*syntax.Type{sized(p, &unused)}
	attributesForm(p, op)
}

func passThrough(s *lower.Site) []lower.Value { return leading(s, 1) }

func barrierForm(p *syntax.Parser, op *syntax.Op) {
	p.Expect("join", "(")
	p.TypedOperands(op)
	op.ResultTypes = slices.Clone(op.OperandTypes)
	p.Expect(")", "=>")
	p.TypedOperands(op)
	attributesForm(p, op)
}

var viewDimForm = syntax.Form(func(p *syntax.Parser, op *syntax.Op) {
	p.Expect("<")
	p.TypedOperands(op)
	p.Expect(">", "[")
	op.Attrs["index"] = p.BareAttr()
	p.Expect("]", ":")
	op.ResultTypes = []*syntax.Type{p.Type()}
})

func viewDim(s *lower.Site) *graph.Value {
	return s.Take(s.Sizes(s.Shape(s.Operands[0])), s.Integer(tensor.I64, int64(s.Int("index"))), 0)
}

// typeEntries gives the buffer views in signatures the types of their tensors. A function that takes a fence is no entry point.
func typeEntries(top *syntax.Op) {
	signatures := map[syntax.Symbol]*syntax.Type{}
	for range 2 { // A wrapper may come before the function that it calls.
		for fn := range top.Walk() {
			signature, isFunction := fn.Attrs["function_type"].(*syntax.Type)
			if !isFunction || len(fn.Regions) != 1 || len(fn.Regions[0]) != 1 || !slices.ContainsFunc(slices.Concat(signature.Inputs, signature.Results), isView) {
				continue
			}
			if slices.ContainsFunc(signature.Inputs, func(t *syntax.Type) bool { return t.Name == fence }) {
				fn.Attrs["sym_visibility"] = "private"
			}
			signature = retyped(signature, fn.Regions[0][0], signatures)
			name, _ := fn.Attrs["sym_name"].(string)
			fn.Attrs["function_type"], signatures[syntax.Symbol(name)] = signature, signature
		}
	}
}

func isView(t *syntax.Type) bool { return t.Name == bufferView }

// retyped finds the types from the ops that import and export the views, or the calls that they pass through.
func retyped(signature *syntax.Type, body *syntax.Block, callees map[syntax.Symbol]*syntax.Type) *syntax.Type {
	found := map[syntax.Use]*syntax.Type{}
	note := func(uses []syntax.Use, types []*syntax.Type) {
		for i, use := range uses[:min(len(uses), len(types))] {
			if types[i].Element != nil {
				found[use] = types[i]
			}
		}
	}
	var returned []syntax.Use
	for _, op := range body.Ops {
		var results []syntax.Use
		for _, group := range op.Results {
			for i := range min(group.Count, len(op.ResultTypes)) {
				results = append(results, syntax.Use{Name: group.Name, Index: i})
			}
		}
		switch callee, _ := op.Attrs["callee"].(syntax.Symbol); {
		case op.Name == "hal.tensor.import":
			note(op.Operands, op.ResultTypes)
		case op.Name == "hal.tensor.export":
			note(results, op.OperandTypes)
		case callees[callee] != nil:
			note(op.Operands, callees[callee].Inputs)
			note(results, callees[callee].Results)
		}
		returned = op.Operands
	}
	typed := &syntax.Type{Inputs: slices.Clone(signature.Inputs), Results: slices.Clone(signature.Results)}
	for i, param := range body.Params[:min(len(body.Params), len(typed.Inputs))] {
		if t := found[syntax.Use{Name: param.Name}]; t != nil && isView(param.Type) {
			body.Params[i].Type, typed.Inputs[i] = t, t
		}
	}
	for i, use := range returned[:min(len(returned), len(typed.Results))] {
		if found[use] != nil && isView(typed.Results[i]) {
			typed.Results[i] = found[use]
		}
	}
	return typed
}
