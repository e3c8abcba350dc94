"""Over-generation: every wording that a grammar file allows for an utterance (section 6.3)."""

import graphlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from crag.batch import Batch
from crag.characters import POLARITIES, check_polarity, check_topic
from crag.inputs import DATA_DIR, CragError, as_string, as_strings, as_table, located, read_toml
from crag.planner import RELATIONS, Specification
from crag.text import words

FILM_GRAMMAR = DATA_DIR / "film_grammar.toml"
MAX_WORDINGS = 100_000

_NUMBERS = ("singular", "plural")
_CONDITIONS = (*_NUMBERS, *POLARITIES, *RELATIONS)
_SLOT = re.compile(r"\{([\w-]+)(\??)\}")


class Wording(NamedTuple):
    text: str
    sentence_type: str
    noun: str | None  # None in a canned phrase that does not name the topic.


class Candidates:
    """Wordings of one utterance, ready to be scored."""

    def __init__(self, wordings: Sequence[Wording]) -> None:
        self.wordings = wordings
        self.batch = Batch([words(wording.text) for wording in wordings])


class _Alternative(NamedTuple):
    template: str
    conditions: frozenset[str] = frozenset()


_Rules = Mapping[str, list[_Alternative]]


class Grammar:
    """A grammar and lexicon read from a TOML file; film_grammar.toml explains the notation.

    Attributes:
        topics: The names of the topics that it can talk about.
        vocabulary: Every word that it can produce.
        classes: The class of each word that has one, for the cache model.
    """

    def __init__(self, path: str | Path = FILM_GRAMMAR) -> None:
        self._path = path
        self._candidates: dict[Specification, Candidates] = {}
        document = read_toml(Path(path))
        with located(path):
            document = as_table(document, ["sentence_types", "rules", "classes", "topics"])
            self._types = _read_rules(document.get("sentence_types", {}), "sentence_types")
            common = _read_rules(document.get("rules", {}), "rules")
            common.setdefault("utterance", [_Alternative("{sentence}")])
            # Any type of sentence, until _wordings narrows it to one at a time.
            common["sentence"] = [one for rule in self._types.values() for one in rule]
            self._rules = {
                as_string(topic, "a topic"): _merge(common, _read_rules(table, f"topics.{topic}"))
                for topic, table in as_table(document.get("topics", {})).items()
            }
            if not self._types or not self._rules:
                raise CragError("a grammar needs [sentence_types] and at least one [topics.NAME]")
            self.topics = list(self._rules)
            every_rule = _merge(*self._rules.values())
            classes = _read_rules(document.get("classes", {}), "classes")
            _check_references(every_rule, classes)
        self.vocabulary = sorted(_words_under(every_rule["utterance"], every_rule))
        self.classes = {
            word: name
            for name, members in classes.items()
            for word in sorted(_words_under(members, every_rule))
        }

    def candidates(self, specification: Specification) -> Candidates:
        """Returns the distinct wordings of an utterance, in the order of the grammar file."""
        if specification not in self._candidates:
            check_topic(specification.topic, self.topics)
            check_polarity(specification.polarity)
            if specification.relation not in RELATIONS:
                raise CragError(f"relation must be in {RELATIONS}, got {specification.relation!r}")
            with located(f"{self._path}: {specification.polarity} {specification.topic}"):
                self._candidates[specification] = Candidates(self._wordings(specification))
        return self._candidates[specification]

    def _wordings(self, specification: Specification) -> list[Wording]:
        rules = self._rules[specification.topic]
        situation = {specification.polarity, specification.relation}
        # The noun is fixed first, so that everything else can agree with its number.
        nouns = [
            (noun, situation | {number})
            for number in _NUMBERS
            for noun in _Expander(rules, situation | {number}).rule("noun")
        ]
        wordings: dict[str, Wording] = {}
        for (sentence_type, sentence), (noun, facts) in product(self._types.items(), nouns):
            fixed = {**rules, "sentence": sentence, "noun": [_Alternative(noun)]}
            names_noun = re.compile(rf"\b{re.escape(noun)}\b").search
            for phrase in _Expander(fixed, facts).rule("utterance"):
                if text := _tidy(phrase):
                    named = noun if names_noun(phrase) else None
                    wordings.setdefault(text, Wording(text, sentence_type, named))
            _check_size(len(wordings))
        if not wordings:
            raise CragError("the grammar has no wording for this; does the topic have a noun?")
        return list(wordings.values())


