package util

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// Dialect holds the ops, and the type of a global's address.
var Dialect = lower.Dialect{Types: map[string]syntax.TypeForm{"!util.ptr": nil}, Ops: map[string]lower.Rule{
	"util.func":        builtin.Function,
	"util.call":        builtin.Call,
	"util.return":      builtin.Return,
	"util.initializer": {Form: initializerForm, Role: lower.Initializer},

	"util.global":                {Form: globalForm, Role: lower.Global},
	"util.global.address":        {Form: readForm, Lower: func(s *lower.Site) []lower.Value { return []lower.Value{named(s)} }},
	"util.global.load":           load(readForm, 0, named),
	"util.global.load.indirect":  load(syntax.Format("(? immutable ?) operands attrs : types"), 1, pointedTo),
	"util.global.store":          store(syntax.Format("operands , $global attrs : type"), 1, named),
	"util.global.store.indirect": store(syntax.Format("operands attrs : type -> type"), 2, pointedTo),

	"util.align":                   lower.Binary(align).Rule(plain),
	"util.sizeof":                  lower.Op(sizeofForm, 0, sizeOf),
	"util.switch":                  lower.Op(switchForm, lower.Variadic, choose),
	"util.assume.int":              hint(assumeForm),
	"util.numeric.optional_narrow": hint(narrowForm),

	"ml_program.func":              builtin.Function,
	"ml_program.return":            builtin.Return,
	"ml_program.global":            {Form: programGlobalForm, Role: lower.Global},
	"ml_program.global_load":       load(programReadForm, 0, named),
	"ml_program.global_load_const": load(programReadForm, 0, named),
	"ml_program.global_store":      store(syntax.Format("$global = operands attrs : type attrs"), 1, named),
}}

var (
	plain           = syntax.Format("operands attrs : types")
	readForm        = syntax.Format("(? immutable ?) $global attrs : types")
	programReadForm = syntax.Format("$global attrs : types attrs")
)
