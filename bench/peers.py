"""Engines called from Python. Neither their times nor their memory include starting Python or importing them."""

import importlib
import os
import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from . import oracle, tensors
from .cases import Case
from .engine import Sample
from .process import TURN_LIMIT_SECONDS, isolated
from .tensors import Array, Tensors

Call = Callable[[], Iterable[Array]]
Loader = Callable[[Path, Tensors, int], Call]  # from a file, its inputs and a thread count


def load_onnxruntime(model: Path, inputs: Tensors, threads: int) -> Call:
    return partial(oracle.session(model, threads).run, None, inputs)


def load_openvino(precision: str, model: Path, inputs: Tensors, threads: int) -> Call:
    """OpenVINO is told the exact shapes, and the precision, or it would choose bf16 by itself."""
    from openvino import Core

    core = Core()
    core.set_property("CPU", {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": precision})
    network = core.read_model(model)
    network.reshape({name: list(value.shape) for name, value in inputs.items()})
    request = core.compile_model(network, "CPU", {"INFERENCE_NUM_THREADS": threads}).create_infer_request()
    return lambda: request.infer(inputs, share_inputs=True, share_outputs=True).values()


def peak_bytes() -> int:
    fields = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(fields["VmHWM"].removesuffix("kB")) * 1024


def median_seconds(call: Call, seconds: float) -> float:
    """Calls for this long, and discards the first quarter of the calls as warming up."""
    stamps = [time.perf_counter()]
    while stamps[-1] - stamps[0] < seconds:
        call()
        stamps.append(time.perf_counter())
    return float(statistics.median(np.diff(stamps[(len(stamps) - 1) // 4 :])))


@dataclass(frozen=True)
class Peer:
    name: str
    package: str
    load: Loader
    environment: dict[str, str] = field(default_factory=dict)

    def build(self, case: Case) -> None:
        """The model is read when it is loaded."""

    def measure(self, case: Case, threads: int, seconds: float) -> tuple[Sample, list[Array]]:
        return isolated(partial(self._measure_here, case, threads, seconds), seconds + TURN_LIMIT_SECONDS)

    def _measure_here(self, case: Case, threads: int, seconds: float) -> tuple[Sample, list[Array]]:
        os.environ.update(self.environment)
        importlib.import_module(self.package)
        inputs, before = tensors.load(case.inputs), peak_bytes()
        start = time.perf_counter()
        call = self.load(case.model, inputs, threads)
        answer = call()
        first, peak = time.perf_counter() - start, peak_bytes() - before
        outputs = [tensors.as_tensor(value) for value in answer]
        return Sample(median_seconds(call, seconds), first, peak), outputs


ONNXRUNTIME = Peer("ONNX Runtime", "onnxruntime", load_onnxruntime)


def openvino(bf16: bool, only_avx2: bool) -> Peer:
    environment = {"ONEDNN_MAX_CPU_ISA": "AVX2"} if only_avx2 else {}
    return Peer("OpenVINO", "openvino", partial(load_openvino, "bf16" if bf16 else "f32"), environment)
