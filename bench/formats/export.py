"""What a case in another format says: how to write its files, and who its rivals are."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import agreement, cases, tensors
from ..agreement import Judge
from ..cases import Case
from ..models.recipe import Close
from ..peers import Peer
from ..process import isolated
from ..tensors import Array, Tensors

TWIN = "twin.onnx"


@dataclass(frozen=True)
class Export:
    """Its functions are sent to other processes, so they must be a module's own, or partials of such."""

    name: str
    file: str  # such as model.mlir
    write: Callable[[Path], None]  # may leave more files in the model's folder
    inputs: Callable[[Path], Tensors]  # from the model's path. They go by position, in every engine.
    framework: Peer  # a rival, which is loaded with the model's path
    # The same network in ONNX: the name of a case, or what writes it. It takes the same inputs, and is only timed.
    twin: str | Callable[[Path], None] | None = None
    oracle: Peer | None = None  # gives the right answer, if the framework does not
    distance: agreement.Distance = agreement.relative_l2
    limit: float = agreement.TOLERANCE
    iree_reads: bool = True

    def fetch(self) -> Case:
        folder = cases.folder(self.name)
        case = Case(self.name, folder / self.file, folder / "inputs.npz", Close())
        if not case.inputs.exists():  # which is written last
            print(f"making {folder}", file=sys.stderr)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / TWIN).unlink(missing_ok=True)
            if isinstance(self.twin, str):
                (folder / TWIN).symlink_to(os.path.relpath(cases.fetch(self.twin).model, folder))
            isolated(partial(self._write_here, case))
        return case

    def _write_here(self, case: Case) -> None:
        self.write(case.model)
        if callable(self.twin):
            self.twin(case.model.with_name(TWIN))
        tensors.save(case.inputs, {f"arr_{i}": x for i, x in enumerate(self.inputs(case.model).values())})

    def judge(self, case: Case) -> Judge:
        oracle = self.oracle or self.framework
        want: Sequence[Array] = oracle.measure(case, 1, 1e-9)[1]
        return Judge(want, f"{oracle.name}'s result", self.limit, self.distance)
