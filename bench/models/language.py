"""Transformers of text: GPT-2, SmolLM2 and MiniLM."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..oracle import run
from ..tensors import Array, Tensors
from . import pytorch
from .recipe import Model, Quantised, published

if TYPE_CHECKING:
    from torch import Tensor
    from transformers import DynamicCache

GPT2 = "openai-community/gpt2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "Xenova/all-MiniLM-L6-v2"

STORY = (
    "The golden eagle builds its nest high on a cliff, where few other animals can reach it. A pair may return to the "
    "same ledge for many years, and each spring they add fresh branches, until the pile is taller than a person. The "
    "female lays two eggs in March and keeps them warm for six weeks, while the male hunts hares and grouse on the "
    "open hills below. By the middle of summer the young birds are as large as their parents. They stand at the edge "
    "of the nest, beat their wings against the wind, and wait for the day when they are strong enough to"
)
SENTENCES = [
    "The house is wonderful.",
    "A pair of eagles may return to the same nest for many years.",
    "Where is the nearest railway station?",
]
TOKENS = {0: "batch", 1: "sequence"}
PAST = {0: "batch", 2: "past"}


def tokenize(repo: str, texts: list[str]) -> Tensors:
    """Pads on the right with token 0, as T5 and BERT do."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(published(repo, "tokenizer.json")))
    tokenizer.enable_padding()
    rows = tokenizer.encode_batch(texts)
    return {"input_ids": np.array([r.ids for r in rows]), "attention_mask": np.array([r.attention_mask for r in rows])}


def cache_names(prefix: str, layers: int) -> list[str]:
    return [f"{prefix}.{layer}.{part}" for layer in range(layers) for part in ("key", "value")]


def blank_past(layers: int, heads: int, batch: int = 1, length: int = 0) -> Tensors:
    """All of these models have heads of 64 elements."""
    shape = (batch, heads, length, 64)
    return {name: np.zeros(shape, np.float32) for name in cache_names("past_key_values", layers)}


def to_cache(tensors: Sequence[Tensor]) -> DynamicCache:
    from transformers import DynamicCache

    cache = DynamicCache()
    for layer in range(len(tensors) // 2):
        cache.update(tensors[2 * layer], tensors[2 * layer + 1], layer)
    return cache


def from_cache(cache: DynamicCache) -> list[Tensor]:
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def next_call(prompt: Callable[[Path], Tensors], model: Path) -> Tensors:
    inputs = prompt(model)
    return following(inputs, run(model, inputs))


def following(inputs: Tensors, outputs: Tensors) -> Tensors:
    """Returns the inputs of a decoder's next call: the likeliest token, and whatever caches the last one gave."""
    changes = {name.replace("present", "past_key_values"): cache for name, cache in outputs.items()}
    changes["input_ids"] = changes.pop("logits")[:, -1:].argmax(-1)
    changes["attention_mask"] = np.pad(inputs["attention_mask"], ((0, 0), (0, 1)), constant_values=1)
    if "position_ids" in inputs:
        changes["position_ids"] = inputs["position_ids"][:, -1:] + 1
    return inputs | changes


def story(repo: str, length: int, past: Tensors, model: Path) -> Tensors:
    """A model that has GroupQueryAttention counts the positions itself."""
    import onnx

    inputs = {name: rows[:, :length] for name, rows in tokenize(repo, [STORY]).items()}
    inputs |= {"position_ids": inputs["attention_mask"].cumsum(1) - 1} | past
    return {value.name: inputs[value.name] for value in onnx.load(model).graph.input}


def story_cases(name: str, repo: str, past: Tensors) -> dict[str, Callable[[Path], Tensors]]:
    return {
        f"{name}-prompt": partial(story, repo, 32, past),
        f"{name}-token": partial(next_call, partial(story, repo, 112, past)),
    }


def causal_model(repo: str, layers: int, heads: int, dynamo: bool, path: Path) -> None:
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(repo, dtype="float32")

    def call(ids: Tensor, mask: Tensor, positions: Tensor, *past: Tensor) -> list[Tensor]:
        out = model(ids, attention_mask=mask, position_ids=positions, past_key_values=to_cache(past), use_cache=True)
        return [out.logits, *from_cache(out.past_key_values)]

    past = blank_past(layers, heads, batch=2, length=5)
    example = {"input_ids": ones(2, 4), "attention_mask": ones(2, 9), "position_ids": ones(2, 4)} | past
    axes = {"input_ids": TOKENS, "attention_mask": {0: "batch", 1: "total"}, "position_ids": TOKENS}
    axes |= dict.fromkeys(past, PAST)
    pytorch.export(path, dynamo, model, call, example, axes, ["logits", *cache_names("present", layers)])


def ones(*shape: int) -> Array:
    return np.ones(shape, np.int64)


def smollm2_q4(path: Path) -> None:
    """Ordinary operators, with each product by weights turned into MatMulNBits."""
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    causal_model(SMOLLM2, 30, 3, False, path)
    quantizer = MatMulNBitsQuantizer(str(path), block_size=32, is_symmetric=True)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def smollm2_q4_gqa(accuracy_level: int, path: Path) -> None:
    """ONNX Runtime's model builder writes GroupQueryAttention and the fused norms too.

    At accuracy level 4, its default, MatMulNBits may round activations to int8. At level 1 they stay f32.
    """
    import onnx

    with tempfile.TemporaryDirectory() as folder:
        builder = [sys.executable, "-m", "onnxruntime_genai.models.builder", "-m", SMOLLM2, "-p", "int4", "-e", "cpu"]
        places = ["-o", folder, "-c", f"{folder}/cache"]
        options = ["--extra_options", "hf_token=false", f"accuracy_level={accuracy_level}"]
        subprocess.run([*builder, *places, *options], check=True)
        onnx.save(onnx.load(f"{folder}/model.onnx"), path)


def minilm_optimized(path: Path) -> None:
    from onnxruntime.transformers.optimizer import optimize_model

    source = str(published(MINILM, "onnx/model.onnx"))
    optimize_model(source, "bert", num_heads=12, hidden_size=384).save_model_to_file(str(path))


def minilm_inputs(texts: list[str], _: Path) -> Tensors:
    return with_token_types(tokenize(MINILM, texts))


def with_token_types(inputs: Tensors) -> Tensors:
    return inputs | {"token_type_ids": np.zeros_like(inputs["input_ids"])}


MODELS = [
    Model(
        partial(smollm2_q4_gqa, 4),
        story_cases("smollm2-q4-gqa", SMOLLM2, blank_past(30, 3)),
        Quantised("smollm2-q4-gqa-f32-prompt"),
    ),
    Model(partial(smollm2_q4_gqa, 1), story_cases("smollm2-q4-gqa-f32", SMOLLM2, blank_past(30, 3))),
    Model(smollm2_q4, story_cases("smollm2-q4", SMOLLM2, blank_past(30, 3))),
    Model(
        minilm_optimized,
        {
            "minilm-optimized": partial(minilm_inputs, [STORY]),
            "minilm-optimized-batch": partial(minilm_inputs, SENTENCES),
        },
    ),
    *pytorch.with_both_exporters(partial(causal_model, GPT2, 12, 12), story_cases("gpt2", GPT2, blank_past(12, 12))),
]
