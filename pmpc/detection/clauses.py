"""Whom each part of an English sentence is about. It reads text in Persona-Chat's form.

An entailment model alone takes "Do you surf?" and "My brother surfs" for "I surf", so those parts
are cut before it sees them.
"""

import itertools
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


def any_of(words: str) -> str:
    return f"(?:{'|'.join(words.split())})\\b"


_PERSON = any_of("""
    (?:step|grand|god)?(?:mother|father|mom|mum|dad|parent|son|daughter|kid|sister|brother)s?
    (?:step|grand)?child(?:ren)? mama momma mommy papa daddy grandma grandpa granny nana folks
    wife husband hubby spouse partner fianc[eé]e? (?:boy|girl)?friends? bf gf ex bro sis siblings?
    aunts? auntie uncles? cousins? nieces? nephews? twins? bab(?:y|ies) oldest eldest youngest
    budd(?:y|ies) pals? bestie (?:room|flat|house|class|team|work)?mates? roomie neighbou?rs?
    boss manager colleagues? co.?workers? landlord landlady clients? customers? patients? tenants?
    guys? m[ae]n wom[ae]n lady girls? boys? people someone somebody everyone everybody
""")
# Someone else only after "my" or "our". Otherwise it may well be the speaker.
_ROLE = any_of("""
    teachers? professors? tutor instructor coach trainer students? doctor dentist therapist nurse
    vet lawyer accountant agent mechanic barber hairdresser pastor priest supervisor assistant nanny
""")
_YOU = any_of("you u ya yall your ur yours")
_HELPING = any_of("do does did are r is was were have has can could would will should ever")
_ASKING = any_of("what whats which where when why how wbu hbu any got")
# After a name, as in "Ann plays chess". Case is of no help, since people leave out capitals.
_WHAT_PEOPLE_DO = any_of("""
    works plays goes lives loves likes enjoys hates sings drives rides runs swims teaches studies
    owns speaks collects eats drinks smokes cooks bakes writes reads paints wants volunteers
""")
_FILLER = any_of("""
    and but so or while whereas meanwhile unlike because since though although plus also now then
    well oh ah wow hey hi yes yeah no nah lol ok okay btw actually anyway apparently honestly
""")
_DETERMINER = any_of("my our his her their a an the this that one some both all most")

_BREAK = re.compile(
    r" [,;:] "
    r"| (?=(?:but|while|whereas|unlike|because|although|who) )"
    rf"| (?=(?:and|so|since|though) (?:{_YOU}|(?:i|we|he|she|they|my|our|his|her)\b))"
    rf"|(?<!\band)(?<!\bbut)(?<!\bso) (?=i |{_HELPING} (?:you|u) )"
    rf"| (?=(?:whether|if|that|how|why) {_YOU})"
    r"|(?:(?<=\byou know)(?<!\bdo you know)|(?<=\bthank you)) (?=(?:my|our|we) )"
)
_OPENING = re.compile(rf"(?:{_FILLER} )*")
_MINE = re.compile(r"(?:i|we)\b")
_INVOLVES_ME = re.compile(
    r"(?<!\bof )\b(?:i|we|me|us|mine|myself)\b(?! (?:about|how|if|what|whether)\b)"
)
_SUPPOSING = tuple(f" {verb} " for verb in ("assume", "assumes", "think", "thinks", "thought"))
_LISTENER = re.compile(rf"(?:{_ASKING} (?:\w+ )*?)?(?:{_HELPING} |whether |if |that )?{_YOU}")
_REQUEST = re.compile(rf"(?:please )?(?:tell me|show me|describe|say more) (?:\w+ ){{0,3}}{_YOU}")
_SOMEONE = re.compile(
    rf"(?:he|she|they|who|his|her|their)\b|(?!it |that |this |which )\w+ {_WHAT_PEOPLE_DO}"
    rf"|(?:{_DETERMINER} (?:(?!favou?rite)\w+ ){{0,3}}?)?{_PERSON}"
    rf"|(?:my|our) (?:(?!favou?rite)\w+ )?{_ROLE}(?! (?:job|career|degree|training|license))"
)
_TIE = re.compile(rf"\b(?:my|our) ((?:\w+ )?{_PERSON})")
_ANYONE = re.compile(rf"\b(?:{_PERSON}|family\b)")
_NUMBER_WORDS = "two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split(), 2)}
_COMMON = re.compile(
    any_of("""
        the and but not have has had like love with for you are was that this very really just any
        all too much can cannot never hate out get when they them there about also some from been
    """)
)


