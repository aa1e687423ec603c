"""The cases. Each is a folder with model.onnx and inputs.npz, made once and then kept."""

import operator
import os
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from . import tensors
from .models import language, seq2seq, speech, speed, tabular, unseen, vision
from .models.recipe import Rule
from .process import isolated

SPEED = {name: model for model in speed.MODELS for name in model.cases}
WIDE = {
    name: model
    for family in (language, seq2seq, vision, speech, tabular)
    for model in family.MODELS
    for name in model.cases
}
UNSEEN = {name: model for model in unseen.MODELS for name in model.cases}
MODELS = SPEED | WIDE | UNSEEN


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    inputs: Path
    rule: Rule


def measures_overhead(name: str) -> bool:
    """Much of the peers' time for these goes to Python, so means leave them out."""
    return any(fnmatchcase(name, pattern) for pattern in ("mlp", "silero-vad", "*-1", "*-zipmap-*"))


def choose(patterns: list[str], group: Collection[str] | None) -> list[str]:
    """Raises LookupError for a pattern that matches nothing."""
    if not patterns:
        return list(group or SPEED)
    chosen = []
    for pattern in patterns:
        if not (names := [name for name in group or MODELS if fnmatchcase(name, pattern)]):
            raise LookupError(repr(pattern))
        chosen += names
    return list(dict.fromkeys(chosen))


def folder(name: str) -> Path:
    return Path(os.environ.get("EYRIE_CASES") or Path.home() / ".cache" / "eyrie-cases").absolute() / name


def locate(name: str) -> Case:
    return Case(name, folder(name) / "model.onnx", folder(name) / "inputs.npz", MODELS[name].rule)


def fetch_all(names: list[str]) -> list[Case]:
    """The unseen cases share a process, as importing their libraries takes longer than exporting them."""
    if missing := [name for name in names if name in UNSEEN and not locate(name).inputs.exists()]:
        isolated(partial(fetch_here, missing))
    return [fetch(name) for name in names]


def fetch_here(names: list[str]) -> None:
    for name in names:
        fetch(name, operator.call)


def fetch(name: str, run: Callable[[Callable[[], None]], None] = isolated) -> Case:
    case = locate(name)
    if not case.inputs.exists():  # which is written last
        print(f"making {folder(name)}", file=sys.stderr)
        folder(name).mkdir(parents=True, exist_ok=True)
        case.model.unlink(missing_ok=True)
        if (first := next(iter(MODELS[name].cases))) != name:
            case.model.symlink_to(os.path.relpath(fetch(first).model, folder(name)))
        run(partial(write, case))
    return case


def write(case: Case) -> None:
    model = MODELS[case.name]
    if not case.model.is_symlink():
        model.write(case.model)
    tensors.save(case.inputs, model.cases[case.name](case.model))
