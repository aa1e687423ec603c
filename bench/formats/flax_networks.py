"""A CNN, a transformer and a perceptron, written as Flax's users write them. Importing this imports JAX."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from ..tensors import Array

Variables = dict[str, Any]
HEADS = 6


class ResNet(nn.Module):  # type: ignore[misc]
    widths: tuple[int, ...]  # of each residual block, which halves the image if it is wider than the last

    @nn.compact  # type: ignore[untyped-decorator]
    def __call__(self, x: jax.Array) -> jax.Array:
        def conv(name: str, x: jax.Array, width: int, taps: int, stride: int) -> jax.Array:
            y = nn.Conv(width, (taps, taps), stride, taps // 2, use_bias=False, name=name)(x)
            return nn.BatchNorm(use_running_average=True, name=f"{name}.norm")(y)

        x = nn.max_pool(nn.relu(conv("stem", x, self.widths[0], 7, 2)), (3, 3), (2, 2), [(1, 1), (1, 1)])
        for i, width in enumerate(self.widths):
            stride = 1 if width == x.shape[-1] else 2
            y = conv(f"{i}.second", nn.relu(conv(f"{i}.first", x, width, 3, stride)), width, 3, 1)
            x = nn.relu(y + (x if stride == 1 else conv(f"{i}.shortcut", x, width, 1, stride)))
        return nn.Dense(1000, name="head")(x.mean((1, 2)))


class Transformer(nn.Module):  # type: ignore[misc]
    layers: int
    width: int

    @nn.compact  # type: ignore[untyped-decorator]
    def __call__(self, ids: jax.Array) -> jax.Array:
        x = nn.Embed(1000, self.width, name="words")(ids)
        x += self.param("positions", nn.initializers.normal(), (ids.shape[1], self.width))
        for i in range(self.layers):
            x += nn.MultiHeadDotProductAttention(HEADS, name=f"{i}.attention")(nn.LayerNorm(name=f"{i}.before")(x))
            y = nn.Dense(4 * self.width, name=f"{i}.up")(nn.LayerNorm(name=f"{i}.between")(x))
            x += nn.Dense(self.width, name=f"{i}.down")(nn.gelu(y))
        return nn.Dense(1000, name="head")(nn.LayerNorm(name="last")(x).mean(1))


class Perceptron(nn.Module):  # type: ignore[misc]
    widths: tuple[int, ...]

    @nn.compact  # type: ignore[untyped-decorator]
    def __call__(self, x: jax.Array) -> jax.Array:
        for i, width in enumerate(self.widths):
            x = nn.Dense(width, name=str(i))(nn.relu(x) if i else x)
        return x


def variables(network: nn.Module, example: Array) -> Variables:
    """Draws them with NumPy, which is quicker than the initialisers, and leaves none at 0 or 1."""
    random = np.random.default_rng(0)

    def draw(path: tuple[Any, ...], leaf: jax.ShapeDtypeStruct) -> Array:
        noise: Array = random.standard_normal(leaf.shape, np.float32)
        name = path[-1].key
        if name == "kernel":
            terms = leaf.shape[0] if path[-2].key in ("query", "key", "value") else leaf.size // leaf.shape[-1]
            return np.asarray(noise / terms**0.5, np.float32)
        return np.asarray(noise / 10 + (name in ("scale", "var")), np.float32)

    drawn: Variables = jax.tree.map_with_path(draw, jax.eval_shape(network.init, jax.random.key(0), example))
    return drawn


def training_step(network: nn.Module, example: Array, rate: float) -> Callable[..., list[jax.Array]]:
    """The step takes a batch, its labels and the parameters. It gives the loss, new parameters and the gradients."""
    start = variables(network, example)

    def step(x: jax.Array, labels: jax.Array, *leaves: jax.Array) -> list[jax.Array]:
        def loss(leaves: tuple[jax.Array, ...]) -> jax.Array:
            scores = network.apply(
                start | {"params": jax.tree.unflatten(jax.tree.structure(start["params"]), leaves)}, x
            )
            return -jnp.take_along_axis(nn.log_softmax(scores), labels[:, None], 1).mean()

        value, gradients = jax.value_and_grad(loss)(leaves)
        return [value, *(leaf - rate * gradient for leaf, gradient in zip(leaves, gradients, strict=True)), *gradients]

    return step