class About(Enum):
    SPEAKER = auto()
    LISTENER = auto()  # Questions too.
    SOMEONE = auto()


class Statement(NamedTuple):
    """What is left of a sentence. Either may be empty."""

    own: str  # About the speaker. Of "my wife is a nurse", that is "i have a wife".
    told: str  # That, and what is said of other people.

    def bearing_on(self, profile: str) -> str:
        return self.told if names_someone(profile) else self.own


def statement(sentence: str) -> Statement:
    own, told = [], []
    for about, run in itertools.groupby(_clauses(sentence), lambda clause: clause[0]):
        texts = [text for _, text in run]
        if about is not About.LISTENER:
            told += texts
        if about is About.SPEAKER:
            own += texts
        elif about is About.SOMEONE:
            own += [_having(tie) for tie in _TIE.findall(" ".join(texts))[:1]]
    return Statement(*(" ".join(texts).strip(" ,;:") for texts in (own, told)))


def parts(sentence: str) -> list[str]:
    """Its clauses, each of which may state a fact of its own."""
    return [text.strip(" ,;:") for _, text in _clauses(sentence)]


def names_someone(profile: str) -> bool:
    return bool(_ANYONE.search(profile))


def numbers_differ(said: str, profile: str) -> bool:
    """Whether both give numbers, and one of the profile's was not said."""
    given, claimed = (
        {_NUMBERS.get(word, word) for word in text.split() if word in _NUMBERS or word.isdigit()}
        for text in (said, profile)
    )
    return bool(given and claimed - given)


def share_a_word(said: str, profile: str) -> bool:
    """One that is not common, whatever its ending."""
    first, second = (
        {word.rstrip("s")[:4] for word in uncommon_words(text)} for text in (said, profile)
    )
    return not first.isdisjoint(second)


def uncommon_words(text: str) -> list[str]:
    return [word for word in text.split() if len(word) > 2 and not _COMMON.match(word)]


def _clauses(sentence: str) -> Iterator[tuple[About, str]]:
    """A clause with no subject of its own keeps the one before it."""
    asks = "?" in sentence
    about = About.LISTENER if asks else About.SPEAKER
    cuts = [0, *(found.end() for found in _BREAK.finditer(sentence)), len(sentence)]
    for start, stop in itertools.pairwise(cuts):
        text = sentence[start:stop].strip()
        core = _OPENING.sub("", text, count=1)
        if about is not About.SPEAKER and sentence.endswith(_SUPPOSING, 0, start):
            pass  # "People think I am rich."
        elif _MINE.match(core):
            about = About.SPEAKER
        elif _REQUEST.match(core):
            about = About.LISTENER
        elif _LISTENER.match(core):
            about = About.SPEAKER if _INVOLVES_ME.search(core) and not asks else About.LISTENER
        elif _SOMEONE.match(core):
            together = _SOMEONE.fullmatch(core) and sentence[stop:].startswith("and i ")
            about = About.SPEAKER if together or _INVOLVES_ME.search(core) else About.SOMEONE
        elif core.startswith(("my ", "our ", "mine ")):
            about = About.SPEAKER
        elif asks and "?" in text and start and re.match(f"{_HELPING}|{_ASKING}", core):
            about = About.LISTENER
        yield about, text


def _having(tie: str) -> str:
    return f"i have {'' if tie.endswith(('s', 'children')) else 'a '}{tie} ,"
