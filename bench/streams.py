"""Runs models that feed their own state back, over many calls."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from .agreement import Judge
from .models.language import following
from .models.speed import SILERO
from .tensors import Array, Tensors

Call = Callable[[Tensors], Tensors]

CONTEXT, STEP = 64, 512  # Silero's samples from the last step, and its new ones
TOKENS = 20


@dataclass(frozen=True)
class Stream:
    title: str
    # Starts from the case's inputs, and feeds back whatever state a call returns.
    drive: Callable[[Call, Tensors], list[Array]]
    judge: Callable[[list[Array]], Judge]
    state: str  # INPUT=OUTPUT, as --state takes it
    state_flags: tuple[str, ...] = ()

    def without_state(self, inputs: Tensors) -> Tensors:
        return {name: value for name, value in inputs.items() if not fnmatchcase(name, self.state.partition("=")[0])}


def listen(call: Call, inputs: Tensors) -> list[Array]:
    """Returns the probability of speech at each step of the recording."""
    sound = np.load(SILERO / "test.npy").ravel().astype(np.float32) / 32768
    sound = np.pad(sound, (CONTEXT, -len(sound) % STEP))
    probabilities = []
    for start in range(0, len(sound) - CONTEXT, STEP):
        outputs = call(inputs | {"input": sound[None, start : start + CONTEXT + STEP]})
        probabilities.append(outputs["output"])
        if "stateN" in outputs:
            inputs = inputs | {"state": outputs["stateN"]}
    return [np.concatenate(probabilities)]


def generate(call: Call, inputs: Tensors) -> list[Array]:
    """Returns the scores of each new token, and then the tokens, each the likeliest."""
    scores, tokens = [], []
    for _ in range(TOKENS):
        outputs = call(inputs)
        inputs = following(inputs, outputs)
        scores.append(outputs["logits"][:, -1])
        tokens.append(inputs["input_ids"])
    return [*scores, np.concatenate(tokens)]


def judge_each(want: list[Array]) -> Judge:
    return Judge(want, "ONNX Runtime's, at worst", distance=lambda got, want: float(np.abs(got - want).max()))


GPT2 = Stream(f"{TOKENS} tokens", generate, Judge, "past_key_values.*=present.*")

# By the name of the case whose model they run.
STREAMS = {
    "silero-vad": Stream("a whole recording", listen, judge_each, "state=stateN", ("--shape=state=2x1x128",)),
    "gpt2-prompt-script": GPT2,
    "gpt2-prompt-dynamo": GPT2,
}
