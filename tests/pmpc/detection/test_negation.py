import pytest
from hypothesis import given
from hypothesis import strategies as st

from pmpc.data.text import normalize
from pmpc.detection import negation


@pytest.mark.parametrize(
    ("said", "says_no"),
    [
        ("No, I like soccer.", False),
        ("Oh no, my hobby is chess.", False),
        ("I can't wait to go hiking!", False),
        ("I couldn't live without coffee.", False),
        ("I never get tired of jazz.", False),
        ("I bought a home not too long ago.", False),
        ("Oh, that sucks.", False),
        ("When I'm not cooking I swim.", False),
        ("I'm used to night shifts.", False),
        ("Opera, that is awful.", True),
        ("No, I don't swim.", True),
        ("No pets here.", True),
        ("I can't wait to quit.", True),
        ("I live without a car.", True),
    ],
)
def test_a_reply_or_a_saying_is_no_denial(said, says_no):
    assert negation.says_no(normalize(said)) == says_no


@pytest.mark.parametrize(
    ("said", "halves"),
    [
        ("I don't drink wine, I love beer", ("i love beer", "i do not drink wine")),
        ("I broke my arm so I'm not working", ("i broke my arm", "so i am not working")),
        ("I own a guitar, but I can't play", None),
        ("I don't own one, but I love dogs", None),
        ("I'm not a fan, I think jazz is noise", None),
        ("I never said I was rich", None),
        ("I swim, I surf", None),
    ],
)
def test_a_clause_that_says_no_is_set_apart_only_if_it_stands_alone(said, halves):
    assert negation.halves(normalize(said)) == halves


@pytest.mark.parametrize(
    ("said", "spelled"),
    [
        ("i used to smoke .", "i used to smoke , but not anymore ."),
        ("i used to ski and now i surf", "i used to ski , but not anymore and now i surf"),
        ("i used to ski and i still do", "i used to ski and i still do"),
        ("i am used to snow", "i am used to snow"),
    ],
)
def test_what_one_used_to_do_is_over(said, spelled):
    assert negation.spelled_out(said) == spelled


def test_a_profile_does_not_take_itself_back():
    profile = "i am a nurse and i hate cats"
    assert negation.halves(profile, is_profile=True) == ("i am a nurse", "and i hate cats")


@given(st.lists(st.sampled_from(["i surf", "i hate cats", "not", "but", "so", ","])), st.booleans())
def test_the_halves_hold_every_word_once(words, is_profile):
    sentence = " ".join(words)
    kept = " ".join(negation.halves(sentence, is_profile) or [sentence])
    assert sorted(kept.replace(",", "").split()) == sorted(sentence.replace(",", "").split())
