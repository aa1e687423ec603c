"""Runs the families' cases, and prints how each family did."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .. import tensors
from ..process import EngineError
from .families import draw
from .race import Times, Track

GOAL = 0.8  # of ONNX Runtime's speed
GLANCE, CLOSE_LOOK = 0.003, 0.015  # seconds of timing
SECOND_LOOKS = 2
WORST = 5


@dataclass(frozen=True)
class Sweep:
    families: list[str]
    count: int
    seed: int
    keep: Path | None

    def run(self, track: Track) -> list[str]:
        """Returns the faults."""
        faults: list[str] = []
        results = {family: self.measure(track, family, faults) for family in self.families}
        print(f"## Speed beside ONNX Runtime's on {track.title}, seed {self.seed}\n")
        print(*summary(results), "", *self.worst_cases(results), "", sep="\n", flush=True)
        return faults

    def measure(self, track: Track, family: str, faults: list[str]) -> dict[int, Times]:
        times = {}
        for number in range(self.count):
            draft = draw(family, self.seed, number)
            try:
                times[number] = track.race(draft, GLANCE)
            except EngineError as error:
                faults.append(f"{family}-{number} ({draft}): {error}")
                self.save(family, number)
        # A glance is easily disturbed.
        for _ in range(SECOND_LOOKS):
            for place, number in enumerate(slowest_first(times)):
                if place < WORST or times[number].speed < GOAL:
                    times[number] = times[number].best(track.race(draw(family, self.seed, number), CLOSE_LOOK))
        return times

    def worst_cases(self, results: dict[str, dict[int, Times]]) -> Iterator[str]:
        yield "| Case | Speed | Eyrie, µs | ONNX Runtime, µs | Model |\n|---|--:|--:|--:|---|"
        for family, times in results.items():
            for number in slowest_first(times)[:WORST]:
                self.save(family, number)
                t, draft = times[number], draw(family, self.seed, number)
                yield f"| {family}-{number} | {t.speed:.2f} | {t.ours * 1e6:.1f} | {t.theirs * 1e6:.1f} | `{draft}` |"

    def save(self, family: str, number: int) -> None:
        if self.keep:
            (folder := self.keep / f"{family}-{number}").mkdir(parents=True, exist_ok=True)
            draft = draw(family, self.seed, number)
            (folder / "model.onnx").write_bytes(draft.model().SerializeToString())
            tensors.save(folder / "inputs.npz", draft.inputs)


def slowest_first(times: dict[int, Times]) -> list[int]:
    return sorted(times, key=lambda number: times[number].speed)


def summary(results: dict[str, dict[int, Times]]) -> Iterator[str]:
    yield f"| Family | Cases | Geometric mean | Minimum | Under {GOAL} |\n|---|--:|--:|--:|--:|"
    for family, times in results.items():
        if speeds := [t.speed for t in times.values()]:
            under = sum(speed < GOAL for speed in speeds)
            yield f"| {family} | {len(speeds)} | {geometric_mean(speeds):.2f} | {min(speeds):.2f} | {under} |"
