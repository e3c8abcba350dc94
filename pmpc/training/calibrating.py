"""Fits a trained model's calibration on valid, with contexts of every size."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pmpc.building import Pipeline
from pmpc.data.examples import Split
from pmpc.data.people import people
from pmpc.data.tokenizing import pad
from pmpc.recipes import Calibration
from pmpc.scoring.calibration import levelled, posterior, size_features
from pmpc.scoring.encoding import Encoded
from pmpc.scoring.evaluation import prepare_for_device
from pmpc.scoring.strangers import stranger_level, strangers
from pmpc.training.head_batches import with_small_talk

_MOST_CONTEXTS = 2000
_LONG_SHARE = 4  # One context in this many is also made long, in each way.
_LONGEST = 500
_RIDGE = 1.0  # Holds the settings to modest values where valid has few examples.
_MOST_STEPS = 50


class _Trial(NamedTuple):
    scores: np.ndarray  # The true persona's first.
    weights: np.ndarray  # Of the utterances.
    stranger_level: float | None = None


def calibrate(pipeline: Pipeline, valid: Split, batch_size: int = 128) -> Calibration:
    trials = list(_trials(pipeline, valid.first(_MOST_CONTEXTS), batch_size))
    scores = np.array([levelled(trial.scores, trial.weights) for trial in trials])
    sizes = np.array([size_features(trial.weights) for trial in trials])
    inputs = [scores]
    if trials[0].stranger_level is not None:
        levels = [levelled(np.array([trial.stranger_level]), trial.weights) for trial in trials]
        inputs.append(np.broadcast_to(levels, scores.shape))
    centres, spread = np.mean(inputs, axis=(1, 2)), scores.std() or 1.0
    standard = np.dstack([np.ones_like(scores), (np.dstack(inputs) - centres) / spread])
    features = (standard[..., None] * sizes[:, None, None]).reshape(*scores.shape, -1)
    fitted = _fit(features).reshape(1 + len(inputs), -1)
    slopes = fitted[1:] / spread
    return np.insert(slopes, 1, fitted[0] - centres @ slopes, axis=0).tolist()


def _trials(pipeline: Pipeline, valid: Split, batch_size: int) -> Iterator[_Trial]:
    inference = prepare_for_device(pipeline.model, batch_size)
    contexts, personas = pipeline.tokenizer.sides(valid)
    if not (pipeline.model.indexable and pipeline.recipe.has_grid):  # These read only so much.
        scores = inference.score(contexts, personas, valid.candidates[min(valid.candidates)])
        yield from map(_Trial, scores, inference.utterance_weights(contexts))
        return
    table, talk = with_small_talk(contexts, pipeline.tokenizer, inference)
    candidates, profiles = valid.candidates[max(valid.candidates)], inference.encode(personas)
    others = pipeline.recipe.head_units and inference.encode(strangers(pipeline.tokenizer))
    for examples, rows in _resized([row[row > 0] for row in contexts.rows], talk, valid):
        resized = Encoded(contexts._replace(rows=pad(rows)), table)
        scores = inference.score(resized, profiles, candidates[examples])
        levels = [None] * len(scores)
        if others:
            everyone = np.tile(np.arange(len(others.side.rows)), (len(scores), 1))
            levels = stranger_level(inference.score(resized, others, everyone)).tolist()
        yield from map(_Trial, scores, inference.utterance_weights(resized), levels)


def _resized(
    contexts: list[np.ndarray], talk: np.ndarray, valid: Split
) -> Iterator[tuple[np.ndarray, list]]:
    """The contexts whole, cut short, among small talk, and with their speaker's other chats."""
    rng, everyone = np.random.default_rng(0), np.arange(len(contexts))
    person = people(valid.personas)[valid.true_personas]

    def size(least: int, most: int) -> int:
        return round(np.exp(rng.uniform(np.log(least), np.log(max(least, most)))))

    def lengthened(example: int, pool: np.ndarray) -> np.ndarray:
        extra = size(len(contexts[example]), _LONGEST) - len(contexts[example])
        return np.append(contexts[example], rng.choice(pool, extra))

    def other_chats(example: int) -> np.ndarray:
        return np.concatenate([contexts[n] for n in np.flatnonzero(person == person[example])])

    yield everyone, contexts
    yield everyone, [rng.choice(rows, size(1, len(rows)), replace=False) for rows in contexts]
    some = everyone[::_LONG_SHARE]
    yield some, [lengthened(example, talk) for example in some]
    yield some, [lengthened(example, other_chats(example)) for example in some]


def _fit(features: np.ndarray) -> np.ndarray:
    """Newton's method on (trials, candidates, features), with and without the true persona."""
    count = features.shape[1]
    sizes = {min(size, count - 1) for size in (3, 10, 99)}
    rosters = [features[:, first : first + size] for size in sizes for first in (0, 1)]
    true_total = len(sizes) * features[:, 0].sum(axis=0)

    def loss(settings: np.ndarray) -> float:
        totals = (np.logaddexp.reduce(x @ settings, 1, initial=np.log(x.shape[1])) for x in rosters)
        return sum(map(np.sum, totals)) - true_total @ settings + _RIDGE * settings @ settings / 2

    settings = np.zeros(features.shape[-1])
    for _ in range(_MOST_STEPS):
        slope, curvature = _RIDGE * settings - true_total, _RIDGE * np.eye(len(settings))
        for roster in rosters:
            weighted = roster * posterior(roster @ settings)[..., None]
            expected = weighted.sum(axis=1)
            slope += expected.sum(axis=0)
            curvature += np.tensordot(weighted, roster, ((0, 1), (0, 1))) - expected.T @ expected
        step, before = np.linalg.solve(curvature, slope), loss(settings)
        if step @ slope < 1e-3:
            break
        while loss(settings - step) > before:
            step /= 2
        settings = settings - step
    return settings
