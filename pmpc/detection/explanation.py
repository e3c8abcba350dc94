"""Why a persona got its score: which utterance matched which profile, and by how much."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pmpc.data.examples import Text

# Stands for the filler text that the released U2P-BERT reads in place of a missing sentence.
FILLER = "(filler)"
# Cosines are seldom negative, so small talk is told apart by how far it trails the best match.
_WEAK_SHARE = 1 / 3


class Evidence(NamedTuple):
    """What one utterance says for one persona."""

    utterance: str
    profile: str | None  # The profile that it matches best, or None if it said nothing.
    match: float  # Its largest value in the grid.
    score: float  # Its entry in `Explanation.utterance_scores`.


@dataclass(frozen=True, eq=False)
class Explanation:
    """One context against one persona. The sentences are those that the model read."""

    utterances: Text
    profiles: Text
    grid: np.ndarray  # (utterances, profiles)
    utterance_scores: np.ndarray  # (utterances,)
    score: float
    method: str  # In words, how these numbers bear on `score`.

    @property
    def matched(self) -> np.ndarray:
        """A mask over `grid`: each utterance's best profile, unless it said nothing."""
        real = np.outer(
            [utterance != FILLER for utterance in self.utterances],
            [profile != FILLER for profile in self.profiles],
        )
        best = np.arange(len(self.profiles)) == self.grid.argmax(axis=1)[:, None]
        return best & real & (self.grid > _WEAK_SHARE * self.grid[real].max(initial=0))

    @property
    def evidence(self) -> list[Evidence]:
        """One entry for each utterance, in the order spoken."""
        rows = zip(self.utterances, self.grid, self.matched, self.utterance_scores, strict=True)
        return [
            Evidence(
                utterance,
                self.profiles[cells.argmax()] if matched.any() else None,
                float(cells.max()),
                float(score),
            )
            for utterance, cells, matched, score in rows
            if utterance != FILLER
        ]
