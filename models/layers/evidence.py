"""An aggregation that withstands small talk, and personas and conversations of any size.

With w a sentence's weight, and M and K the two sides' total weights, it adds up

    Σ_m w_m (max_k s_mk − a log(1 + K)) / M^p      what each utterance says for the persona
    Σ_k w_k (max_m s_mk − b log(1 + M)) / K^q      what was said for each profile

The best of many cells is high by luck alone, which the logarithms allow for. A long chat keeps
returning to one subject, and the first sum would count it each time. So that sum fades as the
chat grows, which leaves it to be judged by the profiles that it bears out.
"""

from typing import Any, NamedTuple

from keras import ops

from pmpc.models.layers import register
from pmpc.models.layers.aggregation import BaseAggregation, credit_to_best
from pmpc.models.layers.masking import Tensor, count, masked_max

# What is learned: where it starts for the two sums, and its pace. Adam moves all weights by about
# as much a step, and these have much further to go than an MLP's.
_SETTINGS = {
    "allowance": ((0.1, 0.1), 2.5),
    "power": ((0.45, 0.45), 1.5),
    "log_scale": ((1.4, 1.4), 5.0),
}
_HALF_FADED = 64  # Utterances. Up to 32, the first sum loses under 6%.


class _Sum(NamedTuple):
    best: Tensor  # (..., S) each sentence's best cell, times its weight
    scale: Tensor  # (...)
    allowance: Tensor  # (...) for all the sentences together


@register
class Evidence(BaseAggregation):
    weighted = True
    method = (
        "An utterance scores its best match, plus credit for the profiles it matches best, "
        "weighted by how much each sentence says. The persona scores the sum of those, less "
        "what chance would give texts this long."
    )

    def __init__(self, strategy: str = "evidence", **kwargs: Any) -> None:
        super().__init__(strategy, **kwargs)
        shape = len(_SETTINGS), 2
        self.changes = self.add_weight(shape=shape, initializer="zeros", name="changes")

    def total(self, grid: Tensor, profile_mask: Tensor, utterance_mask: Tensor) -> Tensor:
        sums = self._sums(grid, profile_mask, utterance_mask)
        said, borne_out = (s.scale * (ops.sum(s.best, axis=-1) - s.allowance) for s in sums)
        return said + borne_out

    def utterance_scores(
        self, grid: Tensor, profile_mask: Tensor, utterance_mask: Tensor
    ) -> Tensor:
        sums = self._sums(grid, profile_mask, utterance_mask)
        said, borne_out = (s.scale[..., None] * s.best for s in sums)
        real = ops.cast(utterance_mask, "bool")
        return said + credit_to_best(grid, borne_out, real)

    def _sums(self, grid: Tensor, profile_mask: Tensor, utterance_mask: Tensor) -> list[_Sum]:
        weights = [ops.cast(mask, "float32") for mask in (utterance_mask, profile_mask)]
        sizes = [ops.sum(side, axis=-1) for side in weights]
        best = [
            masked_max(grid, (weights[1] > 0)[..., None], axis=-2),
            masked_max(grid, (weights[0] > 0)[..., None, :], axis=-1),
        ]
        utterances = ops.cast(count(weights[0] > 0), "float32")
        fading = [1 / (1 + (utterances / _HALF_FADED) ** 4), 1]
        sums = []
        for side, other in ((0, 1), (1, 0)):
            allowance, power, log_scale = (
                start[side] + pace * self.changes[row, side]
                for row, (start, pace) in enumerate(_SETTINGS.values())
            )
            # The half keeps a side of nothing but small talk from being scaled up without bound.
            scale = fading[side] * ops.exp(log_scale) / (sizes[side] + 0.5) ** power
            allowance = allowance * ops.log1p(sizes[other]) * sizes[side]
            sums.append(_Sum(weights[side] * ops.relu(best[side]), scale, allowance))
        return sums
