"""From a grid of utterance-profile scores to one logit: the paper's Eqs. 4 and 5."""

from typing import Any

import keras
from keras import ops

from models.masking import Tensor, count, floor_if_padded, masked_max, masked_sum
from models.matching import register

_REDUCTIONS = {"max": masked_max, "sum": masked_sum}
STRATEGIES = ("max_sum", "max_max", "sum_max", "sum_sum", "two_way")
FLOORS = ("none", "zero", "empty_slots")


@register
class Aggregation(keras.layers.Layer):
    """Reduces a (..., profiles, utterances) grid, laid out as the paper's Table 4 is.

    Args:
        strategy: The reduction over profiles, then the one over utterances (Table 3).
            "two_way" is not in the paper. It averages "max_sum" with its mirror image, in
            which each profile takes its best utterance, so a persona scores higher when
            all its profiles come up than when one comes up often.
        floor: What bounds an utterance's maximum from below. "zero" is Eq. 4.
            "empty_slots" is the released code, where an unused slot scores 0, so only
            personas of fewer than `profile_slots` profiles are floored. Sums have no floor.
        bias: Where a learned bias on the logit starts, or None for no bias.
    """

    def __init__(
        self,
        strategy: str = "max_sum",
        floor: str = "zero",
        profile_slots: int = 5,
        bias: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        if strategy not in STRATEGIES:
            raise ValueError(f"Expected strategy to be one of {STRATEGIES}, got {strategy!r}.")
        if floor not in FLOORS:
            raise ValueError(f"Expected floor to be one of {FLOORS}, got {floor!r}.")
        self.strategy = strategy
        self.floor = floor
        self.profile_slots = profile_slots
        self.initial_bias = bias
        reductions = "max_sum" if strategy == "two_way" else strategy
        self._over_profiles, self._over_utterances = reductions.split("_")
        if bias is not None:
            initializer = keras.initializers.Constant(bias)
            self.bias = self.add_weight(shape=(), initializer=initializer, name="bias")
        self.built = True

    def utterance_scores(
        self, grid: Tensor, profile_mask: Tensor, utterance_mask: Tensor
    ) -> Tensor:
        """What each utterance adds: a (..., K, M) grid with its two masks -> (..., M)."""
        scores = self._best_profiles(grid, profile_mask)
        if self.strategy != "two_way":
            return scores
        best = masked_max(grid, utterance_mask[..., None, :], axis=-1)  # (..., K)
        # Credited to the utterances that reach it, so that the logit stays their sum.
        reaches = ops.cast(
            ops.equal(grid, best[..., None]) & utterance_mask[..., None, :], "float32"
        )
        share = (ops.relu(best) if self.floor == "zero" else best) / ops.sum(reaches, axis=-1)
        credit = masked_sum(reaches * share[..., None], profile_mask[..., None], axis=-2)
        weight = ops.cast(count(utterance_mask), "float32") / ops.cast(
            count(profile_mask), "float32"
        )
        return (scores + weight[..., None] * credit) / 2

    def _best_profiles(self, grid: Tensor, profile_mask: Tensor) -> Tensor:
        """Eq. 4."""
        scores = _REDUCTIONS[self._over_profiles](grid, profile_mask[..., None], axis=-2)
        if self._over_profiles == "sum" or self.floor == "none":
            return scores
        if self.floor == "zero":
            return ops.relu(scores)
        return floor_if_padded(scores, count(profile_mask)[..., None], self.profile_slots)

    def call(self, grid: Tensor, profile_mask: Tensor, utterance_mask: Tensor) -> Tensor:
        scores = self.utterance_scores(grid, profile_mask, utterance_mask)
        logits = _REDUCTIONS[self._over_utterances](scores, utterance_mask, axis=-1)
        return logits if self.initial_bias is None else logits + self.bias

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "strategy": self.strategy,
            "floor": self.floor,
            "profile_slots": self.profile_slots,
            "bias": self.initial_bias,
        }
