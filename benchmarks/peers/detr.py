"""DETR in transformers and torch."""

import re
from functools import cache
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

# The weights name their ResNet as timm does, and timm needs torchvision. Renamed, they load into
# the same ResNet in transformers itself.
RENAMES = (
    (r"conv_encoder\.model\.conv1", "model.embedder.embedder.convolution"),
    (r"conv_encoder\.model\.bn1", "model.embedder.embedder.normalization"),
    (r"conv_encoder\.model\.layer(\d)", lambda m: f"model.encoder.stages.{int(m[1]) - 1}.layers"),
    (r"\.conv(\d)", lambda m: f".layer.{int(m[1]) - 1}.convolution"),
    (r"\.bn(\d)", lambda m: f".layer.{int(m[1]) - 1}.normalization"),
    (r"downsample\.0", "shortcut.convolution"),
    (r"downsample\.1", "shortcut.normalization"),
    (r"out_proj", "o_proj"),
    (r"\.fc(\d)", r".mlp.fc\1"),
)


@cache
def load(weights: str) -> torch.nn.Module:
    tensors = {}
    for name, tensor in load_file(weights).items():
        for old, new in RENAMES:
            name = re.sub(old, new, name)
        tensors[name] = tensor
    backbone = transformers.ResNetConfig(out_features=["stage4"])
    config = transformers.DetrConfig(backbone_config=backbone, num_labels=91)
    model = transformers.DetrForObjectDetection(config)
    model.load_state_dict(tensors)
    return model.eval()


def detect(weights: str, picture: Any) -> list[tuple[int, float, list[float]]]:
    """The COCO class, confidence and box of each thing of confidence 0.9 or more."""
    processor = transformers.DetrImageProcessorPil()
    with torch.inference_mode():
        outputs = load(weights)(**processor(images=picture, return_tensors="pt"))
        (found,) = processor.post_process_object_detection(outputs, threshold=0.9)
    columns = found["labels"], found["scores"], found["boxes"].clip(0, 1)
    return list(zip(*(each.tolist() for each in columns), strict=True))
