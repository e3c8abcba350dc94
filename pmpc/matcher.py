"""Scores people's own text with a trained model."""

import copy
import dataclasses
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

import models
from pmpc.building import build_from_preset
from pmpc.detection.explaining import InputCutWarning, explain_each
from pmpc.detection.explanation import Explanation
from pmpc.inference import make_inference
from pmpc.recipes import make_recipe
from pmpc.saving import load_model
from pmpc.text import normalize_sentences
from pmpc.tokenizing import Side, Tokenizer

Texts = Sequence[Sequence[str]]
_BERT_MARKS = 3  # [CLS] A [SEP] B [SEP]


class Matcher:
    """A model with its tokeniser. Contexts and personas are sequences of ordinary sentences."""

    def __init__(
        self, model: models.MatchingModel, tokenizer: Tokenizer, batch_size: int = 128
    ) -> None:
        self.model = model
        self.recipe = tokenizer.recipe
        self.inference = make_inference(model, batch_size)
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

    @classmethod
    def pretrained(
        cls, preset: str | None = None, aggregation: str | None = None, batch_size: int = 128
    ) -> "Matcher":
        """Needs no training: by default all-MiniLM-L6-v2, with max-then-sum over cosines."""
        recipe = make_recipe("u2p", "dual", max_steps=0, preset=preset, aggregation=aggregation)
        return cls(*build_from_preset(recipe), batch_size)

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

    def explain(self, context: Sequence[str], persona: Sequence[str]) -> Explanation:
        """Which utterance matches which profile, and how that makes the score."""
        return explain_each(self, context, [persona])[0]

    def tokenize(self, kind: str, texts: Texts) -> Side:
        """Normalises each "context" or "persona", and warns if the model's limits cut any."""
        tokenize = self._tokenizer.contexts if kind == "context" else self._tokenizer.personas
        side = tokenize([normalize_sentences(text, kind) for text in texts])
        if side.cut:
            self._warn(f"dropped or shortened {side.cut} {kind} sentence(s) to fit its limits")
        return side

    def tokenize_pairs(
        self, contexts: Texts, personas: Texts, candidates: np.ndarray
    ) -> tuple[Side, Side]:
        """Both sides. BERT has a limit on the two together as well."""
        sides = self.tokenize("context", contexts), self.tokenize("persona", personas)
        if limit := self.recipe.pair_tokens:
            first, second = (np.count_nonzero(s.sentences, axis=1)[s.rows].max(1) for s in sides)
            if (first[:, None] + second[candidates]).max() + _BERT_MARKS > limit:
                self._warn(f"shortened pairs of sentences to fit its {limit} word pieces")
        return sides

    def _score(self, contexts: Texts, personas: Texts, candidates: np.ndarray) -> np.ndarray:
        if not candidates.size:
            return np.zeros(candidates.shape, "float32")
        sides = self.tokenize_pairs(contexts, personas, candidates)
        return self.inference.score(*sides, candidates)

    def _warn(self, what: str) -> None:
        warnings.warn(f"{self.recipe.model} {what}.", InputCutWarning, stacklevel=2)
