"""Named tensors, and their files."""

from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]


def load(file: Path | IO[bytes]) -> Tensors:
    with np.load(file) as archive:
        return dict(archive)


def save(path: Path, tensors: Tensors) -> None:
    """Writes an .npz file whole or not at all."""
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, allow_pickle=False, **tensors)
    partial.replace(path)


def as_tensor(value: Array | list[dict[int, float]]) -> Array:
    """Copies an output. ZipMap's list of maps becomes rows of probabilities, in the order of the labels."""
    if isinstance(value, list):
        return np.array([[row[label] for label in sorted(row)] for row in value], np.float32)
    return np.array(value)
