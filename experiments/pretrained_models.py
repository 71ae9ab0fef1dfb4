"""Downloads pretrained models, and exports them to ONNX with their frameworks' stock tools.

Each function writes one file and imports its own framework, since that takes seconds.
"""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]


def image(seed: int = 0) -> Feeds:
    """Blocks of colour with some noise, at the scale of a normalised photograph."""
    random = np.random.default_rng(seed)
    blocks = np.kron(random.normal(size=(1, 3, 14, 14)), np.ones((16, 16)))
    return {"pixels": (blocks + 0.2 * random.normal(size=blocks.shape)).astype(np.float32)}


def tokens(length: int = 64) -> Feeds:
    """Two sequences, of which the second ends in padding."""
    ids = np.random.default_rng(0).integers(1000, 20000, size=(2, length))
    mask = np.ones_like(ids)
    mask[1, length * 3 // 4 :] = 0
    return {"input_ids": ids, "attention_mask": mask}


def typed_tokens() -> Feeds:
    feeds = tokens()
    return feeds | {"token_type_ids": np.zeros_like(feeds["input_ids"])}


def export(model: Any, call: Callable[..., Any], feeds: Feeds, path: Path, dynamo: bool) -> None:
    """Exports `call(model, *feeds)` with torch.export, or else with the older tracer."""
    import torch

    class Wrapped(torch.nn.Module):  # type: ignore[misc,unused-ignore]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *inputs: Any) -> Any:
            return call(self.model, *inputs)

    axes = {
        name: {0: "batch"} | ({1: "length"} if x.ndim == 2 else {}) for name, x in feeds.items()
    }
    torch.onnx.export(
        Wrapped().eval(),
        tuple(map(torch.from_numpy, feeds.values())),
        str(path),
        input_names=list(feeds),
        output_names=["logits"],
        dynamo=dynamo,
        **({} if dynamo else {"dynamic_axes": axes, "opset_version": 17}),
    )


def minilm(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def vit(path: Path) -> None:
    from transformers import AutoModelForImageClassification

    model = AutoModelForImageClassification.from_pretrained("google/vit-base-patch16-224")
    export(model, lambda m, pixels: m(pixels).logits, image(), path, dynamo=False)


def distilgpt2(path: Path) -> None:
    from transformers import AutoModelForCausalLM

    def call(model: Any, ids: Any, mask: Any) -> Any:
        return model(input_ids=ids, attention_mask=mask, use_cache=False).logits

    model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    export(model, call, tokens(), path, dynamo=True)


def resnet18(path: Path) -> None:
    import timm

    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    export(model, lambda m, pixels: m(pixels), image(), path, dynamo=False)


def resnet18_qdq(path: Path) -> None:
    from onnxruntime import quantization

    class Images:
        def __init__(self) -> None:
            self.images = map(image, range(4))

        def get_next(self) -> Feeds | None:
            return next(self.images, None)

    source = fetch("resnet18", path.parent)
    quantization.quantize_static(
        source, path, Images(), quant_format=quantization.QuantFormat.QDQ, per_channel=True
    )


# For each model: what writes its file, and what makes its inputs.
MODELS: dict[str, tuple[Callable[[Path], None], Callable[[], Feeds]]] = {
    "minilm": (minilm, typed_tokens),
    "vit": (vit, image),
    "distilgpt2": (distilgpt2, tokens),
    "resnet18": (resnet18, image),
    "resnet18_qdq": (resnet18_qdq, image),
}


def fetch(name: str, folder: Path) -> Path:
    """The model's file in `folder`, which is written unless it is there."""
    path = folder / f"{name}.onnx"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        MODELS[name][0](path)
    return path
