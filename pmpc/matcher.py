"""Scores, explains and indexes people's own text, with a trained or a pretrained model."""

import copy
import dataclasses
import functools
import hashlib
import json
import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from keras import ops

import models
from models.bert import SPECIAL_TOKENS
from pmpc.building import build_from_preset
from pmpc.detection.explaining import Aggregator, InputCutWarning, explain_each
from pmpc.detection.explanation import Explanation
from pmpc.inference import make_inference
from pmpc.recipes import make_recipe
from pmpc.saving import load_model
from pmpc.text import normalize_sentences
from pmpc.tokenizing import Side, Tokenizer

if TYPE_CHECKING:
    from pmpc.detection.index import PersonaIndex

Texts = Sequence[Sequence[str]]

# Saved indexes hold the fingerprint, so a change to what goes into it locks them all out.
_FINGERPRINTED = ("model", "pooling", "cosine_scale", "persona_tokens", "aggregation", "floor")


class Matcher:
    """A model with its tokeniser. Contexts and personas are sequences of ordinary sentences."""

    def __init__(
        self, model: models.MatchingModel, tokenizer: Tokenizer, batch_size: int = 128
    ) -> None:
        self.model = model
        self.inference = make_inference(model, batch_size)
        self.source: dict[str, str] | None = None  # Where a saved index finds this model again.
        self.recipe = tokenizer.recipe
        if not self.recipe.scores_pairs:
            # These meet one sentence at a time, so they need not drop any.
            self.recipe = dataclasses.replace(self.recipe, max_utterances=None, max_profiles=None)
        self._tokenizer = copy.copy(tokenizer)
        self._tokenizer.recipe = self.recipe

    @classmethod
    def load(cls, output_dir: str | PathLike[str], batch_size: int = 128) -> "Matcher":
        """Opens the best model of a run. It needs no data, word vectors or network."""
        folder = Path(output_dir).expanduser()
        matcher = cls(*load_model(folder), batch_size)
        matcher.source = {"output_dir": str(folder.resolve())}
        return matcher

    @classmethod
    def pretrained(
        cls,
        preset: str | PathLike[str] | None = None,
        aggregation: str | None = None,
        batch_size: int = 128,
    ) -> "Matcher":
        """Needs no training: by default all-MiniLM-L6-v2, with max-then-sum over cosines."""
        if preset is not None:
            folder = Path(preset).expanduser()
            preset = str(folder.resolve() if folder.is_dir() else preset)
        recipe = make_recipe("u2p", "dual", max_steps=0, preset=preset, aggregation=aggregation)
        matcher = cls(*build_from_preset(recipe), batch_size)
        matcher.source = {"preset": str(recipe.preset), "aggregation": recipe.aggregation}
        return matcher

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

    def index(self, personas: Texts, ids: Sequence[str | None] | None = None) -> "PersonaIndex":
        """Encodes the personas once, for any number of searches."""
        from pmpc.detection.index import PersonaIndex  # It imports this module.

        index = PersonaIndex(self)
        index.add(personas, ids)
        return index

    @property
    def indexable(self) -> bool:
        """Whether a sentence has one vector. ESIM, BERT and token-level models only rerank."""
        return None not in self.model.encoder.value_shape

    @functools.cached_property
    def aggregator(self) -> Aggregator:
        return Aggregator(self.model)

    @functools.cached_property
    def fingerprint(self) -> str:
        """Tells this model from any other, wherever it is kept."""
        # Sorted, so that it does not depend on the order in which Keras lists weights.
        weights = sorted(
            hashlib.sha256(w.numpy().tobytes()).hexdigest() for w in self.model.weights
        )
        settings = [getattr(self.recipe, name) for name in _FINGERPRINTED]
        described = json.dumps([settings, list(self._tokenizer.vocabulary), weights])
        return hashlib.sha256(described.encode()).hexdigest()

    def query_vectors(self, context: Sequence[str]) -> np.ndarray:
        """(utterances, dimension). Their products with `profile_vectors` are the grid."""
        table, rows = self.inference.encode(self.tokenize("context", [context]))
        return ops.convert_to_numpy(self.model.scorer.queries(table))[rows[0]]

    def profile_vectors(self, ids: np.ndarray) -> np.ndarray:
        """(sentences, tokens) ids of profiles -> (sentences, dimension)."""
        table, _ = self.inference.encode(Side(ids, np.arange(len(ids))[:, None]))
        return ops.convert_to_numpy(self.model.scorer.keys(table))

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
            if (first[:, None] + second[candidates]).max() + SPECIAL_TOKENS > limit:
                self._warn(f"shortened pairs of sentences to fit its {limit} word pieces")
        return sides

    def _score(self, contexts: Texts, personas: Texts, candidates: np.ndarray) -> np.ndarray:
        if not candidates.size:
            return np.zeros(candidates.shape, "float32")
        sides = self.tokenize_pairs(contexts, personas, candidates)
        return self.inference.score(*sides, candidates)

    def _warn(self, what: str) -> None:
        warnings.warn(f"{self.recipe.model} {what}.", InputCutWarning, stacklevel=2)
