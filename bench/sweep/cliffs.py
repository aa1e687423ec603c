"""Times one MiniLM module over lengths and batches, where a cliff would show as a jump in the time for each token."""

from collections.abc import Iterator

from .. import cases, oracle
from ..models.speed import minilm_inputs
from ..process import EngineError
from .race import Times, Track

NAME = "minilm"
# Most lie beside the size of a tile or a vector, or where a schedule changes.
LENGTHS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 17, 24, 32, 33, 48, 64, 65, 97, 128, 129, 200, 257, 384, 512]
BATCHES = [2, 3, 5, 8, 17, 33, 64]
SHAPES = [(1, length) for length in LENGTHS] + [(batch, length) for length in (1, 13) for batch in BATCHES]
SECONDS = 0.03


def measure(track: Track) -> Iterator[Times]:
    model = cases.fetch("minilm-1x16").model
    inputs = [minilm_inputs([length] * batch, model) for batch, length in SHAPES]
    # ONNX Runtime's threads spin while they wait, so its session starts when Eyrie is done.
    laps = [track.ours(None if i else model, given, SECONDS) for i, given in enumerate(inputs)]
    session = oracle.session(model, track.threads)
    for lap, given in zip(laps, inputs, strict=True):
        yield Times(lap.seconds, track.theirs(session, given, SECONDS, lap))


def run(track: Track) -> list[str]:
    """Prints a table, and returns the faults."""
    print(f"## MiniLM's time for each token on {track.title}\n")
    print("| Batch | Length | Speed | Eyrie, µs | ONNX Runtime, µs |\n|--:|--:|--:|--:|--:|")
    try:
        for (batch, length), t in zip(SHAPES, measure(track), strict=True):
            scale = 1e6 / (batch * length)
            print(f"| {batch} | {length} | {t.speed:.2f} | {t.ours * scale:.0f} | {t.theirs * scale:.0f} |")
    except EngineError as error:
        return [f"{NAME}: {error}"]
    print(flush=True)
    return []
