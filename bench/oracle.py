"""ONNX Runtime, to whose results every engine is held."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .tensors import Tensors, as_tensor

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def session(model: Path | bytes, threads: int = 1, optimise: bool = True) -> InferenceSession:
    from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3  # errors only
    if not optimise:
        options.graph_optimization_level = GraphOptimizationLevel.ORT_DISABLE_ALL
    return InferenceSession(model, options, ["CPUExecutionProvider"])


def load(model: Path, optimise: bool = True) -> Callable[[Tensors], Tensors]:
    loaded = session(model, optimise=optimise)
    names = [output.name for output in loaded.get_outputs()]
    return lambda inputs: dict(zip(names, map(as_tensor, loaded.run(None, inputs)), strict=True))


def run(model: Path, inputs: Tensors) -> Tensors:
    return load(model)(inputs)
