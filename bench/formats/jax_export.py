"""Flax networks and their training steps, as jax.export writes them. JAX is slow to import, so that is done late."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..peers import Call, Peer
from ..tensors import Array, Tensors
from .export import Export

if TYPE_CHECKING:
    from flax.linen import Module

RATE = 0.1


@dataclass(frozen=True)
class Network:
    kind: str  # a class of flax_networks
    settings: tuple[Any, ...]
    shape: tuple[int, ...]  # of a batch
    trains: bool = False

    def module(self) -> Module:
        from . import flax_networks

        return getattr(flax_networks, self.kind)(*self.settings)

    def batch(self) -> Array:
        random = np.random.default_rng(1)
        if self.kind == "Transformer":
            return random.integers(1000, size=self.shape, dtype=np.int32)
        return random.standard_normal(self.shape, np.float32)

    def variables(self) -> dict[str, Any]:
        from . import flax_networks

        return flax_networks.variables(self.module(), self.batch())

    def inputs(self, _: Path) -> Tensors:
        import jax

        values = [self.batch()]
        if self.trains:
            values += [np.arange(self.shape[0], dtype=np.int32) % 10, *jax.tree.leaves(self.variables()["params"])]
        return {f"arg{i}": x for i, x in enumerate(values)}

    def function(self) -> Callable[..., Any]:
        """Without training, the weights are constants."""
        import jax

        from . import flax_networks

        if self.trains:
            return jax.jit(flax_networks.training_step(self.module(), self.batch(), RATE))  # type: ignore[no-any-return]
        return jax.jit(partial(self.module().apply, self.variables()))  # type: ignore[no-any-return]

    def write(self, path: Path) -> None:
        """Without training, the batch is symbolic."""
        import jax

        args = list(self.inputs(path).values())
        specs = args if self.trains else jax.export.symbolic_args_specs(args, "batch, ...")
        path.write_bytes(jax.export.export(self.function())(*specs).mlir_module_serialized)

    def write_twin(self, path: Path) -> None:
        from . import flax_twins

        if self.trains:
            flax_twins.perceptron_step(RATE, self.inputs(path), path)
        else:
            getattr(flax_twins, self.kind.lower())(self.variables(), self.inputs(path), path)

    def load(self, _: Path, inputs: Tensors, threads: int) -> Call:
        """JAX compiles for the exact shapes, and starts a thread for each processor that it may use."""
        import jax

        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
        function, args = self.function(), jax.device_put(list(inputs.values()))
        return lambda: [np.asarray(y) for y in jax.tree.leaves(function(*args))]

    def export(self, name: str, has_twin: bool = True) -> Export:
        twin = self.write_twin if has_twin else None
        return Export(f"jax-{name}", "model.mlirbc", self.write, self.inputs, Peer("JAX", "jax", self.load), twin)


EXPORTS = [
    Network("ResNet", ((64, 64, 128, 128, 256, 256, 512, 512),), (2, 224, 224, 3)).export("resnet18"),
    Network("Transformer", (4, 384), (2, 128)).export("transformer"),
    Network("Perceptron", ((512, 512, 10),), (128, 784), trains=True).export("train-mlp"),
    Network("ResNet", ((32, 64, 128),), (16, 64, 64, 3), trains=True).export("train-cnn", has_twin=False),
    Network("Transformer", (2, 192), (8, 64), trains=True).export("train-transformer", has_twin=False),
]
