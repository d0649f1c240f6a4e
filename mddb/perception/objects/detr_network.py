"""DETR (Carion et al.) with a ResNet-50, rebuilt in ONNX from its published tensors.

The ResNet runs wholly on bytes. The range of each of its activations is measured by running it
once in floats on the sample photos.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mddb.perception.networks.graph import Array, Graph, Operand, quantise
from mddb.perception.networks.runtime import Network

_RESNET = "model.backbone.conv_encoder.model"
_MEAN = np.array([0.485, 0.456, 0.406]) * 255
_SPREAD = np.array([0.229, 0.224, 0.225]) * 255
_WIDTH = 256
_EPSILON = 1e-5


def build(tensors: Mapping[str, Array], examples: Sequence[Array]) -> bytes:
    """A model from padded RGB `pixels` and their `positions` to class probabilities and boxes."""
    graph = Graph(tensors)
    features = _ByteResNet(graph, _measure(tensors, examples)).features()
    logits, boxes = _transformer(graph, features)
    outputs = [graph.op("Softmax", logits), graph.op("Sigmoid", boxes)]
    return graph.serialise({"pixels": np.uint8, "positions": np.float32}, outputs)


class _Range(NamedTuple):
    low: float
    high: float
    means: Array


class _Layer(NamedTuple):
    """An activation: its place in the network and its value in the graph."""

    place: str
    value: str


class _ResNet:
    """The ResNet in floats, with each batch norm folded into its convolution."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.layers: list[_Layer] = []

    def features(self) -> str:
        weight, bias = self._folded("conv1", "bn1")
        weight = weight / _SPREAD[:, None, None]
        bias = bias - (weight * _MEAN[:, None, None]).sum(axis=(1, 2, 3))
        x = _Layer("pixels", self.enter(self.graph.op("Transpose", "pixels", perm=[0, 3, 1, 2])))
        x = self.convolve("conv1", x, weight, bias, stride=2, pad=0, relu=True)
        pooled = self.graph.op(
            "MaxPool", x.value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4
        )
        x = _Layer("conv1", pooled)
        for stage, blocks in enumerate((3, 4, 6, 3), start=1):
            for block in range(blocks):
                stride = 2 if block == 0 and stage > 1 else 1
                x = self._bottleneck(x, f"layer{stage}.{block}", stride, project=block == 0)
        weight, bias = self.graph.parameters("model.input_projection")
        x = self.convolve("projection", x, weight, bias, stride=1, pad=0, relu=False)
        rows = self.graph.op("Transpose", self.leave(x), perm=[0, 2, 3, 1])
        return self.graph.op("Reshape", rows, np.array([1, -1, _WIDTH], np.int64))

    def _bottleneck(self, x: _Layer, name: str, stride: int, project: bool) -> _Layer:
        def layer(x: _Layer, conv: str, norm: str, stride: int, relu: bool) -> _Layer:
            weight, bias = self._folded(f"{name}.{conv}", f"{name}.{norm}")
            pad = weight.shape[-1] // 2
            return self.convolve(f"{name}.{conv}", x, weight, bias, stride, pad, relu)

        y = layer(x, "conv1", "bn1", 1, relu=True)
        y = layer(y, "conv2", "bn2", stride, relu=True)
        y = layer(y, "conv3", "bn3", 1, relu=False)
        if project:
            x = layer(x, "downsample.0", "downsample.1", stride, relu=False)
        return self.join(name, x, y)

    def _folded(self, conv: str, norm: str) -> tuple[Array, Array]:
        tensors, norm = self.graph.tensors, f"{_RESNET}.{norm}"
        gain, shift = self.graph.parameters(norm)
        gain = gain / np.sqrt(tensors[f"{norm}.running_var"] + _EPSILON)
        weight = tensors[f"{_RESNET}.{conv}.weight"] * gain[:, None, None, None]
        return weight, shift - tensors[f"{norm}.running_mean"] * gain

    def enter(self, pixels: str) -> str:
        return self._keep("pixels", self.graph.op("Cast", pixels, to=1)).value

    def leave(self, x: _Layer) -> str:
        return x.value

    def convolve(
        self, place: str, x: _Layer, weight: Array, bias: Array, stride: int, pad: int, relu: bool
    ) -> _Layer:
        y = self.graph.op("Conv", x.value, weight, bias, strides=[stride] * 2, pads=[pad] * 4)
        return self._keep(place, self.graph.op("Relu", y) if relu else y)

    def join(self, place: str, x: _Layer, y: _Layer) -> _Layer:
        return self._keep(place, self.graph.op("Relu", self.graph.op("Add", x.value, y.value)))

    def _keep(self, place: str, value: str) -> _Layer:
        self.layers.append(_Layer(place, value))
        return self.layers[-1]


