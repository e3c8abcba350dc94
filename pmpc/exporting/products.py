"""Matrix products, in float32 or in int8.

In int8 each token has a scale of its own. A batch's would tie a score to its batch mates.
"""

import numpy as np

from pmpc.exporting.nodes import Nodes

_LAST_AXIS = np.array([-1])
_GELU_ZERO, _LOWEST_GELU = 32, -0.17


class FloatProducts:
    def __init__(self, graph: Nodes) -> None:
        self._graph = graph

    def plain(self, inputs: str, kernels: list[np.ndarray]) -> list[str]:
        return [self._graph.add("MatMul", inputs, kernel) for kernel in kernels]

    def after_norm(self, inputs: str, kernels: list[np.ndarray], peaks: np.ndarray) -> list[str]:
        """`peaks` are the largest values that each input channel had on some sample text."""
        return self.plain(inputs, kernels)

    def after_gelu(self, inputs: str, kernels: list[np.ndarray]) -> list[str]:
        return self.plain(inputs, kernels)


class Int8Products(FloatProducts):
    def plain(self, inputs: str, kernels: list[np.ndarray]) -> list[str]:
        largest = self._graph.add("ReduceMax", self._graph.add("Abs", inputs), _LAST_AXIS)
        return self._products(inputs, largest, 128, kernels)

    def after_norm(self, inputs: str, kernels: list[np.ndarray], peaks: np.ndarray) -> list[str]:
        """A few channels dwarf the rest, and would leave those only a step or two.

        So their size is shared with the kernels, as in SmoothQuant (Xiao et al., 2023).
        """
        rows = np.abs(np.hstack(kernels)).max(axis=1)
        # In steps of √2, so that one processor's rounding gives the same factors as another's.
        factors = 2 ** (np.round(np.log2(peaks.clip(0.05) / rows.clip(1e-3))) / 2)
        evened = self._graph.add("Mul", inputs, 1 / factors)
        return self.plain(evened, [kernel * factors[:, None] for kernel in kernels])

    def after_gelu(self, inputs: str, kernels: list[np.ndarray]) -> list[str]:
        """It is never far below 0, so most of the 256 steps go above."""
        least = np.float32(-_LOWEST_GELU * (255 - _GELU_ZERO) / _GELU_ZERO)
        largest = self._graph.add("Max", self._graph.add("ReduceMax", inputs, _LAST_AXIS), least)
        return self._products(inputs, largest, _GELU_ZERO, kernels)

    def _products(
        self, inputs: str, largest: str, zero: int, kernels: list[np.ndarray]
    ) -> list[str]:
        add, step = self._graph.add, np.float32(1 / (255 - zero))
        rounded = add("QuantizeLinear", add("Div", inputs, largest), step, np.uint8(zero))
        found = [
            add("MatMulIntegerToFloat", rounded, integers, step, scales, np.uint8(zero))
            for integers, scales in map(quantized, kernels)
        ]
        return [add("Mul", product, largest) for product in found]


def quantized(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The kernel in int8, and what to multiply each column by.

    Processors without VNNI add the products of two rows in 16 bits. With inputs of up to 255, that
    overflows unless the two weights add up to 128 at most. So none do, and all processors agree.
    """
    pair_sums = kernel[:-1:2] + kernel[1::2]
    scales = np.abs(np.concatenate([kernel, pair_sums])).max(axis=0).clip(1e-30) / 127
    return np.round(kernel / scales).astype("int8"), scales.astype("float32")
