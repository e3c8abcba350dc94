"""Asks an entailment model whether what was said bears a profile out, or goes against it."""

import functools
import re
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pmpc.data.pieces import PieceTokenizer
from pmpc.data.tokenizing import Limits, pad
from pmpc.detection.clauses import share_a_word
from pmpc.detection.negation import Pair, says_no, spelled_out, without_asides
from pmpc.detection.text_scorer import TextScorer
from pmpc.runtimes.exports import ENTAILMENT, is_exported, open_export
from pmpc.runtimes.sessions import Graph

_LIMITS = Limits(tokens=64)
_PIECES_A_BATCH = 128


class Finding(NamedTuple):
    entailed: float
    contradicted: float
    opposed: bool  # Whether just one of the two says no.
    share_a_word: bool


def examine(matcher: TextScorer, pairs: Sequence[Pair]) -> list[Finding]:
    narrowed = without_asides(matcher, pairs)
    chances = load_judge().classify([(spelled_out(said), profile) for said, profile in narrowed])
    return [
        Finding(entailed, contradicted, says_no(pair[0]) != says_no(pair[1]), share_a_word(*pair))
        for pair, (entailed, contradicted) in zip(narrowed, chances.tolist(), strict=True)
    ]


class Judge:
    def __init__(self) -> None:
        folder, reading, described = open_export(ENTAILMENT)
        self._columns = list(map(described["labels"].index, ("entailment", "contradiction")))
        self._tokenizer = PieceTokenizer(reading, {}, marked=False)
        self._graph = Graph(folder / f"{ENTAILMENT}.onnx")

    def classify(self, pairs: Sequence[Pair]) -> np.ndarray:
        """(utterance, profile) in Persona-Chat's form -> P(entailment), P(contradiction)."""
        texts = [list(map(_as_printed, pair)) for pair in pairs]
        side, (first, last) = self._tokenizer.side("pair", texts, _LIMITS), self._tokenizer.marks
        ids = [sentence[sentence > 0] for sentence in side.sentences]
        joined = [[first, *ids[said], last, last, *ids[claim], last] for said, claim in side.rows]
        return self._graph.by_length(pad(joined), _PIECES_A_BATCH)[:, self._columns]


_loading, _judge = threading.Lock(), functools.cache(Judge)


def load_judge() -> Judge:
    with _loading:
        return _judge()


def start_loading_judge() -> None:
    """On another core, for a caller that will soon need it. A first use waits until it does."""
    if is_exported(ENTAILMENT):
        threading.Thread(target=load_judge).start()


def _as_printed(sentence: str) -> str:
    """ "i walk mom s dog" -> "I walk mom's dog.", like the text that the model learned from."""
    text = re.sub(r" (?=[.,!?;:%])", "", re.sub(r"\bi\b", "I", sentence))
    text = re.sub(r"(?<=\w) s\b", "'s", text)
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")
