"""Whether an English sentence says no, and to what. It reads text in Persona-Chat's form."""

import re
from collections.abc import Sequence

import numpy as np

from pmpc.detection.clauses import any_of, uncommon_words
from pmpc.detection.text_scorer import TextScorer

type Pair = tuple[str, str]  # What was said, and a profile.

_NEGATIVE = re.compile(
    r"\b(?:used to|gave up|given up|far from|sick of|tired of|steer clear|stay away|waste of"
    r"|up the wall|idea of hell)\b|\b"
    + any_of("""
        no not never cannot cant wont aint nobody none nothing neither nor without hardly barely
        quit stopped anymore hates? hated dislikes? detests? despises? loathe[sd]? dreads? avoids?
        allergic afraid scared scares? terrif\\w+ bore[sd]? boring dull\\w*
        gross disgust\\w+ awful worst horrible terrible sucks? torture miserable annoy\\w* overrated
    """)
)
_SIGH = rf"(?:{any_of('well oh lol haha wow aw aww ugh')}[ ,]*)?"
# These deny nothing: a reply to the turn before, and sayings such as "I can't wait".
_NOT_A_DENIAL = re.compile(
    rf"^{_SIGH}(?:no|not really|not much)[ ,]+(?=(?:i|we|my|but) )"
    r"|\b(?:cannot|cant|(?:can|ca|could) not) (?:wait|resist|help|believe|stop|get enough)\b"
    r"|\b(?:cannot|cant|not|never) (?:\w+ ){1,3}without\b|\bnever (?:get )?(?:tired|bored|sick)\b"
    r"|\bnot (?:only|just|(?:too |that )?(?:bad|long ago))\b|\bno (?:doubt|matter|worries)\b"
    r"|\bnothing (?:but|beats|better|like a)\b|\bwhen (?:i am |we are )?not\b"
    r"|\b(?:am|are|is|was|be|get|got|gotten|getting) used to\b"
    rf"|^{_SIGH}that (?:sucks|is (?:awful|terrible|horrible))\b"
)
# A "not" does not reach past these. It does reach into "I never said I was rich".
_BOUNDARY = re.compile(
    r"(?<= [,;] )(?=(?:i|we|my|our|it|he|she|they|but) )"
    r"|(?<![,;]) (?=but |(?:and|so|because|although|though) (?:i|we|my|our) )"
)
# With these, a clause leans on its neighbour: "I was a nurse, but I gave it up".
_POINTS_ELSEWHERE = re.compile(
    r"\b"
    + any_of("""
        it them that this those these one ones any either there him her myself
        anymore longer again since ago quit stopped up used
    """)
)
# These are no subject by themselves: "People love jazz, but I have never been a big fan".
_VAGUE = re.compile(
    any_of("""
        does did can could would will should were are though although because our now yet ever still
        even quite actually honestly personally sadly right big huge fan keen into interested thing
        things stuff taste idea type person good great very care cared stand enjoy enjoyed liked
        loved want wanted tried try know see point time chance true case today these days year years
        lately often for sure she his they went going got able allowed afford please thanks
    """)
)
_FORMERLY = re.compile(r"\b(?:i|we) used to\b.*?(?= [,;.!?]| (?:but|and|so|because) (?:i|now) |$)")
_GOES_ON = re.compile(r"\b(?:still|again)\b")
_MARGIN = 0.3  # The head gives a sentence with "not" in it lower cells.


def says_no(sentence: str) -> bool:
    """A denial needs this of just one side, since the model sets "a dog" against "a cat" too."""
    return bool(_NEGATIVE.search(_NOT_A_DENIAL.sub("", sentence)))


def spelled_out(said: str) -> str:
    """The entailment model takes "I used to smoke" for "I smoke", unless it is told more."""
    return said if _GOES_ON.search(said) else _FORMERLY.sub(r"\g<0> , but not anymore", said)


def halves(sentence: str, is_profile: bool = False) -> tuple[str, str] | None:
    """Its clauses that say yes and those that say no, if it has both and they stand apart."""
    if not says_no(sentence):
        return None
    clauses = [clause.strip() for clause in _BOUNDARY.split(sentence)]
    yes, no = ([c for c in clauses if says_no(c) == wanted] for wanted in (False, True))
    if not (yes and no and all(map(_stands_alone, no))):
        return None
    # Unless it is a consequence, a later "not" may take back what the speaker implied:
    # "I own a guitar, but I can't play".
    later = clauses[clauses.index(yes[0]) :]
    if not is_profile and any(c in no and not c.startswith("so ") for c in later):
        return None
    return " ".join(yes).rstrip(" ,;"), " ".join(no).rstrip(" ,;")


def without_asides(matcher: TextScorer, pairs: Sequence[Pair]) -> list[Pair]:
    """Drops the clauses that say no, from each text whose other clauses match far better.

    "I broke my arm, so I am not working" denies having a job, and says yes to being hurt.
    """
    options = [(halves(a) or (a,), halves(b, is_profile=True) or (b,)) for a, b in pairs]
    mixed = {n: sides for n, sides in enumerate(options) if max(map(len, sides)) > 1}
    if not mixed:
        return list(pairs)
    said, profiles = ([text for sides in mixed.values() for text in sides[n]] for n in (0, 1))
    with matcher.cuts_already_reported():
        cells = matcher.runtime.meet(matcher.vectors(profiles, "persona"), matcher.vectors(said)).T

    narrowed = list(pairs)
    for n, sides in mixed.items():
        rows, columns = map(len, sides)
        block, cells = cells[:rows, :columns], cells[rows:, columns:]
        is_no = np.indices(block.shape)
        row, column = np.unravel_index(np.argmax(block + _MARGIN * is_no.sum(0)), block.shape)
        narrowed[n] = pairs[n][0] if row else sides[0][0], pairs[n][1] if column else sides[1][0]
    return narrowed


def _stands_alone(clause: str) -> bool:
    words = uncommon_words(_NEGATIVE.sub("", clause))
    return not _POINTS_ELSEWHERE.search(clause) and not all(map(_VAGUE.match, words))
