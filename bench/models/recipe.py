"""What a recipe says: how to write a model, how to make each case's inputs, and when two results agree."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from ..tensors import Tensors


@dataclass(frozen=True)
class Close:
    """The result lies within rounding of ONNX Runtime's."""


@dataclass(frozen=True)
class Quantised:
    """The result is as close as ONNX Runtime's to that of the same network with f32 activations."""

    f32_case: str


@dataclass(frozen=True)
class Spoken:
    """The result is speech that rounding changes audibly, so it is held to ONNX Runtime's length and to its words."""

    rate: int
    words: dict[str, str]  # by case


Rule = Close | Quantised | Spoken


@dataclass(frozen=True)
class Model:
    """A model and its cases. The first case holds the file, and the others link to it."""

    write: Callable[[Path], None]
    # A case's inputs are made from the model's path, because a cache is the result of an earlier call.
    cases: dict[str, Callable[[Path], Tensors]]
    rule: Rule = field(default_factory=Close)


def published(repo: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repo, file))


def download(repo: str, file: str, path: Path) -> None:
    shutil.copyfile(published(repo, file), path)
