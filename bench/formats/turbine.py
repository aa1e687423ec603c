"""PyTorch models in the Torch dialect, as iree-turbine exports them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..models import speed
from ..peers import Call, Peer
from ..tensors import Tensors
from .export import Export

if TYPE_CHECKING:
    from torch.nn import Module


def minilm() -> Module:
    import torch
    from transformers import BertModel

    class Encoder(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            name = "sentence-transformers/all-MiniLM-L6-v2"
            self.bert = BertModel.from_pretrained(name, add_pooling_layer=False, use_cache=False)

        def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
            return self.bert(ids, attention_mask=mask, token_type_ids=types).last_hidden_state

    return Encoder()


def write(network: Callable[[], Module], example: Callable[[Path], Tensors], dynamic: bool, path: Path) -> None:
    """With dynamic, every input is [batch, tokens]."""
    import torch
    from iree.turbine import aot

    args = tuple(map(torch.from_numpy, example(path).values()))
    sizes = [{0: torch.export.Dim("batch"), 1: torch.export.Dim("tokens", max=512)}] * len(args) if dynamic else None
    model = network().eval().requires_grad_(False)
    aot.export(model, args=args, dynamic_shapes=sizes, import_symbolic_shape_expressions=dynamic).save_mlir(path)


def load(network: Callable[[], Module], _: Path, inputs: Tensors, threads: int) -> Call:
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    model, args = network().eval(), [torch.from_numpy(x) for x in inputs.values()]
    return lambda: [model(*args).numpy()]


def export(
    twin: str,
    network: Callable[[], Module],
    inputs: Callable[[Path], Tensors],
    dynamic_example: Callable[[Path], Tensors] | None = None,
) -> Export:
    writer = partial(write, network, dynamic_example or inputs, dynamic_example is not None)
    return Export(f"torch-{twin}", "model.mlir", writer, inputs, Peer("PyTorch", "torch", partial(load, network)), twin)


EXPORTS = [
    export("resnet18", partial(speed.trained_network, "resnet18.a1_in1k"), speed.image),
    export("mobilenet-v2", partial(speed.untrained_network, "mobilenetv2_100"), speed.image),
    export("minilm-1x128", minilm, partial(speed.minilm_inputs, [128]), partial(speed.minilm_inputs, [9, 7])),
]
