"""Answers as Python's libraries do. The argument names a function below; its list comes and goes as JSON."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET = "microsoft/resnet-50"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def encode(limit: int | None, arguments: list[str]) -> list[list[int]]:
    """The first argument is the tokenizer's file, and the others are texts."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(arguments[0])
    tokenizer.no_padding()
    if limit:
        tokenizer.enable_truncation(limit)
    return [row.ids for row in tokenizer.encode_batch(arguments[1:])]


def embed(texts: list[str]) -> list[list[float]]:
    from sentence_transformers import SentenceTransformer

    return [vector.tolist() for vector in SentenceTransformer(MINILM, device="cpu").encode(texts)]


def label(arguments: list[str]) -> list[dict[str, Any]]:
    """Writes photographs to a folder, in each EXIF orientation and several formats, and classifies them."""
    import skimage.data
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModelForImageClassification
    from transformers.image_utils import load_image

    folder = Path(arguments[0])
    cat = Image.fromarray(skimage.data.chelsea())
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        cat.save(folder / f"cat-{orientation}.jpg", exif=exif, quality=95)
    cat.convert("L").save(folder / "grey.jpg")
    cat.convert("CMYK").save(folder / "cmyk.jpg")
    cat.convert("P").save(folder / "palette.png")
    cat.resize((90, 61)).save(folder / "small.png")
    Image.fromarray(skimage.data.coffee()).save(folder / "coffee.png")
    Image.fromarray(skimage.data.rocket()).resize((3001, 2000)).save(folder / "large.jpg", progressive=True)

    processor = AutoImageProcessor.from_pretrained(RESNET)
    model = AutoModelForImageClassification.from_pretrained(RESNET)
    photos = []
    for path in sorted(folder.iterdir()):
        pixels = processor(load_image(str(path)), return_tensors="pt").pixel_values
        logits = model(pixels).logits
        photos.append({"path": str(path), "pixels": pixels.flatten().tolist(), "logits": logits[0].tolist()})
    return photos


def generate(prompts: list[str]) -> list[str]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SMOLLM2)
    model = AutoModelForCausalLM.from_pretrained(SMOLLM2, dtype="float32")
    answers = []
    for prompt in prompts:
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        ids = model.generate(**inputs, do_sample=False, max_new_tokens=48)
        answers.append(tokenizer.decode(ids[0, inputs.input_ids.shape[1] :], skip_special_tokens=True))
    return answers


wordpiece = partial(encode, 256)
bpe = partial(encode, None)

if __name__ == "__main__":
    json.dump(globals()[sys.argv[1]](json.load(sys.stdin.buffer)), sys.stdout)
