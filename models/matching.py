"""The two parts of every model, and the functional model that joins them."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import ops

from models.grouping import Plan, map_rows, plan_groups
from models.masking import Tensor, count

register = keras.saving.register_keras_serializable(package="pmpc")


class Sentences(NamedTuple):
    """One side of a batch after encoding. An empty slot has length 0 and arbitrary values."""

    values: Tensor  # (B, S, D), or (B, S, T, D) for a vector a token
    lengths: Tensor  # (B, S)


class Encoder(keras.layers.Layer):
    """Sees one sentence at a time. Subclasses set `value_shape` and write `encode`."""

    value_shape: tuple[Any, ...]  # (D,), or (None, D) for a vector a token

    def encode(self, ids: Tensor, mask: Tensor, training: bool = False) -> Tensor:
        """(N, T) ids of non-empty sentences -> (N, *value_shape)."""
        raise NotImplementedError

    def call(self, ids: Tensor, plan: Plan | None = None, training: bool = False) -> Sentences:
        lengths = count(ops.not_equal(ids, 0))
        values = map_rows(partial(self.encode, training=training), [ids], lengths, plan)
        return Sentences(values, lengths)

    def plan(self, ids: np.ndarray, group_count: int, share_repeats: bool = True) -> Any:
        """Plans `call`. Repeats of a sentence may share one encoding, and so one dropout mask."""
        rows = ids.reshape(-1, ids.shape[-1])
        keys = rows if share_repeats else None
        return plan_groups(np.count_nonzero(rows, axis=1), rows.shape[1], group_count, keys)

    def compute_output_spec(self, ids: Tensor, **kwargs: Any) -> Sentences:
        return Sentences(
            keras.KerasTensor((*ids.shape[:2], *self.value_shape), self.compute_dtype),
            keras.KerasTensor(ids.shape[:2], "int32"),
        )


class Scorer(keras.layers.Layer):
    """Turns a context's and a persona's `Sentences` into (B,) float32 logits."""

    def plan(self, context: np.ndarray, persona: np.ndarray, group_counts: Sequence[int]) -> Any:
        """Plans `call` for these ids. Scorers that do little work need no plan."""
        return ()

    def compute_output_spec(self, context: Sentences, persona: Sentences, **kwargs: Any) -> Tensor:
        return keras.KerasTensor(context.lengths.shape[:1], "float32")


@register
class MatchingModel(keras.Model):
    """Scores context-persona pairs: {"context", "persona"} ids -> (batch,) logits.

    Both inputs are (batch, sentences, tokens), padded on the right with 0 to any size.
    A C2P model takes each side as one long sentence.
    """

    def __init__(self, encoder: Encoder, scorer: Scorer, **kwargs: Any) -> None:
        inputs = {
            side: keras.Input((None, None), dtype="int32", name=side)
            for side in ("context", "persona")
        }
        logits = scorer(encoder(inputs["context"]), encoder(inputs["persona"]))
        super().__init__(inputs=inputs, outputs=logits, **kwargs)
        self.encoder = encoder
        self.scorer = scorer

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "encoder": keras.layers.serialize(self.encoder),
            "scorer": keras.layers.serialize(self.scorer),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "MatchingModel":
        return cls(**deserialize_layers(config, "encoder", "scorer"))


def deserialize_layers(config: dict[str, Any], *keys: str) -> dict[str, Any]:
    """A copy of `config` in which the layers under `keys` are rebuilt."""
    return config | {key: keras.layers.deserialize(config[key]) for key in keys}
