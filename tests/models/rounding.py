"""Writes rounding*.tflite, and prints what LiteRT's reference kernels give. It needs ai-edge-litert.

A dense layer, a convolution and a depthwise one each scale a sum of 7984 by 1583594044 / 2**40, which is 11.4991.
"""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import interpreter
from ai_edge_litert import schema_py_generated as schema

CHANNELS = 35
SCALE = 1583594044 / 2**40
ONE = np.ones((1, 1, 1, 1), np.int8)


def build(constant_input: bool) -> bytes:
    graph = schema.SubGraphT(tensors=[], operators=[], outputs=[])
    model = schema.ModelT(version=3, operatorCodes=[], subgraphs=[graph], buffers=[schema.BufferT()])

    def add(shape: list[int], scale: float, value: int | None = None, dtype: type = np.int8) -> int:
        data = None if value is None else np.full(shape, value, dtype).ravel().view(np.uint8)
        model.buffers.append(schema.BufferT(data=data))
        graph.tensors.append(
            schema.TensorT(
                shape=shape,
                type=schema.TensorType.INT8 if dtype == np.int8 else schema.TensorType.INT32,
                buffer=len(model.buffers) - 1,
                quantization=schema.QuantizationParametersT(scale=[scale], zeroPoint=[0]),
            )
        )
        return len(graph.tensors) - 1

    x = add(list(ONE.shape), 1.0, 1 if constant_input else None)
    graph.inputs = [] if constant_input else [x]
    bias = add([CHANNELS], SCALE, 7884, np.int32)
    image, strides = [1, 1, 1, CHANNELS], {"strideW": 1, "strideH": 1}
    for name, weights, result, options in [
        ("FULLY_CONNECTED", [CHANNELS, 1], [1, CHANNELS], schema.FullyConnectedOptionsT()),
        ("CONV_2D", [CHANNELS, 1, 1, 1], image, schema.Conv2DOptionsT(**strides)),
        ("DEPTHWISE_CONV_2D", image, image, schema.DepthwiseConv2DOptionsT(depthMultiplier=CHANNELS, **strides)),
    ]:
        graph.outputs.append(add(result, 1.0))
        graph.operators.append(
            schema.OperatorT(
                opcodeIndex=len(model.operatorCodes),
                inputs=[x, add(weights, SCALE, 100), bias],
                outputs=graph.outputs[-1:],
                builtinOptionsType=getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T")),
                builtinOptions=options,
            )
        )
        code = getattr(schema.BuiltinOperator, name)
        model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code, builtinCode=code))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


for file, constant in [("rounding.tflite", False), ("rounding_constant.tflite", True)]:
    content = build(constant)
    Path(__file__).with_name(file).write_bytes(content)
    litert = interpreter.Interpreter(
        model_content=content, experimental_op_resolver_type=interpreter.OpResolverType.BUILTIN_REF
    )
    litert.allocate_tensors()
    for port in litert.get_input_details():
        litert.set_tensor(port["index"], ONE)
    litert.invoke()
    print(file, [np.unique(litert.get_tensor(port["index"])) for port in litert.get_output_details()])
