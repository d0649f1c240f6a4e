"""SigLIP's two towers (Zhai et al.), rebuilt in ONNX from their published tensors."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from mddb.perception.networks.graph import Array, Graph, Operand

_EPSILON = 1e-6
_HEADS = 12


def picture_tower(tensors: Mapping[str, Array]) -> bytes:
    """A model from one 224 x 224 RGB picture to its unit vector."""
    graph = Graph(tensors)
    weight, bias = graph.parameters("vision_model.embeddings.patch_embedding")
    x = graph.op("Cast", graph.op("Transpose", "pixels", perm=[0, 3, 1, 2]), to=1)
    x = graph.op("Conv", x, weight / 127.5, bias - weight.sum(axis=(1, 2, 3)), strides=[16, 16])
    x = graph.op("Reshape", x, np.array([0, 0, -1], np.int64))
    x = _encoder(graph, graph.op("Transpose", x, perm=[0, 2, 1]), "vision_model")
    x = graph.norm(x, "vision_model.post_layernorm", _EPSILON)

    head = "vision_model.head"
    weights = np.split(tensors[f"{head}.attention.in_proj_weight"], 3)
    biases = np.split(tensors[f"{head}.attention.in_proj_bias"], 3)
    sources: tuple[Operand, ...] = tensors[f"{head}.probe"], x, x
    parts = (
        graph.op("Add", graph.op("MatMul", source, weight.T), bias)
        for source, weight, bias in zip(sources, weights, biases, strict=True)
    )
    x = graph.op("MultiHeadAttention", *parts, num_heads=_HEADS)
    x = graph.linear(x, f"{head}.attention.out_proj")
    x = _perceptron(graph, x, f"{head}.layernorm", f"{head}.mlp")
    return graph.serialise({"pixels": np.uint8}, [graph.op("LpNormalization", x)])


def text_tower(tensors: Mapping[str, Array]) -> bytes:
    """A model from the embeddings of 64 tokens to their text's unit vector."""
    graph = Graph(tensors)
    last = graph.op("Gather", _encoder(graph, "tokens", "text_model"), np.int64(-1), axis=1)
    x = graph.linear(graph.norm(last, "text_model.final_layer_norm", _EPSILON), "text_model.head")
    return graph.serialise({"tokens": np.float32}, [graph.op("LpNormalization", x)])


def _encoder(graph: Graph, x: str, tower: str) -> str:
    x = graph.op("Add", x, graph.tensors[f"{tower}.embeddings.position_embedding.weight"])
    for name in (f"{tower}.encoder.layers.{layer}" for layer in range(12)):
        y = graph.norm(x, f"{name}.layer_norm1", _EPSILON)
        parts = (graph.linear8(y, f"{name}.self_attn.{part}_proj") for part in "qkv")
        y = graph.op("MultiHeadAttention", *parts, num_heads=_HEADS)
        x = graph.op("Add", x, graph.linear8(y, f"{name}.self_attn.out_proj"))
        x = _perceptron(graph, x, f"{name}.layer_norm2", f"{name}.mlp")
    return x


def _perceptron(graph: Graph, x: str, norm: str, name: str) -> str:
    y = graph.op("FastGelu", graph.linear8(graph.norm(x, norm, _EPSILON), f"{name}.fc1"))
    return graph.op("Add", x, graph.linear8_blocks(y, f"{name}.fc2"))
