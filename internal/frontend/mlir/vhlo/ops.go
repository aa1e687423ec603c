package vhlo

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/bytecode"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// An operand is what a value is called, and its type.
type operand struct {
	use syntax.Use
	*syntax.Type
}

// identities give their operands. JAX writes them around hints for several devices.
var identities = map[string]bool{
	"builtin.unrealized_conversion_cast": true, "sdy.sharding_constraint": true, "sdy.reshard": true, "sdy.propagation_barrier": true,
	"sdy.mesh": true, "sdy.sharding_group": true, // which give nothing
}

// op returns the op as StableHLO has it. An op that is unknown keeps its name, to be reported with the others.
func (d *decoder) op(from *bytecode.Op, parent string) *syntax.Op {
	op := &syntax.Op{Name: from.Name, Loc: graph.Loc{File: d.path, Node: d.place(from.Loc)}, Attrs: syntax.Dict{}}
	name, properties := lookUp(from.Name)
	switch {
	case name == "func" || name == "call" || name == "return" && parent == "func.func":
		op.Name = "func." + name
	case name != "":
		op.Name = "stablehlo." + name
	}
	if op.Loc.Node = cmp.Or(op.Loc.Node, op.Name); name == "func" {
		d.params, d.results = 0, 0
	}
	d.readAttrs(op.Attrs, from, name, properties)
	for _, v := range from.Operands {
		op.Operands, op.OperandTypes = append(op.Operands, d.uses[v].use), append(op.OperandTypes, d.uses[v].Type)
	}
	if len(from.Results) > 0 {
		op.Results = []syntax.Group{{Name: strconv.Itoa(d.results), Count: len(from.Results)}}
		d.results++
	}
	for i, v := range from.Results {
		d.uses[v] = operand{syntax.Use{Name: op.Results[0].Name, Index: i}, d.typeOf(v.Type)}
		op.ResultTypes = append(op.ResultTypes, d.uses[v].Type)
	}
	for _, blocks := range from.Regions {
		var region syntax.Region
		for _, block := range blocks {
			region = append(region, d.block(block, op.Name))
		}
		op.Regions = append(op.Regions, region)
	}
	return op
}

func (d *decoder) readAttrs(attrs syntax.Dict, from *bytecode.Op, name string, properties []string) {
	var others syntax.Dict
	if from.Attrs != nil {
		others, _ = d.attr(from.Attrs).(syntax.Dict)
		d.spendOn(others)
	}
	for _, key := range properties {
		if from.Properties != nil {
			attrs[key] = d.item(from.Properties)
		} else if attrs[key] = others[key]; attrs[key] == nil {
			d.failf("%s needs the attribute %s", from.Name, key)
		}
	}
	if name != "" && from.Properties != nil && !from.Properties.AtEnd() {
		from.Properties.Failf("%s has too many attributes", from.Name)
	}
	others = maps.Clone(others)
	maps.DeleteFunc(others, func(key string, _ syntax.Attr) bool { return attrs[key] != nil })
	regroup(name, attrs)
	maps.Copy(attrs, others)
	if from.Name == syntax.Module && from.Properties != nil {
		if symbol := from.Properties.OptionalAttr(); symbol != nil {
			attrs["sym_name"] = d.attr(symbol)
		}
	}
}

// block names values as MLIR's printer does, so that inputs are arg0, arg1 and so on.
func (d *decoder) block(from *bytecode.Block, parent string) *syntax.Block {
	block := &syntax.Block{}
	for _, v := range from.Params {
		param := syntax.Param{Name: "arg" + strconv.Itoa(d.params), Type: d.typeOf(v.Type)}
		block.Params, d.uses[v] = append(block.Params, param), operand{syntax.Use{Name: param.Name}, param.Type}
		d.params++
	}
	for _, op := range from.Ops {
		if !identities[op.Name] || len(op.Results) > len(op.Operands) {
			block.Ops = append(block.Ops, d.op(op, parent))
			continue
		}
		for i, v := range op.Results {
			d.uses[v] = d.uses[op.Operands[i]]
		}
	}
	return block
}
