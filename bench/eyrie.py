"""Eyrie, through its command, which is built from this checkout."""

import io
import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from . import tensors
from .cases import Case
from .engine import Build, Sample
from .process import LIMIT_SECONDS, ROOT, EngineError, command

STRICT = "Eyrie strict"


@dataclass(frozen=True)
class Eyrie:
    folder: Path
    compile_flags: list[str]
    emulate: str | None  # "avx512" runs modules in an emulator; "arm64" compiles them there too
    name: str = "Eyrie"

    def strict(self) -> Eyrie:
        return replace(self, name=STRICT, compile_flags=[*self.compile_flags, "--precision=strict"])

    def program(self, name: str = "eyrie") -> list[str | Path]:
        executable = self.folder / name
        return ["qemu-aarch64", executable] if self.emulate == "arm64" else [executable]

    def install(self, *packages: str) -> None:
        settings = ["CGO_ENABLED=0", "GOARCH=arm64"] if self.emulate == "arm64" else ["CGO_ENABLED=0"]
        command("env", *settings, "go", "build", "-C", ROOT, "-o", self.folder, *packages)

    @property
    def module(self) -> Path:
        return self.folder / f"{self.name}.eyrie"

    def build(self, case: Case, *flags: str) -> Build:
        """Dynamic sizes stay dynamic."""
        self.module.unlink(missing_ok=True)
        done = command(*self.program(), "compile", case.model, *self.compile_flags, *flags, "-o", self.module)
        return Build(done.seconds, self.module.stat().st_size)

    def run(self, inputs: Path, *flags: str) -> tuple[float, list[tensors.Array]]:
        """Returns the whole process's time, and its outputs."""
        outputs = self.folder / "outputs.npz"
        outputs.unlink(missing_ok=True)
        program = self.program()
        if self.emulate == "avx512":
            limit = str(LIMIT_SECONDS - 60)
            program[:0] = [ROOT / ".ci" / "avx512", "-i", self.module, "-i", inputs, "-o", outputs, "-t", limit]
        done = command(*program, "run", self.module, f"--input=@{inputs}", f"--output=@{outputs}", *flags)
        # ONNX Runtime has no output for a ZipMap's labels.
        return done.seconds, [value for name, value in tensors.load(outputs).items() if not name.endswith(".labels")]

    @contextmanager
    def session(self) -> Iterator[Callable[[tensors.Tensors], tensors.Tensors]]:
        """Lends a function that calls the module in one session of the Go API, which keeps its state."""
        words = ["timeout", str(LIMIT_SECONDS), *self.program("serve"), self.module]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

            def call(inputs: tensors.Tensors) -> tensors.Tensors:
                assert server.stdin and server.stdout
                request = io.BytesIO()
                np.savez(request, allow_pickle=False, **inputs)
                server.stdin.write(request.tell().to_bytes(8, "little") + request.getvalue())
                server.stdin.flush()
                if not (length := server.stdout.read(8)):
                    raise EngineError(f"bench/serve exited with {server.wait()}")
                return tensors.load(io.BytesIO(server.stdout.read(int.from_bytes(length, "little"))))

            yield call

    def measure(self, case: Case, threads: int, seconds: float) -> tuple[Sample, list[tensors.Array]]:
        first, outputs = self.run(case.inputs, f"--threads={threads}")
        flags = [f"--input=@{case.inputs}", f"--threads={threads}", f"--duration={seconds}s", "--json"]
        figures = json.loads(command(*self.program(), "bench", self.module, *flags).stdout)
        return Sample(figures["median_ms"] / 1e3, first, figures["peak_rss_bytes"]), outputs
