package check

import "github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"

func hiddenConstant(s *lower.Site) []lower.Value {
	s.Result() // fails unless there is just one
	return hide(s, constant(s))
}

func barrier(s *lower.Site) []lower.Value { return hide(s, s.Operands...) }

// hide passes values through the runner, so that the compiler knows no more of
// them than the op's result types say. What is not a test has no runner, and is just not folded.
func hide(s *lower.Site, values ...lower.Value) []lower.Value {
	s.ForbidFolding()
	if !s.InTest() {
		return values
	}
	return s.CallImport(Opaque, s.Op.ResultTypes, values...)
}
