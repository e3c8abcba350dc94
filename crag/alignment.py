"""The cache model, which makes a speaker echo the utterance just heard (section 5.4)."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from crag.batch import Floats, Ints
from crag.mixture import Mixture
from crag.ngrams import NgramModel
from crag.text import Sentence


class ClassModel:
    """N-grams over word classes, so that "I hated the plot" also primes "I loved the music".

    A class's probability is split evenly among its words. A word in no class is its own class.
    """

    def __init__(
        self, sentence: Sentence, classes: Mapping[str, str], vocabulary: Collection[str]
    ) -> None:
        # Braces keep a class's name apart from any word.
        self._classes = {word: f"{{{name}}}" for word, name in classes.items()}
        self._sizes = Counter(self._classes.values())
        self._model = NgramModel.train([self._names(sentence)], vocabulary=self._names(vocabulary))
        self.order = self._model.order

    def log_probs(self, words: Sequence[str], ngrams: Ints) -> Floats:
        names = self._names(words)
        log_sizes = np.log10([self._sizes.get(name, 1) for name in names])
        return self._model.log_probs(names, ngrams) - log_sizes[ngrams[:, -1]]

    def _names(self, words: Collection[str]) -> list[str]:
        return [self._classes.get(word, word) for word in words]


def cache_model(
    heard: Sentence, classes: Mapping[str, str], vocabulary: Collection[str]
) -> Mixture:
    """Mixes the word and the class trigrams of one utterance evenly.

    `vocabulary` is all that could be said. Without it, every word that was not heard would get
    the whole of the probability set aside for such words.
    """
    return Mixture.uniform(
        {
            "cache-word": NgramModel.train([heard], vocabulary=vocabulary),
            "cache-class": ClassModel(heard, classes, vocabulary),
        }
    )
