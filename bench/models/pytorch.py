"""Exports a model with either of PyTorch's exporters. PyTorch takes seconds to import, so it is imported late."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..tensors import Tensors
from .recipe import Model

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

# The name of each dynamic axis of a tensor.
Axes = dict[int, str]


def with_both_exporters(
    write: Callable[[bool, Path], None], cases: dict[str, Callable[[Path], Tensors]]
) -> list[Model]:
    return [
        Model(partial(write, dynamo), {f"{name}-{suffix}": inputs for name, inputs in cases.items()})
        for suffix, dynamo in (("script", False), ("dynamo", True))
    ]


def export(
    path: Path,
    dynamo: bool,
    model: Module,
    call: Callable[..., Sequence[Tensor]],
    example: Tensors,
    axes: dict[str, Axes],
    outputs: list[str] | None = None,
) -> None:
    """Exports call, a function of the example's tensors that uses the model's weights.

    No dynamic axis of the example may have size 0 or 1, which the exporters would take to be fixed.
    """
    import torch

    class Call(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        # The exporters evaluate these annotations.
        def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
            return tuple(call(*tensors))

    torch.set_num_threads(1)
    torch.onnx.export(
        Call().eval().requires_grad_(False),
        tuple(map(torch.from_numpy, example.values())),
        path,
        input_names=list(example),
        output_names=outputs,
        dynamo=dynamo,
        dynamic_shapes={"tensors": tuple(axes.get(name) for name in example)} if dynamo and axes else None,
        dynamic_axes=None if dynamo else axes,
        external_data=False,
        verbose=False,
    )
