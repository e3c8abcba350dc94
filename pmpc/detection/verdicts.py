"""Whether one sentence states a profile or denies it, and how likely that is."""

import math
from typing import Literal, NamedTuple

import numpy as np

from pmpc.data.text import SENTENCE_BREAK
from pmpc.detection import clauses
from pmpc.detection.judge import Finding

type Verdict = Literal["stated", "denied"]

_LEAST_CHANCE = 1e-4
# Of a logistic regression, which benchmarks/fit_facts.py fits.
WEIGHTS = {
    "constant": -0.35,
    "cell": 1.03,
    "entailed": 1.14,
    "contradicted": -0.26,
    "other_number": -1.4,
    "several_sentences": -5.3,
    "gap": -2.7,
}


class Match(NamedTuple):
    """Both texts are in Persona-Chat's form."""

    said: str
    profile: str
    cell: float
    gap: float  # How much better the same clause matches its best profile.


def verdict(match: Match, finding: Finding) -> tuple[Verdict, float]:
    entailed, contradicted, opposed, _ = finding
    if opposed and contradicted > 0.5:
        # Two sentences on different subjects often count as contradicting each other.
        return "denied", float(contradicted * np.interp(match.cell, (0.4, 1.0), (0, 1)))
    if contradicted > 0.5 or (opposed and entailed < 0.5):
        return "stated", 0
    found = features(match, finding)
    return "stated", 1 / (1 + math.exp(-sum(WEIGHTS[name] * found[name] for name in WEIGHTS)))


def features(match: Match, finding: Finding) -> dict[str, float]:
    """People seldom say a thing in so many words, so a close match counts though not entailed."""
    entailed, contradicted = finding.entailed, finding.contradicted
    neutral = max(1 - entailed - contradicted, _LEAST_CHANCE)
    return {
        "constant": 1,
        "cell": math.log(match.cell),
        "entailed": entailed,
        "contradicted": math.log(max(contradicted, _LEAST_CHANCE) / neutral),
        "other_number": clauses.numbers_differ(match.said, match.profile),
        "several_sentences": bool(SENTENCE_BREAK.search(match.profile)) * (1 - entailed),
        "gap": match.gap * (1 - entailed),
    }
