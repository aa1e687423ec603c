package vhlo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/bytecode"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// The newest version of StableHLO whose ops, attributes and types are all in this package's tables.
const newestMajor, newestMinor = 1, 27

// Recognise reports whether data is MLIR bytecode, or a file of jax.export.
func Recognise(data []byte) bool { return bytecode.Recognise(unwrap(data)) }

// Parse returns an artifact's module. An error is a [*graph.Error].
func Parse(path string, data []byte) (module *syntax.Op, err error) {
	err = graph.Catch(func() {
		d := &decoder{
			path: path, file: bytecode.Open(path, unwrap(data)), budget: baseBudget + budgetPerByte*len(data),
			attrs: map[*bytecode.Entry]syntax.Attr{}, types: map[*bytecode.Entry]*syntax.Type{},
			uses: map[*bytecode.Value]operand{},
		}
		d.checkVersion()
		d.checkDialects()
		top := d.file.Ops(syntax.MaxNesting)
		if len(top) != 1 || top[0].Name != syntax.Module {
			d.failf("the MLIR bytecode does not hold one module")
		}
		module = d.op(top[0], "")
	})
	return module, err
}

// Entries refer to each other, so a small file could stand for a huge text. These bound the work on types and copied attributes.
const baseBudget, budgetPerByte = 1 << 20, 64

// decoder is the state of one Parse. Its methods unwind to [graph.Catch].
type decoder struct {
	path            string
	file            *bytecode.File
	attrs           map[*bytecode.Entry]syntax.Attr
	types           map[*bytecode.Entry]*syntax.Type
	uses            map[*bytecode.Value]operand
	params, results int // how many the present function has named
	depth, budget   int
}

func (d *decoder) failf(format string, args ...any) {
	panic(&graph.Error{Loc: graph.Loc{File: d.path}, Err: fmt.Errorf(format, args...)})
}

func (d *decoder) refusef(format string, args ...any) {
	d.failf("%s%.0w", fmt.Sprintf(format, args...), errors.ErrUnsupported)
}

// nest counts a level of nesting, which also ends a cycle, and returns the function that leaves it.
func (d *decoder) nest() func() {
	if d.depth++; d.depth > syntax.MaxNesting {
		d.failf("nesting is deeper than the limit of %d", syntax.MaxNesting)
	}
	return func() { d.depth-- }
}

func (d *decoder) spend(work int) {
	if d.budget -= work; d.budget < 0 {
		d.failf("the types and attributes of the MLIR bytecode are too large when written out")
	}
}

func (d *decoder) checkVersion() {
	var major, minor, patch int
	if _, err := fmt.Sscanf(d.file.Producer, "StableHLO_v%d.%d.%d", &major, &minor, &patch); err != nil {
		return // the ops say what it is
	}
	if major > newestMajor || major == newestMajor && minor > newestMinor {
		d.refusef("the artifact is in version %d.%d.%d of StableHLO (VHLO), and the newest that is supported is %d.%d: serialize it for that version, or give its text",
			major, minor, patch, newestMajor, newestMinor)
	}
}

// checkDialects lets through what JAX mixes into an artifact, which only places values on devices.
func (d *decoder) checkDialects() {
	var foreign []string
	isArtifact := false
	for _, name := range d.file.OpNames {
		dialect, _, _ := strings.Cut(name, ".")
		isArtifact = isArtifact || dialect == "vhlo"
		if dialect != "vhlo" && dialect != "builtin" && dialect != "sdy" {
			foreign = append(foreign, dialect)
		}
	}
	if len(foreign) > 0 && !isArtifact {
		slices.Sort(foreign)
		d.refusef(`MLIR bytecode is read only if it is a StableHLO portable artifact, and this has the dialects %.200q: print it as text with "iree-opt %s -o model.mlir", and give that`,
			strings.Join(slices.Compact(foreign), ", "), cmp.Or(d.path, "model.mlirbc"))
	}
}
