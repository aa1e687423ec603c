"""Times one model in Eyrie and in ONNX Runtime, each by its fastest call into outputs that it was given."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .. import oracle
from ..agreement import Judge
from ..process import EngineError
from ..report import on
from ..tensors import Array, Tensors
from .draft import Draft

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

LEAST_CALLS = 4  # as in bench/stopwatch


class Times(NamedTuple):
    ours: float
    theirs: float

    @property
    def speed(self) -> float:
        return self.theirs / self.ours

    def best(self, other: Times) -> Times:
        return Times(min(self.ours, other.ours), min(self.theirs, other.theirs))


class Lap(NamedTuple):
    seconds: float
    output: Array  # the first


def fastest_call(session: InferenceSession, inputs: Tensors, seconds: float) -> Lap:
    binding = session.io_binding()
    for name, value in inputs.items():
        binding.bind_cpu_input(name, value)
    name = session.get_outputs()[0].name
    output = np.array(session.run([name], inputs)[0])
    binding.bind_output(name, "cpu", 0, output.dtype, output.shape, output.ctypes.data)
    stamps = [time.perf_counter()]
    while stamps[-1] - stamps[0] < seconds or len(stamps) < LEAST_CALLS:
        session.run_with_iobinding(binding)
        stamps.append(time.perf_counter())
    return Lap(float(np.diff(stamps).min()), output)


@dataclass(frozen=True)
class Track:
    stopwatch: subprocess.Popen[str]
    folder: Path
    threads: int

    @property
    def title(self) -> str:
        return on(self.threads)

    @cached_property
    def empty(self) -> Times:
        """What a call costs when there is nothing to compute. Most of ONNX Runtime's goes to Python."""
        draft = Draft("")
        draft.node("Identity", draft.operand(draft.floats([1])))
        ours = self.ours(path := self.write(draft), draft.inputs, 0.02)
        return Times(ours.seconds, fastest_call(oracle.session(path), draft.inputs, 0.1).seconds)

    def write(self, draft: Draft) -> Path:
        (path := self.folder / "model.onnx").write_bytes(draft.model().SerializeToString())
        return path

    def ours(self, model: Path | None, inputs: Tensors, seconds: float) -> Lap:
        """With no model, Eyrie runs the last one again."""
        assert self.stopwatch.stdin and self.stopwatch.stdout
        for name, value in inputs.items():
            np.save(self.folder / name, value)
        request = {"model": str(model or ""), "folder": str(self.folder), "threads": self.threads, "seconds": seconds}
        print(json.dumps(request), file=self.stopwatch.stdin, flush=True)
        if not (line := self.stopwatch.stdout.readline()):
            raise SystemExit(f"bench/stopwatch exited with {self.stopwatch.wait()}")
        if "error" in (answer := json.loads(line)):
            raise EngineError(answer["error"])
        return Lap(answer["seconds"], np.load(self.folder / "output.npy"))

    def theirs(self, session: InferenceSession, inputs: Tensors, seconds: float, ours: Lap) -> float:
        """Counts the call itself at Eyrie's cost, and holds Eyrie's result to ONNX Runtime's."""
        fastest, want = fastest_call(session, inputs, seconds)
        Judge([want])([ours.output])
        return max(fastest - self.empty.theirs, 0) + self.empty.ours

    def race(self, draft: Draft, seconds: float) -> Times:
        # ONNX Runtime's threads spin while they wait, so its session lives only for its own turn.
        ours = self.ours(path := self.write(draft), draft.inputs, seconds)
        return Times(ours.seconds, self.theirs(oracle.session(path, self.threads), draft.inputs, seconds, ours))


@contextmanager
def track(stopwatch: list[str | Path], folder: Path, threads: int) -> Iterator[Track]:
    with subprocess.Popen(stopwatch, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        ready = Track(process, folder, threads)
        _ = ready.empty  # now, while no session's threads spin
        yield ready
