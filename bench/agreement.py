"""Decides whether a result agrees with ONNX Runtime's, by the rule of its case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from . import cases, oracle, tensors
from .models.recipe import Close, Quantised, Spectral
from .process import WrongAnswerError
from .tensors import Array

TOLERANCE = 1e-4
# bf16 keeps 8 bits, and a deep network compounds their rounding.
BF16_TOLERANCE = 5e-2
# Engines that round activations to integers do so differently, and either may land nearer by chance.
QUANTISED_MARGIN = 1.1
# The yardstick is a single sample of how far rounding moves the sound.
SPECTRAL_MARGIN = 2.0
WINDOW, HOP = 1024, 256

Distance = Callable[[Array, Array], float]


def relative_l2(got: Array, want: Array) -> float:
    """Integers must be equal. From zeros the distance is absolute, and between empty tensors it is 0."""
    if want.dtype.kind != "f":
        return 0.0 if np.array_equal(got, want) else float("inf")
    exact = want.astype(np.float64)
    return float(np.linalg.norm(got - exact) / (np.linalg.norm(exact) or 1.0))


def spectral(got: Array, want: Array) -> float:
    def magnitudes(sound: Array) -> Array:
        return np.abs(np.fft.rfft(sliding_window_view(sound.ravel(), WINDOW)[::HOP] * np.hanning(WINDOW)))

    return relative_l2(magnitudes(got), magnitudes(want))


def farthest(got: Sequence[Array], want: Sequence[Array], distance: Distance) -> float:
    got_types, want_types = ([f"{x.dtype}{list(x.shape)}" for x in side] for side in (got, want))
    if got_types != want_types:
        raise WrongAnswerError(f"outputs are {got_types}, but ONNX Runtime's are {want_types}")
    return float(np.max(list(map(distance, got, want, strict=True))))


@dataclass(frozen=True)
class Judge:
    want: Sequence[Array]
    source: str = "ONNX Runtime's result"
    limit: float = TOLERANCE
    distance: Distance = relative_l2

    def __call__(self, got: Sequence[Array]) -> float:
        """Returns the distance of the farthest output, having checked that it is within the limit."""
        worst = farthest(got, self.want, self.distance)
        if not worst <= self.limit:  # true of NaN too
            raise WrongAnswerError(f"the distance from {self.source} is {worst:.2e}, over {self.limit:.2e}")
        return worst


def judge(case: cases.Case, bf16: bool) -> Judge:
    exact = judge_by_rule(case)
    return replace(exact, limit=max(exact.limit, BF16_TOLERANCE)) if bf16 else exact


def judge_by_rule(case: cases.Case) -> Judge:
    inputs = tensors.load(case.inputs)
    theirs = list(oracle.run(case.model, inputs).values())
    match case.rule:
        case Close():
            return Judge(theirs)
        case Quantised(f32_case):
            exact = list(oracle.run(cases.fetch(f32_case).model, inputs).values())
            return Judge(exact, "the f32 model's result", QUANTISED_MARGIN * farthest(theirs, exact, relative_l2))
        case Spectral():
            unoptimised = list(oracle.load(case.model, optimise=False)(inputs).values())
            limit = SPECTRAL_MARGIN * farthest(unoptimised, theirs, spectral)
            return Judge(theirs, "ONNX Runtime's spectrogram", limit, spectral)
