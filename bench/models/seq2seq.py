"""T5 and Whisper, which pair an encoder with a decoder.

A decoder is two models, as Hugging Face exports it. The first call takes the encoder's states and makes the caches
of both self-attention and cross-attention. Each later call takes both caches, and extends the first.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..oracle import run
from ..tensors import Tensors
from . import pytorch, speech
from .language import PAST, SENTENCES, STORY, TOKENS, cache_names, from_cache, to_cache, tokenize
from .recipe import Model, published

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

T5 = "google-t5/t5-small"
WHISPER = "openai/whisper-tiny"

SOURCE = {0: "batch", 1: "source"}
CROSS = {0: "batch", 2: "source"}
# How many tokens a decoder has been given by its first call.
START = 4


@dataclass(frozen=True)
class Pair:
    load: Callable[[], Module]
    # Makes the inputs of the encoder for a batch of one row, or of three.
    source: Callable[[bool], Tensors]
    # The tokens that every result starts with.
    prefix: list[int]


def t5() -> Module:
    from transformers import T5ForConditionalGeneration

    return T5ForConditionalGeneration.from_pretrained(T5).requires_grad_(False)


def t5_source(batch: bool) -> Tensors:
    return tokenize(T5, ["translate English to German: " + text for text in (SENTENCES if batch else [STORY])])


def whisper() -> Module:
    from transformers import WhisperForConditionalGeneration

    return WhisperForConditionalGeneration.from_pretrained(WHISPER).requires_grad_(False)


def whisper_source(batch: bool) -> Tensors:
    """Whisper listens to Piper, resampled from 22,050 Hz."""
    from scipy.signal import resample_poly
    from transformers import WhisperFeatureExtractor

    piper = published(speech.PIPER, speech.PIPER_VOICE)
    texts = [speech.SENTENCE, speech.GREETING, f"{speech.GREETING} {speech.SENTENCE}"][: 3 if batch else 1]
    sounds = [resample_poly(run(piper, speech.piper_inputs(t, piper))["output"].ravel(), 320, 441) for t in texts]
    return dict(WhisperFeatureExtractor.from_pretrained(WHISPER)(sounds, sampling_rate=16000, return_tensors="np"))


def first_call(model: Module, ids: Tensor, states: Tensor, mask: Tensor | None = None) -> list[Tensor]:
    out = model(decoder_input_ids=ids, encoder_outputs=(states,), attention_mask=mask, use_cache=True)
    cache = out.past_key_values
    return [out.logits, *from_cache(cache.self_attention_cache), *from_cache(cache.cross_attention_cache)]


def later_call(model: Module, ids: Tensor, *rest: Tensor) -> list[Tensor]:
    from transformers import EncoderDecoderCache

    count = 2 * model.config.num_hidden_layers
    own, cross, mask = rest[:count], rest[count : 2 * count], next(iter(rest[2 * count :]), None)
    # Only the shape of the encoder's states is read once the cross-attention has its cache.
    states = cross[0].transpose(1, 2).flatten(2)
    cache = EncoderDecoderCache(to_cache(own), to_cache(cross))
    out = model(decoder_input_ids=ids, encoder_outputs=(states,), attention_mask=mask, past_key_values=cache)
    return [out.logits, *from_cache(out.past_key_values.self_attention_cache)]


def caches(prefix: str, model: Module) -> tuple[list[str], list[str]]:
    """Names the caches of self-attention, and those of cross-attention."""
    layers = model.config.num_hidden_layers
    return cache_names(f"{prefix}.decoder", layers), cache_names(f"{prefix}.encoder", layers)


def first_inputs(pair: Pair, batch: bool, _: Path) -> Tensors:
    import torch

    model = pair.load()
    source = {name: torch.from_numpy(value) for name, value in pair.source(batch).items()}
    states = model.get_encoder()(**source).last_hidden_state
    mask = source.get("attention_mask")
    ids = torch.tensor([pair.prefix] * len(states))
    while ids.shape[1] < START:
        ids = torch.cat([ids, first_call(model, ids, states, mask)[0][:, -1:].argmax(-1)], 1)
    inputs = {"input_ids": ids, "encoder_hidden_states": states, "encoder_attention_mask": mask}
    return {name: value.contiguous().numpy() for name, value in inputs.items() if value is not None}


def later_inputs(pair: Pair, batch: bool, path: Path) -> Tensors:
    import torch

    model, first = pair.load(), first_inputs(pair, batch, path)
    logits, *past = first_call(model, *map(torch.from_numpy, first.values()))
    own, cross = caches("past_key_values", model)
    inputs = {"input_ids": logits[:, -1:].argmax(-1).numpy()}
    inputs |= {name: cache.contiguous().numpy() for name, cache in zip(own + cross, past, strict=True)}
    return inputs | {name: value for name, value in first.items() if name == "encoder_attention_mask"}


def first_decoder(pair: Pair, dynamo: bool, path: Path) -> None:
    model, example = pair.load(), first_inputs(pair, True, path)
    own, cross = caches("present", model)
    axes = dict.fromkeys(example, SOURCE) | {"input_ids": TOKENS}
    pytorch.export(path, dynamo, model, partial(first_call, model), example, axes, ["logits", *own, *cross])


def later_decoder(pair: Pair, dynamo: bool, path: Path) -> None:
    model, example = pair.load(), later_inputs(pair, True, path)
    own, cross = caches("past_key_values", model)
    axes = dict.fromkeys(example, SOURCE) | {"input_ids": {0: "batch"}}
    axes |= dict.fromkeys(own, PAST) | dict.fromkeys(cross, CROSS)
    outputs = ["logits", *caches("present", model)[0]]
    pytorch.export(path, dynamo, model, partial(later_call, model), example, axes, outputs)


def t5_encoder(dynamo: bool, path: Path) -> None:
    encoder, example = t5().get_encoder(), t5_source(batch=True)

    def call(ids: Tensor, mask: Tensor) -> list[Tensor]:
        return [encoder(ids, attention_mask=mask).last_hidden_state]

    pytorch.export(path, dynamo, encoder, call, example, dict.fromkeys(example, TOKENS), ["last_hidden_state"])


def models(name: str, write: Callable[[bool, Path], None], inputs: Callable[[bool, Path], Tensors]) -> list[Model]:
    return pytorch.with_both_exporters(write, {name: partial(inputs, False), f"{name}-batch": partial(inputs, True)})


def decoders(name: str, pair: Pair) -> list[Model]:
    return [
        *models(f"{name}-decoder", partial(first_decoder, pair), partial(first_inputs, pair)),
        *models(f"{name}-token", partial(later_decoder, pair), partial(later_inputs, pair)),
    ]


MODELS = [
    *models("t5-encoder", t5_encoder, lambda batch, _: t5_source(batch)),
    *decoders("t5", Pair(t5, t5_source, [0])),
    # The start of a transcript, in English, to be transcribed, without timestamps.
    *decoders("whisper", Pair(whisper, whisper_source, [50258, 50259, 50359, 50363])),
]
