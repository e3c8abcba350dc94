"""Whether the High and Low models of a trait prefer the text of held-out speakers of that level."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from crag.batch import Batch, Floats, Ints
from crag.characters import TRAITS, level
from crag.corpora import ScoredSpeaker
from crag.mixture import Mixture
from crag.ngrams import NgramModel

FOLDS = 5
_RESAMPLES = 1000
_MIN_SPEAKERS = 2 * FOLDS  # Of each level.


@dataclass(frozen=True)
class TraitSignal:
    trait: str
    high_speakers: int
    low_speakers: int
    high_right: float  # The share of High speakers whose text the High model scores higher.
    low_right: float
    auc: float  # How often a High speaker leans further to the High model than a Low one does.
    auc_interval: tuple[float, float]  # 95%, by bootstrap.


def measure_traits(corpora: Sequence[Sequence[ScoredSpeaker]], seed: int = 0) -> list[TraitSignal]:
    """Cross-validates over speakers, leaving out traits with too few High or Low ones.

    Three things could pass for personality, and are ruled out. The amount of text: both models
    train on as many speakers from each corpus, with one vocabulary. The corpus's subject: speakers
    are compared only within a corpus. One person under several ids: speakers with the same five
    scores are held out, and resampled, together.
    """
    rng = np.random.default_rng(seed)
    speakers = list(chain.from_iterable(corpora))
    if not speakers:
        return []
    corpus = np.repeat(np.arange(len(corpora)), [len(one) for one in corpora])
    scores = np.array([[speaker.scores[trait] for trait in TRAITS] for speaker in speakers])
    person = np.unique(scores, axis=0, return_inverse=True)[1].ravel()
    fold = rng.permutation(person.max() + 1)[person] % FOLDS

    results = []
    for trait in TRAITS:
        levels = np.array([level(speaker.scores[trait]) for speaker in speakers])
        lean = np.full(len(speakers), np.nan)
        for held_out in range(FOLDS):
            training = _matched(np.where(fold == held_out, "", levels), corpus, rng)
            tested = np.flatnonzero((fold == held_out) & (levels != "medium"))
            if training["high"] and len(tested):
                lean[tested] = _lean(speakers, training, tested)
        high, low = (np.flatnonzero((levels == one) & ~np.isnan(lean)) for one in ("high", "low"))
        # Only speakers of one corpus who were scored by the same two models are compared.
        group = corpus * FOLDS + fold
        comparable = group[high, np.newaxis] == group[low]  # (High speakers, Low speakers)
        if min(len(high), len(low)) < _MIN_SPEAKERS or not comparable.any():
            continue
        wins = comparable * (np.sign(lean[high, np.newaxis] - lean[low]) + 1) / 2
        # The Bayesian bootstrap: a random weight for each person, never exactly zero.
        weights = rng.exponential(size=(_RESAMPLES, person.max() + 1))
        high_weights, low_weights = weights[:, person[high]], weights[:, person[low]]
        won, compared = (((high_weights @ one) * low_weights).sum(1) for one in (wins, comparable))
        lower, upper = np.quantile(won / compared, [0.025, 0.975])
        results.append(
            TraitSignal(
                trait,
                high_speakers=len(high),
                low_speakers=len(low),
                high_right=float(np.mean(lean[high] > 0)),
                low_right=float(np.mean(lean[low] < 0)),
                auc=float(wins.sum() / comparable.sum()),
                auc_interval=(float(lower), float(upper)),
            )
        )
    return results


def _matched(levels: np.ndarray, corpus: Ints, rng: np.random.Generator) -> dict[str, list[int]]:
    """Draws as many High as Low speakers from each corpus."""
    drawn: dict[str, list[int]] = {"high": [], "low": []}
    for one in np.unique(corpus):
        pools = {name: np.flatnonzero((levels == name) & (corpus == one)) for name in drawn}
        size = min(map(len, pools.values()))
        for name, pool in pools.items():
            drawn[name] += rng.permutation(pool)[:size].tolist()
    return drawn


def _lean(
    speakers: Sequence[ScoredSpeaker], training: dict[str, list[int]], tested: Ints
) -> Floats:
    """Returns each tested speaker's log probability per word, the High model's less the Low's."""
    texts = {
        name: [sentence for index in indices for sentence in speakers[index].sentences]
        for name, indices in training.items()
    }
    vocabulary = dict.fromkeys(chain(*texts["high"], *texts["low"]))
    batch = Batch([sentence for index in tested for sentence in speakers[index].sentences])
    high, low = (
        Mixture.uniform({name: NgramModel.train(texts[name], vocabulary=vocabulary)}).scores(batch)
        for name in ("high", "low")
    )
    owner = np.repeat(np.arange(len(tested)), [len(speakers[index].sentences) for index in tested])
    total = np.bincount(owner, np.log(high / low) * batch.lengths)
    return total / np.bincount(owner, batch.lengths)
