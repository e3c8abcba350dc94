"""Gets an explanation's numbers out of each kind of model."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmpc.data.examples import Text
from pmpc.detection.explanation import FILLER, Explanation
from pmpc.detection.text_scorer import Texts, TextScorer
from pmpc.runtimes.base import Reduction
from pmpc.scoring.metrics import finite

_PROBED = (
    "This model reads whole texts and has no grid of its own. Each number is its logit for "
    "those sentences alone, so they do not add up to the score."
)


class Grids(NamedTuple):
    """One context with some personas, as an aggregation takes them."""

    cells: np.ndarray  # (personas, profiles, utterances)
    profiles: np.ndarray  # (personas, profiles) mask or weights
    utterances: np.ndarray  # (1, utterances)
    denied: np.ndarray = np.zeros((), bool)  # A mask over `cells`, which are negative there.

    def totals(self, matcher: TextScorer) -> np.ndarray:
        return self.reduced(matcher.runtime.total)

    def reduced(self, reduce: Reduction) -> np.ndarray:
        """An aggregation passes over negative cells, so denials are added up apart."""
        masks = self.profiles, self.utterances
        found = reduce(self.cells, *masks)
        if self.denied.any():
            found = found - reduce(-self.cells * self.denied, *masks)
            found += reduce(np.zeros_like(self.cells), *masks)
        return found


def explain_each(matcher: TextScorer, context: Sequence[str], personas: Texts) -> list[Explanation]:
    if not matcher.recipe.has_grid:
        return _probe(matcher, context, personas)
    runtime, positions = matcher.runtime, np.arange(len(personas))
    sides = matcher.tokenize_pairs([context], personas, positions[None])
    rows, utterances = sides[1].rows, _as_read(matcher, context, "context")
    if matcher.indexable:
        with matcher.cuts_already_reported():
            queries = matcher.query_vectors(context)
        keys = runtime.keys(sides[1].sentences)
        weights = runtime.weights(keys)[rows] * (rows > 0), runtime.weights(queries)[None]
        grids = Grids(runtime.meet(keys, queries)[rows], *weights)
    else:
        grids = Grids(runtime.grids(*sides), rows > 0, sides[0].rows > 0)
    return explain_grids(matcher, utterances, personas, grids)


def explain_grids(
    matcher: TextScorer, utterances: Text, personas: Texts, grids: Grids
) -> list[Explanation]:
    scores, parts = (
        finite(grids.totals(matcher)).tolist(),
        grids.reduced(matcher.runtime.utterance_scores),
    )
    method, floor = matcher.runtime.method, matcher.match_floor
    denials, explanations = np.broadcast_to(grids.denied, grids.cells.shape), []
    for n, persona in enumerate(personas):
        profiles = _as_read(matcher, persona, "persona")
        grid, denied = (array[n, : len(profiles)].T for array in (grids.cells, denials))
        explanations.append(
            Explanation(utterances, profiles, grid, parts[n], scores[n], method, floor, denied)
        )
    return explanations


def _probe(matcher: TextScorer, context: Sequence[str], personas: Texts) -> list[Explanation]:
    """For C2P and ESIM: scores each utterance alone, with each profile and with the persona."""
    scores = finite(matcher.score([context], personas)[0]).tolist()
    utterances = _as_read(matcher, context, "context")
    kept = [_as_read(matcher, persona, "persona") for persona in personas]
    probes = [text for profiles in kept for text in (profiles, *zip(profiles))]
    with matcher.cuts_already_reported():
        table = matcher.score(list(zip(utterances)), probes)
    blocks = np.split(table, np.cumsum([len(profiles) + 1 for profiles in kept])[:-1], axis=1)
    return [
        Explanation(utterances, profiles, block[:, 1:], block[:, 0], score, _PROBED)
        for profiles, block, score in zip(kept, blocks, scores, strict=True)
    ]


def _as_read(matcher: TextScorer, text: Sequence[str], kind: str) -> Text:
    """The sentences that the model meets, in the user's own wording."""
    typed, limits = matcher.tokenizer.read(text, kind)[0], matcher.limits[kind]
    if limits.sentences is None:
        return typed
    return typed[-limits.sentences :] + (FILLER,) * (limits.sentences - len(typed)) * limits.filled
