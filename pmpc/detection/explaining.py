"""Gets an explanation's numbers out of each kind of model."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from keras import ops

from pmpc.data.examples import Text
from pmpc.detection.explanation import FILLER, Explanation
from pmpc.errors import UserError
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


def explain_each(
    matcher: "Matcher", context: Sequence[str], personas: "Texts"
) -> list[Explanation]:
    if not matcher.recipe.has_grid:
        return _probe(matcher, context, personas)
    inference = matcher.inference
    positions = np.arange(len(personas))
    sides = matcher.tokenize_pairs([context], personas, positions[None])
    utterances, profiles = map(inference.encode, sides)
    if isinstance(inference, BertInference):
        grids = list(inference.grids(utterances, profiles, positions[None])[0])
    else:
        said, scorer = utterances.texts(slice(1)), matcher.model.scorer
        grids = [
            ops.convert_to_numpy(scorer.grid(said, profiles.texts(n)))[0]
            for n in positions[:, None]
        ]
    counts = np.count_nonzero(profiles.rows, axis=1)
    grids = [
        grid[:count, : utterances.rows.size] for grid, count in zip(grids, counts, strict=True)
    ]
    return explain_grids(matcher, context, personas, grids)


def explain_grids(
    matcher: "Matcher", context: Sequence[str], personas: "Texts", grids: Sequence[np.ndarray]
) -> list[Explanation]:
    """Passes each persona's (profiles, utterances) grid through the model's own aggregation."""
    counts = np.array([len(grid) for grid in grids])
    profile_mask = np.arange(counts.max()) < counts[:, None]
    padded = np.zeros((*profile_mask.shape, grids[0].shape[1]), "float32")
    padded[profile_mask] = np.concatenate(grids)
    inputs = [
        ops.convert_to_tensor(array)
        for array in (padded, profile_mask, np.ones((1, padded.shape[2]), bool))
    ]
    aggregation = matcher.model.scorer.aggregation
    scores = finite(ops.convert_to_numpy(aggregation(*inputs)))
    parts = ops.convert_to_numpy(aggregation.utterance_scores(*inputs))

    utterances, method = _as_read(context, padded.shape[2]), _method(matcher.recipe)
    return [
        Explanation(utterances, _as_read(persona, len(grid)), grid.T, part, float(score), method)
        for persona, grid, part, score in zip(personas, grids, parts, scores, strict=True)
    ]


def finite(scores: np.ndarray) -> np.ndarray:
    if not np.isfinite(scores).all():
        raise UserError("The model's scores are not finite, so nothing can be ranked.")
    return scores


def _probe(matcher: "Matcher", context: Sequence[str], personas: "Texts") -> list[Explanation]:
    """For C2P and ESIM: scores each utterance alone, with each profile and with the persona."""
    scores = finite(matcher.score([context], personas)[0])
    recipe = matcher.recipe
    utterances = _spoken(context)[-(recipe.max_utterances or 0) :]
    kept = [_spoken(persona)[-(recipe.max_profiles or 0) :] for persona in personas]
    probes = [text for profiles in kept for text in (profiles, *zip(profiles))]
    with warnings.catch_warnings(action="ignore", category=InputCutWarning):  # Said above.
        table = matcher.score(list(zip(utterances)), probes)
    blocks = np.split(table, np.cumsum([len(profiles) + 1 for profiles in kept])[:-1], axis=1)
    return [
        Explanation(utterances, profiles, block[:, 1:], block[:, 0], float(score), _PROBED)
        for profiles, block, score in zip(kept, blocks, scores, strict=True)
    ]


def _spoken(sentences: Sequence[str]) -> Text:
    return tuple(sentence for sentence in sentences if normalize(sentence))


def _as_read(sentences: Sequence[str], slots: int) -> Text:
    """The user's own wording of what the tokeniser put in so many slots."""
    kept = _spoken(sentences)[-slots:]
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
