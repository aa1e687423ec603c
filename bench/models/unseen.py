"""Architectures that show whether speed is general: small, with odd sizes and seeded random weights.

Eyrie may be tuned on what the first two groups show. The third is only ever timed, to confirm.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..tensors import Array
from . import pytorch
from .recipe import Model
from .speed import noise

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

# A module with the weights, and the function of the input that uses them.
type Network = tuple[Module, Callable[[Tensor], Tensor]]


def from_timm(name: str, **options: object) -> Network:
    import timm

    model = timm.create_model(name, num_classes=37, **options)
    return model, model


def from_torchvision(name: str, **options: object) -> Network:
    import torchvision

    model = torchvision.models.get_model(name, num_classes=37, **options)
    return model, model


def from_transformers(family: str, **options: object) -> Network:
    from transformers import AutoConfig, AutoModel

    model = AutoModel.from_config(AutoConfig.for_model(family, use_cache=False, **options), attn_implementation="eager")
    return model, lambda x: model(x).last_hidden_state


def llama() -> Network:
    """Without a mask it would look for packed sequences, with an op that this exporter lacks."""
    model, _ = encoder("llama", 216, 6, 580, 3, num_key_value_heads=2, vocab_size=1000)
    return model, lambda x: model(x, attention_mask=x > 0).last_hidden_state


def encoder(family: str, width: int, heads: int, hidden: int, layers: int, **options: object) -> Network:
    sizes = {"hidden_size": width, "num_attention_heads": heads, "intermediate_size": hidden}
    return from_transformers(family, num_hidden_layers=layers, **sizes, **options)


def conv(inputs: int, outputs: int, size: int = 3, dilation: int = 1, **options: object) -> Module:
    from torch import nn

    padding = dilation * (size // 2)  # ONNX Runtime refuses "same" with a dilation
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=padding, dilation=dilation, **options),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def unet() -> Network:
    import torch
    from torch import nn

    widths = [3, 14, 28, 52, 100]
    down = nn.ModuleList(nn.Sequential(conv(a, b), conv(b, b)) for a, b in pairwise(widths))
    pairs = list(zip(widths[:1:-1], widths[-2:0:-1], strict=True))
    grow = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, 2) for a, b in pairs)
    up = nn.ModuleList(nn.Sequential(conv(2 * b, b), conv(b, b)) for _, b in pairs)
    head = nn.Conv2d(widths[1], 5, 1)

    def call(x: Tensor) -> Tensor:
        skips = []
        for layer in down[:-1]:
            skips.append(layer(x))
            x = nn.functional.max_pool2d(skips[-1], 2)
        x = down[-1](x)
        for widen, layer in zip(grow, up, strict=True):
            x = layer(torch.cat([skips.pop(), widen(x)], 1))
        return head(x).softmax(1)

    return nn.ModuleList([down, grow, up, head]), call


def atrous() -> Network:
    """DeepLab's head: dilated convolutions side by side, and a bilinear resize."""
    import timm
    import torch
    from torch import nn

    body = timm.create_model("mobilenetv2_050", features_only=True, out_indices=[3])
    branches = nn.ModuleList(conv(48, 44, dilation=rate) for rate in (1, 2, 4))
    head = nn.Sequential(conv(132, 60, 1), nn.Conv2d(60, 11, 1))

    def call(x: Tensor) -> Tensor:
        features = body(x)[0]
        scores = head(torch.cat([branch(features) for branch in branches], 1))
        return nn.functional.interpolate(scores, x.shape[2:], mode="bilinear")

    return nn.ModuleList([body, branches, head]), call


def tagger() -> Network:
    from torch import nn

    words, cells, head = nn.Embedding(1000, 100), nn.LSTM(100, 150, 2, bidirectional=True), nn.Linear(300, 17)
    return nn.ModuleList([words, cells, head]), lambda x: head(cells(words(x))[0]).log_softmax(-1)


