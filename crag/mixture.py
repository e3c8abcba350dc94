"""Scoring sentences with several models at once (equations 2 to 4 of the paper)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from crag.batch import Batch, Floats, Ints
from crag.inputs import CragError


class LanguageModel(Protocol):
    order: int

    def log_probs(self, words: Sequence[str], ngrams: Ints) -> Floats:
        """Returns log10 P(last word | the others) for each row of indices into `words`."""
        ...


@dataclass(frozen=True)
class Mixture:
    """Named models whose probabilities are weighted and added, word by word."""

    models: Mapping[str, LanguageModel]
    weights: Mapping[str, float]

    def __post_init__(self) -> None:
        if self.weights.keys() != self.models.keys():
            raise CragError(f"got weights for {[*self.weights]} but models {[*self.models]}")
        weights = list(self.weights.values())
        if not math.isclose(sum(weights), 1) or min(weights) < 0:
            raise CragError(f"weights must be at least 0 and sum to 1, got {weights}")

    @classmethod
    def uniform(cls, models: Mapping[str, LanguageModel]) -> "Mixture":
        """Equation 3: every model has the same weight."""
        return cls(models, {name: 1 / len(models) for name in models})

    def blend(self, other: "Mixture", weight: float) -> "Mixture":
        """Equation 4: `other` gets `weight`, and this mixture the rest."""
        if shared := self.models.keys() & other.models.keys():
            raise CragError(f"both mixtures have models named {sorted(shared)}")
        return Mixture(
            {**self.models, **other.models},
            {name: own * (1 - weight) for name, own in self.weights.items()}
            | {name: own * weight for name, own in other.weights.items()},
        )

    def scores(self, batch: Batch) -> Floats:
        """Equation 2: for each sentence, the geometric mean probability of its words and </s>."""
        parts, rows = self._weighted_probs(batch)
        return np.exp(batch.mean_per_sentence(np.log(parts.sum(axis=0))[rows]))

    def shares(self, batch: Batch) -> dict[str, Floats]:
        """The part of a word's probability that each model supplies, averaged over a sentence."""
        parts, rows = self._weighted_probs(batch)
        return {
            name: batch.mean_per_sentence(share[rows])
            for name, share in zip(self.models, parts / parts.sum(axis=0), strict=True)
        }

    def _weighted_probs(self, batch: Batch) -> tuple[Floats, Ints]:
        """Returns weight times probability, (models, distinct n-grams), and each token's column."""
        ngrams, rows = batch.ngrams(max(model.order for model in self.models.values()))
        parts = [
            self.weights[name] * 10 ** model.log_probs(batch.words, ngrams)
            for name, model in self.models.items()
        ]
        # Several back-off weights of -99 in a row would otherwise underflow to zero.
        return np.maximum(parts, np.finfo(float).tiny), rows
