"""IREE, compiled for this processor and from ONNX for the case's exact shapes."""

import hashlib
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

from . import tensors
from .cases import Case
from .engine import Build, Sample
from .peers import Call, Peer
from .process import command, isolated, processor

TARGET = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-llvmcpu-stack-allocation-limit=1048576",
]
TILED = ["--iree-opt-level=O3", "--iree-opt-data-tiling", "--iree-llvmcpu-enable-ukernels=all"]

# Which set is fastest depends on the model.
FLAG_SETS = {"default": [], "tiled": TILED, "im2col": [*TILED, "--iree-global-opt-use-im2col-for-convs"]}

OLDEST_OPSET = 17  # that IREE's importer handles well


def fix_shapes(case: Case, path: Path) -> int:
    """Writes the model with its inputs' sizes fixed, and returns its opset."""
    import onnx
    from onnxruntime.tools.onnx_model_utils import make_input_shape_fixed

    model = onnx.load(case.model)
    for name, value in tensors.load(case.inputs).items():
        make_input_shape_fixed(model.graph, name, list(value.shape))
    onnx.save(model, path)
    return int(max(entry.version for entry in model.opset_import))


def load_iree(path: Path, inputs: tensors.Tensors, threads: int) -> Call:
    from iree import runtime

    runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    config = runtime.Config("local-sync" if threads == 1 else "local-task")
    module = runtime.VmModule.mmap(config.vm_instance, str(path))
    (entry,) = (name for name in module.function_names if not name.startswith("__") and "$" not in name)
    arguments = [runtime.asdevicearray(config.device, value) for value in inputs.values()]
    call = partial(runtime.load_vm_module(module, config)[entry], *arguments)
    return lambda: outputs if isinstance(outputs := call(), tuple | list) else [outputs]


@dataclass(frozen=True)
class Iree:
    folder: Path
    flag_set: str

    @property
    def name(self) -> str:
        return f"IREE {self.flag_set}"

    @property
    def flags(self) -> list[str]:
        return [*TARGET, *FLAG_SETS[self.flag_set]]

    def module(self, case: Case) -> Path:
        """It is kept with the case, under a name that changes with all that it is made from."""
        sources = version("iree-base-compiler"), processor(), self.flags, case.inputs.stat().st_mtime_ns
        return case.inputs.with_name(f"{self.flag_set}-{hashlib.sha256(repr(sources).encode()).hexdigest()[:12]}.vmfb")

    def build(self, case: Case) -> Build | None:
        """Importing counts as compiling, since Eyrie's time also starts from ONNX. A kept module has no time."""
        if (module := self.module(case)).exists():
            return None
        mlir, seconds = self.import_onnx(case) if case.model.suffix == ".onnx" else (case.model, 0.0)
        draft = module.with_suffix(".partial")
        compiled = command("iree-compile", mlir, *self.flags, "-o", draft)
        return Build(seconds + compiled.seconds, draft.replace(module).stat().st_size)

    def import_onnx(self, case: Case) -> tuple[Path, float]:
        fixed, mlir = self.folder / "fixed.onnx", self.folder / "fixed.mlir"
        opset = isolated(partial(fix_shapes, case, fixed))
        upgrade = [f"--opset-version={OLDEST_OPSET}"] if opset < OLDEST_OPSET else []
        return mlir, command("iree-import-onnx", fixed, *upgrade, "-o", mlir).seconds

    def measure(self, case: Case, threads: int, seconds: float) -> tuple[Sample, list[tensors.Array]]:
        peer = Peer(self.name, "iree.runtime", load_iree)
        return peer.measure(replace(case, model=self.module(case)), threads, seconds)
