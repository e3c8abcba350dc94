"""From sentences to padded ids, cut to a recipe's limits."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmpc.data.authors import SEPARATOR
from pmpc.data.corpus import END_OF_SENTENCE, UNKNOWN
from pmpc.errors import UserError
from pmpc.recipes import Recipe

PADDING = "_pad_"
_FILLERS = {"context": "sentence a padding", "persona": "sentence b padding"}


class Side(NamedTuple):
    """Contexts, or personas, with each distinct sentence held once."""

    sentences: np.ndarray  # (distinct sentences, tokens) ids; row 0 is the empty sentence
    rows: np.ndarray  # (texts, slots) rows of `sentences`; 0 in the unused slots
    cut: int = 0  # How many sentences were dropped or lost words to the limits.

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

    def __init__(self, recipe: Recipe, vocabulary: Sequence[str]) -> None:
        self.recipe = recipe
        self.vocabulary = vocabulary

    def contexts(self, contexts: Sequence[Sequence[str]]) -> Side:
        recipe = self.recipe
        return self._side("context", contexts, recipe.max_utterances, recipe.context_tokens)

    def personas(self, personas: Sequence[Sequence[str]]) -> Side:
        recipe = self.recipe
        return self._side("persona", personas, recipe.max_profiles, recipe.persona_tokens)

    def _split(self, sentences: list[str]) -> Sequence[Sequence[int]]:
        raise NotImplementedError

    def _side(
        self, kind: str, texts: Sequence[Sequence[str]], max_sentences: int | None, max_tokens: int
    ) -> Side:
        if not all(texts):
            raise UserError(f"A {kind} is empty: it needs at least one sentence.")
        cut = 0
        if self.recipe.framework == "c2p":
            texts = [[SEPARATOR.join(text)] for text in texts]
        elif max_sentences is not None:
            cut += sum(max(len(text) - max_sentences, 0) for text in texts)
            texts = [text[-max_sentences:] for text in texts]
            if self.recipe.fill_missing:
                texts = [[*text, *[_FILLERS[kind]] * (max_sentences - len(text))] for text in texts]

        sentences = list(dict.fromkeys(itertools.chain.from_iterable(texts)))
        room = max_tokens - len(self._opening) - len(self._closing)
        distinct: dict[tuple[int, ...], int] = {(): 0}
        row_of = {}
        for sentence, ids in zip(sentences, self._split(sentences), strict=True):
            cut += len(ids) > room
            kept = self._opening + (*ids, *self._appended)[:room] + self._closing
            row_of[sentence] = distinct.setdefault(kept, len(distinct))
        rows = [[row_of[sentence] for sentence in text] for text in texts]
        return Side(pad(list(distinct)), pad(rows), cut)


class WordTokenizer(Tokenizer):
    """Splits on spaces and ends each sentence with `_eos_`, as the authors do."""

    def __init__(self, recipe: Recipe, vocabulary: Sequence[str]) -> None:
        super().__init__(recipe, vocabulary)
        self._ids = {word: position for position, word in enumerate(vocabulary) if position}
        self._appended = (self._ids[END_OF_SENTENCE],)

    def _split(self, sentences: list[str]) -> list[list[int]]:
        unknown = itertools.repeat(self._ids[UNKNOWN])
        return [list(map(self._ids.get, sentence.split(" "), unknown)) for sentence in sentences]


class WordPieceTokenizer(Tokenizer):
    """BERT's tokeniser. The dual encoder gets `[CLS] sentence [SEP]`; BERT packs its own."""

    def __init__(self, recipe: Recipe, vocabulary: Sequence[str]) -> None:
        import keras_nlp  # Slow to import, and only these models need it.

        super().__init__(recipe, vocabulary)
        # BERT strips accents whenever it lower-cases, which KerasHub's presets omit.
        self._pieces = keras_nlp.models.BertTokenizer(
            list(vocabulary), lowercase=True, strip_accents=True
        )
        self.cls_id, self.sep_id = vocabulary.index("[CLS]"), vocabulary.index("[SEP]")
        if recipe.encoder == "dual":
            self._opening, self._closing = (self.cls_id,), (self.sep_id,)

    def _split(self, sentences: list[str]) -> list[list[int]]:
        unknown = [self.vocabulary.index("[UNK]")]
        # A sentence of control characters has no pieces, but must keep its slot.
        return [ids or unknown for ids in self._pieces(sentences)] if sentences else []


def make_tokenizer(recipe: Recipe, vocabulary: Sequence[str]) -> Tokenizer:
    return (WordTokenizer if recipe.uses_word_vectors else WordPieceTokenizer)(recipe, vocabulary)


def pad(rows: Sequence[Sequence[int]]) -> np.ndarray:
    """Ragged rows -> one int32 array, with zeros on the right."""
    lengths = np.fromiter(map(len, rows), int, len(rows))
    padded = np.zeros((len(rows), lengths.max(initial=1)), "int32")
    real = np.arange(padded.shape[1]) < lengths[:, None]
    padded[real] = np.fromiter(itertools.chain.from_iterable(rows), "int32")
    return padded
