"""Transcribes speech with Whisper."""

import re
from functools import cache, partial

import numpy as np

from .models.seq2seq import WHISPER
from .process import isolated

WHISPER_RATE = 16000


@cache
def words_in(samples: bytes, rate: int) -> str:
    """Returns the English words of some f32 samples, in lower case and without punctuation."""
    return " ".join(re.findall(r"[a-z]+", isolated(partial(transcribe, samples, rate)).lower()))


def transcribe(samples: bytes, rate: int) -> str:
    from scipy.signal import resample_poly
    from transformers import pipeline

    sound = resample_poly(np.frombuffer(samples, np.float32), WHISPER_RATE, rate)
    return str(pipeline("automatic-speech-recognition", WHISPER)(sound, generate_kwargs={"language": "en"})["text"])