def reader() -> Network:
    """A convolutional recurrent network, as reads a line of text."""
    from torch import nn

    body = nn.Sequential(
        conv(1, 20), nn.MaxPool2d(2), conv(20, 44), nn.MaxPool2d(2), conv(44, 72), nn.MaxPool2d((2, 1))
    )
    cells, head = nn.GRU(288, 90, bidirectional=True), nn.Linear(180, 63)
    return nn.ModuleList([body, cells, head]), lambda x: head(cells(body(x).flatten(1, 2).permute(2, 0, 1))[0])


def denoiser() -> Network:
    """A mask over a spectrogram, from a stack of recurrent layers."""
    from torch import nn

    first, cells, last = nn.Linear(161, 200), nn.GRU(200, 200, 2), nn.Linear(200, 161)
    return nn.ModuleList([first, cells, last]), lambda x: x * last(cells(first(x).relu())[0]).sigmoid()


def separator() -> Network:
    """Conv-TasNet's blocks: dilated depthwise convolutions over time, with norms over the whole signal."""
    from torch import nn

    def block(rate: int) -> Module:
        depthwise = nn.Conv1d(180, 180, 3, padding=rate, dilation=rate, groups=180)
        widen, narrow = nn.Conv1d(72, 180, 1), nn.Conv1d(180, 72, 1)
        return nn.Sequential(
            widen, nn.PReLU(), nn.GroupNorm(1, 180), depthwise, nn.PReLU(), nn.GroupNorm(1, 180), narrow
        )

    first, last = nn.Conv1d(1, 72, 16, 8), nn.ConvTranspose1d(72, 1, 16, 8)
    blocks = nn.ModuleList(block(2**i) for i in range(6))

    def call(x: Tensor) -> Tensor:
        x = coded = first(x).relu()
        for layer in blocks:
            x = x + layer(x)
        return last(coded * x.sigmoid())

    return nn.ModuleList([first, blocks, last]), call


def upscaler() -> Network:
    from torch import nn

    layers = [nn.Conv2d(3, 56, 5, padding=2), nn.Tanh(), nn.Conv2d(56, 28, 3, padding=1), nn.Tanh()]
    model = nn.Sequential(*layers, nn.Conv2d(28, 27, 3, padding=1), nn.PixelShuffle(3))
    return model, model


def translator() -> Network:
    """An LSTM encoder and decoder with Luong's attention, scoring the second half of some tokens given the first."""
    import torch
    from torch import nn

    words, encode, decode = nn.Embedding(1000, 140), nn.LSTM(140, 220, 2), nn.LSTM(140, 220, 2)
    keys, join, head = nn.Linear(220, 220, bias=False), nn.Linear(440, 220), nn.Linear(220, 1000)

    def call(x: Tensor) -> Tensor:
        source, target = words(x).chunk(2)
        memory, state = encode(source)
        memory, queries = memory.transpose(0, 1), decode(target, state)[0].transpose(0, 1)
        context = (queries @ keys(memory).transpose(1, 2)).softmax(-1) @ memory
        return head(join(torch.cat([context, queries], -1)).tanh())

    return nn.ModuleList([words, encode, decode, keys, join, head]), call


def demucs() -> Network:
    """Strided convolutions over a waveform with gated linear units, an LSTM, and their mirror image."""
    from torch import nn

    pairs = list(pairwise([1, 22, 44, 88, 176]))
    down = nn.ModuleList(
        nn.Sequential(nn.Conv1d(a, b, 8, 4), nn.ReLU(), nn.Conv1d(b, 2 * b, 1), nn.GLU(1)) for a, b in pairs
    )
    up = nn.ModuleList(
        nn.Sequential(nn.Conv1d(b, 2 * b, 1), nn.GLU(1), nn.ConvTranspose1d(b, a, 8, 4), *[nn.ReLU()] * (a > 1))
        for a, b in reversed(pairs)
    )
    cells = nn.LSTM(176, 176, 2)

    def call(x: Tensor) -> Tensor:
        skips = [x]
        for layer in down:
            skips.append(layer(skips[-1]))
        x = cells(skips[-1].permute(2, 0, 1))[0].permute(1, 2, 0)
        for layer in up:
            x = layer(x + skips.pop())
        return x

    return nn.ModuleList([down, cells, up]), call


