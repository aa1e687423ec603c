"""The models on which speed is judged. Their inputs are seeded noise or random tokens."""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np

from ..process import ROOT
from ..tensors import Array, Tensors
from . import pytorch
from .language import MINILM, SMOLLM2, TOKENS, from_cache, to_cache, with_token_types
from .recipe import Model, Quantised, download
from .seq2seq import whisper

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

SILERO = ROOT.parent / "shared" / "corpus" / "silero-vad"


def noise(*shape: int, scale: float = 1.0) -> Array:
    return np.random.default_rng(1).standard_normal(shape).astype(np.float32) * scale


def sentences(lengths: list[int]) -> Tensors:
    """Makes a batch of random words for a BERT model, padded to the longest of the lengths."""
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    words = np.random.default_rng(1).integers(1000, 20000, mask.shape)
    return {"input_ids": words * mask, "attention_mask": mask}


def minilm_inputs(lengths: list[int], _: Path) -> Tensors:
    return with_token_types(sentences(lengths))


def bert_base(path: Path) -> None:
    from transformers import BertModel

    model = BertModel.from_pretrained("google-bert/bert-base-uncased", add_pooling_layer=False, use_cache=False)
    example = sentences([9, 9])
    pytorch.export(path, True, model, lambda *x: [model(*x).last_hidden_state], example, dict.fromkeys(example, TOKENS))


def export_fixed(path: Path, model: Module, example: Tensors) -> None:
    pytorch.export(path, True, model, lambda x: [model(x)], example, {})


def image(_: Path) -> Tensors:
    return {"image": noise(1, 3, 224, 224)}


def trained_network(name: str) -> Module:
    import timm

    return timm.create_model(name, pretrained=True)


def trained_classifier(name: str, path: Path) -> None:
    export_fixed(path, trained_network(name), image(path))


def untrained_network(name: str) -> Module:
    """Random weights would let activations die away, so the batch norms are fitted to one batch."""
    import timm
    import torch

    torch.manual_seed(1)
    model = timm.create_model(name).requires_grad_(False)
    for norm in (layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm2d)):
        norm.weight.uniform_(0.3, 1.0)
    torch.optim.swa_utils.update_bn([torch.from_numpy(noise(8, 3, 224, 224))], model)
    return model


def untrained_classifier(name: str, path: Path) -> None:
    export_fixed(path, untrained_network(name), image(path))


def int8_classifier(write_f32: Callable[[Path], None], path: Path) -> None:
    """ONNX Runtime's quantiser writes the QDQ form, with ranges taken from the one image."""
    from onnxruntime.quantization import QuantType, quantize_static

    calibration = SimpleNamespace(get_next=partial(next, iter([image(path)]), None))
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "f32.onnx")
        write_f32(source)
        quantize_static(source, path, calibration, per_channel=True, activation_type=QuantType.QUInt8)


def mel(_: Path) -> Tensors:
    return {"mel": noise(1, 80, 3000, scale=0.3)}


def whisper_encoder(path: Path) -> None:
    encoder = whisper().get_encoder()
    pytorch.export(path, True, encoder, lambda x: [encoder(x).last_hidden_state], mel(path), {})


def token_inputs(_: Path) -> Tensors:
    """The token after 128 others, with a key and a value cache for each of 30 layers."""
    caches = {f"past_{i}": noise(1, 3, 128, 64, scale=0.3) for i in range(60)}
    return {"input_ids": np.array([[1234]]), "position_ids": np.array([[128]])} | caches


def smollm2_token(path: Path) -> None:
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32")

    def call(ids: Tensor, positions: Tensor, *past: Tensor) -> list[Tensor]:
        out = model(ids, position_ids=positions, past_key_values=to_cache(past), use_cache=True)
        return [out.logits, *from_cache(out.past_key_values)]

    example = token_inputs(path)
    pytorch.export(path, True, model, call, example, {name: {2: "past"} for name in example if "past" in name})


def silero(path: Path) -> None:
    shutil.copyfile(SILERO / "silero_vad.onnx", path)


def silero_inputs(_: Path) -> Tensors:
    return {"input": noise(1, 576, scale=0.1), "state": np.zeros((2, 1, 128), np.float32), "sr": np.array(16000)}


def features(_: Path) -> Tensors:
    return {"features": noise(1, 64)}


def mlp(path: Path) -> None:
    import torch
    from torch.nn import Linear, ReLU, Sequential, Softmax

    torch.manual_seed(1)
    layers = Sequential(Linear(64, 128), ReLU(), Linear(128, 64), ReLU(), Linear(64, 4), Softmax(dim=1))
    export_fixed(path, layers, features(path))


resnet50 = partial(trained_classifier, "resnet50.a1_in1k")

MODELS = [
    Model(
        partial(download, MINILM, "onnx/model.onnx"),
        {f"minilm-{rows}x{n}": partial(minilm_inputs, [n] * rows) for rows, n in ((1, 16), (1, 128), (16, 64))},
    ),
    Model(
        partial(download, MINILM, "onnx/model_quantized.onnx"),
        {"minilm-int8-1x128": partial(minilm_inputs, [128])},
        Quantised("minilm-1x128"),
    ),
    Model(bert_base, {"bert-base-1x128": lambda _: sentences([128])}),
    Model(partial(trained_classifier, "resnet18.a1_in1k"), {"resnet18": image}),
    Model(resnet50, {"resnet50": image}),
    Model(partial(int8_classifier, resnet50), {"resnet50-int8": image}, Quantised("resnet50")),
    Model(partial(untrained_classifier, "mobilenetv2_100"), {"mobilenet-v2": image}),
    Model(partial(untrained_classifier, "efficientnet_b0"), {"efficientnet-b0": image}),
    Model(whisper_encoder, {"whisper-tiny-encoder": mel}),
    Model(smollm2_token, {"smollm2-135m-token": token_inputs}),
    Model(silero, {"silero-vad": silero_inputs}),
    Model(mlp, {"mlp": features}),
]
