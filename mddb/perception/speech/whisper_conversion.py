"""The publisher's Whisper safetensors as an 8-bit CTranslate2 model."""

from __future__ import annotations

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Tensors = dict[str, Any]


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    tensors = {
        name.removeprefix("model."): tensor.astype(np.float32, copy=False)
        for name, tensor in load_file(source / "model.safetensors").items()
    }
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    _fill_stack(spec.encoder, tensors, "encoder")
    _fill_linear(spec.encoder.conv1, tensors, "encoder.conv1")
    _fill_linear(spec.encoder.conv2, tensors, "encoder.conv2")
    _fill_stack(spec.decoder, tensors, "decoder")
    embeddings = tensors["decoder.embed_tokens.weight"]
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = embeddings

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(at) for at in range(len(embeddings))])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _fill_stack(stack: Any, tensors: Tensors, side: str) -> None:
    stack.position_encodings.encodings = tensors[f"{side}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, tensors, f"{side}.layer_norm")
    for number, layer in enumerate(stack.layer):
        at = f"{side}.layers.{number}"
        _fill_attention(layer.self_attention, tensors, f"{at}.self_attn", "qkv", ["out"])
        if side == "decoder":
            _fill_attention(layer.attention, tensors, f"{at}.encoder_attn", "q", "kv", ["out"])
        _fill_norm(layer.ffn.layer_norm, tensors, f"{at}.final_layer_norm")
        _fill_linear(layer.ffn.linear_0, tensors, f"{at}.fc1")
        _fill_linear(layer.ffn.linear_1, tensors, f"{at}.fc2")


def _fill_attention(attention: Any, tensors: Tensors, at: str, *groups: str | list[str]) -> None:
    _fill_norm(attention.layer_norm, tensors, f"{at}_layer_norm")
    for linear, group in zip(attention.linear, groups, strict=True):
        _fill_linear(linear, tensors, *(f"{at}.{part}_proj" for part in group))


def _fill_linear(linear: Any, tensors: Tensors, *prefixes: str) -> None:
    """One layer that computes those named side by side. Whisper's keys have no bias."""
    weights = [tensors[f"{prefix}.weight"] for prefix in prefixes]
    zeros = np.zeros(len(weights[0]), np.float32)
    linear.weight = np.concatenate(weights)
    linear.bias = np.concatenate([tensors.get(f"{prefix}.bias", zeros) for prefix in prefixes])


def _fill_norm(norm: Any, tensors: Tensors, prefix: str) -> None:
    norm.gamma, norm.beta = tensors[f"{prefix}.weight"], tensors[f"{prefix}.bias"]
