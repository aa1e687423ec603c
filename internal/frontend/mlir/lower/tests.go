package lower

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// CheckPrefix starts the names of check ops, and of the imports that they call.
const CheckPrefix = "check."

// InTest reports whether the module is compiled as a test or makes checks.
func (s *Site) InTest() bool { return s.importer.summary.IsTest }

// ForbidFolding keeps all the module's work on constants in the program.
func (s *Site) ForbidFolding() { s.importer.module.Unfoldable = true }

var errUncalled = errors.New("the function is private and nothing calls it, so its checks never run: make it public or remove it")

func isCheck(op *syntax.Op) bool {
	target, _ := op.Attrs["call_target_name"].(string)
	callee, _ := op.Attrs["callee"].(syntax.Symbol)
	return strings.HasPrefix(cmp.Or(target, string(callee), op.Name), CheckPrefix)
}

// Tests finds the tests in each case of a file, or none if the file makes no
// check. A case that cannot be read gives one test, whose import fails.
func (d Dialect) Tests(path string, data []byte) []frontend.Test {
	var tests []frontend.Test
	anyChecks := false
	for c := range syntax.Cases(path, data) {
		whole := frontend.Test{Name: fmt.Sprintf("line %d", c.LinesBefore+1)}
		top, err := d.parse(c)
		if err != nil {
			tests, anyChecks = append(tests, Failing(whole.Name, c.Quote(err))), true
			continue
		}
		found, checks := d.outline(top).tests()
		if len(found) == 0 && holds(top, isCheck) { // the import says what is wrong
			whole.Import = func(opt frontend.Options) (*graph.Module, frontend.Summary, error) {
				return d.importModule(top, opt, true)
			}
			found, checks = []frontend.Test{whole}, true
		}
		for _, test := range found {
			tests = append(tests, quoting(c, test))
		}
		anyChecks = anyChecks || checks
	}
	if !anyChecks {
		return nil
	}
	seen := map[string]int{}
	for i, test := range tests {
		if seen[test.Name]++; seen[test.Name] > 1 {
			tests[i].Name = fmt.Sprintf("%s#%d", test.Name, seen[test.Name])
		}
	}
	return tests
}

// quoting adds the line at fault to a test's error.
func quoting(c syntax.Case, test frontend.Test) frontend.Test {
	return frontend.Test{Name: test.Name, Import: func(opt frontend.Options) (*graph.Module, frontend.Summary, error) {
		m, summary, err := test.Import(opt)
		return m, summary, c.Quote(err)
	}}
}

// TestsIn is Tests for a module that has been read already.
func (d Dialect) TestsIn(top *syntax.Op) []frontend.Test {
	if tests, anyChecks := d.outline(top).tests(); anyChecks {
		return tests
	}
	return nil
}

// Failing returns a test whose import gives an error.
func Failing(name string, err error) frontend.Test {
	return frontend.Test{Name: name, Import: func(frontend.Options) (*graph.Module, frontend.Summary, error) { return nil, frontend.Summary{}, err }}
}

// An outline says how the ops at the top of a module, known by their positions, depend on each other.
type outline struct {
	Dialect
	top     *syntax.Op
	ops     []*syntax.Op
	uses    [][]int
	used    []bool // by another op
	checks  []bool // itself, or through what it uses
	unnamed []int  // such as initializers, which may bear on any function
}

