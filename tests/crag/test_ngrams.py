import pytest
from hypothesis import given
from nltk.lm.models import InterpolatedLanguageModel
from nltk.lm.smoothing import WittenBell
from nltk.util import everygrams

import crag
from tests.crag.helpers import corpora, histories, seeded, sentences, train


def distribution(model, history):
    return [10 ** model.log_prob(word, history) for word in model.words if word != "<s>"]


def test_witten_bell_by_hand():
    # 6 tokens of 4 kinds (a, b, c, </s>); with <unk>, 5 words can follow.
    model = train("a b", "a c")
    unigram = (1 + 4 / 5) / (6 + 4)
    bigram = (1 + 2 * unigram) / (2 + 2)
    trigram = (1 + 2 * bigram) / (2 + 2)
    assert 10 ** model.log_prob("b") == pytest.approx(unigram)
    assert 10 ** model.log_prob("b", ["a"]) == pytest.approx(bigram)
    assert 10 ** model.log_prob("b", ["<s>", "a"]) == pytest.approx(trigram)
    # Two back-offs of a half each, down to the share of an unknown word.
    assert 10 ** model.log_prob("zebra", ["<s>", "a"]) == pytest.approx(0.5 * 0.5 * 0.08)


@pytest.mark.parametrize(
    "lines", [["i liked it", "i hated it", "it was good", "i liked the music"], ["i liked it"] * 50]
)
@pytest.mark.parametrize("history", ["", "<s>", "<s> i", "i liked", "it i", "odd liked", "odd odd"])
def test_tiny_corpora_give_proper_distributions(lines, history):
    probs = distribution(train(*lines), history.split())
    assert min(probs) > 0
    assert sum(probs) == pytest.approx(1)


@seeded
@given(corpora, histories)
def test_any_corpus_gives_proper_distributions(corpus, history):
    probs = distribution(crag.NgramModel.train(corpus, vocabulary=["unsaid"]), history)
    assert min(probs) > 0
    assert sum(probs) == pytest.approx(1)


@seeded
@given(corpora, sentences)
def test_estimates_agree_with_nltk(corpus, sentence):
    ours = crag.NgramModel.train(corpus, vocabulary="abcde")

    class SameUnigrams(WittenBell):
        """nltk leaves unigrams unsmoothed, so only the higher orders can be compared."""

        def unigram_score(self, word):
            return 10 ** ours.log_prob(word)

    theirs = InterpolatedLanguageModel(SameUnigrams, 3)
    theirs.fit([everygrams(["<s>", *one, "</s>"], max_len=3) for one in corpus], ours.words)
    tokens = ["<s>", *sentence, "</s>"]
    for end in range(1, len(tokens)):
        word, history = tokens[end], tokens[max(end - 2, 0) : end]
        assert 10 ** ours.log_prob(word, history) == pytest.approx(theirs.score(word, history))


def test_an_empty_corpus_is_refused():
    with pytest.raises(crag.CragError, match="no words"):
        crag.NgramModel.train([[]])
