"""onnx-gomlx with its pure-Go back end, through the program in bench/gomlx."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from . import tensors
from .cases import Case
from .engine import Sample
from .process import ROOT, TURN_LIMIT_SECONDS, command

NAME = "GoMLX"
SOURCE = ROOT / "bench" / "gomlx"


def versions() -> list[str]:
    required = re.findall(r"github.com/gomlx/(\S+) v(\S+)\n", (SOURCE / "go.mod").read_text())
    return [f"{name} {version}" for name, version in required if name in ("onnx-gomlx", "gomlx")]


@dataclass(frozen=True)
class Gomlx:
    folder: Path
    name: str = NAME

    def install(self) -> None:
        command("env", "CGO_ENABLED=0", "GOEXPERIMENT=simd", "go", "build", "-C", SOURCE, "-o", self.folder)

    def build(self, case: Case) -> None:
        """The model is compiled by its first call."""

    def measure(self, case: Case, threads: int, seconds: float) -> tuple[Sample, list[tensors.Array]]:
        path = self.folder / "gomlx.npz"
        program: list[str | Path] = ["env", f"GOMAXPROCS={threads}", self.folder / "gomlx"]
        done = command(*program, case.model, case.inputs, path, f"{seconds}s", limit=seconds + TURN_LIMIT_SECONDS)
        outputs = tensors.load(path)
        return Sample(**json.loads(done.stdout)), [outputs[str(i)] for i in range(len(outputs))]
