package lower

import (
	"github.com/eyrie-ml/eyrie/internal/dim"
	"github.com/eyrie-ml/eyrie/internal/frontend"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/syntax"
)

// shareSizes gives the axes of inputs that ops label alike the name of the first; see [Rule.SizeLabels].
func (m *importer) shareSizes(fn *syntax.Op, s frontend.Signature) frontend.Signature {
	shapes, sizes := map[string]dim.Shape{}, map[string]dim.Expr{}
	inputs := s.Inputs
	for _, param := range body(fn).Params {
		count := len(ports(param.Name, param.Type))
		if count == 1 {
			shapes[param.Name] = inputs[0].Shape
		}
		inputs = inputs[count:]
	}
	for _, op := range body(fn).Ops {
		labels := m.Ops[op.Name].SizeLabels
		if labels == nil || len(op.Operands) == 0 {
			continue
		}
		shape := shapes[op.Operands[0].Name]
		for axis, label := range labels(op) {
			if label == "" || axis >= len(shape) || shape[axis].IsConst() {
				continue
			}
			if _, seen := sizes[label]; !seen {
				sizes[label] = shape[axis]
			}
			shape[axis] = sizes[label]
		}
	}
	return s
}
