package mlir

import (
	"path/filepath"

	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/vhlo"
	"github.com/eyrie-ml/eyrie/internal/graph"
)

// RecogniseBytecode reports whether data is MLIR bytecode, or a file of jax.export.
func RecogniseBytecode(data []byte) bool { return vhlo.Recognise(data) }

// ImportBytecode is Import for a StableHLO portable artifact, or a file of jax.export.
func ImportBytecode(data []byte, opt frontend.Options) (*graph.Module, frontend.Summary, error) {
	top, err := vhlo.Parse(opt.Path, data)
	if err != nil {
		return nil, frontend.Summary{}, err
	}
	return dialects.ImportOps(top, opt)
}

// BytecodeTests is Tests for the files of ImportBytecode.
func BytecodeTests(path string, data []byte) []frontend.Test {
	top, err := vhlo.Parse(path, data)
	if err != nil {
		return []frontend.Test{lower.Failing(filepath.Base(path), err)}
	}
	return dialects.TestsIn(top)
}
