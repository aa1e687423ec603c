"""Writes a small ONNX model, and draws the random choices that go into it."""

import math
import random
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from onnx import ModelProto, ValueInfoProto, helper, numpy_helper

from ..tensors import Array, Tensors

OPSET, IR_VERSION = 20, 10
FEWEST, MOST = 1 << 10, 1 << 20  # elements of a case's largest tensor


@cache
def noise() -> Array:
    return np.random.default_rng(1).standard_normal(2 * MOST, np.float32)


class Draft(random.Random):
    """A model with its inputs. In half of them some sizes are dynamic."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.dynamic = self.chance(0.5)
        self.inputs: Tensors = {}
        self.graph = helper.make_graph([], "sweep", [], [])
        self.words: list[str] = []

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def size(self, least: int, most: int) -> int:
        """Each doubling is as likely as the next. A third of the sizes are round, as most are in real models."""
        size = int(math.exp(self.uniform(math.log(least), math.log(most + 1))))
        return size // 8 * 8 if size >= 8 and self.chance(1 / 3) else size

    def shape(self, least_rank: int, most_rank: int) -> list[int]:
        rank = self.randint(least_rank, most_rank)
        while True:
            shape = [self.size(1, {1: MOST, 2: 8192, 3: 1024}.get(rank, 256)) for _ in range(rank)]
            if FEWEST <= math.prod(shape) <= MOST:
                return shape

    def names(self, rank: int) -> list[str]:
        """Names some axes, or all, for a dynamic model."""
        share = self.choice([0.5, 1])
        return [f"d{axis}" if self.chance(share) else "" for axis in range(rank)]

    def floats(self, shape: Sequence[int]) -> Array:
        start = self.randrange(MOST)
        return noise()[start : start + math.prod(shape)].reshape(shape).copy()

    def operand(self, value: Array, names: Sequence[str] = (), constant: bool = False) -> str:
        """Adds a tensor. If the model is dynamic, an input's axes take those of the names that are not empty."""
        if constant:
            self.words.append(f"const{list(value.shape)}".replace(" ", ""))
            return self.constant(value)
        names = names if self.dynamic and names else [""] * value.ndim
        sizes = list(zip(names, value.shape, strict=True))
        kind = "" if value.dtype == np.float32 else str(value.dtype)
        self.words.append(kind + "[" + ",".join(f"{size}{'?' * bool(name)}" for name, size in sizes) + "]")
        self.inputs[name := f"x{len(self.inputs)}"] = value
        element = helper.np_dtype_to_tensor_dtype(value.dtype)
        self.graph.input.append(helper.make_tensor_value_info(name, element, [n or size for n, size in sizes]))
        return name

    def constant(self, value: Array) -> str:
        self.graph.initializer.append(numpy_helper.from_array(value, name := f"c{len(self.graph.initializer)}"))
        return name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:  # noqa: ANN401
        self.words += [op, *(f"{key}={value}".replace(" ", "") for key, value in attributes.items())]
        self.graph.node.append(helper.make_node(op, inputs, [name := f"y{len(self.graph.node)}"], **attributes))
        return name

    def model(self) -> ModelProto:
        """Its output is the last node's."""
        model = helper.make_model(self.graph, ir_version=IR_VERSION, opset_imports=[helper.make_opsetid("", OPSET)])
        output = ValueInfoProto(name=self.graph.node[-1].output[0])
        model.graph.output.append(output)
        return model

    def __str__(self) -> str:
        return " ".join(self.words)
