"""Records what LiteRT's reference kernels give for the corpus and for the models of operators.py.

usage: python -m bench.litert.record CORPUS OUT

Each case is a folder of model.tflite and, for two calls in turn, inputsN.npz and outputsN.npz.
"""

import shutil
import sys
import zlib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from ..tensors import Array
from . import operators
from .writing import readable

CALLS = 2  # so that state shows

# Patterns for the files of the corpus that are left out, besides those that LiteRT refuses.
LEFT_OUT = [
    "*string*",
    "while_op_with_forwarding_input*",  # has strings too
    "blockwise_quantized*",  # aborts LiteRT
    "static_w8_a16_*",  # its BATCH_MATMUL ignores a scale for each channel, and gives zeros
]
# The reference kernel for the first stops one channel short, and there is none for the second.
OPTIMISED = ("LOCAL_RESPONSE_NORMALIZATION", "qwen_fc_blockwise")


def corpus_models(corpus: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted([*corpus.rglob("*.tflite"), *corpus.rglob("*.bin")]):
        yield path.name.replace(".", "_"), readable(path)


def made_up(port: dict[str, Any], rng: np.random.Generator, positive: bool) -> Array:
    dtype, shape = np.dtype(port["dtype"]), port["shape"]
    scale, zero = port["quantization"]
    if dtype.kind == "f":
        return np.asarray(rng.uniform(0.1 if positive else -2, 2, shape), dtype)
    if scale and dtype.itemsize <= 2:
        limits = np.iinfo(dtype)
        return np.asarray(rng.integers(zero + 1 if positive else limits.min, limits.max + 1, shape), dtype)
    low = 0 if dtype.kind == "b" else 1
    return np.asarray(rng.integers(low, low + 2, shape), dtype)


def record(model: bytes, folder: Path) -> None:
    kernels = OpResolverType.BUILTIN_REF
    if folder.name.startswith(OPTIMISED):
        kernels = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=model, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    rng = np.random.default_rng(zlib.crc32(folder.name.encode()))
    positive = any(word in folder.name.lower() for word in ("sqrt", "log-", "pow"))
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(model)
    for call in range(CALLS):
        ports = interpreter.get_input_details()
        inputs = [made_up(port, rng, positive) for port in ports]
        if "blockwise" in folder.name:  # LiteRT rounds each row to 8 bits and Eyrie does not, so make that exact
            inputs = [np.round(x * 63) / 64 for x in inputs]
            inputs[0][..., 0] = 127 / 64
        for port, value in zip(ports, inputs, strict=True):
            interpreter.set_tensor(port["index"], value)
        interpreter.invoke()
        np.savez(folder / f"inputs{call}.npz", *inputs)
        outputs = [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]
        np.savez(folder / f"outputs{call}.npz", *outputs)


def main(corpus: Path, out: Path) -> None:
    for name, model in corpus_models(corpus):
        if not any(fnmatch(name, pattern) for pattern in LEFT_OUT):
            try:
                record(model, out / name)
            except (RuntimeError, ValueError) as error:
                print(f"LiteRT cannot run {name}: {str(error).splitlines()[0]}")
                shutil.rmtree(out / name, ignore_errors=True)
    for name, model in operators.models():
        record(model, out / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
