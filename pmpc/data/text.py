"""Tidies, splits and checks what people type."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence, Sized

import regex

from pmpc.errors import UserError

MAX_SENTENCES = {"context": 500_000, "persona": 200}

_NEGATED = "are could did does do had has have is should was were would"
WHOLE_WORDS = {
    "can't": "cannot",
    "let's": "let us",
    "shan't": "shall not",
    "won't": "will not",
    "y'all": "yall",
    # Spellings without an apostrophe that Persona-Chat writes out too.
    "hes": "he is",
    "im": "i am",
    "ive": "i have",
    "shes": "she is",
    "thats": "that is",
    "theyre": "they are",
    **{f"{verb}nt": f"{verb} not" for verb in _NEGATED.split()},
}
ENDINGS = {"n't": "not", "'m": "am", "'re": "are", "'ve": "have", "'ll": "will", "'d": "would"}
# After any other word, 's is taken for a possessive, which Persona-Chat writes as "mom s".
BEFORE_IS = {"he", "here", "how", "it", "she", "that", "there", "what", "when", "where", "who"}

# Contractions that the word beside them decides.
BY_NEIGHBOUR = [
    (re.compile(r"\bi ain't\b"), "i am not"),
    *((re.compile(rf"\b{who} ain't\b"), f"{who} are not") for who in ("you", "we", "they")),
    (re.compile(r"\bain't\b"), "is not"),
    (re.compile(r"(?<=\w)'s(?= (?:(?:always|just|never|not) )?(?:been|got|had)\b)"), " has"),
    (re.compile(r"(?<=\w)'d(?= (?:(?:always|just|never|not) )?(?:been|better|had)\b)"), " had"),
]

APOSTROPHES = re.compile("[‘’ʼ´`]")
_ENDING = re.compile(f"(.+?)({'|'.join(ENDINGS)}|'s)")
SURPLUS_PERIOD = re.compile(r"(?:(?<=[!?,;:])|(?<= \.))\.\s*$")
# A terminal's colour codes, NULs, soft hyphens, zero-width characters and emoji selectors.
INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\u00ad\u200b\u200e\u200f\u2060\ufe0e\ufe0f\ufeff]")
_JOINERS = re.compile("[\u200c\u200d]")  # Part of the spelling in some scripts.
_HALF_CHARACTERS = re.compile("[\ud800-\udfff]")  # Left where JSON was cut inside an emoji.
SEPARATORS = r"""'"“”„«»‐-―()\[\]{}\-"""  # Quotes, dashes and brackets only separate words.
_TOKEN = re.compile(rf"\w+(?:'\w+)*|[^\w\s{SEPARATORS}]")  # A word, or one symbol.
# Slower, but it knows that the vowel marks of Hindi or Thai are part of their word.
_TOKEN_IN_ANY_SCRIPT = regex.compile(_TOKEN.pattern)
# After a sentence, but not after an initial, "u.s.", "..." or a title. Capitals play no part.
SENTENCE_BREAK = re.compile(
    r"(?<=[.!?؟।])(?<!(?<![\w'’])[^\W\d]\.)(?<!\.\.)"
    r"(?<!\b(?:dr|jr|mr|ms|mt|sr|st|vs)\.)(?<!\bmrs\.)"
    r"\s+(?=[\w¿¡])|(?<=[。！？])\s*(?=\w)",
    re.IGNORECASE,
)
_SKIN_TONES = re.compile("[\U0001f3fb-\U0001f3ff]")


def clean(text: str) -> str:
    """Drops what can't be seen, and leaves the wording as it was typed."""
    text = APOSTROPHES.sub("'", _HALF_CHARACTERS.sub("", INVISIBLE.sub("", text)))
    return " ".join(unicodedata.normalize("NFKC", text).split())


def normalize(text: str) -> str:
    """Persona-Chat's form: "I'm a Nurse!" becomes "i am a nurse !"."""
    plain = text.isascii() and text.isprintable()
    text = (text if plain else clean(_JOINERS.sub("", text))).lower().replace("`", "'")
    if "'" in text:
        for pattern, words in BY_NEIGHBOUR:
            text = pattern.sub(words, text)
    tokens = (_TOKEN if plain else _TOKEN_IN_ANY_SCRIPT).findall(SURPLUS_PERIOD.sub("", text))
    if "'" in text or not WHOLE_WORDS.keys().isdisjoint(tokens):
        tokens = [_write_out(token) for token in tokens]
    return " ".join(tokens)


def name_emoji(text: str) -> str:
    """Puts words for what it shows in the place of each emoji, once for a run of the same."""
    if text.isascii():
        return text
    import emoji  # Slow to import.

    parts, end, previous = [], 0, None
    text = _SKIN_TONES.sub("", text)
    for found in emoji.emoji_list(text):
        name = emoji.EMOJI_DATA[found["emoji"]]["en"].strip(":").replace("_", " ")
        between = text[end : found["match_start"]]
        if between.strip() or name != previous:
            parts += [between, f" {name} "]
        end, previous = found["match_end"], name
    return "".join(parts) + text[end:]


def split_sentences(message: str) -> list[str]:
    parts = (part.strip() for line in message.splitlines() for part in SENTENCE_BREAK.split(line))
    return list(filter(None, parts))


def normalize_sentences(sentences: Sequence[str], kind: str) -> tuple[str, ...]:
    """A context's or a persona's sentences, normalised and without the blank ones."""
    check_sentences(sentences, kind)
    normalized = tuple(filter(None, map(normalize, sentences)))
    check_not_empty(normalized, kind)
    return normalized


def check_sentences(sentences: Sequence[str], kind: str) -> None:
    is_list = isinstance(sentences, Collection) and not isinstance(sentences, str | Mapping)
    if not is_list or not all(isinstance(sentence, str) for sentence in sentences):
        raise UserError(f"Expected a {kind} to be a list of sentences, got {sentences!r:.60}.")
    check_sentence_count(len(sentences), kind)


def check_not_empty(sentences: Sized, kind: str) -> None:
    if not sentences:
        raise UserError(f"A {kind} is empty: it needs at least one sentence.")


def check_sentence_count(count: int, kind: str, limit: int | None = None) -> None:
    limit = limit or MAX_SENTENCES[kind]
    if count > limit:
        raise UserError(f"A {kind} has {count:,} sentences; the limit is {limit:,}.")


def printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _write_out(token: str) -> str:
    if token in WHOLE_WORDS:
        return WHOLE_WORDS[token]
    if "'" not in token:
        return token
    match = _ENDING.fullmatch(token)
    if match is None:
        return " ".join(_write_out(part) for part in token.split("'"))
    stem, ending = match.groups()
    word = ENDINGS.get(ending) or ("is" if stem in BEFORE_IS else "s")
    return f"{_write_out(stem)} {word}"
