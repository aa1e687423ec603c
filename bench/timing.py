"""Gives each engine its turns, and keeps its best figures."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product

from . import agreement, peers
from .cases import Case
from .engine import Build, Engine, Sample
from .eyrie import STRICT
from .process import EngineError, WrongAnswerError

# An optional peer that takes this many times as long as ONNX Runtime will not be the fastest, and gets no more turns.
FAR_BEHIND = 3


@dataclass(frozen=True)
class Plan:
    threads: list[int]
    rounds: int
    seconds: float


@dataclass
class Entry:
    """One engine's figures for one case. An engine that failed has none."""

    build: Build | None = None
    samples: dict[int, Sample] = field(default_factory=dict)  # by thread count
    error: float = 0.0

    def add(self, threads: int, sample: Sample, error: float) -> None:
        # Noise only ever adds time; memory is reported at its worst.
        old = self.samples.get(threads, sample)
        self.samples[threads] = Sample(
            min(old.median_seconds, sample.median_seconds),
            min(old.first_seconds, sample.first_seconds),
            max(old.peak_bytes, sample.peak_bytes),
        )
        self.error = max(self.error, error)


@dataclass
class Results:
    engines: list[str]  # Eyrie first, then ONNX Runtime
    cases: dict[str, dict[str, Entry]] = field(default_factory=dict)  # by case, then by engine
    faults: list[str] = field(default_factory=list)

    def is_required(self, engine: Engine) -> bool:
        return engine.name in (*self.engines[:2], STRICT)

    def gets_turn(self, case: Case, engine: Engine, threads: int) -> bool:
        entries = self.cases[case.name]
        if engine.name not in entries:
            return False
        own, oracle = (entries.get(e.name, Entry()).samples.get(threads) for e in (engine, peers.ONNXRUNTIME))
        return self.is_required(engine) or not (
            own and oracle and own.median_seconds > FAR_BEHIND * oracle.median_seconds
        )

    @contextmanager
    def entry(self, case: Case, engine: Engine) -> Iterator[Entry]:
        """Lends an entry, which is struck out if the engine fails. Only Eyrie and ONNX Runtime must take every case."""
        try:
            yield self.cases[case.name][engine.name]
        except EngineError as error:
            del self.cases[case.name][engine.name]
            message = f"{case.name}: {engine.name}: {error}"
            if isinstance(error, WrongAnswerError) or self.is_required(engine):
                self.faults.append(message)
            else:
                print(f"refused: {message:.300}", file=sys.stderr)


def race(rivals: list[Engine], cases: list[Case], plan: Plan, bf16: bool) -> Results:
    results = Results([engine.name for engine in rivals])
    for case in cases:
        print(f"timing {case.name}", file=sys.stderr)
        judge = agreement.judge(case, bf16)
        results.cases[case.name] = {name: Entry() for name in results.engines}
        for engine in rivals:
            with results.entry(case, engine) as entry:
                entry.build = engine.build(case)
        # Engines alternate, so that a slow spell of the machine is shared.
        for _, threads, engine in product(range(plan.rounds), plan.threads, rivals):
            if results.gets_turn(case, engine, threads):
                with results.entry(case, engine) as entry:
                    sample, outputs = engine.measure(case, threads, plan.seconds)
                    # ONNX Runtime is the oracle, though its tied votes change with the number of threads.
                    entry.add(threads, sample, 0.0 if engine is peers.ONNXRUNTIME else judge(outputs))
    return results
