"""A list of ONNX nodes that grows one operation at a time."""

from typing import Any

import numpy as np
import onnx

RUNTIME_DOMAIN = "com.microsoft"  # Of the operators that only ONNX Runtime has.


class Nodes:
    def __init__(self, prefix: str) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self._prefix = prefix

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is an array, or the name of an earlier result. Returns this result's name."""
        names = [x if isinstance(x, str) else self._weight(x) for x in inputs]
        result = f"{self._prefix}/{operator}{len(self.nodes)}"
        domain = None if onnx.defs.has(operator) else RUNTIME_DOMAIN
        node = onnx.helper.make_node(operator, names, [result], domain=domain, **attributes)
        self.nodes.append(node)
        return result

    def _weight(self, array: np.ndarray) -> str:
        name = f"{self._prefix}/weight{len(self.weights)}"
        self.weights.append(onnx.numpy_helper.from_array(np.asarray(array), name))
        return name
