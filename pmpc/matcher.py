"""Scores people's own text with a trained model."""

import copy
import dataclasses
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

import models
from pmpc.inference import make_inference
from pmpc.saving import load_model
from pmpc.text import normalize_sentences
from pmpc.tokenizing import Side, Tokenizer

Texts = Sequence[Sequence[str]]


class InputCutWarning(UserWarning):
    """The model's limits left out part of the input."""


class Matcher:
    """A model with its tokeniser. Contexts and personas are sequences of ordinary sentences."""

    def __init__(
        self, model: models.MatchingModel, tokenizer: Tokenizer, batch_size: int = 128
    ) -> None:
        self.model = model
        self.recipe = tokenizer.recipe
        self._inference = make_inference(model, batch_size)
        self._tokenizer = copy.copy(tokenizer)
        if not self.recipe.scores_pairs:
            # These meet one sentence at a time, so they need not drop any.
            self._tokenizer.recipe = dataclasses.replace(
                self.recipe, max_utterances=None, max_profiles=None
            )

    @classmethod
    def load(cls, output_dir: str | PathLike[str], batch_size: int = 128) -> "Matcher":
        """Opens the best model of a run. It needs no data, word vectors or network."""
        return cls(*load_model(Path(output_dir)), batch_size)

    def score(self, contexts: Texts, personas: Texts) -> np.ndarray:
        """(len(contexts), len(personas)) logits of every context with every persona."""
        shape = (len(contexts), len(personas))
        return self._score(contexts, personas, np.broadcast_to(np.arange(len(personas)), shape))

    def score_pairs(self, contexts: Texts, personas: Texts) -> np.ndarray:
        """The logit of each context with the persona at the same position."""
        if len(contexts) != len(personas):
            raise ValueError(
                f"Expected a persona for each of {len(contexts)} contexts, got {len(personas)}."
            )
        return self._score(contexts, personas, np.arange(len(personas))[:, None])[:, 0]

    def _score(self, contexts: Texts, personas: Texts, candidates: np.ndarray) -> np.ndarray:
        if not candidates.size:
            return np.zeros(candidates.shape, "float32")
        sides = self._tokenize("context", contexts), self._tokenize("persona", personas)
        return self._inference.score(*sides, candidates)

    def _tokenize(self, kind: str, texts: Texts) -> Side:
        tokenize = self._tokenizer.contexts if kind == "context" else self._tokenizer.personas
        side = tokenize([normalize_sentences(text, kind) for text in texts])
        if side.cut:
            warnings.warn(
                f"{self.recipe.model} dropped or shortened {side.cut} {kind} sentence(s) "
                "to fit its limits.",
                InputCutWarning,
                stacklevel=4,
            )
        return side
