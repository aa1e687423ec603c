package mlir

import (
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/affine"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/control"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/flow"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/linalg"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/linalgext"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/lower"
	"github.com/eyrie-ml/eyrie/internal/frontend/mlir/tensorops"
)

// structured is linalg and the dialects that come with it.
var structured = lower.Merge(linalg.Dialect, linalgext.Dialect, tensorops.Dialect, affine.Dialect, control.Dialect, flow.Dialect, flow.HAL)
