"""Runs any model as it is defined: in float32, on a GPU if there is one."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from keras import ops

from pmpc.backend import compile_inference, overlapped, weight_digests
from pmpc.building import Pipeline
from pmpc.data.pieces import PieceTokenizer
from pmpc.data.tokenizing import Side
from pmpc.runtimes.base import Reduction, Runtime, Scoring
from pmpc.scoring.inference import GridInference, VectorInference, make_inference

# Saved indexes hold the fingerprint, so a change to what goes into it locks them all out.
_FINGERPRINTED = ("model", "pooling", "cosine_scale", "persona_tokens", "aggregation", "floor")


class KerasRuntime(Runtime):
    def __init__(self, pipeline: Pipeline, batch_size: int = 128) -> None:
        self.model, self.tokenizer, self.recipe, self.calibration = pipeline
        self.inference = make_inference(self.model, batch_size)
        self.indexable, scorer = self.model.indexable, self.model.scorer
        if self.indexable:
            self.dimension = scorer.dimension
        if aggregation := getattr(scorer, "aggregation", None):
            self.method = aggregation.method
            self.total = self._compiled(aggregation.call)
            self.utterance_scores = self._compiled(aggregation.utterance_scores)

    def _compiled(self, reduce: Callable[..., Any]) -> Reduction:
        # Compiling fixes the size of the last axis, so each array gets a spare one.
        run = compile_inference(self.model, lambda *arrays: reduce(*(x[..., 0] for x in arrays)))
        return lambda *arrays: run(*(array[..., None] for array in arrays))

    @functools.cached_property
    def fingerprint(self) -> str:  # type: ignore[override]
        settings = [getattr(self.recipe, name) for name in _FINGERPRINTED]
        parts = [settings, list(self.tokenizer.vocabulary), weight_digests(self.model)]
        if isinstance(self.tokenizer, PieceTokenizer) and not self.tokenizer.reading.keeps_unknown:
            reading, encoder = self.tokenizer.reading, self.model.encoder
            parts.append([reading.prompt, reading.normalized, getattr(encoder, "pooling", None)])
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def queries(self, ids: np.ndarray) -> np.ndarray:
        _, table = self.inference.encode(Side.apart(ids))
        return ops.convert_to_numpy(self.model.scorer.queries(table))

    def keys(self, ids: np.ndarray) -> np.ndarray:
        _, table = self.inference.encode(Side.apart(ids))
        return ops.convert_to_numpy(self.model.scorer.keys(table))

    def meet(self, keys: np.ndarray, queries: np.ndarray) -> np.ndarray:
        return keys @ np.ascontiguousarray(queries.T)

    def weights(self, vectors: np.ndarray) -> np.ndarray:
        return np.asarray(self.model.scorer.sentence_weights(vectors, np.ones(len(vectors), bool)))

    def scoring(self, personas: Side) -> Scoring:
        encoded = self.inference.encode(personas)
        return lambda contexts, candidates: self.inference.score(contexts, encoded, candidates)

    def map[Item](self, function: Callable[[Item], Any], items: Sequence[Item]) -> Iterable[Any]:
        return overlapped(function, items)

    def grids(self, context: Side, personas: Side) -> np.ndarray:
        assert isinstance(self.inference, GridInference | VectorInference)
        encoded = self.inference.encode(context), self.inference.encode(personas)
        return self.inference.grids(*encoded, np.arange(len(personas.rows))[None])[0]
