"""The corpus's .tflite networks. LiteRT's reference kernels give the answer, and XNNPACK is the rival."""

from functools import partial
from pathlib import Path

import numpy as np

from ..peers import Call, Peer
from ..process import ROOT
from ..tensors import Array, Tensors
from .export import Export

MODELS = {
    "anomaly": "ad01_fp32",
    "resnet8": "pretrainedResnet",
    "resnet8-int8": "pretrainedResnet_quant",
    "keywords-int8": "kws_ref_model",
    "wake-words-int8": "vww_96_int8",
    "person-int8": "person_detect",
    "mobilenet-v2-int8": "mobilenet_v2_quantized_1x3x224x224",
}


def write(stem: str, path: Path) -> None:
    from ..litert.writing import readable

    (source,) = (ROOT.parent / "shared" / "corpus" / "tflite").rglob(f"{stem}.tflite")
    path.write_bytes(readable(source))


def inputs(path: Path) -> Tensors:
    from ai_edge_litert.interpreter import Interpreter

    (port,) = Interpreter(str(path)).get_input_details()
    return {"input": np.random.default_rng(0).uniform(-128, 128, port["shape"]).astype(port["dtype"])}


def load(kernels: str, path: Path, given: Tensors, threads: int) -> Call:
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(str(path), num_threads=threads, experimental_op_resolver_type=OpResolverType[kernels])
    interpreter.allocate_tensors()
    (value,), (first,), (last,) = given.values(), interpreter.get_input_details(), interpreter.get_output_details()

    def call() -> list[Array]:
        interpreter.set_tensor(first["index"], value)
        interpreter.invoke()
        return [interpreter.get_tensor(last["index"])]

    return call


def peer(name: str, kernels: str) -> Peer:
    return Peer(name, "ai_edge_litert.interpreter", partial(load, kernels))


XNNPACK, REFERENCE = peer("LiteRT", "AUTO"), peer("LiteRT's reference", "BUILTIN_REF")

EXPORTS = [
    Export(f"litert-{name}", "model.tflite", partial(write, stem), inputs, XNNPACK, oracle=REFERENCE, iree_reads=False)
    for name, stem in MODELS.items()
]
