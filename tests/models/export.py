"""Writes real-world ONNX models as cases, each with its inputs and ONNX Runtime's outputs.

The cases go to $EYRIE_CASES, or to ~/.cache/eyrie-cases. Those that are there already are skipped.
The packages that this needs are in requirements.txt. Kokoro's voice needs npm too.
"""

import argparse
import sys
import traceback

import cases
import language
import seq2seq
import speech
import tabular
import vision

MODELS = [*speech.MODELS, *tabular.MODELS, *language.MODELS, *seq2seq.MODELS, *vision.MODELS]


def main() -> int:
    models = {name: model for model in MODELS for name in model.cases}
    parser = argparse.ArgumentParser(description=__doc__, epilog="The cases: " + " ".join(models))
    parser.add_argument("names", nargs="*", metavar="NAME", help="a case to write (default: all)")
    names = parser.parse_args().names or list(models)
    if unknown := [name for name in names if name not in models]:
        parser.error(f"no case is named {unknown[0]!r}; --help lists them")
    failed = False
    for name in names:
        if cases.exists(name):
            continue
        try:
            cases.write(models[name], name)
        except Exception:
            traceback.print_exc()
            failed = True
            print(name, "failed", flush=True)
        else:
            print(name, "written", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