class _ByteResNet(_ResNet):
    """The ResNet on bytes. A range that starts at 0 clips, and so does the work of a ReLU."""

    def __init__(self, graph: Graph, ranges: Mapping[str, _Range]) -> None:
        super().__init__(graph)
        self.ranges = ranges

    def _coding(self, place: str) -> tuple[np.float32, np.uint8]:
        if place == "pixels":
            return np.float32(1), np.uint8(0)
        low, high, _ = self.ranges[place]
        scale = (high - low) / 255
        return np.float32(scale), np.uint8(round(-low / scale))

    def enter(self, pixels: str) -> str:
        return pixels

    def leave(self, x: _Layer) -> str:
        return self.graph.op("DequantizeLinear", x.value, *self._coding(x.place))

    def convolve(
        self, place: str, x: _Layer, weight: Array, bias: Array, stride: int, pad: int, relu: bool
    ) -> _Layer:
        integers, scale = quantise(weight)
        # Rounding the weights shifts each output by a constant on average; the bias undoes that.
        error = weight - integers * scale[:, None, None, None]
        bias = bias + error.sum(axis=(2, 3)) @ self.ranges[x.place].means
        coding = self._coding(x.place)
        bias = np.rint(bias / (scale * coding[0])).clip(-(2**30), 2**30).astype(np.int32)
        y = self.graph.op(
            "QLinearConv", x.value, *coding, integers, scale, np.zeros(len(scale), np.int8),
            *self._coding(place), bias, strides=[stride] * 2, pads=[pad] * 4,
        )  # fmt: skip
        return _Layer(place, y)

    def join(self, place: str, x: _Layer, y: _Layer) -> _Layer:
        terms = (x.value, *self._coding(x.place), y.value, *self._coding(y.place))
        return _Layer(place, self.graph.op("QLinearAdd", *terms, *self._coding(place)))


def _measure(tensors: Mapping[str, Array], examples: Sequence[Array]) -> dict[str, _Range]:
    graph = Graph(tensors)
    resnet = _ResNet(graph)
    resnet.features()
    outputs = [
        graph.op(reduce, layer.value, axes=[0, 2, 3], keepdims=0)
        for layer in resnet.layers
        for reduce in ("ReduceMin", "ReduceMax", "ReduceMean")
    ]
    network = Network(graph.serialise({"pixels": np.uint8}, outputs))
    seen = [np.array(each) for each in zip(*(network(pixels=x) for x in examples), strict=True)]
    return {
        layer.place: _Range(min(lows.min(), 0.0), max(highs.max(), 1e-3), means.mean(axis=0))
        for layer, lows, highs, means in zip(
            resnet.layers, seen[::3], seen[1::3], seen[2::3], strict=True
        )
    }


def _transformer(graph: Graph, x: str) -> tuple[str, str]:
    def attend(x: Operand, name: str, query: Operand, key: Operand, value: Operand) -> str:
        heads = graph.op(
            "MultiHeadAttention",
            graph.linear(query, f"{name}.q_proj"),
            graph.linear(key, f"{name}.k_proj"),
            graph.linear(value, f"{name}.v_proj"),
            num_heads=8,
        )
        y = graph.op("Add", x, graph.linear(heads, f"{name}.out_proj"))
        return graph.norm(y, f"{name}_layer_norm", _EPSILON)

    def feed_forward(x: str, name: str) -> str:
        y = graph.linear(graph.op("Relu", graph.linear(x, f"{name}.fc1")), f"{name}.fc2")
        return graph.norm(graph.op("Add", x, y), f"{name}.final_layer_norm", _EPSILON)

    for name in (f"model.encoder.layers.{layer}" for layer in range(6)):
        placed = graph.op("Add", x, "positions")
        x = feed_forward(attend(x, f"{name}.self_attn", placed, placed, x), name)

    keys = graph.op("Add", x, "positions")
    slots = graph.tensors["model.query_position_embeddings.weight"][None]
    y = graph.op("Identity", np.zeros_like(slots))
    for name in (f"model.decoder.layers.{layer}" for layer in range(6)):
        placed = graph.op("Add", y, slots)
        y = attend(y, f"{name}.self_attn", placed, placed, y)
        y = attend(y, f"{name}.encoder_attn", graph.op("Add", y, slots), keys, x)
        y = feed_forward(y, name)

    box = y = graph.norm(y, "model.decoder.layernorm", _EPSILON)
    for layer in range(2):
        box = graph.op("Relu", graph.linear(box, f"bbox_predictor.layers.{layer}"))
    return graph.linear(y, "class_labels_classifier"), graph.linear(box, "bbox_predictor.layers.2")
