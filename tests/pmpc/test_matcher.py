import numpy as np
import pytest

import pmpc
from pmpc.detection.explanation import FILLER
from pmpc.matcher import InputCutWarning
from tests import tiny
from tests.pmpc.detection.matchers import assert_close, matcher

CONTEXT, PERSONA = tiny.CONTEXTS[0], tiny.PERSONAS[0]
LONG_CONTEXT = [f"i have a {word} ." for word in tiny.PERSONAS[2][0].split() * 2]
LONG_PERSONA = [*tiny.PERSONAS[2], *PERSONA]


@pytest.mark.parametrize(
    "name", ["u2p-bow", "two_way", "sum_sum", "untrained", "token", "u2p-bert"]
)
def test_utterance_scores_add_up_to_the_score(name):
    explanation = matcher(name).explain(CONTEXT, PERSONA)
    assert explanation.grid.shape == (len(explanation.utterances), len(explanation.profiles))
    assert_close(explanation.score, matcher(name).score([CONTEXT], [PERSONA])[0, 0])
    assert_close(explanation.utterance_scores.sum(), explanation.score)


def test_the_grid_holds_each_utterance_against_each_profile():
    alone = matcher("sum_sum").score(list(zip(CONTEXT)), list(zip(PERSONA)))
    assert_close(matcher("sum_sum").explain(CONTEXT, PERSONA).grid, alone)


def test_the_method_names_a_maximum_and_a_bias():
    best = matcher("max_max").explain(CONTEXT, PERSONA)
    assert best.score == best.utterance_scores.max()
    assert "the largest of those." in best.method
    biased = matcher("paper").explain(CONTEXT, PERSONA)
    assert_close(biased.score, biased.utterance_scores.sum() - 3)
    assert "plus a learned bias" in biased.method


@pytest.mark.parametrize("name", ["c2p-bow", "u2p-esim"])
def test_a_model_without_a_grid_scores_sentences_alone_and_says_so(name):
    model = matcher(name)
    explanation = model.explain(CONTEXT, PERSONA)
    assert_close(explanation.score, model.score([CONTEXT], [PERSONA])[0, 0])
    assert_close(explanation.grid[2, 1], model.score([CONTEXT[2:]], [PERSONA[1:]])[0, 0])
    assert_close(explanation.utterance_scores[2], model.score([CONTEXT[2:]], [PERSONA])[0, 0])
    assert "do not add up" in explanation.method


def test_berts_filler_is_shown_but_is_no_evidence():
    explanation = matcher("u2p-bert").explain(CONTEXT, PERSONA)
    assert explanation.utterances == (*CONTEXT, *[FILLER] * 5)
    assert explanation.profiles == (*PERSONA, *[FILLER] * 3)
    assert [entry.utterance for entry in explanation.evidence] == CONTEXT
    assert FILLER not in [entry.profile for entry in explanation.evidence]


@pytest.mark.filterwarnings("error::pmpc.matcher.InputCutWarning")
def test_a_sentence_encoder_reads_past_the_papers_limits():
    explanation = matcher("u2p-bow").explain(LONG_CONTEXT, LONG_PERSONA)
    assert explanation.grid.shape == (12, 7)
    alone = matcher("u2p-bow").score(list(zip(LONG_CONTEXT)), [LONG_PERSONA])
    assert_close(matcher("u2p-bow").score([LONG_CONTEXT], [LONG_PERSONA])[0, 0], alone.sum())


@pytest.mark.parametrize("name", ["u2p-esim", "u2p-bert"])
def test_a_model_that_drops_sentences_says_so_and_shows_the_rest(name):
    with pytest.warns(InputCutWarning) as caught:
        explanation = matcher(name).explain(LONG_CONTEXT, LONG_PERSONA)
    assert any("4 context sentence" in str(warning.message) for warning in caught)
    assert any("2 persona sentence" in str(warning.message) for warning in caught)
    assert explanation.utterances == tuple(LONG_CONTEXT[-8:])
    assert explanation.profiles == tuple(LONG_PERSONA[-5:])


def test_bert_says_when_two_sentences_fit_alone_but_not_together():
    with pytest.warns(InputCutWarning, match="35 word pieces"):
        matcher("u2p-bert").score([["dog " * 19]], [["cat " * 14]])


@pytest.mark.parametrize("name", ["u2p-bow", "u2p-dual"])
def test_ordinary_text_scores_as_persona_chats(name):
    typed = [["I'm a Doctor!"], ["I don’t drive 🐶"], ["I love hiking"]]
    plain = [["i am a doctor !"], ["i do not drive 🐶"], ["i love hiking"]]
    scores = matcher(name).score(typed, typed)
    np.testing.assert_array_equal(scores, matcher(name).score(plain, plain))
    assert len(np.unique(scores.diagonal() + scores[0])) == 3


def test_an_explanation_keeps_the_users_wording_and_skips_blanks():
    explanation = matcher("u2p-bow").explain(["I have a DOG!", " ", "()", "Hi"], ["", "My puppy."])
    assert explanation.utterances == ("I have a DOG!", "Hi")
    assert explanation.profiles == ("My puppy.",)


@pytest.mark.parametrize("context", ["i have a dog", [], [" "], [1], None])
def test_a_context_must_be_a_list_of_sentences(context):
    with pytest.raises(ValueError, match="context"):
        matcher("u2p-bow").explain(context, PERSONA)


def test_one_long_text_does_not_pad_the_others(monkeypatch):
    model, cells = pmpc.Matcher(tiny.build("u2p-bow", "tuned")), []
    contexts, personas = (
        [*tiny.CONTEXTS * 100, ["dog"] * 1000],
        [*tiny.PERSONAS * 30, ["cat"] * 200],
    )

    def counted(context, profiles, rows, score=model.runtime.inference._score_block):
        cells.append(rows.size * context.lengths.shape[1])
        return score(context, profiles, rows)

    monkeypatch.setattr(model.runtime.inference, "_score_block", counted)
    scores = model.score(contexts, personas)
    assert sum(cells) < 3 * sum(map(len, contexts)) * sum(map(len, personas))
    assert_close(scores[:3, :3], model.score(tiny.CONTEXTS, tiny.PERSONAS))
    assert_close(scores[-1, -1], model.score(contexts[-1:], personas[-1:]).item())
    assert_close(model.score_pairs(contexts[-91:], personas), scores[-91:].diagonal())


def test_a_context_may_have_more_than_10_000_utterances():
    [hit] = matcher("u2p-bow").index([PERSONA]).search(["dog"] * 10_500)
    assert len(hit.evidence) == 10_500
