"""Which weights the built-in vision models use. Light to import, for the steps' versions."""

from mddb.perception.networks.hub import Weights

DETR = Weights(
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    ("model.safetensors", "config.json"),
)
DETR_RECIPE = "int8-1"
DETR_VERSION = f"{DETR.name}-{DETR_RECIPE}"
DETR_FLOOR = 0.9
"""The least confidence at which its boxes are more often right than wrong."""

SIGLIP = Weights(
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    ("model.safetensors", "tokenizer.json"),
)
SIGLIP_RECIPE = "int8-1"
SIGLIP_VERSION = f"{SIGLIP.name}-{SIGLIP_RECIPE}"
