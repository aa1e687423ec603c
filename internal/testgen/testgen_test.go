package testgen

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie"
	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/tensor"
)

func parseOptions(text string) map[string]string {
	options := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		options[key] = value
	}
	return options
}

// spoil returns results that each have one wrong element.
func spoil(result *tensor.Tensor) map[int]*tensor.Tensor {
	spoilt := map[int]*tensor.Tensor{}
	if result.Len() == 0 {
		return spoilt
	}
	for _, i := range []int{0, result.Len() - 1} {
		spoilt[i] = result.Clone()
		spoilt[i].SetBits(i, result.Bits(i)^1)
	}
	return spoilt
}

// doubting wraps a checker, which must pass the real result and refuse each spoilt one.
func doubting(name string, check eyrie.Func, checks *int) eyrie.Func {
	return func(ctx context.Context, args []*tensor.Tensor) ([]*tensor.Tensor, error) {
		*checks++
		for i, wrong := range spoil(args[1]) {
			if strings.Contains(name, "attention") { // the others must notice the last bit
				wrong.SetFloat(i, args[1].Float(i)+1e-4)
			}
			_, err := check(ctx, slices.Concat(args[:1], []*tensor.Tensor{wrong}, args[2:]))
			mismatch, ok := errors.AsType[*tensor.MismatchError](err)
			if !ok || mismatch.Count != 1 || mismatch.Got != wrong.ElementString(i) {
				return nil, fmt.Errorf("with element %d wrong, the checker said: %w", i, err)
			}
		}
		return check(ctx, args)
	}
}

// The suites run every option on every target. This tries the checkers themselves.
func TestCheckersPassRightResultsAndCatchOneWrongElement(t *testing.T) {
	for kind, options := range map[string]string{
		"matmul":       "operand=f32,u8 accumulator=f32,i32 sizes=dynamic weights=input",
		"batch_matmul": "operand=bf16,i8 sizes=static",
		"convolution":  "operand=f32 accumulator=f32 sizes=static",
		"attention":    "operand=f32 accumulator=f32 sizes=dynamic",
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			testsText, callsText, err := Generate(kind, parseOptions(options))
			if err != nil {
				t.Fatal(err)
			}
			calls, checks := compile(t, callsText), 0
			joined := []eyrie.Option{eyrie.WithModules(compile(t, testsText))}
			for name, f := range Imports() {
				if strings.HasPrefix(name, "testgen.check_") {
					f = doubting(name, f, &checks)
				}
				joined = append(joined, eyrie.WithImport(name, f))
			}
			for _, f := range calls.Functions() {
				if err := run(t.Context(), calls, append(joined, eyrie.WithFunction(f.Name))); err != nil {
					t.Errorf("%s: %v", f.Name, err)
				}
			}
			if checks == 0 || checks != len(calls.Functions()) {
				t.Errorf("%d tests made %d checks", len(calls.Functions()), checks)
			}
		})
	}
}

