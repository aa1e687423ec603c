"""ONNX Runtime, to whose results every engine is held."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .tensors import Tensors, as_tensor

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


def session(model: Path | bytes, threads: int = 1) -> InferenceSession:
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3  # errors only
    return InferenceSession(model, options, ["CPUExecutionProvider"])


def load(model: Path) -> Callable[[Tensors], Tensors]:
    loaded = session(model)
    names = [output.name for output in loaded.get_outputs()]
    return lambda inputs: dict(zip(names, map(as_tensor, loaded.run(None, inputs)), strict=True))


def run(model: Path, inputs: Tensors) -> Tensors:
    return load(model)(inputs)
