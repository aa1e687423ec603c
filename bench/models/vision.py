"""Two object detectors, on photographs that ship with scikit-image."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from unittest.mock import patch

import numpy as np

from ..tensors import Array, Tensors
from . import pytorch

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

DETR = "facebook/detr-resnet-50"
PHOTOS = ["coffee", "chelsea", "astronaut", "rocket"]


def photos(names: list[str], height: int, width: int) -> Array:
    """Returns a batch with its channels first and values from 0 to 1."""
    from skimage import data, transform

    images = np.stack([transform.resize(getattr(data, name)(), (height, width)) for name in names])
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2), np.float32)


def detr_inputs(count: int, height: int, width: int, _: Path) -> Tensors:
    mean, deviation = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)[..., None, None]
    pixels = (photos(PHOTOS[:count], height, width) - mean) / deviation
    return {"pixel_values": pixels, "pixel_mask": np.ones((count, height, width), np.int64)}


def detr(dynamo: bool, path: Path) -> None:
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained(DETR)

    def call(pixels: Tensor, mask: Tensor) -> list[Tensor]:
        out = model(pixels, pixel_mask=mask)
        return [out.logits, out.pred_boxes]

    axes = {"pixel_values": {0: "batch", 2: "height", 3: "width"}, "pixel_mask": {0: "batch", 1: "height", 2: "width"}}
    pytorch.export(path, dynamo, model, call, detr_inputs(2, 200, 296, path), axes, ["logits", "pred_boxes"])


def ssd_inputs(name: str, height: int, width: int, _: Path) -> Tensors:
    return {"image": photos([name], height, width)[0]}


def seeded_ssd() -> Module:
    """Random weights would let activations die away, so the batch norms are fitted to the photographs.

    The heads are scaled so that scores lie far apart, and so that the background wins at all but a few anchors.
    """
    import torch
    from torchvision.models.detection import ssdlite320_mobilenet_v3_large

    classes = 91
    torch.manual_seed(1)
    model = ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=classes, score_thresh=0.3, nms_thresh=0.3)
    model.requires_grad_(False)
    for norm in (layer for layer in model.modules() if isinstance(layer, torch.nn.BatchNorm2d)):
        norm.weight.uniform_(0.3, 0.6)
        norm.bias.uniform_(0.5, 1.0)
    scorer = torch.nn.ModuleList([model.backbone, model.head])
    scorer.forward = lambda images: model.head(list(model.backbone(images).values()))
    batch = torch.from_numpy(photos(PHOTOS, 320, 320)) * 2 - 1
    torch.optim.swa_utils.update_bn([torch.cat([batch, batch.flip(2), batch.flip(3)])], scorer)
    for block in model.head.classification_head.module_list:
        block[-1].weight.normal_(std=2 / block[-1].in_channels ** 0.5)
        block[-1].weight[::classes] = 0
        block[-1].bias[::classes] = 6.0
    return model


def nms_by_class(boxes: Tensor, scores: Tensor, labels: Tensor, threshold: float) -> Tensor:
    """Moves each class's boxes apart, as torchvision does, but without its branch on how many boxes there are."""
    from torchvision.ops import nms

    return nms(boxes + labels[:, None] * (boxes.max() + 1), scores, threshold)


def ssd(dynamo: bool, path: Path) -> None:
    model = seeded_ssd()
    outputs = ["boxes", "scores", "labels"]

    def call(image: Tensor) -> list[Tensor]:
        (found,) = model([image])
        return [found[name] for name in outputs]

    example = ssd_inputs("rocket", 200, 296, path)
    # torch.export cannot follow a branch on a size that comes from data.
    with patch("torchvision.ops.boxes.batched_nms", nms_by_class) if dynamo else nullcontext():
        pytorch.export(path, dynamo, model, call, example, {"image": {1: "height", 2: "width"}}, outputs)


MODELS = [
    *pytorch.with_both_exporters(
        detr, {"detr": partial(detr_inputs, 1, 480, 640), "detr-batch": partial(detr_inputs, 2, 250, 333)}
    ),
    *pytorch.with_both_exporters(
        ssd, {"ssd": partial(ssd_inputs, "coffee", 400, 600), "ssd-small": partial(ssd_inputs, "chelsea", 225, 301)}
    ),
]
