package mlir

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

func structuredCases(t *testing.T) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/structured.mlir")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.ReplaceAll(string(data), "\r", ""), "// -----\n")
}

func TestStructuredOps(t *testing.T) {
	for _, text := range structuredCases(t) {
		t.Run(regexp.MustCompile(`@(\w+)`).FindStringSubmatch(text)[1], func(t *testing.T) {
			calls := regexp.MustCompile(`// given: (.*)\n// gives: (.*)`).FindAllStringSubmatch(text, -1)
			if len(calls) == 0 {
				t.Fatal("the case has no call")
			}
			for _, call := range calls {
				wantRun(t, text, call[1], call[2])
			}
			fn := mustImport(t, text, frontend.Options{}).Funcs[0]
			for word := range strings.FieldsSeq(strings.TrimPrefix(regexp.MustCompile(`// uses:.*`).FindString(text), "// uses:")) {
				op, absent := strings.CutPrefix(word, "-")
				if slices.ContainsFunc(fn.Nodes, func(n *graph.Node) bool { return n.Op.String() == op }) == absent {
					t.Errorf("want %s in\n%s", word, fn)
				}
			}
		})
	}
}

// A program with a piece missing or changed may be refused, but must not crash the reader.
func TestDamagedStructuredOps(t *testing.T) {
	piece := regexp.MustCompile(`%\w+,? ?|\b\d+,? ?|\^\w+|\w+>?, `)
	for _, text := range structuredCases(t) {
		text = text[strings.Index(text, ".func")-4:]
		for _, at := range piece.FindAllStringIndex(text, -1) {
			for _, other := range []string{"", "7"} {
				damaged := text[:at[0]] + other + text[at[1]:]
				if m, _, err := Import([]byte(damaged), frontend.Options{}); err == nil && m.Verify() != nil {
					t.Errorf("%v from\n%s", m.Verify(), damaged)
				}
			}
		}
	}
}

func TestStructuredRefusals(t *testing.T) {
	for want, text := range map[string]string{
		"more than one entry": `func.func @f(%c: i1) {
			cf.cond_br %c, ^a, ^b
			^a: cf.br ^b
			^b: cf.cond_br %c, ^a, ^end
			^end: return }`,
		"from several points": `func.func @f(%x: tensor<2x2xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
			%0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["parallel", "parallel"]}
				ins(%x : tensor<2x2xf32>) outs(%y : tensor<3xf32>) { ^bb0(%a: f32, %b: f32): linalg.yield %a : f32 } -> tensor<3xf32>
			return %0 : tensor<3xf32> }`,
	} {
		if _, _, err := Import([]byte(text), frontend.Options{}); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal that says %q", err, want)
		}
	}
}
