package lower

import (
	"maps"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// Dialect is what we know of some ops and types.
type Dialect struct {
	Ops map[string]Rule
	// Types are the dialect's own. With a nil form a type's parameters are skipped.
	// A value is checked against a type only if the form makes that a tensor.
	Types map[string]syntax.TypeForm
	// Complex has the meanings of ops where an operand or a result is complex. They get all values as they are.
	Complex map[string]func(s *Site) []Value
	// Aliases maps the name of a dialect to that of another, whose ops it shares.
	Aliases map[string]string
	// Targets are the rules for a custom call, by its call_target_name. They come before the op's own.
	Targets map[string]Rule
	// Adapters rewrite a module before it is lowered.
	Adapters []func(top *syntax.Op)
}

// Merge returns the union of dialects.
func Merge(dialects ...Dialect) Dialect {
	all := Dialect{map[string]Rule{}, map[string]syntax.TypeForm{}, map[string]func(*Site) []Value{}, map[string]string{}, map[string]Rule{}, nil}
	for _, d := range dialects {
		maps.Copy(all.Ops, d.Ops)
		maps.Copy(all.Types, d.Types)
		maps.Copy(all.Complex, d.Complex)
		maps.Copy(all.Aliases, d.Aliases)
		maps.Copy(all.Targets, d.Targets)
		all.Adapters = append(all.Adapters, d.Adapters...)
	}
	return all
}

// Form returns an op's custom syntax, or nil.
func (d Dialect) Form(op string) syntax.Form { return d.Ops[d.unalias(op)].Form }

// TypeForm returns the syntax of a type's parameters, or nil.
func (d Dialect) TypeForm(name string) syntax.TypeForm { return d.Types[name] }

// unalias returns the name under which an op has its rule.
func (d Dialect) unalias(op string) string {
	dialect, name, _ := strings.Cut(op, ".")
	if other, ok := d.Aliases[dialect]; ok {
		if _, known := d.Ops[other+"."+name]; known {
			return other + "." + name
		}
	}
	return op
}

// Rule says how an op is written and what it means.
type Rule struct {
	Form      syntax.Form // nil if there is only the generic syntax
	Role      Role
	Operands  int // or Variadic
	Lower     func(s *Site) []Value
	Compounds Extension
	// SizeLabels gives a label or "" for each axis of the first operand. Axes of inputs with one label are one size.
	SizeLabels func(op *syntax.Op) []string
}

// Variadic is any number of operands.
const Variadic = -1

// Role is an op's place in the structure of a module.
type Role uint8

// The roles. Only a computing op and a jump have a Lower function.
const (
	Compute Role = iota
	Module
	Function    // has sym_name, function_type, perhaps sym_visibility, and a region
	Global      // has sym_name
	Initializer // has a region that runs once, before any function
	Return
	Jump // has successors, and gives a [Fork]
)

// Op returns the rule for an op that gives one tensor.
func Op(form syntax.Form, operands int, lower func(s *Site) *graph.Value) Rule {
	return Rule{Form: form, Operands: operands, Lower: func(s *Site) []Value { return []Value{lower(s)} }}
}
