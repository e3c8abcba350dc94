import math

import numpy as np
import pytest
from hypothesis import given

import crag
from crag.alignment import cache_model
from tests.crag.helpers import corpora, seeded, train


class Unigrams:
    order = 1

    def __init__(self, **probs):
        self.probs = probs

    def log_probs(self, words, ngrams):
        return np.log10([self.probs[words[index].strip("</>")] for index in ngrams[:, -1]])


A = crag.Mixture.uniform({"a": Unigrams(x=0.8, y=0.1, s=0.1)})
B = crag.Mixture.uniform({"b": Unigrams(x=0.2, y=0.5, s=0.3)})
XY = crag.Batch([["x", "y"]])


def test_equation_2_is_the_geometric_mean():
    assert A.scores(XY) == pytest.approx([0.2])  # 0.8 * 0.1 * 0.1 = 0.2 ** 3


def test_equation_2_has_no_length_effect():
    assert A.scores(crag.Batch([["y"], ["y"] * 400])) == pytest.approx([0.1, 0.1])


def test_equation_3_averages_word_by_word():
    mixture = crag.Mixture.uniform({**A.models, **B.models})
    assert mixture.scores(XY) == pytest.approx([(0.5 * 0.3 * 0.2) ** (1 / 3)])


def test_equation_4_weights_word_by_word():
    assert A.blend(B, 0.1).scores(XY) == pytest.approx([(0.74 * 0.14 * 0.12) ** (1 / 3)])


def test_shares_by_hand():
    shares = A.blend(B, 0.1).shares(XY)
    assert shares["b"] == pytest.approx([(0.02 / 0.74 + 0.05 / 0.14 + 0.03 / 0.12) / 3])
    assert shares["a"] == pytest.approx(1 - shares["b"])


@pytest.mark.parametrize("weights", [{"a": 0.5, "b": 0.6}, {"a": 1.5, "b": -0.5}, {"a": 1}])
def test_weights_must_make_a_distribution(weights):
    with pytest.raises(crag.CragError, match="weights"):
        crag.Mixture({**A.models, **B.models}, weights)


def test_an_unknown_last_word_has_a_finite_score():
    mixture = crag.Mixture.uniform({"only": train("a")})
    # P(a) = P(</s>) = 5/12 and P(<unk>) = 1/6, to which zebra backs off by a half, twice.
    assert mixture.scores(crag.Batch([["a", "zebra"]])) == pytest.approx(
        [(17 / 24 * (1 / 6 / 4) * 5 / 12) ** (1 / 3)]
    )


@seeded
@given(corpora, corpora, corpora)
def test_a_batch_scores_as_its_sentences_do_one_word_at_a_time(first, second, wordings):
    models = {"1": crag.NgramModel.train(first), "2": crag.NgramModel.train(second, order=2)}
    mixture = crag.Mixture(models, {"1": 0.7, "2": 0.3})
    expected = []
    for wording in wordings:
        tokens = ["<s>", *wording, "</s>"]
        probs = [
            sum(mixture.weights[n] * 10 ** models[n].log_prob(tokens[i], tokens[:i]) for n in "12")
            for i in range(1, len(tokens))
        ]
        expected.append(math.prod(probs) ** (1 / len(probs)))
    assert mixture.scores(crag.Batch(wordings)) == pytest.approx(expected)


CLASSES = {"loved": "verb", "hated": "verb"}
VOCABULARY = ["i", "it", "loved", "hated", "saw"]


def test_the_cache_prefers_the_word_heard_then_its_class():
    cache = cache_model(["i", "loved", "it"], CLASSES, VOCABULARY)
    batch = crag.Batch([["i", verb, "it"] for verb in ("loved", "hated", "saw")])
    loved, hated, saw = cache.scores(batch)
    assert loved > hated > saw
    assert cache.weights == {"cache-word": 0.5, "cache-class": 0.5}


@pytest.mark.parametrize("history", ["i", "hated", "saw"])
def test_both_halves_of_the_cache_are_distributions(history):
    words = [*VOCABULARY, "</s>", "<unk>"]
    ngrams = np.array([[words.index(history), word] for word in range(len(words))])
    for model in cache_model(["i", "loved", "it"], CLASSES, VOCABULARY).models.values():
        assert np.sum(10 ** model.log_probs(words, ngrams)) == pytest.approx(1)
