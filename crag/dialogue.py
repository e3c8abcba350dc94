"""Putting it together: plan the turns, over-generate each, and say the best wording."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from crag.alignment import cache_model
from crag.characters import Character, check_topic, load_characters
from crag.grammar import Candidates, Grammar, Wording
from crag.inputs import as_number, located
from crag.library import Library
from crag.mixture import Mixture
from crag.planner import Specification, plan
from crag.text import words


@dataclass(frozen=True)
class RankedWording:
    rank: int  # From 1.
    score: float
    text: str
    sentence_type: str
    shares: dict[str, float]  # By model; they sum to 1.


class Ranking:
    """The wordings of an utterance, best first. Ties keep the order of the grammar."""

    def __init__(self, candidates: Candidates, mixture: Mixture) -> None:
        self.mixture = mixture
        self._candidates = candidates
        self._scores = mixture.scores(candidates.batch)
        # Rounded, so that the last bits of a sum, which vary by machine, never break a tie.
        self._order = np.argsort(-np.log(self._scores).round(10), kind="stable")

    def __len__(self) -> int:
        return len(self._order)

    @property
    def best(self) -> Wording:
        return self._candidates.wordings[self._order[0]]

    def top(self, count: int = 5) -> list[RankedWording]:
        """The best wordings, as in the paper's Tables 2 and 3."""
        return self._describe(range(min(count, len(self))))

    def top_by_type(self, count: int = 5) -> list[RankedWording]:
        """The best wording of each of the best sentence types, as in the paper's Table 1."""
        first_places: dict[str, int] = {}
        for place, index in enumerate(self._order):
            first_places.setdefault(self._candidates.wordings[index].sentence_type, place)
        return self._describe(list(first_places.values())[:count])

    def _describe(self, places: Iterable[int]) -> list[RankedWording]:
        shares = self.mixture.shares(self._candidates.batch)
        described = []
        for place in places:
            index = self._order[place]
            text, sentence_type, _ = self._candidates.wordings[index]
            own = {name: float(values[index]) for name, values in shares.items()}
            described.append(
                RankedWording(place + 1, float(self._scores[index]), text, sentence_type, own)
            )
        return described


class Speaker:
    """A character with a grammar and language models to speak with."""

    def __init__(self, character: Character, grammar: Grammar, library: Library) -> None:
        self._character = character
        self._grammar = grammar
        self._mixture = library.mixture(character)

    def rank(
        self, specification: Specification, heard: str = "", alignment: float | None = None
    ) -> Ranking:
        """Ranks the wordings of a reply to `heard`. `alignment` overrides the character's own."""
        weight = self._character.alignment if alignment is None else _weight(alignment)
        mixture = self._mixture
        if weight and (heard_words := words(heard)):
            cache = cache_model(heard_words, self._grammar.classes, self._grammar.vocabulary)
            mixture = mixture.blend(cache, weight)
        return Ranking(self._grammar.candidates(specification), mixture)


@dataclass(frozen=True)
class Turn:
    speaker: str
    topic: str
    polarity: str
    text: str
    ranking: Ranking

    @property
    def candidates(self) -> int:
        """How many wordings were ranked."""
        return len(self.ranking)


def generate(
    characters: Sequence[Character] | None = None,
    *,
    grammar: Grammar | None = None,
    library: Library | None = None,
    alignment: float | None = None,
) -> list[Turn]:
    """Generates a dialogue, by default Stan and Eddie's. The same input gives the same dialogue.

    `alignment` overrides the cache weight of both characters.
    """
    characters = load_characters() if characters is None else characters
    grammar = grammar or Grammar()
    library = library or Library()

    # Mistakes come to light here, before any model is trained.
    alignment = None if alignment is None else _weight(alignment)
    for character in characters:
        with located(f"{character.name}'s agenda"):
            for topic, _ in character.agenda:
                check_topic(topic, grammar.topics)
    planned = plan(characters)
    for _, specification in planned:
        grammar.candidates(specification)

    speakers = {one.name: Speaker(one, grammar, library) for one in characters}
    turns = []
    text = ""
    for character, specification in planned:
        ranking = speakers[character.name].rank(specification, text, alignment)
        text = ranking.best.text
        turns.append(
            Turn(character.name, specification.topic, specification.polarity, text, ranking)
        )
    return turns


def _weight(alignment: float) -> float:
    return as_number(alignment, "alignment", 0, 1)