func (d Dialect) outline(top *syntax.Op) *outline {
	o := &outline{Dialect: d, top: top, ops: cmp.Or(body(top), &syntax.Block{}).Ops}
	o.uses, o.used, o.checks = make([][]int, len(o.ops)), make([]bool, len(o.ops)), make([]bool, len(o.ops))
	named := map[syntax.Symbol][]int{} // the import refuses a name that has several
	for i, op := range o.ops {
		if name, ok := op.Attrs["sym_name"].(string); ok {
			named[syntax.Symbol(name)] = append(named[syntax.Symbol(name)], i)
		} else {
			o.unnamed = append(o.unnamed, i)
		}
	}
	users := make([][]int, len(o.ops))
	var checking []int
	for i, op := range o.ops {
		for symbol := range symbolsIn(op) {
			for _, j := range named[symbol] {
				o.uses[i], users[j], o.used[j] = append(o.uses[i], j), append(users[j], i), o.used[j] || i != j
			}
		}
		if name, ok := op.Attrs["sym_name"].(string); ok && len(named[syntax.Symbol(name)]) > 1 {
			o.uses[i] = append(o.uses[i], named[syntax.Symbol(name)][:2]...)
		}
		if holds(op, isCheck) || o.Ops[op.Name].Role == Function && body(op) == nil { // an import may check
			checking = append(checking, i)
		}
	}
	for _, i := range reach(users, checking) {
		o.checks[i] = true
	}
	return o
}

func holds(outer *syntax.Op, wanted func(*syntax.Op) bool) bool {
	for op := range outer.Walk() {
		if wanted(op) {
			return true
		}
	}
	return false
}

func symbolsIn(outer *syntax.Op) map[syntax.Symbol]bool {
	symbols := map[syntax.Symbol]bool{}
	var note func(a syntax.Attr)
	note = func(a syntax.Attr) {
		switch a := a.(type) {
		case syntax.Symbol:
			symbols[a] = true
		case syntax.List:
			for _, item := range a {
				note(item)
			}
		}
	}
	for op := range outer.Walk() {
		for _, a := range op.Attrs {
			note(a)
		}
	}
	return symbols
}

// reach returns, in order, the roots and all that edges lead to from them.
func reach(edges [][]int, roots []int) []int {
	seen := map[int]bool{}
	for pending := slices.Clone(roots); len(pending) > 0; pending = pending[1:] {
		if i := pending[0]; !seen[i] {
			seen[i], pending = true, append(pending, edges[i]...)
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

// tests also reports whether any of them checks something.
func (o *outline) tests() (tests []frontend.Test, anyChecks bool) {
	for i, op := range o.ops {
		name, _ := op.Attrs["sym_name"].(string)
		switch {
		case o.isTest(i):
			anyChecks = anyChecks || o.checks[i]
			tests = append(tests, frontend.Test{Name: name, Import: func(opt frontend.Options) (*graph.Module, frontend.Summary, error) {
				return o.importModule(o.only(i), opt, true)
			}})
		case o.Ops[op.Name].Role == Function && body(op) != nil && o.checks[i] && !o.used[i]:
			tests, anyChecks = append(tests, Failing(name, &graph.Error{Loc: op.Loc, Err: errUncalled})), true
		}
	}
	return tests, anyChecks
}

// isTest holds for a public function that is not just a helper. One with
// parameters cannot run, but counts if its checks would otherwise go unnoticed.
func (o *outline) isTest(i int) bool {
	fn := o.ops[i]
	switch {
	case o.Ops[fn.Name].Role != Function || !isPublic(fn) || body(fn) == nil:
		return false
	case len(body(fn).Params) > 0:
		return o.checks[i] && !o.used[i]
	}
	return o.checks[i] || !o.used[i]
}

func isPublic(op *syntax.Op) bool {
	visibility, _ := op.Attrs["sym_visibility"].(string)
	return cmp.Or(visibility, "public") == "public"
}

// only returns the module with one entry point, and what that needs.
func (o *outline) only(entry int) *syntax.Op {
	block := &syntax.Block{}
	for _, i := range reach(o.uses, append([]int{entry}, o.unnamed...)) {
		op := *o.ops[i]
		if i != entry {
			op.Attrs = maps.Clone(op.Attrs)
			op.Attrs["sym_visibility"] = "private"
		}
		block.Ops = append(block.Ops, &op)
	}
	top := *o.top
	top.Regions = []syntax.Region{{block}}
	return &top
}
