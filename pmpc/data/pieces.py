"""Splits sentences into a pretrained model's pieces, with that model's own tokeniser."""

import functools
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import tokenizers

from pmpc.data.language import check_english
from pmpc.data.text import clean, name_emoji, normalize
from pmpc.data.tokenizing import Limits, Tokenizer, limits_of
from pmpc.recipes import Recipe


class Reading(NamedTuple):
    """How a pretrained model reads text. A saved model keeps it."""

    definition: str  # A tokenizer.json.
    revision: str | None = None  # The commit on Hugging Face that it, and the weights, are from.
    padding_id: int = 0
    prompt: str = ""
    normalized: bool = True  # Whether text is first brought to Persona-Chat's form.
    english: bool = False  # Whether other languages are refused.
    # Format 1's models read an emoji, or any other token that they lack, as [UNK].
    keeps_unknown: bool = False

    @classmethod
    def of_format_1(cls, pieces: Sequence[str]) -> "Reading":
        return cls(word_piece_definition(pieces, lowercase=True), keeps_unknown=True)


class PieceTokenizer(Tokenizer):
    """If `marked`, a sentence becomes `[CLS] prompt sentence [SEP]`, or the model's like of it.

    Unknown tokens are left out, since they would all match each other. A sentence that has
    nothing else becomes one unknown token with no marks, which the encoder gives a zero vector.
    """

    def __init__(self, reading: Reading, limits: dict[str, Limits], marked: bool) -> None:
        self.reading, self.revision = reading, reading.revision
        self.english_only = reading.english
        self._pieces = tokenizers.Tokenizer.from_str(reading.definition).compile()
        super().__init__(vocabulary(reading.definition), limits)
        unknown = [n for n, piece in enumerate(self.vocabulary) if piece in ("[UNK]", "<unk>")]
        self._swap = {0: reading.padding_id, reading.padding_id: 0}
        self._dropped = {0} if reading.keeps_unknown else {0, *unknown}
        marks = self._pieces.encode("", padding=None).ids
        first, last = (self._swap.get(id_, id_) for id_ in marks)
        self.marks = first, last
        if marked:
            self._opening, self._closing = (first,), (last,)
        self._prompt = reading.prompt if marked else ""
        self._blank = (unknown[-1],)

    def prepare(self, sentence: str) -> str:
        if self.reading.keeps_unknown:
            return normalize(sentence).casefold()
        return (normalize if self.reading.normalized else clean)(name_emoji(sentence))

    def check_language(self, sentences: Sequence[str], kind: str) -> None:
        if self.english_only:
            check_english(sentences, kind, self._words)

    @functools.cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(piece.lstrip("Ġ▁").lower() for piece in self.vocabulary)

    def _split(self, sentences: list[str]) -> list[list[int]]:
        encodings = self._pieces.encode_batch(
            [self._prompt.rstrip(), *(self._prompt + sentence for sentence in sentences)],
            add_special_tokens=False,
            encode_special_tokens=True,  # A "[SEP]" that a user types is just text.
            padding=None,
            truncation=None,
        )
        prompt, *found = (
            [id_ for raw in text.ids if (id_ := self._swap.get(raw, raw)) not in self._dropped]
            for text in encodings
        )
        nothing = list(self._blank) if self.reading.keeps_unknown else []
        return [ids if self._has_text(ids[len(prompt) :]) else nothing for ids in found]

    def _has_text(self, ids: list[int]) -> bool:
        # SentencePiece puts a piece for the space before an unknown character.
        return any(self.vocabulary[id_] != "▁" for id_ in ids)


def piece_tokenizer(recipe: Recipe, reading: Reading) -> PieceTokenizer:
    # A model that reads two sentences as one sequence puts the marks in itself.
    return PieceTokenizer(reading, limits_of(recipe), marked=recipe.pair_tokens is None)


def vocabulary(definition: str) -> list[str]:
    """The pieces of a tokenizer.json, in the order of their ids."""
    pieces = json.loads(definition)["model"]["vocab"]
    if isinstance(pieces, dict):
        return sorted(pieces, key=pieces.__getitem__)
    return [piece for piece, _ in pieces]  # SentencePiece lists each with its score.


def word_piece_definition(pieces: Sequence[str], lowercase: bool) -> str:
    """BERT's tokeniser over these pieces."""
    ids = {piece: position for position, piece in enumerate(pieces)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids, max_input_chars_per_word=100))
    tokenizer.normalizer = tokenizers.normalizers.BertNormalizer(lowercase=lowercase)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    marked: list[dict[str, Any]] = [{"ids": [ids["[CLS]"]]}, {"seq": "A"}, {"ids": [ids["[SEP]"]]}]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(marked)
    return tokenizer.to_str()
