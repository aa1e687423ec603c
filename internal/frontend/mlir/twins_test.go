package mlir

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/vhlo"
	"github.com/eyrie-ml/eyrie/internal/testenv"
	"github.com/eyrie-ml/eyrie/tensor"
)

func TestEveryVersionReadsAsTheText(t *testing.T) {
	text := artifacts(t, "program.mlir")["program.mlir"]
	for name, data := range artifacts(t, "*.mlirbc") {
		compareTwins(t, name, data, text)
	}
}

func TestCorpusArtifactsReadAsTheirTwins(t *testing.T) {
	const folder = "stablehlo-vhlo"
	paths, err := filepath.Glob(filepath.Join(testenv.Corpus(t, folder), "*.bc"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no artifacts: %v", err)
	}
	for _, path := range paths {
		name := filepath.Join(folder, filepath.Base(path))
		data := []byte(readCorpus(t, name))
		if !strings.Contains(name, "future") {
			compareTwins(t, name, data, []byte(readCorpus(t, strings.TrimSuffix(name, ".bc"))))
		} else if _, err := vhlo.Parse(name, data); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "2.0.0") {
			t.Errorf("%s: got %v, want a refusal of its version", name, err)
		}
	}
}

func compareTwins(t *testing.T, name string, artifact, text []byte) {
	t.Helper()
	fromBytes, errBytes := vhlo.Parse(name, artifact)
	fromText, errText := syntax.Whole(name, text).Parse(dialects)
	if err := errors.Join(errBytes, errText); err != nil {
		t.Fatal(err)
	}
	got, want := outlineOf(fromBytes), outlineOf(fromText)
	if len(got) != len(want) {
		t.Fatalf("%s has %d ops, and its text %d", name, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("%s:\n got %.1000s\nwant %.1000s", name, got[i], want[i])
		}
	}
}

// outlineOf gives a line for each op, the same however the op is spelt and its values are named.
func outlineOf(module *syntax.Op) (lines []string) {
	var visit func(op *syntax.Op, scope map[string]int)
	visit = func(op *syntax.Op, scope map[string]int) {
		line := op.Name + " " + spellAttr(op.Attrs) + spellTypes(op.OperandTypes) + spellTypes(op.ResultTypes)
		for _, use := range op.Operands {
			line += fmt.Sprint(" %", scope[use.Name]+use.Index)
		}
		lines = append(lines, line)
		for _, block := range slices.Concat(op.Regions...) {
			inner := maps.Clone(scope)
			for i, param := range block.Params {
				inner[param.Name] = 1000*len(lines) + i
				lines = append(lines, spellType(param.Type))
			}
			for _, op := range block.Ops {
				visit(op, inner)
			}
			lines = append(lines, "end")
		}
		next := 1000 * len(lines)
		for _, group := range op.Results {
			scope[group.Name], next = next, next+group.Count
		}
	}
	visit(module, map[string]int{})
	return lines
}

func spellTypes(types []*syntax.Type) string {
	var texts []string
	for _, t := range types {
		texts = append(texts, spellType(t))
	}
	return fmt.Sprint(texts)
}

func spellType(t *syntax.Type) string {
	switch q := t.Quant; {
	case q != nil:
		return fmt.Sprint(q.Storage.Held(), q.Expressed, q.Min, q.Max, q.Axis, q.Scales, q.Zeros)
	case t.Element != nil:
		return fmt.Sprint(t.Shape, t.Unranked, spellType(t.Element))
	case t.Name == "" || t.Params != nil:
		return t.Name + spellTypes(t.Params) + spellTypes(t.Inputs) + spellTypes(t.Results)
	}
	return t.Text
}

// unwritten matches the defaults, which text may leave out, and what is not decoded because no op reads it.
var unwritten = regexp.MustCompile(`^(\w+=(\[\]|\{\}|"")|api_version=1|dimension=-1|sym_visibility="public"|` +
	`(has_side_effect|indices_are_sorted|unique_indices|is_stable|is_host_transfer|lower)=false|compare_type=NOTYPE|` +
	`(window_strides|\w+_dilations?)=\[(1 ?)*\]|window_reversal=\[(false ?)*\]|padding=\[(0 ?)*\]|precision_config=\[(DEFAULT ?)*\]|` +
	`result_accuracy=.*DEFAULT.*|source_target_pairs=\[\]|(\w+_dim|\w+_dimension|\w+_index|handle|type|version|ulps|[ar]tol)=0|channel_handle=\{\}|` +
	`(arg|res)_attrs=.*|replica_groups=(undecoded|mesh))$`)

func spellAttr(a syntax.Attr) string {
	var texts []string
	switch a := a.(type) {
	case syntax.Dict:
		for _, key := range slices.Sorted(maps.Keys(a)) {
			if text := key + "=" + spellAttr(a[key]); !unwritten.MatchString(text) {
				texts = append(texts, text)
			}
		}
		return "{" + strings.Join(texts, " ") + "}"
	case syntax.List:
		for _, item := range a {
			texts = append(texts, spellAttr(item))
		}
		return fmt.Sprint(texts)
	case *syntax.Dense:
		return spellDense(a)
	case *syntax.Opaque:
		return spellOpaque(a)
	case *syntax.Type:
		return spellType(a)
	case syntax.Number:
		if x, err := strconv.ParseFloat(a.Text, 32); err == nil {
			return fmt.Sprint(x)
		}
		return a.Text
	case syntax.Symbol:
		return "@" + string(a)
	case string:
		return strconv.Quote(a)
	}
	return fmt.Sprint(a)
}

func spellDense(d *syntax.Dense) string {
	count, _ := tensor.ByteSize(tensor.U8, d.Type.Shape...)
	var elements []uint64
	for _, part := range d.Parts() {
		for i := range count {
			elements = append(elements, part.Bits(i%part.Len()))
		}
	}
	return fmt.Sprint(elements)
}

func spellOpaque(o *syntax.Opaque) string {
	switch o.Name {
	case "#stablehlo", "#stablehlo.result_accuracy_mode":
		return o.Enum()
	case "#stablehlo.replica_group_mesh_axes":
		return "mesh"
	case "#stablehlo.conv":
		return spellAttr(o.Read(layoutFields))
	}
	return spellAttr(o.Read((*syntax.Parser).Fields))
}

// layoutFields reads "[b, 0, f]x[0, i, o]->[b, 0, f]".
func layoutFields(p *syntax.Parser) syntax.Dict {
	fields := syntax.Dict{}
	for _, of := range []string{"input", "kernel", "output"} {
		labels, _ := p.BareAttr().(syntax.List)
		spatial := make(syntax.List, len(labels)-2)
		for axis, label := range labels {
			position := syntax.Number{Text: strconv.Itoa(axis)}
			if i, err := strconv.Atoi(spellAttr(label)); err == nil {
				spatial[i] = position
				continue
			}
			role := map[string]string{"b": "batch", "f": "feature", "i": "input_feature", "o": "output_feature"}[spellAttr(label)]
			fields[of+"_"+role+"_dimension"] = position
		}
		fields[of+"_spatial_dimensions"] = spatial
		if of == "input" {
			p.Expect("x")
		}
		p.Accept("->")
	}
	return fields
}
