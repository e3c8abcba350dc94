"""From sentences to padded ids, cut to limits."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmpc.data.authors import SEPARATOR
from pmpc.data.examples import Split, Text
from pmpc.data.text import (
    check_not_empty,
    check_sentence_count,
    check_sentences,
    normalize,
    split_sentences,
)
from pmpc.recipes import Recipe

PADDING, UNKNOWN, END_OF_SENTENCE = "_pad_", "_unk_", "_eos_"
_FILLERS = {"context": "sentence a padding", "persona": "sentence b padding"}


class Limits(NamedTuple):
    """How much of a context, or of a persona, is read."""

    tokens: int  # The first ones of each sentence are kept.
    sentences: int | None = None  # The last ones are kept. None keeps all.
    joined: bool = False  # C2P: all the sentences become one.
    filled: bool = False  # U2P-BERT: filler text takes the place of missing sentences.
    split: bool = False  # Whether a message of several sentences counts as several.


class Side(NamedTuple):
    """Contexts, or personas, with each distinct sentence held once."""

    sentences: np.ndarray  # (distinct sentences, tokens) ids; row 0 is the empty sentence
    rows: np.ndarray  # (texts, slots) rows of `sentences`; 0 in the unused slots
    cut: int = 0  # How many sentences were dropped or lost words to the limits.

    @classmethod
    def apart(cls, sentences: np.ndarray) -> "Side":
        """Each sentence as a text of its own."""
        return cls(sentences, np.arange(len(sentences), dtype="int32")[:, None])

    @property
    def lengths(self) -> np.ndarray:
        return np.count_nonzero(self.sentences, axis=1).astype("int32")

    def padded(self, texts: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(texts, slots, tokens) ids, as the models take them."""
        return self.sentences[self.rows[texts]]

    def only(self, texts: np.ndarray | slice) -> "Side":
        """Some of the texts, without the others' sentences."""
        rows = self.rows[texts]
        used, inverse = np.unique(np.append(0, rows), return_inverse=True)
        return Side(self.sentences[used], inverse[1:].reshape(rows.shape).astype("int32"))


class Tokenizer:
    """Applies the limits. Subclasses turn sentences into ids; id 0 is padding."""

    # Marks that go around a sentence's ids. The limit may cut off `_appended`, never `_closing`.
    _opening: tuple[int, ...] = ()
    _appended: tuple[int, ...] = ()
    _closing: tuple[int, ...] = ()
    _blank: tuple[int, ...] = ()  # Stands for a sentence that has no ids.
    english_only = False
    revision: str | None = None  # Of the preset that it comes from.

    def __init__(self, vocabulary: Sequence[str], limits: dict[str, Limits]) -> None:
        self.vocabulary = vocabulary
        self.limits = limits  # Of a "context" and of a "persona".

    def contexts(self, contexts: Sequence[Sequence[str]]) -> Side:
        """Of a corpus, whose text is already in Persona-Chat's form."""
        sentences = [self._sentences(context, "context") for context in contexts]
        return self.side("context", sentences, self.limits["context"])

    def personas(self, personas: Sequence[Sequence[str]]) -> Side:
        return self.side("persona", personas, self.limits["persona"])

    def sides(self, split: Split) -> tuple[Side, Side]:
        if not split.as_typed:
            return self.contexts(split.contexts), self.personas(split.personas)
        found = []
        for kind, texts in (("context", split.contexts), ("persona", split.personas)):
            # All together, since one foreign dialogue does not make a corpus foreign.
            self.check_language([sentence for text in texts for sentence in text], kind)
            prepared = [self._prepared(text, kind)[1] for text in texts]
            found.append(self.side(kind, prepared, self.limits[kind]))
        return found[0], found[1]

    def read(self, text: Sequence[str], kind: str) -> tuple[Text, Text]:
        """Checks a user's text. Returns its sentences as typed, and as `side` should get them."""
        check_sentences(text, kind)
        typed, prepared = self._prepared(text, kind)
        self.check_language(typed, kind)
        return typed, prepared

    def _prepared(self, text: Sequence[str], kind: str) -> tuple[Text, Text]:
        pairs = [(typed, self.prepare(typed)) for typed in self._sentences(text, kind)]
        kept = [pair for pair in pairs if pair[1]]
        check_not_empty(kept, kind)
        typed, prepared = zip(*kept, strict=True)
        return typed, prepared

    def prepare(self, sentence: str) -> str:
        return normalize(sentence)

    def check_language(self, sentences: Sequence[str], kind: str) -> None:
        """Word vectors don't say what language they are of, so any will do."""

    def _sentences(self, text: Sequence[str], kind: str) -> Sequence[str]:
        if not self.limits[kind].split:
            return text
        sentences = [sentence for message in text for sentence in split_sentences(message)]
        check_sentence_count(len(sentences), kind)
        return sentences

    def _split(self, sentences: list[str]) -> Sequence[Sequence[int]]:
        raise NotImplementedError

    def side(self, kind: str, texts: Sequence[Sequence[str]], limits: Limits) -> Side:
        for text in texts:
            check_not_empty(text, kind)
        cut = 0
        if limits.joined:
            texts = [[SEPARATOR.join(text)] for text in texts]
        elif (slots := limits.sentences) is not None:
            cut += sum(max(len(text) - slots, 0) for text in texts)
            texts = [text[-slots:] for text in texts]
            if limits.filled:
                texts = [[*text, *[_FILLERS[kind]] * (slots - len(text))] for text in texts]

        sentences = list(dict.fromkeys(itertools.chain.from_iterable(texts)))
        room = limits.tokens - len(self._opening) - len(self._closing)
        distinct: dict[tuple[int, ...], int] = {(): 0}
        row_of = {}
        for sentence, ids in zip(sentences, self._split(sentences), strict=True):
            cut += len(ids) > room
            kept = self._opening + (*ids, *self._appended)[:room] + self._closing
            kept = kept if ids else self._blank
            row_of[sentence] = distinct.setdefault(kept, len(distinct))
        rows = [[row_of[sentence] for sentence in text] for text in texts]
        return Side(pad(list(distinct)), pad(rows), cut)


class WordTokenizer(Tokenizer):
    """Splits on spaces and ends each sentence with `_eos_`, as the authors do."""

    def __init__(self, vocabulary: Sequence[str], limits: dict[str, Limits]) -> None:
        super().__init__(vocabulary, limits)
        self._ids = {word: position for position, word in enumerate(vocabulary) if position}
        self._appended = (self._ids[END_OF_SENTENCE],)

    def _split(self, sentences: list[str]) -> list[list[int]]:
        unknown = itertools.repeat(self._ids[UNKNOWN])
        return [list(map(self._ids.get, sentence.split(" "), unknown)) for sentence in sentences]


def word_tokenizer(recipe: Recipe, vocabulary: Sequence[str]) -> WordTokenizer:
    return WordTokenizer(vocabulary, limits_of(recipe))


def limits_of(recipe: Recipe) -> dict[str, Limits]:
    form = recipe.framework == "c2p", recipe.fill_missing
    return {
        "context": Limits(
            recipe.context_tokens, recipe.max_utterances, *form, recipe.split_messages
        ),
        "persona": Limits(recipe.persona_tokens, recipe.max_profiles, *form),
    }


def pad(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Ragged rows -> one int32 array, with zeros on the right."""
    lengths = np.fromiter(map(len, rows), int, len(rows))
    padded = np.zeros((len(rows), lengths.max(initial=1)), "int32")
    real = np.arange(padded.shape[1]) < lengths[:, None]
    padded[real] = np.fromiter(itertools.chain.from_iterable(rows), "int32")
    return padded
