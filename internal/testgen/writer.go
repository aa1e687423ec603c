package testgen

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// A writer collects the two modules.
type writer struct {
	module                     string // the name of the tests module
	tests, declarations, calls bytes.Buffer
	declared                   map[string]bool
}

func newWriter(kind string) *writer {
	return &writer{module: kind + "_tests", declared: map[string]bool{}}
}

// add writes a test, and the function that it tests unless an earlier one shares it.
func (w *writer) add(name, why string, v variant, p problem) error {
	var b body
	var made, args []value
	var function strings.Builder
	function.WriteString(v.name)
	for _, in := range p.inputs {
		recipe := b.integers(in.recipe(name))
		x := w.call(&b, makerName(in.dtype, len(in.shape)), in.value, recipe)
		if made = append(made, x); !in.constant {
			args = append(args, x)
		}
		function.WriteString("_" + strings.ReplaceAll(strings.TrimSuffix(in.dims(), "x"), "?", "D"))
	}
	if !w.declared[w.module+"."+function.String()] {
		if err := w.define(function.String(), p); err != nil {
			return err
		}
	}
	result := w.call(&b, w.module+"."+function.String(), p.result, args...)
	args = slices.Concat([]value{b.integers(p.settings), result}, made)
	checker, signature := checkerName(p.checker, v.typePair), "("+types(args)+") -> ()"
	w.declare(checker, signature)
	b = append(b, fmt.Sprintf("func.call @%s(%s) : %s", checker, names(args), signature), "return")
	fmt.Fprintf(&w.calls, "\n// %s\nfunc.func @%s() {\n%s}\n", why, name, b)
	return nil
}

// call leaves every size of the result open, so that one declaration serves all tests.
func (w *writer) call(b *body, function string, result value, args ...value) value {
	result = result.open()
	signature := fmt.Sprintf("(%s) -> %s", types(args), result.typ())
	w.declare(function, signature)
	return b.define(result.dtype, result.shape, "func.call @%s(%s) : %s", function, names(args), signature)
}

func (w *writer) declare(function, signature string) {
	if !w.declared[function] {
		w.declared[function] = true
		fmt.Fprintf(&w.declarations, "func.func private @%s%s\n", function, signature)
	}
}

func (w *writer) define(function string, p problem) error {
	var params []value
	var constants body
	for _, in := range p.inputs {
		if !in.constant {
			params = append(params, in.value)
			continue
		}
		t, err := random(in.dtype, in.recipe(function))
		if err != nil {
			return err
		}
		literal := ""
		if t.Len() > 0 {
			literal = fmt.Sprintf(`"0x%X"`, t.Bytes())
		}
		constants = append(constants, fmt.Sprintf("%s = stablehlo.constant dense<%s> : %s", in.name, literal, in.typ()))
	}
	end := body{fmt.Sprintf("return %s : %s", p.result.name, p.result.typ())}
	fmt.Fprintf(&w.tests, "\nfunc.func @%s(%s) -> %s {\n%s}\n", function,
		each(params, func(v value) string { return v.name + ": " + v.typ() }), p.result.typ(), slices.Concat(constants, p.body, end))
	return nil
}

func (w *writer) finish() (tests, calls []byte) {
	const frame = "// Written by eyrie generate.\nmodule @%s {\n%s%s\n}\n"
	return fmt.Appendf(nil, frame, w.module, "", &w.tests), fmt.Appendf(nil, frame, w.module+"_calls", &w.declarations, &w.calls)
}
