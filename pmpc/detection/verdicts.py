"""Whether one sentence states a profile or denies it, and how likely that is."""

import math
from typing import Literal, NamedTuple

import numpy as np

from pmpc.data.text import SENTENCE_BREAK
from pmpc.detection import clauses

type Verdict = Literal["stated", "denied"]

_LEAST_CHANCE = 1e-4


class Match(NamedTuple):
    """Both texts are in Persona-Chat's form."""

    said: str
    profile: str
    cell: float
    gap: float  # How much better the same clause matches its best profile.


def verdict(match: Match, entailed: float, contradicted: float) -> tuple[Verdict, float]:
    opposed = clauses.says_no(match.said) != clauses.says_no(match.profile)
    if opposed and contradicted > 0.5:
        # Two sentences on different subjects often count as contradicting each other.
        return "denied", float(contradicted * np.interp(match.cell, (0.4, 1.0), (0, 1)))
    if contradicted > 0.5 or (opposed and entailed < 0.5):
        return "stated", 0
    return "stated", 1 / (1 + math.exp(-_log_odds(match, entailed, contradicted)))


def _log_odds(match: Match, entailed: float, contradicted: float) -> float:
    """People seldom say a thing in so many words, so a close match counts though not entailed.

    The weights are a logistic regression's. docs/trust.md says on what it was fitted.
    """
    neutral = max(1 - entailed - contradicted, _LEAST_CHANCE)
    several_sentences = bool(SENTENCE_BREAK.search(match.profile))
    return (
        -0.35
        + 1.03 * math.log(match.cell)
        + 1.14 * entailed
        - 0.26 * math.log(max(contradicted, _LEAST_CHANCE) / neutral)
        - 1.4 * clauses.numbers_differ(match.said, match.profile)
        - 5.3 * several_sentences * (1 - entailed)
        - 2.7 * match.gap * (1 - entailed)
    )
