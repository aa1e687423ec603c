"""Runs the code of docs/exporting.md: each section's blocks in order, in a folder of its own."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .process import LIMIT_SECONDS, ROOT

INTERPRETERS = {"python": [sys.executable, "-c"], "sh": ["bash", "-euo", "pipefail", "-c"]}


def sections() -> dict[str, list[tuple[str, str]]]:
    """Returns the language and the code of the blocks under each title."""
    _, *parts = re.split(r"^## (.*)\n", (ROOT / "docs" / "exporting.md").read_text(), flags=re.MULTILINE)
    fence = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
    return {title: fence.findall(text) for title, text in zip(parts[::2], parts[1::2], strict=True)}


def run(commands: Path, titles: list[str]) -> list[str]:
    """Commands is a folder that holds eyrie. With no titles, every section runs. Returns the faults."""
    faults, guides = [], sections()
    environment = os.environ | {"PATH": f"{commands}{os.pathsep}{os.environ['PATH']}"}
    for title in titles or guides:
        print(f"following the guide for {title}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            for language, code in guides[title]:
                words = [*INTERPRETERS[language], code]
                if subprocess.run(words, cwd=folder, env=environment, timeout=LIMIT_SECONDS).returncode != 0:
                    faults.append(f"{title}: the block that starts with {code.splitlines()[0]!r}")
                    break
    return faults
