"""A case is a folder with model.onnx, inputs.npz and, in expected.npz, ONNX Runtime's outputs in their order."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Tensors = dict[str, Array]

ROOT = Path(os.environ.get("EYRIE_CASES") or Path.home() / ".cache" / "eyrie-cases").absolute()


@dataclass(frozen=True)
class Model:
    """A model and its cases. The first case holds the file, and the others link to it."""

    write: Callable[[Path], None]
    # A case's inputs are made from the model's path, because a cache is the result of an earlier call.
    cases: dict[str, Callable[[Path], Tensors]]


def run(model: Path, inputs: Tensors) -> Tensors:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    results = zip(session.get_outputs(), session.run(None, inputs), strict=True)
    return {output.name: as_tensor(value) for output, value in results}


def as_tensor(value: Array | list[dict[int, float]]) -> Array:
    """Turns ZipMap's list of maps back into rows of probabilities, in the order of the labels."""
    if isinstance(value, list):
        return np.array([[row[label] for label in sorted(row)] for row in value], np.float32)
    return value


def exists(name: str) -> bool:
    return (ROOT / name / "inputs.npz").exists()


def write(model: Model, name: str) -> None:
    """Writes inputs.npz last, since that file marks a case as complete."""
    folder, first = ROOT / name, next(iter(model.cases))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "model.onnx"
    path.unlink(missing_ok=True)
    if name == first:
        model.write(path)
    else:
        if not exists(first):
            write(model, first)
        path.symlink_to(Path("..") / first / path.name)
    inputs = model.cases[name](path)
    np.savez(folder / "expected.npz", *run(path, inputs).values())
    np.savez(folder / "inputs.npz", allow_pickle=False, **inputs)