def speaker() -> Network:
    """An x-vector: time-delay layers over a spectrogram, then each channel's mean and deviation."""
    import torch
    from torch import nn

    layers = [(30, 300, 5, 1), (300, 300, 3, 2), (300, 300, 3, 3), (300, 300, 1, 1), (300, 900, 1, 1)]
    body = nn.Sequential(
        *(nn.Sequential(nn.Conv1d(a, b, n, dilation=rate), nn.ReLU(), nn.BatchNorm1d(b)) for a, b, n, rate in layers)
    )
    head = nn.Linear(1800, 150)

    def call(x: Tensor) -> Tensor:
        x = body(x)
        return nn.functional.normalize(head(torch.cat([x.mean(2), x.std(2)], 1)))

    return nn.ModuleList([body, head]), call


def pyramid() -> Network:
    """Semantic FPN: a feature pyramid over a ResNet, with group norms, and its levels resized and added."""
    import timm
    from torch import nn
    from torchvision.ops import FeaturePyramidNetwork

    widths = [26, 52, 104, 208]
    body = timm.create_model("resnet10t", features_only=True, out_indices=[1, 2, 3, 4], channels=widths)
    neck, head = FeaturePyramidNetwork(widths, 60), nn.Conv2d(36, 19, 1)
    levels = nn.ModuleList(
        nn.Sequential(nn.Conv2d(60, 36, 3, padding=1), nn.GroupNorm(6, 36), nn.ReLU()) for _ in widths
    )
    resized = partial(nn.functional.interpolate, mode="bilinear")

    def call(x: Tensor) -> Tensor:
        features = neck(dict(enumerate(body(x)))).values()
        finest, *others = (level(feature) for level, feature in zip(levels, features, strict=True))
        return resized(head(sum((resized(other, finest.shape[2:]) for other in others), finest)), x.shape[2:])

    return nn.ModuleList([body, neck, levels, head]), call


def erfnet() -> Network:
    """Residual blocks of 3x1 and 1x3 convolutions, between strided and transposed ones."""
    import torch
    from torch import nn

    def factorised(width: int, rate: int) -> Module:
        tall = nn.Conv2d(width, width, (3, 1), padding=(rate, 0), dilation=(rate, 1))
        wide = nn.Conv2d(width, width, (1, 3), padding=(0, rate), dilation=(1, rate))
        return nn.Sequential(tall, nn.ReLU(), wide, nn.BatchNorm2d(width))

    def blocks(width: int, *rates: int) -> Module:
        return nn.ModuleList(nn.Sequential(factorised(width, 1), nn.ReLU(), factorised(width, r)) for r in rates)

    widths = [3, 14, 44, 92]
    shrink = nn.ModuleList(nn.Conv2d(a, b - a, 3, 2, 1) for a, b in pairwise(widths))
    grow = nn.ModuleList(nn.ConvTranspose2d(a, b, 3, 2, 1, 1) for a, b in pairwise(widths[:0:-1]))
    norms = nn.ModuleList(nn.BatchNorm2d(width) for width in (14, 44, 92, 44, 14))
    stages = nn.ModuleList([blocks(14), blocks(44, 1, 1), blocks(92, 2, 4, 8), blocks(44, 1), blocks(14, 1)])
    head = nn.ConvTranspose2d(14, 13, 2, 2)

    def call(x: Tensor) -> Tensor:
        for i, (layer, norm, stage) in enumerate(zip([*shrink, *grow], norms, stages, strict=True)):
            x = torch.cat([layer(x), nn.functional.max_pool2d(x, 2)], 1) if i < len(shrink) else layer(x)
            x = norm(x).relu()
            for block in stage:
                x = (x + block(x)).relu()
        return head(x)

    return nn.ModuleList([shrink, grow, norms, stages, head]), call


