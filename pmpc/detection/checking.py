"""Checks a search's evidence: who each match is about, and whether it says yes or no.

Vectors see that "I am not married" and "I am married" share a subject, and little more.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmpc.detection import clauses
from pmpc.detection.explaining import Grids
from pmpc.detection.judge import Finding, examine
from pmpc.detection.negation import Pair, says_no
from pmpc.detection.search import Search
from pmpc.scoring.metrics import best

MOST_PAIRS = 48  # That the entailment model sees in one search.
_HITS_A_ROUND, _PAIRS_A_ROUND = 5, 16
_SHORTLIST, _LEAST_SHORTLIST, _MOST_CELLS = 50, 5, 1 << 23
# Cells, and what entailment adds to them or contradiction takes away. Weak ones need it most.
_BONUS = (1.0, 1.4), (0.6, 0.2)
_LEAST_DENIAL = 0.7  # The head gives a sentence with "not" in it lower cells.
# The model is quick to see a contradiction between two subjects. So a denial must be sure, and
# either share a word with the profile or have a strong cell.
_SURE, _STRONG = 0.9, 1.4
_PENALTY = 0.2  # A denial takes off this share of what the match would have added.
_CLOSE = 1.2, 1.7  # From the first of these cells to the second, a contradiction comes to count.
_OPPOSED = 0.6  # How much of a contradiction it is if just one of the two says no.
_LEAST_WORDS = 3  # In a clause that may match by itself.
_CORROBORATION = 5  # A hint may be this many times the support for another profile.


class _Matches(NamedTuple):
    """Some personas against the context, before any verdict. Arrays are laid out as `Grids`."""

    profiles: list[Sequence[str]]
    weights: np.ndarray
    cells: np.ndarray  # Of the part of each utterance that bears on the profile.
    whole: np.ndarray  # Of all of it.
    opposed: np.ndarray  # Whether just one of the two says no, in any clause.


class Checked:
    """One context's scores over an index, with the evidence of its best hits checked."""

    def __init__(self, search: Search, said: Sequence[str]) -> None:
        matcher = self._matcher = search.matcher
        self._search, score = search, search.roster.scores
        self._statements = list(map(functools.cache(clauses.statement), said))
        own, told = zip(*self._statements, strict=True)
        apart = [(n, clause) for n, text in enumerate(own) for clause in _clauses_apart(text)]
        self._clause_owners = [n for n, _ in apart]
        self._vectors = matcher.vectors([*said, *own, *told, *(clause for _, clause in apart)])
        self._cuts = len(said) * np.arange(1, 4)
        self.queries, own_queries, told_queries, _ = np.split(self._vectors, self._cuts)
        self.weights = matcher.runtime.weights(self.queries)
        self._says_no = [np.array(list(map(says_no, texts))) for texts in (told, own)]
        self._verdicts: dict[Pair, Finding] = {}

        self.scores = score(own_queries, self.weights)
        size = max(min(_MOST_CELLS // (5 * len(said)), _SHORTLIST), _LEAST_SHORTLIST)
        shortlist = best(self.scores, size)
        if len(self.scores) > size and own != told:
            shortlist = np.union1d(shortlist, best(score(told_queries, self.weights), size))
        matches, self._distrusted = self._match(shortlist), np.zeros(len(said), bool)
        grids = self._check(matches)
        # An utterance that denied one profile may be denying others that there was no time for.
        if len(self.scores) > len(shortlist) or len(self._verdicts) == MOST_PAIRS:
            self._distrusted = grids.denied.any(axis=(0, 1))
        if self._distrusted.any():
            grids = self._assess(matches)[0]
            if len(self.scores) > len(shortlist):
                self.scores = score(own_queries * ~self._distrusted[:, None], self.weights)
        self.scores[shortlist] = grids.totals(matcher)

    def grids(self, positions: np.ndarray) -> Grids:
        return self._assess(self._match(positions))[0]

    def _match(self, positions: np.ndarray) -> _Matches:
        store, read = self._search.store, self._matcher.tokenizer.read
        rows, real = store.slots(positions)
        products = self._search.roster.grids(self._vectors, rows) * real[..., None]
        whole, own, told, apart = np.split(products, self._cuts, axis=2)
        texts: list[Sequence[str]] = [
            read(store.persona(n).profiles, "persona")[1] for n in positions
        ]
        of_others, negative = np.zeros((2, *real.shape, 1), bool)
        of_others[real] = [[clauses.names_someone(profile)] for text in texts for profile in text]
        negative[real] = [[says_no(profile)] for text in texts for profile in text]
        cells = np.where(of_others, told, own)
        # The best of several weak cells is only luck, so a clause counts if it is a match.
        apart = np.where(apart > self._matcher.match_floor, apart, -np.inf)
        np.maximum.at(cells.T, self._clause_owners, apart.T)
        opposed = negative != np.where(of_others, *self._says_no)
        weights = self._search.roster.weights[rows] * real
        return _Matches(texts, weights, cells, whole, opposed)

    def _check(self, matches: _Matches) -> Grids:
        """Asks for verdicts, until the best hits need no more or the allowance is spent."""
        while True:
            grids, unchecked = self._assess(matches)
            if not (pairs := self._next_pairs(matches, grids, unchecked)):
                return grids
            self._verdicts.update(zip(pairs, examine(self._matcher, pairs), strict=True))

    def _next_pairs(self, matches: _Matches, grids: Grids, unchecked: np.ndarray) -> list[Pair]:
        """Of the best hits as things stand, the strongest matches that count and are unchecked."""
        leaders = best(grids.totals(self._matcher), _HITS_A_ROUND)
        cells = grids.cells[leaders]
        counts = (cells == cells.max(1, keepdims=True)) | (cells == cells.max(2, keepdims=True))
        places = np.argwhere(counts & unchecked[leaders])
        strongest = np.argsort(-cells[*places.T], kind="stable")
        room = min(MOST_PAIRS - len(self._verdicts), _PAIRS_A_ROUND)
        pairs = (self._pair(u, matches.profiles[leaders[n]][p]) for n, p, u in places[strongest])
        return list(dict.fromkeys(pairs))[:room]

    def _pair(self, utterance: int, profile: str) -> Pair:
        return self._statements[utterance].bearing_on(profile), profile

    def _assess(self, matches: _Matches) -> tuple[Grids, np.ndarray]:
        """The grids under the verdicts so far, and a mask of the matches that still need one."""
        texts, weights, cells, whole, opposed = matches
        floor = self._matcher.match_floor
        entailed, contradicted = np.zeros((2, *cells.shape), "float32")
        opposed, shared = opposed.copy(), np.zeros(cells.shape, bool)
        # Checked are matches, possible denials, and the best cell of a persona that has neither.
        close = cells > np.where(opposed, _LEAST_DENIAL, floor)
        unchecked = close | (cells == cells.max(axis=(1, 2), keepdims=True)) & (cells != 0)
        judged = {profile for _, profile in self._verdicts}
        for n, p in np.argwhere(unchecked.any(axis=2)):
            for u in np.flatnonzero(unchecked[n, p]) if texts[n][p] in judged else ():
                if (pair := self._pair(int(u), texts[n][p])) in self._verdicts:
                    at = n, p, u
                    entailed[at], contradicted[at], opposed[at], shared[at] = self._verdicts[pair]
                    unchecked[at] = False

        against = close & opposed & (contradicted > 0.5)
        denied = against & (shared | (cells > _STRONG)) & (contradicted > _SURE)
        # A "not" that the model passes over is often a stray, so it harms only a lone match.
        matched = (cells > floor).any(axis=2, keepdims=True)
        suspect = opposed & ~unchecked & (matched.sum(axis=1, keepdims=True) == matched)
        doubt = np.maximum(contradicted, _OPPOSED * suspect * (1 - entailed))
        kept = (1 - doubt * np.interp(cells, _CLOSE, (0, 1))) * ~(unchecked & self._distrusted)
        trusted = (cells + np.interp(cells, *_BONUS) * (entailed - contradicted)) * kept * ~against
        hinted = np.maximum(trusted, np.minimum(whole, _hints(trusted, floor)))
        shown = np.where(denied, -_PENALTY * cells, hinted).astype("float32")
        return Grids(shown, weights, self.weights[None], denied), unchecked


def _clauses_apart(own: str) -> list[str]:
    """One vector blurs "I'm a nurse and I have two dogs", so each clause may match by itself."""
    parts = [] if says_no(own) else clauses.parts(own)
    return [part for part in parts if part != own and len(part.split()) >= _LEAST_WORDS]


def _hints(trusted: np.ndarray, floor: float) -> np.ndarray:
    """The most that a cell keeps if it fails the check, for each persona and profile.

    People ask about their own subjects. That is a hint, though never a match, once something
    else about the persona is borne out.
    """
    support = trusted.max(axis=2).clip(0)
    others = support.sum(axis=1, keepdims=True) - support
    return np.minimum(_CORROBORATION * others, floor)[..., None]
