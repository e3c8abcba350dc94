"""N-gram models with back-off: estimating them and looking probabilities up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from crag.batch import NO_WORD, START, UNKNOWN, Batch, Floats, Ints
from crag.inputs import CragError
from crag.text import Sentence

LOG_ZERO = -99.0  # How ARPA files write the log of a probability of zero.


class Table(NamedTuple):
    """The n-grams of one order, sorted by key.

    A key is `history * vocabulary size + word`, where `history` is the row of the first n - 1
    words in the table one order below. Keys therefore fit 64 bits at any order.
    """

    keys: Ints
    log_probs: Floats
    log_backoffs: Floats


def find_rows(tables: Sequence[Table], ngrams: Ints) -> Ints:
    """Returns each n-gram's row in the table of its order, or -1 where it is not listed."""
    rows = ngrams[:, 0]
    for table, word_ids in zip(tables[1:], ngrams.T[1:], strict=False):
        if not len(table.keys):
            return np.full_like(rows, -1)
        # A missing history makes the key negative, which no table holds.
        keys = rows * len(tables[0].keys) + word_ids
        rows = np.searchsorted(table.keys, keys)
        rows[table.keys.take(rows, mode="clip") != keys] = -1
    return rows


class NgramModel:
    """A back-off model as an ARPA file holds it. Logarithms are to base 10."""

    def __init__(self, words: Sequence[str], tables: Sequence[Table]) -> None:
        self.words = words
        self.tables = tables
        self.order = len(tables)
        self._ids = {word: index for index, word in enumerate(words)}

    @classmethod
    def train(
        cls, sentences: Sequence[Sentence], *, order: int = 3, vocabulary: Iterable[str] = ()
    ) -> "NgramModel":
        """Estimates a model with interpolated Witten-Bell smoothing.

        After a history seen N times with T different next words,
        P(word) = (count + T * P(word after the shorter history)) / (N + T).
        Below the unigrams lies an even share for each word, <unk> and `vocabulary` included.
        Unlike Good-Turing and modified Kneser-Ney, this stays defined on a single sentence.
        """
        if not any(sentences):
            raise CragError("cannot train a model on a corpus with no words")
        batch = Batch(sentences, vocabulary)
        size = len(batch.words)

        counts = np.bincount(batch.tokens[batch.positions > 0], minlength=size)
        kinds = np.count_nonzero(counts)
        probs = (counts + kinds / (size - 1)) / (counts.sum() + kinds)
        probs[batch.words.index(START)] = 10**LOG_ZERO
        tables = [Table(np.arange(size), np.log10(probs), np.zeros(size))]

        rows = batch.tokens.copy()  # Of the n-gram that each token ends, in the latest table.
        for history_length in range(1, order):
            ends = np.flatnonzero(batch.positions >= history_length)
            keys, new_rows, counts = np.unique(
                rows[ends - 1] * size + batch.tokens[ends], return_inverse=True, return_counts=True
            )
            histories = keys // size
            followers = np.bincount(histories)[histories]
            total = np.bincount(histories, counts)[histories] + followers
            shorter = np.empty(len(keys))
            shorter[new_rows] = probs[rows[ends]]

            probs = (counts + followers * shorter) / total
            tables[-1].log_backoffs[histories] = np.log10(followers / total)
            tables.append(Table(keys, np.log10(probs), np.zeros(len(keys))))
            rows[ends] = new_rows
        return cls(batch.words, tables)

    def log_prob(self, word: str, history: Sentence = ()) -> float:
        """Returns log10 P(word | history). Begin the history with <s> for a sentence's start."""
        ngram = [*history, word]
        return float(self.log_probs(ngram, np.arange(len(ngram))[np.newaxis])[0])

    def log_probs(self, words: Sequence[str], ngrams: Ints) -> Floats:
        """Returns log10 P(last word | the others) for each row of indices into `words`."""
        unknown = self._ids[UNKNOWN]
        own_ids = np.array([self._ids.get(word, unknown) for word in words])
        ngrams = np.where(ngrams == NO_WORD, NO_WORD, own_ids[ngrams])

        result = self.tables[0].log_probs[ngrams[:, -1]]
        for n in range(2, min(self.order, ngrams.shape[1]) + 1):
            histories = find_rows(self.tables, ngrams[:, -n:-1])
            listed = histories >= 0
            result[listed] += self.tables[n - 2].log_backoffs[histories[listed]]
            rows = find_rows(self.tables, ngrams[:, -n:])
            listed = rows >= 0
            result[listed] = self.tables[n - 1].log_probs[rows[listed]]
        return result