func compile(t *testing.T, text []byte) *eyrie.Module {
	t.Helper()
	mod, err := compiler.Compile(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return mod
}

func run(ctx context.Context, mod *eyrie.Module, options []eyrie.Option) error {
	session, err := eyrie.NewSession(mod, options...)
	if err != nil {
		return err
	}
	_, err = session.Run(ctx, nil)
	return errors.Join(err, session.Close())
}

func TestCheckersAgreeWithResultsWorkedByHand(t *testing.T) {
	for _, c := range []struct{ checker, args, want string }{
		{"matmul_i8_i8", "2xi64=1 0; 1x2xi8=-56 -124; 1x2xi8=100 2; 2x2xi8=2 1 0 16", ""},
		{"matmul_accumulate_f32_f32", "2xi64=0 1; 2x1xf32=15 28; 1x2xf32=1 2; 1x1xf32=5; 2x1xf32=10 20",
			"1 of 2 elements differ, first at [1 0]: got 28, want 30"},
		{"matmul_f32_f32", "2xi64=1 0; 2x1xf32; 1x1xf32; 1x2xf32", "got 2x1xf32, want 1x2xf32"},
		{"matmul_f32_f32", "2xi64=1 0; 1x1xf32; 1x2xf32; 3x1xf32", "do not fit together"},
		{"matmul_f32_f32", "2xi64=1 0; 1x1xf32; 2xf32; 2x1xf32", "input 0 is 2xf32, want 2 axes"},
		{"matmul_f32_f32", "2xi64=1 0", "want 2 settings, a result and 2 inputs"},
		{"convolution_f32_f32", "17xi64=0 1 2 3 0 1 2 3 1 1 0 0 2 2 1 0 1; 1x1x1x2xf32=2 24; 1x1x1x4xf32=1 2 3 4; 1x1x1x2xf32=10 1", ""},
		{"convolution_f32_f32", "17xi64; 1x1x1x1xf32; 1x1x1x1xf32; 1x1x1x1xf32", "do not fit together"},
		// The second query weighs the keys as 1 to e.
		{"attention_f32_f32", "1xi64=1; 1x2x1xf32=-2 0.19317574; 1x2x1xf32=4; 1x2x1xf32=0 2; 1x2x1xf32=-2 1", ""},
		{"attention_f32_f32", "1xi64=0; 1x1x1xf32=nan; 1x1x1xf32; 1x1x1xf32; 1x1x1xf32=2", "got nan, want 2"},
	} {
		var args []*tensor.Tensor
		for literal := range strings.SplitSeq(c.args, "; ") {
			arg, err := tensor.Parse(literal)
			if err != nil {
				t.Fatal(err)
			}
			args = append(args, arg)
		}
		_, err := Imports()["testgen.check_"+c.checker](t.Context(), args)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s(%s): got %v, want %q", c.checker, c.args, err, c.want)
		}
	}
}

func TestOptionsThatAreLeftOutCoverEveryValue(t *testing.T) {
	for _, k := range kinds {
		for _, options := range []string{"", "operand=f64"} {
			chosen, err := k.choose(parseOptions(options))
			if err != nil {
				t.Fatal(err)
			}
			variants, err := k.variants(chosen)
			if err != nil {
				t.Fatal(err)
			}
			for _, o := range k.options {
				for _, value := range o.values {
					if !slices.ContainsFunc(variants, func(v variant) bool { return v.values[o.key] == value }) {
						t.Errorf("%s %s: nothing has %s=%s", k.name, options, o.key, value)
					}
				}
			}
			for _, pair := range k.types {
				if options == "" && !slices.ContainsFunc(variants, func(v variant) bool { return v.typePair == pair }) {
					t.Errorf("%s: nothing has the types %v", k.name, pair)
				}
			}
		}
	}
}

func TestTextIsRepeatable(t *testing.T) {
	var texts [2][]byte
	for i := range texts {
		tests, calls, err := Generate("convolution", nil)
		if err != nil {
			t.Fatal(err)
		}
		texts[i] = slices.Concat(tests, calls)
	}
	if !bytes.Equal(texts[0], texts[1]) {
		t.Error("two runs gave different text")
	}
}

func TestBadOptionsListTheValidOnes(t *testing.T) {
	for line, want := range map[string]string{
		"conv ":                              `unknown generator "conv": want one of matmul, batch_matmul, convolution, attention`,
		"attention stride=2":                 `no option "stride": want one of shapes, sizes, operand, accumulator, mask, normalize`,
		"matmul shapes=small,huge":           `shapes cannot be "huge": want one of small, large`,
		"matmul weights=":                    `weights cannot be "": want one of input, constant, constant_lhs`,
		"matmul operand=f64 accumulator=f32": "cannot accumulate f64 in f32: want one of f32 in f32, f32 in f64,",
	} {
		kind, options, _ := strings.Cut(line, " ")
		if _, _, err := Generate(kind, parseOptions(options)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
