"""The optimisers and learning-rate schedules that recipes name."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from pmpc.models.layers.masking import Tensor
from pmpc.recipes import Recipe
from pmpc.training.devices import mean_over_replicas, replica_count

_WARMUP_SHARE = 0.1


class WarmupThenLinearDecay(keras.optimizers.schedules.LearningRateSchedule):
    """BERT's schedule. The decay counts from step 0, so it takes over at 90% of the peak."""

    def __init__(self, peak: float, total_steps: int) -> None:
        self.peak = peak
        self.total_steps = total_steps

    def __call__(self, step: Tensor) -> Tensor:
        done = ops.cast(step, "float32") / max(self.total_steps, 1)
        return self.peak * ops.where(done < _WARMUP_SHARE, done / _WARMUP_SHARE, 1 - done)


class MirroredAdamW(keras.optimizers.AdamW):
    """Clips a whole batch's gradient, where Keras would clip each device's part before the sum.

    Each of n devices is given an n-th of the sum, so `global_clipnorm` must be an n-th too.
    """

    def apply(self, grads: list[Tensor], trainable_variables: Any = None) -> None:
        super().apply(mean_over_replicas(list(grads)), trainable_variables)


class MirroredLossScale(keras.optimizers.LossScaleOptimizer):
    """Skips a step that overflowed on any device, where Keras looks only at the first."""

    def apply(self, grads: list[Tensor], trainable_variables: Any = None) -> None:
        super().apply(mean_over_replicas(list(grads)), trainable_variables)


class BertAdam(MirroredAdamW):
    """AdamW without bias correction, as in BERT's own code."""

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        step = ops.cast(self.iterations + 1, "float32")
        correction = ops.sqrt(1 - ops.power(self.beta_2, step)) / (1 - ops.power(self.beta_1, step))
        super().update_step(gradient, variable, learning_rate / correction)


def make_optimizer(
    recipe: Recipe, total_steps: int, variables: Sequence[keras.Variable]
) -> keras.optimizers.Optimizer:
    shards = recipe.gradient_accumulation_steps
    accumulation = {"gradient_accumulation_steps": shards if shards > 1 else None}
    if recipe.optimizer == "adam":
        rate = keras.optimizers.schedules.ExponentialDecay(
            recipe.learning_rate, decay_steps=5000, decay_rate=0.96, staircase=True
        )
        return keras.optimizers.Adam(rate, epsilon=1e-8, **accumulation)

    optimizer = {"adamw": MirroredAdamW, "bert_adam": BertAdam}[recipe.optimizer](
        WarmupThenLinearDecay(recipe.learning_rate, total_steps),
        weight_decay=0.01,
        epsilon=1e-6,
        global_clipnorm=1.0 / replica_count(),
        **accumulation,
    )
    optimizer.exclude_from_weight_decay(
        [variable for variable in variables if variable.name in ("bias", "gamma", "beta")]
    )
    return optimizer
