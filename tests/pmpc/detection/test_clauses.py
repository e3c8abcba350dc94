import pytest
from hypothesis import given
from hypothesis import strategies as st

from pmpc.data.text import normalize
from pmpc.detection import clauses


@pytest.mark.parametrize(
    ("said", "own"),
    [
        ("I'm a nurse, I have two dogs and I hike", "i am a nurse , i have two dogs and i hike"),
        ("My beagles need their walk!", "my beagles need their walk !"),
        ("My wife and I hike", "my wife and i hike"),
        ("My mom taught me to cook", "my mom taught me to cook"),
        ("Did I tell you I surf?", "i tell you i surf ?"),
        ("Are you a nurse?", ""),
        ("do u surf", ""),
        ("She surfs.", ""),
        ("A friend of mine surfs.", ""),
        ("People think I'm rich.", ""),
        ("My mom is a nurse.", "i have a mom"),
        ("Ann plays chess, but I swim.", "but i swim ."),
        ("My coach runs marathons.", ""),
        ("Tell me about your garden.", ""),
        ("I swim, do you surf?", "i swim"),
        ("So you know my favorite color is red", "my favorite color is red"),
        ("Do you know my sister?", ""),
        ("I have a son who surfs.", "i have a son"),
    ],
)
def test_only_what_is_said_of_oneself_is_ones_own(said, own):
    assert clauses.statement(normalize(said)).own == own


def test_a_profile_about_someone_else_meets_what_was_told_of_them():
    statement = clauses.statement("my mom is a nurse , are you ?")
    assert statement.bearing_on("my mother works in a hospital .") == "my mom is a nurse"
    assert statement.bearing_on("i work in a hospital .") == "i have a mom"


@given(st.lists(st.sampled_from(["i", "you", "my", "mom", "and", "but", "do", ",", "?", "surf"])))
def test_the_clauses_hold_every_word_once(words):
    kept = " ".join(clauses.parts(" ".join(words))).replace(",", "").split()
    assert kept == [word for word in words if word != ","]
