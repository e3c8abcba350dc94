"""Who speaks when, about what, and how that relates to the turn before (section 6.2)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from crag.characters import Character, Opinion
from crag.inputs import CragError

# The grammar chooses its connectives by these.
RELATIONS = ("opening", "agreeing", "disagreeing", "adding", "contrasting")

_SELF_CENTRED_BELOW = 46
_UTTERANCES_PER_TOPIC = 2


@dataclass(frozen=True)
class Specification:
    """What an utterance has to say, before it has any words."""

    topic: str
    polarity: str
    relation: str = "opening"


def plan(characters: Sequence[Character]) -> list[tuple[Character, Specification]]:
    """Plans a whole dialogue. At equal Extraversion, the character listed first begins.

    A speaker who stays on the partner's topic gives the opinion on their own agenda and crosses
    it off, or agrees if they have none.
    """
    if len(characters) != 2:
        raise CragError(f"a dialogue needs two characters, got {len(characters)}")
    if characters[0].name == characters[1].name:
        raise CragError(f"both characters are called {characters[0].name!r}")
    speaker, listener = sorted(characters, key=lambda one: -one.scores["extraversion"])
    agendas = {character.name: dict(character.agenda) for character in characters}
    utterances = Counter[str]()
    previous: Opinion | None = None
    turns = []
    while agenda := agendas[speaker.name]:
        if previous is None or _moves_on(speaker, utterances[previous.topic]):
            topic = next(iter(agenda))
            opinion = Opinion(topic, agenda.pop(topic))
        else:
            opinion = Opinion(previous.topic, agenda.pop(previous.topic, previous.polarity))
        turns.append((speaker, Specification(*opinion, _relation(previous, opinion))))
        utterances[opinion.topic] += 1
        speaker, listener, previous = listener, speaker, opinion
    return turns


def _moves_on(speaker: Character, utterances_on_topic: int) -> bool:
    """Equation 5."""
    return (
        speaker.scores["agreeableness"] < _SELF_CENTRED_BELOW
        or speaker.scores["conscientiousness"] < _SELF_CENTRED_BELOW
        or utterances_on_topic >= _UTTERANCES_PER_TOPIC
    )


def _relation(previous: Opinion | None, opinion: Opinion) -> str:
    if previous is None:
        return "opening"
    same_polarity = previous.polarity == opinion.polarity
    if previous.topic == opinion.topic:
        return "agreeing" if same_polarity else "disagreeing"
    return "adding" if same_polarity else "contrasting"
