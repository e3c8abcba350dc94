"""Gets an explanation's numbers out of each kind of model."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from keras import ops

from models import MatchingModel
from models.masking import Tensor
from pmpc.backend import compile_inference
from pmpc.data.examples import Text
from pmpc.detection.explanation import FILLER, Explanation
from pmpc.detection.hits import Hit, Persona, best, finite, make_hits
from pmpc.inference import BertInference
from pmpc.recipes import Recipe
from pmpc.text import normalize

if TYPE_CHECKING:
    from pmpc.matcher import Matcher, Texts

_PROBED = (
    "This model reads whole texts and has no grid of its own. Each number is its logit for "
    "those sentences alone, so they do not add up to the score."
)


class InputCutWarning(UserWarning):
    """The model's limits left out part of the input."""


class Aggregator:
    """A model's own aggregation layer, compiled for the grids of one context."""

    def __init__(self, model: MatchingModel) -> None:
        def aggregate(cells: Tensor, profile_mask: Tensor, utterance_mask: Tensor) -> Tensor:
            layer = model.scorer.aggregation
            inputs = cells[..., 0], profile_mask, utterance_mask
            return ops.concatenate([layer(*inputs)[:, None], layer.utterance_scores(*inputs)], 1)

        self._aggregate = compile_inference(model, aggregate)

    def __call__(
        self, grids: np.ndarray, profile_mask: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """(personas, profiles, utterances) -> the logits, and (personas, utterances) scores."""
        # Compiling fixes the size of the last axis, which must not be the utterances'.
        both = self._aggregate(grids[..., None], profile_mask, np.ones((1, grids.shape[2]), bool))
        return finite(both[:, 0]), both[:, 1:]


def rank(
    matcher: "Matcher", context: Sequence[str], personas: Mapping[int, Persona], k: int
) -> list[Hit]:
    """Scores all of a few personas, given by position, and explains the best. Any model can."""
    positions = sorted(personas)
    scores = matcher.score([context], [personas[position].profiles for position in positions])
    positions = [positions[n] for n in best(scores[0], k)]
    chosen = [personas[position] for position in positions]
    with _cuts_already_reported():
        explanations = explain_each(matcher, context, [persona.profiles for persona in chosen])
    return make_hits(positions, chosen, explanations)


def explain_each(
    matcher: "Matcher", context: Sequence[str], personas: "Texts"
) -> list[Explanation]:
    if not matcher.recipe.has_grid:
        return _probe(matcher, context, personas)
    inference, positions = matcher.inference, np.arange(len(personas))
    sides = matcher.tokenize_pairs([context], personas, positions[None])
    utterances, profiles = map(inference.encode, sides)
    if isinstance(inference, BertInference):
        grids = inference.grids(utterances, profiles, positions[None])[0]
    else:
        pairs = utterances.texts(np.zeros_like(positions)), profiles.texts(positions)
        grids = ops.convert_to_numpy(matcher.model.scorer.grid(*pairs))[: len(personas)]
    return explain_grids(matcher, context, personas, grids, profiles.rows > 0)


def explain_grids(
    matcher: "Matcher",
    context: Sequence[str],
    personas: "Texts",
    grids: np.ndarray,
    profile_mask: np.ndarray,
) -> list[Explanation]:
    """One explanation for each of the (personas, profiles, utterances) grids."""
    scores, parts = matcher.aggregator(grids, profile_mask)
    utterances, method = _as_read(context, grids.shape[2]), _method(matcher.recipe)
    return [
        Explanation(utterances, _as_read(persona, real.sum()), grid[real].T, part, score, method)
        for persona, grid, real, part, score in zip(
            personas, grids, profile_mask, parts, scores.tolist(), strict=True
        )
    ]


def _probe(matcher: "Matcher", context: Sequence[str], personas: "Texts") -> list[Explanation]:
    """For C2P and ESIM: scores each utterance alone, with each profile and with the persona."""
    scores = finite(matcher.score([context], personas)[0]).tolist()
    utterances = _last(context, matcher.recipe.max_utterances)
    kept = [_last(persona, matcher.recipe.max_profiles) for persona in personas]
    probes = [text for profiles in kept for text in (profiles, *zip(profiles))]
    with _cuts_already_reported():
        table = matcher.score(list(zip(utterances)), probes)
    blocks = np.split(table, np.cumsum([len(profiles) + 1 for profiles in kept])[:-1], axis=1)
    return [
        Explanation(utterances, profiles, block[:, 1:], block[:, 0], score, _PROBED)
        for profiles, block, score in zip(kept, blocks, scores, strict=True)
    ]


def _cuts_already_reported() -> warnings.catch_warnings:
    return warnings.catch_warnings(action="ignore", category=InputCutWarning)


def _last(sentences: Sequence[str], limit: int | None) -> Text:
    """The sentences that a tokeniser with this limit keeps, in the user's own wording."""
    spoken = tuple(sentence for sentence in sentences if normalize(sentence))
    return spoken if limit is None else spoken[-limit:]


def _as_read(sentences: Sequence[str], slots: int) -> Text:
    kept = _last(sentences, slots)
    return kept + (FILLER,) * (slots - len(kept))


def _method(recipe: Recipe) -> str:
    if recipe.aggregation == "two_way":
        own, whole = "its best match, averaged with credit for the profiles it matches best", "sum"
    else:
        over_profiles, over_utterances = recipe.aggregation.split("_")
        own = {"max": "its best match", "sum": "the sum of its matches"}[over_profiles]
        whole = {"max": "largest", "sum": "sum"}[over_utterances]
    bias = "" if recipe.bias is None else ", plus a learned bias"
    return f"An utterance scores {own}. The persona scores the {whole} of those{bias}."
