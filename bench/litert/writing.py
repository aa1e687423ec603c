"""Writes models for LiteRT."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike

rng = np.random.default_rng(0)


@dataclass
class Tensor:
    """An input of the model, unless it has data or is a variable."""

    dtype: str
    shape: list[int] = field(default_factory=list)
    scales: Any = ()
    zero: int = 0
    axis: int = 0
    data: Any = None
    variable: bool = False


def constant(values: ArrayLike, dtype: str = "int32") -> Tensor:
    data = np.asarray(values, dtype)
    return Tensor(dtype, list(data.shape), data=data)


def weights(dtype: str, shape: list[int], scales: ArrayLike = (), zero: int = 0, axis: int = 0) -> Tensor:
    if dtype.startswith("float"):
        data = rng.uniform(-0.5, 0.5, shape).astype(dtype)
    elif dtype == "int4":
        nibbles = rng.integers(-7, 8, np.prod(shape)) & 15
        data = (nibbles[::2] | nibbles[1::2] << 4).astype("uint8")
    else:
        data = rng.integers(0 if dtype == "uint8" else -127, 128, shape).astype(dtype)
    return Tensor(dtype, shape, scales, zero, axis, data)


def pack(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def readable(path: Path) -> bytes:
    """Returns a model as LiteRT takes it, which refuses a vector that names another axis for its scales."""
    model = schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)
    misfits = [
        tensor.quantization
        for tensor in model.subgraphs[0].tensors
        if tensor.quantization and tensor.quantization.quantizedDimension and len(tensor.shape) == 1
    ]
    for quantization in misfits:
        quantization.quantizedDimension = 0
    return pack(model) if misfits else path.read_bytes()


def one_operator(
    name: str, inputs: list[Tensor | None], outputs: list[Tensor], kind: str = "", **options: object
) -> bytes:
    """Kind is the table of options, without its suffix. LiteRT finds the outputs' shapes."""
    tensors: list[Any] = []
    buffers = [schema.BufferT()]

    def add(t: Tensor | None) -> int:
        if t is None:
            return -1
        entry = schema.TensorT(shape=t.shape, type=getattr(schema.TensorType, t.dtype.upper()), isVariable=t.variable)
        if scales := list(np.atleast_1d(t.scales)):
            entry.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[t.zero] * len(scales), quantizedDimension=t.axis
            )
        if t.data is not None:
            entry.buffer = len(buffers)
            buffers.append(schema.BufferT(data=np.frombuffer(t.data.tobytes(), np.uint8)))
        tensors.append(entry)
        return len(tensors) - 1

    op = schema.OperatorT(inputs=[add(t) for t in inputs], outputs=[add(t) for t in outputs])
    if kind:
        op.builtinOptionsType = getattr(schema.BuiltinOptions, kind + "Options")
        op.builtinOptions = getattr(schema, kind + "OptionsT")(**options)
    given = [i for i, t in zip(op.inputs, inputs, strict=True) if t and t.data is None and not t.variable]
    code = getattr(schema.BuiltinOperator, name)
    return pack(
        schema.ModelT(
            version=3,
            operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code)],
            subgraphs=[schema.SubGraphT(tensors=tensors, inputs=given, outputs=op.outputs, operators=[op])],
            buffers=buffers,
        )
    )
