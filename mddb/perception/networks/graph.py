"""Writing ONNX graphs by hand from a publisher's tensors, with 8-bit weights."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Array = NDArray[Any]
Operand = str | Array | np.generic
"""The name of a value in the graph, or a constant."""

LARGEST_WEIGHT = 64
"""x86 without VNNI adds two products of a byte and a weight in 16 bits: 2 * 255 * 64 just fits."""

_CONTRIBUTED = {
    "DynamicQuantizeMatMul",
    "FastGelu",
    "MatMulNBits",
    "MultiHeadAttention",
    "QLinearAdd",
}


def quantise(weight: Array) -> tuple[Array, Array]:
    """Small integers, and for each index of the first axis the scale that restores them."""
    rows = weight.reshape(len(weight), -1)
    scale = np.maximum(np.abs(rows).max(axis=1), 1e-12) / LARGEST_WEIGHT
    integers = np.rint(rows / scale[:, None]).astype(np.int8)
    return integers.reshape(weight.shape), scale.astype(np.float32)


class Graph:
    """A graph under construction. Layers take their parameters from `tensors` by prefix."""

    def __init__(self, tensors: Mapping[str, Array]) -> None:
        self.tensors = tensors
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._names = (f"v{number}" for number in itertools.count())

    def op(self, kind: str, *inputs: Operand, **attributes: Any) -> str:
        """Add one operator and name its result."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = next(self._names)
        domain = "com.microsoft" if kind in _CONTRIBUTED else None
        self._nodes.append(helper.make_node(kind, names, [result], domain=domain, **attributes))
        return result

    def parameters(self, prefix: str) -> tuple[Array, Array]:
        return self.tensors[f"{prefix}.weight"], self.tensors[f"{prefix}.bias"]

    def norm(self, x: str, prefix: str, epsilon: float) -> str:
        return self.op("LayerNormalization", x, *self.parameters(prefix), epsilon=epsilon)

    def linear(self, x: Operand, prefix: str) -> str:
        weight, bias = self.parameters(prefix)
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def linear8(self, x: Operand, prefix: str) -> str:
        """A linear layer in 8 bits, whose input is scaled as a whole on each run."""
        weight, bias = self.parameters(prefix)
        integers, scale = quantise(weight)
        return self.op("DynamicQuantizeMatMul", x, integers.T, scale, "", bias)

    def linear8_blocks(self, x: Operand, prefix: str, block: int = 128) -> str:
        """A linear layer in 8 bits, scaled block by block: slower, but unharmed by outliers."""
        weight, bias = self.parameters(prefix)
        blocks = weight.reshape(len(weight), -1, block)
        scale = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
        integers = (np.rint(blocks / scale[..., None]) + 128).astype(np.uint8)
        return self.op(
            "MatMulNBits", x, integers, scale, "", "", bias,
            N=weight.shape[0], K=weight.shape[1], bits=8, block_size=block, accuracy_level=4,
        )  # fmt: skip

    def serialise(self, inputs: Mapping[str, DTypeLike], outputs: Sequence[str]) -> bytes:
        """The finished model. Its outputs are float32."""
        graph = helper.make_graph(
            self._nodes,
            "mddb",
            [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None
                )
                for name, kind in inputs.items()
            ],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())

    def _constant(self, value: Array | np.generic) -> str:
        array = np.asarray(value)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        name = next(self._names)
        self._constants.append(numpy_helper.from_array(array, name))
        return name
