"""DETR in transformers and torch, for detection.py to run in the peers' environment.

Arguments: the weights file, a number of threads, then photos. Prints one line of JSON a photo.
"""

import json
import re
import sys
import time

import torch
import transformers
from PIL import Image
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


def main() -> None:
    weights, threads, *photos = sys.argv[1:]
    torch.set_num_threads(int(threads))
    model, processor = load(weights), transformers.DetrImageProcessorPil()
    for number, photo in enumerate([photos[0], *photos]):
        picture = Image.open(photo).convert("RGB")
        began, cpu = time.perf_counter(), time.process_time()
        with torch.inference_mode():
            outputs = model(**processor(images=picture, return_tensors="pt"))
            (found,) = processor.post_process_object_detection(outputs, threshold=0)
        spent = {"wall": time.perf_counter() - began, "cpu": time.process_time() - cpu}
        if number:  # The first run only warms up.
            print(json.dumps(spent | {key: value.tolist() for key, value in found.items()}))


if __name__ == "__main__":
    main()