class _Expander:
    """Writes out rules, keeping the alternatives whose conditions are all among the facts."""

    def __init__(self, rules: _Rules, facts: set[str]) -> None:
        self._rules = rules
        self._facts = facts
        self._phrases: dict[str, list[str]] = {}

    def rule(self, name: str) -> list[str]:
        if name not in self._phrases:
            phrases: list[str] = []
            for template, conditions in self._rules.get(name, []):
                if conditions <= self._facts:
                    choices = self._choices(template)
                    _check_size(len(phrases) + math.prod(map(len, choices)))
                    phrases += map("".join, product(*choices))
            self._phrases[name] = phrases
        return self._phrases[name]

    def _choices(self, template: str) -> list[list[str]]:
        first, *rest = _SLOT.split(template)
        choices = [[first]]
        for name, optional, literal in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            choices += [["", *self.rule(name)] if optional else self.rule(name), [literal]]
        return choices


def _tidy(phrase: str) -> str:
    """Closes the gaps that omitted slots leave, and capitalises."""
    text = " ".join(phrase.split()).replace(" ,", ",").replace(" .", ".")
    return text[:1].upper() + text[1:]


def _check_size(count: int) -> None:
    if count > MAX_WORDINGS:
        raise CragError(f"more than {MAX_WORDINGS:,} wordings, the limit for one utterance")


def _read_rules(section: Any, place: str) -> dict[str, list[_Alternative]]:
    rules = {}
    with located(place):
        for name, value in as_table(section).items():
            with located(as_string(name, "a name")):
                rules[name] = _read_alternatives(value, frozenset())
    return rules


def _read_alternatives(value: Any, conditions: frozenset[str]) -> list[_Alternative]:
    if isinstance(value, dict):
        return [
            alternative
            for condition, inner in as_table(value, _CONDITIONS).items()
            for alternative in _read_alternatives(inner, conditions | {condition})
        ]
    alternatives = []
    for template in as_strings(value, "an alternative"):
        if set("{}") & set(_SLOT.sub("", template)):
            raise CragError(f"a slot is written {{rule}} or {{rule?}}, got {template!r}")
        alternatives.append(_Alternative(_SLOT.sub(lambda m: m[0].lower(), template), conditions))
    return alternatives


def _merge(*rule_sets: _Rules) -> dict[str, list[_Alternative]]:
    merged: dict[str, dict[_Alternative, None]] = {}
    for rules in rule_sets:
        for name, alternatives in rules.items():
            merged.setdefault(name, {}).update(dict.fromkeys(alternatives))
    return {name: list(alternatives) for name, alternatives in merged.items()}


def _slots(alternatives: Iterable[_Alternative]) -> set[str]:
    return {name for template, _ in alternatives for name, _ in _SLOT.findall(template)}


def _check_references(rules: _Rules, classes: _Rules) -> None:
    uses = {name: sorted(_slots(alternatives)) for name, alternatives in rules.items()}
    used = set[str]().union(*uses.values(), *map(_slots, classes.values()))
    if undefined := used - rules.keys():
        raise CragError(f"{{{min(undefined)}}} is used but never defined")
    # A misspelt rule in a topic would otherwise be ignored without a word.
    if unused := rules.keys() - used - {"utterance", "noun"}:
        raise CragError(f"{{{min(unused)}}} is defined but never used")
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        raise CragError(f"a rule contains itself: {' in '.join(error.args[1])}") from None


def _words_under(alternatives: list[_Alternative], rules: _Rules) -> set[str]:
    """Returns the words of these alternatives and of every rule that they reach."""
    reached = list(alternatives)
    seen: set[str] = set()
    while new := _slots(reached) - seen:
        seen |= new
        reached += [alternative for name in new for alternative in rules[name]]
    return {word for template, _ in reached for word in words(_SLOT.sub(" ", template))}
