package mlir

import (
	"regexp"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/arith"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/builtin"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/check"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/complexes"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/shape"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/stablehlo"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/torch"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/tosa"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/util"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

var dialects = lower.Merge(builtin.Dialect, arith.Dialect, structured, util.Dialect, torch.Dialect, tosa.Dialect, stablehlo.Dialect, stablehlo.Arrays, shape.Dialect, stablehlo.Control, stablehlo.Formats, stablehlo.MHLO, stablehlo.Complex, stablehlo.CHLO, complexes.Dialect, check.Dialect)

// Import reads a model. Each public function becomes an entry point, with
// inputs named as its parameters are and outputs output0, output1, and so on.
func Import(data []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	return dialects.Import(data, opt)
}

// Tests finds the tests of a self-checking program, in each of the cases that "// -----" lines separate.
func Tests(path string, data []byte) []frontend.Test { return dialects.Tests(path, data) }

// opening matches comments and then a module, an alias, a generic op or an op that defines a symbol.
var opening = regexp.MustCompile(`^\x{FEFF}?(\s|//[^\n]*\n)*` +
	`((builtin\.)?module\s*(@|\{|attributes\b)|[#!][\w$.]+\s*=|"\w+\.[\w.]+"\s*\(|\w+\.[\w.]+\s+([a-z]+\s+)*@)`)

// Recognise reports whether data starts as MLIR text does.
func Recognise(data []byte) bool { return opening.Match(data) }
