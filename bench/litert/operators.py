"""Models of one operator, in the forms that the corpus lacks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .writing import Tensor, constant, one_operator, rng, weights

type Case = tuple[str, list[Any], list[Tensor], str, dict[str, Any]]

F32, I32, BOOL = Tensor("float32"), Tensor("int32"), Tensor("bool")
TYPES = ("float32", "int8", "uint8", "int16")
IMAGE = [2, 7, 9, 8]


def case(name: str, inputs: list[Any], *outputs: Tensor, kind: str = "", **options: object) -> Case:
    return name, inputs, list(outputs), kind, options


def data(dtype: str, shape: list[int] | None = None, reach: float = 4) -> Tensor:
    if dtype == "float32":
        return Tensor(dtype, shape or [])
    zero = {"int8": -9, "uint8": 120, "int16": 0}[dtype]
    return Tensor(dtype, shape or [], reach * 1.03 / 2 ** (np.iinfo(dtype).bits - 1), zero)


def floats(*shape: int) -> Tensor:
    return Tensor("float32", list(shape))


def layers() -> Iterator[Case]:
    mixes = [(t, "int8" if t == "int16" else t) for t in TYPES] + [("float32", "int8"), ("int8", "int4")]
    for dtype, stored in mixes:

        def operands(shape: list[int], axis: int, dtype: str = dtype, stored: str = stored) -> list[Tensor]:
            if stored == "float32":
                return [weights(stored, shape), weights(stored, [shape[axis]])]
            scales = (
                0.003 if stored == "uint8" else rng.uniform(0.001, 0.004, shape[axis]) * (16 if stored == "int4" else 1)
            )
            filters = weights(stored, shape, scales, 60 * (stored == "uint8"), axis)
            if dtype == "float32":
                return [filters, weights(dtype, [shape[axis]])]
            return [
                filters,
                weights("int64" if dtype == "int16" else "int32", [shape[axis]], scales * data(dtype).scales),
            ]

        x, y = data(dtype, IMAGE), data(dtype, reach=11)
        steps = {"strideW": 2, "strideH": 1}
        yield case("CONV_2D", [x, *operands([6, 3, 2, 8], 0)], y, kind="Conv2D", dilationHFactor=2, **steps)
        yield case(
            "CONV_2D", [x, *operands([6, 1, 3, 8], 0)], y, kind="Conv2D", padding=1, fusedActivationFunction=3, **steps
        )
        for times in (1, 2):
            inputs = [x, *operands([1, 3, 2, 8 * times], 3)]
            yield case("DEPTHWISE_CONV_2D", inputs, y, kind="DepthwiseConv2D", depthMultiplier=times, **steps)
        for flag in (False, True):
            inputs = [x, *operands([16, 8], 0)]
            yield case(
                "FULLY_CONNECTED", inputs, y, kind="FullyConnected", keepNumDims=flag, asymmetricQuantizeInputs=flag
            )
        if stored == dtype or dtype == "int16":
            for padding, size in enumerate(([2, 7, 18, 5], [2, 9, 19, 5])):
                filters, bias = operands([5, 3, 3, 8], 0)
                yield case(
                    "TRANSPOSE_CONV",
                    [constant(size), filters, x, bias],
                    y,
                    kind="TransposeConv",
                    padding=padding,
                    **steps,
                )
    for dtype in ("float32", "int8", "int16"):
        inputs = [data(dtype, [2, 1, 9, 20]), data(dtype, [3, 30, 9], 1)]
        yield case("BATCH_MATMUL", inputs, data(dtype, reach=9), kind="BatchMatMul", adjX=True, adjY=True)
    yield case(
        "CONV_2D",
        [floats(*IMAGE), weights("float32", [6, 3, 3, 4]), weights("float32", [6])],
        F32,
        kind="Conv2D",
        **steps,
    )
    volume, steps = floats(1, 4, 5, 6, 3), {"strideD": 1, "strideH": 2, "strideW": 3}
    yield case("CONV_3D", [volume, weights("float32", [2, 3, 2, 3, 4])], F32, kind="Conv3D", dilationDFactor=2, **steps)
    inputs = [constant([1, 4, 10, 18, 2]), weights("float32", [2, 3, 4, 2, 3]), volume]
    yield case("CONV_3D_TRANSPOSE", inputs, F32, kind="Conv3D", **steps)


def recurrent() -> Iterator[Case]:
    def state(*shape: int) -> Tensor:
        return Tensor("float32", list(shape), variable=True)

    for stored, scale in (("float32", ()), ("int8", 0.004)):
        unit, tanh = weights("float32", [6]), {"fusedActivationFunction": 4}
        inputs = [weights(stored, [6, 5], scale), weights(stored, [6, 6], scale), unit, state(2, 6)]
        yield case("RNN", [floats(2, 5), *inputs], F32, kind="RNN", **tanh)
        yield case("UNIDIRECTIONAL_SEQUENCE_RNN", [floats(2, 3, 5), *inputs], F32, kind="SequenceRNN", **tanh)
        inputs = [floats(2, 5), weights(stored, [12, 5], scale), weights(stored, [12, 3], scale), unit, state(2, 36)]
        yield case("SVDF", inputs, F32, kind="SVDF", rank=2, fusedActivationFunction=1)
        gates = [None, *(weights(stored, [6, 5], scale) for _ in range(3))]
        gates += [None, *(weights(stored, [6, 4], scale) for _ in range(3))]
        gates += [None, weights(stored, [6], scale), weights(stored, [6], scale), None, unit, unit, unit]
        cell = [
            floats(3, 2, 5),
            *gates,
            weights(stored, [4, 6], scale),
            weights("float32", [4]),
            state(2, 4),
            state(2, 6),
        ]
        kind = "UnidirectionalSequenceLSTM"
        yield case(
            "UNIDIRECTIONAL_SEQUENCE_LSTM", cell, F32, kind=kind, timeMajor=True, cellClip=0.5, projClip=0.6, **tanh
        )


def in_every_type(dtype: str) -> Iterator[Case]:
    x, same, other, y = data(dtype, IMAGE), data(dtype), data(dtype, [9, 1], 2.7), data(dtype, reach=5.3)
    for name in ("ADD", "SUB", "MUL"):
        yield case(name, [x, other], y, kind=name.title(), fusedActivationFunction=1)
    for name in ("RELU", "RELU6"):
        yield case(name, [x], y)
    yield case("LEAKY_RELU", [x], y, kind="LeakyRelu", alpha=0.2)
    yield case("MAXIMUM", [x, data(dtype, [8])], same)
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        yield case(
            name,
            [x],
            same,
            kind="Pool2D",
            strideW=2,
            strideH=1,
            filterWidth=2,
            filterHeight=3,
            fusedActivationFunction=2,
        )
    for name in ("MEAN", "SUM", "REDUCE_MAX"):
        yield case(
            name, [x, constant([1, -2])], same if name == "REDUCE_MAX" else y, kind="Reducer", keepDims=name == "MEAN"
        )
    for corners, halves in ((False, False), (True, False), (False, True)):
        how = {"alignCorners": corners, "halfPixelCenters": halves}
        for size in ([14, 18], [11, 6]):
            yield case("RESIZE_NEAREST_NEIGHBOR", [x, constant(size)], same, kind="ResizeNearestNeighbor", **how)
        yield case("RESIZE_BILINEAR", [x, constant([11, 6])], same, kind="ResizeBilinear", **how)
    yield case("PAD", [x, constant([[0, 0], [1, 2], [0, 3], [1, 0]])], same)
    fraction = {"int8": (1 / 256, -128), "uint8": (1 / 256, 0), "int16": (1 / 32768, 0)}.get(dtype, ((), 0))
    signed = {"int8": (1 / 128, 0), "uint8": (1 / 128, 128), "int16": (1 / 32768, 0)}.get(dtype, ((), 0))
    yield case("SOFTMAX", [x], Tensor(dtype, [], *fraction), kind="Softmax", beta=0.7)
    yield case("LOGISTIC", [x], Tensor(dtype, [], *fraction))
    yield case("TANH", [x], Tensor(dtype, [], *signed))
    if dtype != "uint8":
        for name in ("ABS", "EXP", "LOG", "RSQRT"):
            yield case(name, [x], y)
    if dtype != "int16":
        yield case("HARD_SWISH", [x], y)
        yield case("PRELU", [x, other], y)
        yield case("GREATER", [x, other], BOOL)
        yield case("L2_NORMALIZATION", [x], Tensor(dtype, [], *signed), kind="L2Norm")
        yield case("ARG_MIN", [x, constant([2])], I32, kind="ArgMin", outputType=2)
    if dtype in ("float32", "int8"):
        yield case("SQUARED_DIFFERENCE", [x, other], y)
        yield case("GELU", [x], y, kind="Gelu", approximate=dtype == "int8")
    if dtype != "float32":
        yield case("QUANTIZE", [floats(*IMAGE)], data(dtype, reach=1.5))
        yield case("QUANTIZE", [x], data("int8", reach=3))
        yield case("DEQUANTIZE", [x], F32)


def others() -> Iterator[Case]:
    x, rows, picks = floats(*IMAGE), floats(4, 3), constant([[2, 0, 1], [1, 1, 6]])
    bounds = [constant([1, 0, 0, -2, 5]), constant([2, 0, 0, 0, 1]), constant([1, 1, 1, -2, -1])]
    yield case(
        "STRIDED_SLICE",
        [x, *bounds],
        F32,
        kind="StridedSlice",
        shrinkAxisMask=1,
        newAxisMask=2,
        ellipsisMask=4,
        endMask=8,
    )
    yield case("SLICE", [x, constant([1, 0, 2, 4]), constant([-1, 2, -1, 3])], F32)
    yield case("GATHER", [x, picks], F32, kind="Gather", axis=2, batchDims=1)
    yield case("GATHER_ND", [x, constant([[1, 3], [0, 6]])], F32)
    yield case("EMBEDDING_LOOKUP", [constant([3, 0]), weights("int8", [4, 6], [0.1, 0.2, 0.3, 0.4])], F32)
    yield case("ONE_HOT", [constant([[1, -1], [5, 0]]), constant(3), floats(), floats()], F32, kind="OneHot", axis=1)
    yield case("SPLIT_V", [x, constant([2, -1, 3]), constant(-1)], F32, F32, F32, kind="SplitV", numSplits=3)
    yield case("UNPACK", [rows], F32, F32, F32, kind="Unpack", num=3, axis=-1)
    yield case("PACK", [rows, rows], F32, kind="Pack", valuesCount=2, axis=-1)
    yield case("SPACE_TO_BATCH_ND", [x, constant([2, 3]), constant([[1, 0], [1, 2]])], F32)
    yield case("BATCH_TO_SPACE_ND", [floats(12, 2, 3, 2), constant([2, 3]), constant([[1, 0], [1, 2]])], F32)
    yield case("DEPTH_TO_SPACE", [x], F32, kind="DepthToSpace", blockSize=2)
    yield case("SPACE_TO_DEPTH", [floats(1, 4, 6, 3)], F32, kind="SpaceToDepth", blockSize=2)
    yield case("L2_POOL_2D", [x], F32, kind="Pool2D", strideW=2, strideH=2, filterWidth=3, filterHeight=2)
    terms = {"radius": 2, "bias": 1, "alpha": 0.3, "beta": 0.7}
    yield case("LOCAL_RESPONSE_NORMALIZATION", [x], F32, kind="LocalResponseNormalization", **terms)
    yield case("CUMSUM", [x, constant(1)], F32, kind="Cumsum", exclusive=True, reverse=True)
    yield case("REVERSE_V2", [x, constant([2])], F32)
    yield case("REVERSE_SEQUENCE", [x, constant([3, 9])], F32, kind="ReverseSequence", seqDim=2)
    yield case("DYNAMIC_UPDATE_SLICE", [rows, floats(2, 2), constant([1, 5])], F32)
    yield case("MATRIX_DIAG", [rows], F32)
    yield case("MATRIX_SET_DIAG", [floats(2, 4, 3), floats(2, 3)], F32)
    yield case("SEGMENT_SUM", [rows, constant([0, 0, 1, 2])], F32)
    yield case("UNSORTED_SEGMENT_MAX", [rows, constant([2, -1, 0, 2]), constant(4)], F32)
    yield case("SPARSE_TO_DENSE", [constant([1, 3]), constant([5]), floats(2), floats()], F32, kind="SparseToDense")
    yield case("SELECT", [Tensor("bool", [4]), rows, rows], F32)
    yield case("WHERE", [Tensor("bool", [4, 3])], Tensor("int64"))
    yield case("UNIQUE", [Tensor("int32", [9])], I32, I32, kind="Unique")
    yield case("FLOOR_DIV", [constant([7, -7, 6, -6]), Tensor("int32", [4])], I32)
    yield case("RANGE", [floats(), constant(3, "float32"), constant(0.25, "float32")], F32)
    yield case("FILL", [Tensor("int32", [2]), floats()], F32)
    yield case("BUCKETIZE", [x], I32, kind="Bucketize", boundaries=[-1, 0, 0.5])
    yield case("FAKE_QUANT", [x], F32, kind="FakeQuant", min=-0.9, max=1.3, numBits=5)
    limits = [constant(6), constant(0.2, "float32"), constant(0, "float32")]
    yield case("NON_MAX_SUPPRESSION_V5", [floats(9, 4), floats(9), *limits, constant(0, "float32")], I32, F32, I32)


def models() -> Iterator[tuple[str, bytes]]:
    cases = [*layers(), *recurrent(), *(c for dtype in TYPES for c in in_every_type(dtype)), *others()]
    for number, (name, inputs, outputs, kind, options) in enumerate(cases):
        yield f"{name}-{outputs[0].dtype}-{number}", one_operator(name, inputs, outputs, kind, **options)
