"""Decides whether a result agrees with ONNX Runtime's, by the rule of its case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from . import cases, hearing, oracle, tensors
from .models.recipe import Close, Quantised, Spoken
from .process import WrongAnswerError
from .tensors import Array

TOLERANCE = 1e-4
# bf16 keeps 8 bits, and a deep network compounds their rounding.
BF16_TOLERANCE = 5e-2
# Engines that round activations to integers do so differently, and either may land nearer by chance.
QUANTISED_MARGIN = 1.1

Distance = Callable[[Array, Array], float]


def relative_l2(got: Array, want: Array) -> float:
    """Integers must be equal. From zeros the distance is absolute, and between empty tensors it is 0."""
    if want.dtype.kind != "f":
        return 0.0 if np.array_equal(got, want) else float("inf")
    exact = want.astype(np.float64)
    return float(np.linalg.norm(got - exact) / (np.linalg.norm(exact) or 1.0))


def misheard(rate: int, words: str, got: Array, _: Array) -> float:
    """Returns 0 if Whisper hears exactly these words, and otherwise 1."""
    return float(hearing.words_in(got.tobytes(), rate) != words)


def farthest(got: Sequence[Array], want: Sequence[Array], distance: Distance) -> float:
    got_types, want_types = ([f"{x.dtype}{list(x.shape)}" for x in side] for side in (got, want))
    if got_types != want_types:
        raise WrongAnswerError(f"outputs are {got_types}, but should be {want_types}")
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
        case Spoken(rate, words):
            return Judge(theirs, "the words that it should say", 0.0, partial(misheard, rate, words[case.name]))
