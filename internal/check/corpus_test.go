package check

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/eyrie-ml/eyrie/compiler"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir"
	ops "github.com/eyrie-ml/eyrie/internal/frontend/mlir/check"
	"github.com/eyrie-ml/eyrie/internal/graph"
	"github.com/eyrie-ml/eyrie/internal/pipeline"
	"github.com/eyrie-ml/eyrie/internal/reference"
	"github.com/eyrie-ml/eyrie/internal/testenv"
	"github.com/eyrie-ml/eyrie/tensor"
)

var update = flag.Bool("update", false, "write the lists in testdata/corpus")

// The kinds of entry in a list. -update keeps one that differs, but never adds one.
const (
	unsupported        = "unsupported"
	noCheck            = "no check"
	differs            = "differs"
	differsInReference = "differs in " + referenceEngine // compiled code must pass

	referenceEngine = "the reference evaluator"
)

// A testID is a file within its folder, and a test's name.
type testID struct{ file, name string }

// An excuse says why a test does not pass.
type excuse struct{ kind, reason string }

// hostAndPortable returns the kinds of target that differ on this machine.
func hostAndPortable() []string {
	host, _ := pipeline.DefaultTarget()
	return slices.Compact([]string{host.Kind, pipeline.VMVX})
}

// Each folder has a list of the tests that do not pass, which must be exact.
func TestCorpus(t *testing.T) {
	for _, folder := range []string{"iree-e2e", "stablehlo-interpret", "stablehlo-math", "stablehlo-testdata"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			dir, path := testenv.Corpus(t, folder), filepath.Join("testdata", "corpus", folder+".txt")
			listed := readList(t, path)
			// Rounding depends on the processor's vectors, so a test that differs on one may pass on another.
			found := maps.Clone(listed)
			maps.DeleteFunc(found, func(_ testID, e excuse) bool { return e.kind != differs })
			judge := func(engine string, results iter.Seq2[testID, error]) {
				passed, all := 0, 0
				for id, err := range results {
					id.file = filepath.ToSlash(strings.TrimPrefix(id.file, dir+string(filepath.Separator)))
					if all++; err == nil {
						passed++
						continue
					}
					e := excuseFor(err, engine, listed[id])
					if e.kind == "" || e.kind != listed[id].kind && !*update {
						t.Errorf("%s: %s on %s: %v", id.file, id.name, engine, err)
					}
					if e.kind != "" {
						found[id] = e
					}
				}
				t.Logf("%s: %d of %d pass", engine, passed, all)
			}
			for _, target := range hostAndPortable() {
				judge(target, compiledResults(t, dir, target))
			}
			// This holds the reference evaluator, which other tests trust, to values from outside.
			judge(referenceEngine, referenceResults(t, dir))
			if *update {
				writeList(t, path, found)
				return
			}
			for id := range listed {
				if found[id].kind == "" {
					t.Errorf("%s: the entry for %s: %s is stale: run this test with -update", path, id.file, id.name)
				}
			}
		})
	}
}

// places matches what makes a message depend on the machine, or repeats what the list says.
var places = regexp.MustCompile(`the model has \d+ unsupported nodes?:|\S*\.mlir:[\d:]*| at "line \d+"(, "line \d+")*`)

// excuseFor returns no excuse for a wrong answer or an error, unless it is listed as a difference.
func excuseFor(err error, engine string, listed excuse) excuse {
	switch {
	case errors.Is(err, errNoCheck):
		return excuse{noCheck, "its results are not stated in check ops"}
	case errors.Is(err, errors.ErrUnsupported):
		return excuse{unsupported, fmt.Sprintf("%.200s", strings.Join(strings.Fields(places.ReplaceAllString(err.Error(), "")), " "))}
	case !strings.Contains(err.Error(), ops.ExpectPrefix):
	case listed.kind == differs, listed.kind == differsInReference && engine == referenceEngine:
		return listed
	}
	return excuse{}
}

func readList(t *testing.T, path string) map[testID]excuse {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	list := map[testID]excuse{}
	for line := range strings.Lines(string(text)) {
		fields := strings.SplitN(strings.TrimSpace(line), " | ", 4)
		if len(fields) != 4 {
			t.Fatalf(`%s: want "file | test | kind | reason", got %q`, path, line)
		}
		list[testID{fields[0], fields[1]}] = excuse{fields[2], fields[3]}
	}
	return list
}

func writeList(t *testing.T, path string, list map[testID]excuse) {
	t.Helper()
	var lines []string
	for id, e := range list {
		lines = append(lines, strings.Join([]string{id.file, id.name, e.kind, e.reason}, " | ")+"\n")
	}
	slices.Sort(lines)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600); err != nil {
		t.Fatal(err)
	}
}

func compiledResults(t *testing.T, dir, target string) iter.Seq2[testID, error] {
	return func(yield func(testID, error) bool) {
		for test := range (Finder{Compile: []compiler.Option{compiler.WithTarget(target)}}).Find(t.Context(), dir) {
			if !yield(testID{test.File, test.Name}, test.Run(t.Context())) {
				return
			}
		}
	}
}

// referenceResults leaves out the tests that do not import, and those that would take long.
func referenceResults(t *testing.T, dir string) iter.Seq2[testID, error] {
	imports := map[string]reference.Func{}
	for name, f := range Imports() {
		imports[name] = func(args []*tensor.Tensor) ([]*tensor.Tensor, error) { return f(t.Context(), args) }
	}
	return func(yield func(testID, error) bool) {
		if err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			if filepath.Ext(path) != ".mlir" {
				return err
			}
			text, err := os.ReadFile(path)
			for _, test := range mlir.Tests(path, text) {
				m, _, err := test.Import(frontend.Options{Path: path, Evaluate: reference.Run})
				if err != nil || !isSmall(m.Funcs[0].Block) {
					continue
				}
				evaluator := reference.NewEvaluator(m)
				evaluator.Imports = imports
				if _, err := evaluator.Run(m.Funcs[0], nil); !yield(testID{path, test.Name}, err) {
					return fs.SkipAll
				}
			}
			return err
		}); err != nil {
			t.Error(err)
		}
	}
}

// isSmall takes a dynamic size for 1.
func isSmall(block *graph.Block) bool {
	const mostElements = 1 << 14
	for _, node := range block.Nodes {
		for _, result := range node.Results {
			elements := int64(1)
			for _, size := range result.Shape {
				if n, fixed := size.Const(); fixed {
					elements *= n
				}
			}
			if elements > mostElements {
				return false
			}
		}
	}
	return true
}