def write(build: Callable[[], Network], example: Array, path: Path) -> None:
    """Random weights would let activations die away, so batch norms are fitted to noise."""
    import torch

    torch.manual_seed(1)
    model, call = build()
    norms = [layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    model.eval().requires_grad_(False)
    for norm in norms:
        norm.weight.uniform_(0.3, 1.0)
        norm.momentum = 1.0
        norm.train()
    if norms:
        call(torch.from_numpy(noise(4, *example.shape[1:])))
    pytorch.export(path, False, model, lambda x: [call(x)], {"x": example}, {})


def tokens(*shape: int) -> Array:
    return np.random.default_rng(1).integers(5, 1000, shape)


def case(name: str, build: Callable[[], Network], example: Callable[..., Array], *shape: int) -> Model:
    return Model(lambda path: write(build, example(*shape), path), {name: lambda _: {"x": example(*shape)}})


WAVE = {"conv_dim": [72] * 7, "num_conv_pos_embeddings": 32, "num_conv_pos_embedding_groups": 4}
SWIN = {"img_size": 112, "embed_dim": 48, "depths": (2, 2, 2), "num_heads": (2, 4, 8)}
SEGFORMER = {"hidden_sizes": [24, 48, 120, 200], "depths": [1, 1, 2, 1]}
DENSE = {"growth_rate": 20, "block_config": (3, 5, 7, 4)}
VIT = {"img_size": 144, "embed_dim": 168, "depth": 5}
INCEPTION = {"aux_logits": False, "init_weights": False}
DEBERTA = {"vocab_size": 1000, "relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 64}

MODELS = [
    case("first-regnet", partial(from_timm, "regnety_004"), noise, 1, 3, 200, 168),
    case("first-densenet", partial(from_timm, "densenet121", **DENSE), noise, 2, 3, 120, 104),
    case("first-convnext", partial(from_timm, "convnext_atto"), noise, 1, 3, 160, 192),
    case("first-vit", partial(from_timm, "vit_tiny_patch16_224", **VIT), noise, 3, 3, 144, 144),
    case("first-llama", llama, tokens, 2, 75),
    case("first-tagger", tagger, tokens, 47, 3),
    case("first-reader", reader, noise, 3, 1, 32, 140),
    case("first-wav2vec", partial(encoder, "wav2vec2", 144, 4, 500, 3, **WAVE), noise, 1, 22050),
    case("first-unet", unet, noise, 1, 3, 104, 136),
    case("first-segformer", partial(from_transformers, "segformer", **SEGFORMER), noise, 1, 3, 200, 168),
    case("second-mobilenet-v3", partial(from_timm, "mobilenetv3_large_075"), noise, 3, 3, 152, 184),
    case("second-resnext", partial(from_timm, "resnext50_32x4d", layers=(1, 1, 1, 1)), noise, 1, 3, 136, 120),
    case("second-ghostnet", partial(from_timm, "ghostnet_100"), noise, 2, 3, 176, 208),
    case("second-upscaler", upscaler, noise, 1, 3, 75, 101),
    case("second-swin", partial(from_timm, "swin_tiny_patch4_window7_224", **SWIN), noise, 2, 3, 112, 112),
    case("second-albert", partial(encoder, "albert", 312, 12, 1100, 3, vocab_size=1000), tokens, 3, 37),
    case("second-denoiser", denoiser, noise, 101, 2, 161),
    case("second-separator", separator, noise, 1, 1, 12000),
    case("second-conformer", partial(encoder, "wav2vec2-conformer", 144, 4, 500, 2, **WAVE), noise, 2, 12000),
    case("second-atrous", atrous, noise, 1, 3, 257, 193),
    case("third-inception", partial(from_torchvision, "googlenet", **INCEPTION), noise, 1, 3, 147, 171),
    case("third-shufflenet", partial(from_torchvision, "shufflenet_v2_x1_0"), noise, 3, 3, 168, 200),
    case("third-darknet", partial(from_timm, "cs3darknet_s"), noise, 1, 3, 184, 232),
    case("third-mobilevit", partial(from_timm, "mobilevit_xxs"), noise, 2, 3, 192, 256),
    case("third-deberta", partial(encoder, "deberta-v2", 264, 6, 900, 3, **DEBERTA), tokens, 3, 53),
    case("third-translator", translator, tokens, 58, 5),
    case("third-demucs", demucs, noise, 1, 1, 39764),
    case("third-speaker", speaker, noise, 3, 30, 211),
    case("third-pyramid", pyramid, noise, 1, 3, 180, 244),
    case("third-erfnet", erfnet, noise, 1, 3, 120, 168),
]
