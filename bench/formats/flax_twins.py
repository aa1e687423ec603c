"""The networks of flax_networks.py in ONNX, with the same weights and the operators that other exporters choose."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..tensors import Array, Tensors

Variables = dict[str, Any]


class Graph:
    def __init__(self, inputs: Tensors, batched: int) -> None:
        """The first inputs, as many as are batched, have a dynamic first axis."""
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs = [
            helper.make_tensor_value_info(
                name, helper.np_dtype_to_tensor_dtype(x.dtype), ["batch", *x.shape[1:]] if i < batched else x.shape
            )
            for i, (name, x) in enumerate(inputs.items())
        ]

    def __call__(self, op: str, *operands: str | Array | list[int], **attributes: object) -> str:
        names = []
        for operand in operands:
            names.append(operand if isinstance(operand, str) else f"constant{len(self.constants)}")
            if not isinstance(operand, str):
                self.constants.append(numpy_helper.from_array(np.asarray(operand), names[-1]))
        self.nodes.append(helper.make_node(op, names, [result := f"{op}{len(self.nodes)}"], **attributes))
        return result

    def dense(self, x: str, layer: Variables) -> str:
        return self("Add", self("MatMul", x, layer["kernel"].reshape(-1, layer["bias"].size)), layer["bias"].ravel())

    def save(self, path: Path, *outputs: str) -> None:
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, path.stem, self.inputs, results, self.constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10), path)


def resnet(variables: Variables, inputs: Tensors, path: Path) -> None:
    g, params = Graph(inputs, 1), variables["params"]

    def conv(name: str, x: str, stride: int) -> str:
        norm, filters = params[f"{name}.norm"] | variables["batch_stats"][f"{name}.norm"], params[name]["kernel"]
        factor = norm["scale"] / np.sqrt(norm["var"] + np.float32(1e-5))
        folded = (filters * factor).transpose(3, 2, 0, 1), norm["bias"] - norm["mean"] * factor
        return g("Conv", x, *folded, strides=[stride] * 2, pads=[len(filters) // 2] * 4)

    x = g("Relu", conv("stem", g("Transpose", *inputs, perm=[0, 3, 1, 2]), 2))
    x = g("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for i in range(sum(name.endswith(".first") for name in params)):
        stride = 2 if f"{i}.shortcut" in params else 1
        y = conv(f"{i}.second", g("Relu", conv(f"{i}.first", x, stride)), 1)
        x = g("Relu", g("Add", y, x if stride == 1 else conv(f"{i}.shortcut", x, stride)))
    g.save(path, g.dense(g("Flatten", g("GlobalAveragePool", x)), params["head"]))


def transformer(variables: Variables, inputs: Tensors, path: Path) -> None:
    g, params = Graph(inputs, 1), variables["params"]

    def norm(name: str, x: str) -> str:
        return g("LayerNormalization", x, params[name]["scale"], params[name]["bias"], epsilon=1e-6)

    def heads(x: str, layer: Variables, order: list[int]) -> str:
        return g("Transpose", g("Reshape", g.dense(x, layer), [0, 0, *layer["bias"].shape]), perm=order)

    x = g("Add", g("Gather", params["words"]["embedding"], *inputs), params["positions"])
    for i in range(sum(name.endswith(".attention") for name in params)):
        y, layer = norm(f"{i}.before", x), params[f"{i}.attention"]
        scores = g("MatMul", heads(y, layer["query"], [0, 2, 1, 3]), heads(y, layer["key"], [0, 2, 3, 1]))
        weights = g("Softmax", g("Mul", scores, np.array(layer["key"]["bias"].shape[1] ** -0.5, np.float32)))
        y = g("Transpose", g("MatMul", weights, heads(y, layer["value"], [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        x = g("Add", x, g.dense(g("Reshape", y, [0, 0, -1]), layer["out"]))
        y = g("Gelu", g.dense(norm(f"{i}.between", x), params[f"{i}.up"]), approximate="tanh")
        x = g("Add", x, g.dense(y, params[f"{i}.down"]))
    g.save(path, g.dense(g("ReduceMean", norm("last", x), [1], keepdims=0), params["head"]))


def perceptron_step(rate: float, inputs: Tensors, path: Path) -> None:
    """Its backward pass is written out. The parameters are each layer's bias and then its matrix."""
    g, (x, labels, *leaves) = Graph(inputs, 0), inputs
    layers, zero = [], np.zeros((), np.float32)
    for i, (bias, matrix) in enumerate(zip(leaves[::2], leaves[1::2], strict=True)):
        layers.append((g("Relu", x) if i else x, matrix))
        x = g("Gemm", layers[-1][0], matrix, bias)
    logs, count = g("LogSoftmax", x), np.array(len(inputs[labels]), np.float32)
    wanted = g("OneHot", labels, [len(inputs[leaves[-2]])], np.array([0, 1], np.float32))
    slope, gradients = g("Div", g("Sub", g("Exp", logs), wanted), count), list[str]()
    for x, matrix in reversed(layers):
        gradients[:0] = g("ReduceSum", slope, [0], keepdims=0), g("Gemm", x, slope, transA=1)
        slope = g("Where", g("Greater", x, zero), g("Gemm", slope, matrix, transB=1), zero)
    steps = [g("Mul", gradient, np.array(rate, np.float32)) for gradient in gradients]
    updated = [g("Sub", leaf, step) for leaf, step in zip(leaves, steps, strict=True)]
    g.save(path, g("NegativeLogLikelihoodLoss", logs, labels), *updated, *gradients)
