"""Runs work in other processes, with a time limit."""

import math
import multiprocessing
import platform
import re
import signal
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent

LIMIT_SECONDS = 1800
TURN_LIMIT_SECONDS = 60  # by which a peer's turn may overrun


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else platform.machine()


class EngineError(Exception):
    """An engine gave no answer, or a wrong one."""


class WrongAnswerError(EngineError):
    """An engine's answer breaks the case's rule for agreement."""


class Finished(NamedTuple):
    stdout: str
    seconds: float


def command(*words: str | Path, limit: float = LIMIT_SECONDS) -> Finished:
    """Runs a program, and times it from start to exit."""
    start = time.perf_counter()
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=limit)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EngineError(str(error)) from error
    if done.returncode != 0:
        raise EngineError(f"{words[0]} exited with {done.returncode}: {(done.stderr or done.stdout).strip()[:2000]}")
    return Finished(done.stdout, time.perf_counter() - start)


def isolated[T](work: Callable[[], T], limit: float = LIMIT_SECONDS) -> T:
    """Calls work in a fresh interpreter, so that its threads and memory end with it."""
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, initializer=signal.alarm, initargs=(math.ceil(limit),)) as pool:
        try:
            return pool.submit(work).result()
        except Exception as error:
            raise EngineError(f"{type(error).__name__}: {error}") from error
