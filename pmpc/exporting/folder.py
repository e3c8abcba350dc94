"""Writes a dual model as ONNX graphs and a tokeniser, for use without pmpc."""

import re
from collections.abc import Iterator
from pathlib import Path

import tokenizers
from tokenizers import normalizers

from pmpc.data import text
from pmpc.data.pieces import PieceTokenizer, Reading
from pmpc.exporting import graphs
from pmpc.files import replacing, write_text
from pmpc.models.base import MatchingModel


def write_folder(folder: Path, model: MatchingModel, tokenizer: PieceTokenizer, int8: bool) -> None:
    reading = tokenizer.reading
    parts = {"encoder": graphs.encoder_graph(model, reading, int8, reading.padding_id)}
    parts["scorer"] = graphs.pair_graph(model)
    for name, graph in parts.items():
        with replacing(folder / f"{name}.onnx") as draft:
            draft.write_bytes(graph.SerializeToString())
    write_text(folder / "tokenizer.json", _definition(reading, tokenizer.limits["context"].tokens))


def _definition(reading: Reading, most_pieces: int) -> str:
    """The preset's tokeniser, made to tidy text as pmpc does before handing it over."""
    tokenizer = tokenizers.Tokenizer.from_str(reading.definition)
    steps = [_replace(text.INVISIBLE.pattern, ""), _replace(text.APOSTROPHES.pattern, "'")]
    steps += [normalizers.NFKC(), _replace(r"\s+", " "), normalizers.Strip()]
    if reading.normalized:
        steps += [normalizers.Lowercase(), *(_replace(*rule) for rule in _persona_chat_rules())]
    if reading.prompt:
        steps.append(normalizers.Prepend(reading.prompt))
    tokenizer.normalizer = normalizers.Sequence([*steps, *filter(None, [tokenizer.normalizer])])
    tokenizer.padding = tokenizers.Padding(pad_id=reading.padding_id)
    tokenizer.truncation = tokenizers.Truncation(most_pieces)
    return tokenizer.to_str()


def _persona_chat_rules() -> Iterator[tuple[str, str]]:
    """The tables behind `text.normalize`, as the plain replacements that a tokeniser can hold."""
    yield from ((pattern.pattern, words) for pattern, words in text.BY_NEIGHBOUR)
    yield text.SURPLUS_PERIOD.pattern, ""
    for word, words in text.WHOLE_WORDS.items():
        yield rf"\b{re.escape(word)}\b", words
    for ending, word in text.ENDINGS.items():
        yield rf"(?<=\w){ending}\b", f" {word}"
    for word in sorted(text.BEFORE_IS):
        yield rf"\b{word}'s\b", f"{word} is"
    yield f"[{text.SEPARATORS}]", " "


def _replace(pattern: str, content: str) -> normalizers.Normalizer:
    return normalizers.Replace(tokenizers.Regex(pattern), content)
