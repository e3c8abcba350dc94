"""The profiles that a speaker stated or denied."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pmpc.data.parts import slices
from pmpc.detection import clauses
from pmpc.detection.judge import examine
from pmpc.detection.text_scorer import TextScorer
from pmpc.detection.vectors import Vectors
from pmpc.detection.verdicts import Match, Verdict, verdict
from pmpc.errors import UserError
from pmpc.runtimes.roster import SENTENCES_A_PART

MOST_PAIRS = 500  # That the entailment model sees.
_SENTENCES_A_PROFILE = 3
_LEAST_CELL, _WEAK_CELLS_A_CLAUSE = 0.3, 5  # Under the floor of a match, only a few are checked.
_CELLS_A_BLOCK = 1 << 22
_SURE = 0.75


class Fact(NamedTuple):
    profile: str
    utterance: str  # The sentence that shows it.
    verdict: Verdict
    probability: float


def check_can_find_facts(matcher: TextScorer) -> None:
    if not matcher.checks_evidence:
        raise UserError("Finding facts needs the matcher small or base, which read English.")


def find_facts(
    matcher: TextScorer, context: Sequence[str], keys: Vectors, profile: Callable[[int], str]
) -> list[Fact]:
    """In the order spoken. `keys` are the profiles' vectors, and `profile` gives a row's text."""
    check_can_find_facts(matcher)
    typed, said = matcher.tokenizer.read(context, "context")
    if not len(keys):
        return []
    statements = list(map(clauses.statement, said))
    # Each clause is looked up apart as well, since one vector blurs several facts.
    owners = {
        text: position
        for position, (own, told) in enumerate(statements)
        for text in (own, told, *clauses.parts(told))
    }
    cells, rows, columns = _closest(matcher, matcher.vectors(list(owners)), keys)
    if len(cells) > MOST_PAIRS:
        matcher.warn(f"checked only the best {MOST_PAIRS:,} of {len(cells):,} possible facts")

    clause_list, tops = list(owners.items()), np.zeros(len(owners))
    np.maximum.at(tops, columns, cells)
    matches: dict[tuple[int, str], Match] = {}
    for cell, row, column in zip(cells[:MOST_PAIRS], rows, columns, strict=False):
        (clause, position), text = clause_list[column], profile(row)
        claim = matcher.tokenizer.prepare(text)
        if clause in (premise := statements[position].bearing_on(claim)):
            known = matches.get((position, text), Match(premise, claim, 0, np.inf))
            gap = min(known.gap, tops[column] - cell)
            matches[position, text] = known._replace(cell=max(known.cell, cell), gap=gap)
    if not matches:
        return []

    found: dict[str, tuple[int, Fact]] = {}
    judged = examine(matcher, [(match.said, match.profile) for match in matches.values()])
    for (position, text), finding in sorted(zip(matches, judged, strict=True)):
        fact = Fact(text, typed[position], *verdict(matches[position, text], finding))
        if fact.probability > (_to_replace(found[text][1], fact) if text in found else 0.5):
            found[text] = position, fact
    return [fact for _, fact in sorted(found.values(), key=lambda x: (x[0], -x[1].probability))]


def _to_replace(earlier: Fact, later: Fact) -> float:
    """People change their minds and correct themselves, so a later word that is sure stands."""
    return min(earlier.probability, 1 if later.verdict == earlier.verdict else _SURE)


def _closest(matcher: TextScorer, queries: np.ndarray, keys: Vectors) -> tuple[np.ndarray, ...]:
    """The cells worth checking, with their rows and columns. Every column's best comes first."""

    def strongest(part: slice) -> tuple[np.ndarray, ...]:
        table = matcher.runtime.meet(keys[part], queries)
        least = np.array(_LEAST_CELL)
        if len(queries) > _SENTENCES_A_PROFILE:
            kept = np.partition(table, -_SENTENCES_A_PROFILE)[:, -_SENTENCES_A_PROFILE, None]
            least = np.maximum(least, kept)
        rows, columns = np.nonzero(table >= least)
        return table[rows, columns], part.start + rows, columns

    parts = slices(len(keys), min(max(_CELLS_A_BLOCK // len(queries), 1), SENTENCES_A_PART))
    found = matcher.runtime.map(strongest, parts)
    cells, rows, columns = map(np.concatenate, zip(*found, strict=True))
    by_column = np.lexsort((-cells, columns))
    ranks = np.arange(len(cells)) - np.searchsorted(columns[by_column], columns[by_column])
    worthy = (cells[by_column] > matcher.match_floor) | (ranks < _WEAK_CELLS_A_CLAUSE)
    order = by_column[worthy][np.lexsort((-cells[by_column][worthy], ranks[worthy]))]
    return cells[order], rows[order], columns[order]
