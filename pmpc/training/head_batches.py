"""Batches for a head on a frozen encoder: vectors in place of ids, and text that gets in the way.

Persona-Chat's dialogues all have about 8 turns, and its personas about 5 profiles. Real ones don't,
so some steps add small talk to the contexts, and some add strangers' profiles to the personas.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from pmpc.building import Pipeline
from pmpc.data.examples import Split
from pmpc.data.text import normalize
from pmpc.data.tokenizing import Side, Tokenizer
from pmpc.models.base import Sentences
from pmpc.models.layers.grouping import trim
from pmpc.scoring.caching import CachingInference
from pmpc.scoring.encoding import rounded
from pmpc.scoring.inference import Inference
from pmpc.training.batches import InBatchDistractors, Labelled

_SMALL_TALK = Path(__file__).with_name("small_talk.txt")  # Model-written.
_DROPPED_SHARE = 0.15  # Of the sentences. Each text keeps its first.
_SMALL_TALK_STEPS, _MOST_SMALL_TALK = 0.1, 40
_STRANGER_STEPS, _MOST_STRANGERS = 0.2, 20
_SHORT = 8  # Pieces, with the marks. Other speakers' short sentences serve as small talk too.


def with_small_talk(
    contexts: Side, tokenizer: Tokenizer, inference: Inference
) -> tuple[Sentences, np.ndarray]:
    """The contexts' encoded sentences and then some small talk's, and the rows of the latter."""
    lines = _SMALL_TALK.read_text("utf-8").splitlines()
    talk = tokenizer.contexts([[text] for text in map(normalize, lines) if text])
    said, talked = (inference.encode(side).table for side in (contexts, talk))
    table = Sentences(*(np.concatenate(both) for both in zip(said, talked, strict=True)))
    return table, len(said.lengths) + np.arange(1, len(talked.lengths))


class HeadBatches(InBatchDistractors):
    def __init__(self, split: Split, pipeline: Pipeline, seed: int) -> None:
        super().__init__(split, pipeline, seed)
        inference = CachingInference(self.model, self.recipe.train_batch_size)
        said, self._small_talk = with_small_talk(self.contexts, pipeline.tokenizer, inference)
        self._utterances = list(said)
        self._profiles = list(inference.encode(self.personas).table)

        self._wordings = defaultdict(list)
        for context, persona in zip(split.contexts, split.true_personas, strict=True):
            self._wordings[context].append(persona)
        spoken = self.contexts.rows[self.contexts.rows > 0]
        self._short = np.append(spoken[said.lengths[spoken] <= _SHORT], self._small_talk[:1])

    def _shard(self, items: np.ndarray, shard: np.ndarray, rng: Generator) -> Labelled:
        rng = np.random.default_rng([self.seed, *items])  # The same for all of a step's shards.
        contexts = self.contexts.rows[items]
        personas = np.array([self._persona(item, rng) for item in items])
        contexts, personas = _thinned(contexts, rng), _thinned(personas, rng)

        chance = rng.random()
        if chance < _SMALL_TALK_STEPS:
            for pool in (self._small_talk, self._short):
                contexts = _with_extras(contexts, pool, _MOST_SMALL_TALK // 2, rng)
        elif chance < _SMALL_TALK_STEPS + _STRANGER_STEPS:
            everyones = np.arange(1, len(self.personas.sentences))
            personas = _with_extras(personas, everyones, _MOST_STRANGERS, rng)

        inputs: dict[str, Any] = {"allowed": self._allowed(items, shard)}
        for name, kind, rows, table in (
            ("context", "utterances", contexts[shard], self._utterances),
            ("persona", "profiles", personas, self._profiles),
        ):
            rows = trim(-np.sort(-rows, axis=1))  # Real sentences come first.
            used, inverse = np.unique(rows, return_inverse=True)
            inputs[name] = inverse.astype("int32")
            inputs[kind] = tuple(array[rounded(used)] for array in table)
        return inputs, shard

    def _persona(self, item: int, rng: Generator) -> np.ndarray:
        """Where a context comes with several wordings of its persona, each profile picks one."""
        wordings = self.personas.rows[self._wordings[self.split.contexts[item]]]
        slots = np.arange(wordings.shape[1])
        return wordings[rng.integers(len(wordings), size=len(slots)), slots]


def _thinned(rows: np.ndarray, rng: Generator) -> np.ndarray:
    return rows * ((rng.random(rows.shape) > _DROPPED_SHARE) | (np.arange(rows.shape[1]) == 0))


def _with_extras(rows: np.ndarray, pool: np.ndarray, most: int, rng: Generator) -> np.ndarray:
    """Adds from none to `most` of the pool's sentences to each text."""
    wanted = np.arange(most) < rng.integers(most + 1, size=(len(rows), 1))
    return np.hstack([rows, rng.choice(pool, wanted.shape) * wanted])
