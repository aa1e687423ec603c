"""Two text-to-speech models, as their makers publish them."""

import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..tensors import Array, Tensors
from .recipe import Model, Spoken, download, published

PIPER = "rhasspy/piper-voices"
PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"

# "The quick brown fox jumps over the lazy dog." and "Hello, world!" in the International Phonetic Alphabet.
SENTENCE = "ðə kwˈɪk bɹˈaʊn fˈɑːks dʒˈʌmps ˌoʊvɚ ðə lˈeɪzi dˈɑːɡ."  # noqa: RUF001
GREETING = "həlˈoʊ, wˈɜːld!"  # noqa: RUF001


def settings(repo: str, file: str) -> dict[str, Any]:
    return dict(json.loads(published(repo, file).read_bytes()))


def piper_inputs(phonemes: str, _: Path) -> Tensors:
    """Piper pads between phonemes. The scales are the noise, the length and the durations' noise."""
    table = settings(PIPER, PIPER_VOICE + ".json")["phoneme_id_map"]
    ids = [number for symbol in "_".join(f"^{phonemes}$") for number in table[symbol]]
    return {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array([0, 1, 0], np.float32)}


def kokoro_voice() -> Array:
    """Returns a style for each length of text, from the npm package of Kokoro's makers. Random styles give noise."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", "kokoro-js@1.2.1"], cwd=folder, check=True)
        shutil.unpack_archive(next(Path(folder).glob("*.tgz")), folder, filter="data")
        return np.fromfile(f"{folder}/package/voices/af_heart.bin", np.float32).reshape(-1, 1, 256)


def kokoro_inputs(phonemes: str, _: Path) -> Tensors:
    table = settings(KOKORO, "tokenizer.json")["model"]["vocab"]
    return {
        "input_ids": np.array([[table[symbol] for symbol in f"${phonemes}$"]]),
        "style": kokoro_voice()[len(phonemes)],
        "speed": np.ones(1, np.float32),
    }


MODELS = [
    Model(
        partial(download, PIPER, PIPER_VOICE),
        {"piper": partial(piper_inputs, SENTENCE), "piper-short": partial(piper_inputs, GREETING)},
    ),
    Model(
        partial(download, KOKORO, "onnx/model.onnx"),
        {"kokoro": partial(kokoro_inputs, SENTENCE), "kokoro-short": partial(kokoro_inputs, GREETING)},
        Spoken(24000, {"kokoro": "the quick brown fox jumps over the lazy dog", "kokoro-short": "hello world"}),
    ),
]
