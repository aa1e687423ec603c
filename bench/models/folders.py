"""Writes a model for examples/apps to a folder laid out as on Hugging Face, with the network in onnx/model.onnx.

Run it in the top folder of the checkout, as python -m bench.models.folders.
"""

import argparse
from pathlib import Path

import numpy as np

from . import language, pytorch
from .recipe import download

RESNET = "microsoft/resnet-50"


def resnet(model: Path) -> None:
    from transformers import AutoModelForImageClassification

    network = AutoModelForImageClassification.from_pretrained(RESNET)
    example = {"pixel_values": np.zeros((2, 3, 224, 224), np.float32)}
    pytorch.export(
        model, False, network, lambda x: [network(x).logits], example, {"pixel_values": {0: "batch"}}, ["logits"]
    )


def smollm2(model: Path) -> None:
    language.causal_model(language.SMOLLM2, 30, 3, False, model)


# For each model: its repository, the file that goes with the network, and what writes the network.
MODELS = {"resnet-50": (RESNET, "config.json", resnet), "smollm2": (language.SMOLLM2, "tokenizer.json", smollm2)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.models.folders", description=__doc__)
    parser.add_argument("folder", type=Path, help="gets a folder for each model")
    parser.add_argument("names", nargs="+", choices=MODELS)
    args = parser.parse_args()
    for name in args.names:
        repo, companion, write = MODELS[name]
        folder = args.folder / name
        (folder / "onnx").mkdir(parents=True, exist_ok=True)
        write(folder / "onnx/model.onnx")
        download(repo, companion, folder / companion)


if __name__ == "__main__":
    main()
