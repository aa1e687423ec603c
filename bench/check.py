"""Checks Eyrie's results without timing them."""

from collections.abc import Iterator
from dataclasses import replace

from . import agreement, oracle, tensors
from .agreement import Judge
from .cases import Case
from .eyrie import Eyrie
from .models.speed import minilm_inputs
from .process import EngineError
from .streams import STREAMS, Stream
from .tensors import Array

# The module built for this case is also given the batches below.
MANY_SHAPES = "minilm-1x16"

# The length of each sentence in a batch: one word, lengths beside a vector's or a tile's, and padding.
BATCHES = [[1], [7], [17, 17], [33, 5, 20], [12, 1, 9, 12, 3, 7, 11, 2], [129, 64], [257]]

Trial = tuple[str, Judge, list[Array]]  # a title, the judge and Eyrie's result


def trials(eyrie: Eyrie, case: Case, bf16: bool) -> Iterator[Trial]:
    """Runs the case, then the other inputs that its model must serve."""
    eyrie.build(case)
    yield case.name, agreement.judge(case, bf16), eyrie.run(case.inputs)[1]
    if case.name == MANY_SHAPES:
        batch = replace(case, inputs=eyrie.folder / "batch.npz")
        for lengths in BATCHES:
            tensors.save(batch.inputs, minilm_inputs(lengths, case.model))
            judge = agreement.judge(batch, bf16)
            yield f"{case.name}'s module on lengths {lengths}", judge, eyrie.run(batch.inputs)[1]
    # That emulator has no pipe to its guest, and the streams' rules are for f32.
    if case.name in STREAMS and eyrie.emulate != "avx512" and not bf16:
        yield from stream_trials(eyrie, case, STREAMS[case.name])


def stream_trials(eyrie: Eyrie, case: Case, stream: Stream) -> Iterator[Trial]:
    inputs = tensors.load(case.inputs)
    judge = stream.judge(stream.drive(oracle.load(case.model), inputs))
    with eyrie.session() as call:
        yield f"{case.name}, {stream.title}, state passed in", judge, stream.drive(call, inputs)
    eyrie.build(case, f"--state={stream.state}", *stream.state_flags)
    with eyrie.session() as call:
        yield f"{case.name}, {stream.title}, state kept", judge, stream.drive(call, stream.without_state(inputs))


def check(eyrie: Eyrie, cases: list[Case], bf16: bool) -> list[str]:
    """Prints a table of distances as it goes, and returns the faults."""
    faults = []

    def fail(title: str, error: EngineError) -> None:
        print(f"| {title} | failed | |", flush=True)
        faults.append(f"{title}: {error}")

    print(f"| Case, with `{' '.join(eyrie.compile_flags)}` | Distance | Limit |\n|---|--:|--:|")
    for case in cases:
        try:
            for title, judge, outputs in trials(eyrie, case, bf16):
                try:
                    print(f"| {title} | {judge(outputs):.2e} | {judge.limit:.2e} |", flush=True)
                except EngineError as error:
                    fail(title, error)
        except EngineError as error:
            fail(case.name, error)
    return faults
