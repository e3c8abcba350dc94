from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import crag
from crag.planner import plan
from tests.crag.helpers import character, seeded


def outline(*characters):
    return [f"{one.name} {s.topic} {s.polarity} {s.relation}" for one, s in plan(characters)]


@pytest.mark.parametrize("extraversion, first", [(49, "Ann"), (50, "Ann"), (51, "Bob")])
def test_the_more_extravert_begins(extraversion, first):
    assert plan([character("Ann"), character("Bob", extraversion=extraversion)])[0][0].name == first


@pytest.mark.parametrize(
    "agreeableness, conscientiousness, topic",
    [(46, 46, "film"), (45, 46, "music"), (46, 45, "music"), (45.9, 100, "music")],
)
def test_equation_5_boundaries(agreeableness, conscientiousness, topic):
    bob = character(
        "Bob", "music+", agreeableness=agreeableness, conscientiousness=conscientiousness
    )
    assert plan([character("Ann", "film+"), bob])[1][1].topic == topic


def test_equation_5_moves_on_after_two_utterances():
    assert outline(character("Ann", "film+ story- music-"), character("Bob", "story+ ending+")) == [
        "Ann film positive opening",
        "Bob film positive agreeing",
        "Ann story negative contrasting",
        "Bob story positive disagreeing",
        "Ann music negative contrasting",
        "Bob music negative agreeing",
    ]


def test_stan_and_eddie_follow_figure_4():
    topics = [specification.topic for _, specification in plan(crag.load_characters())]
    assert topics[:7] == ["film", "story", "story", "humour", "humour", "dialogue", "dialogue"]


agendas = st.dictionaries(st.sampled_from("abcde"), st.sampled_from("+-"), min_size=1).map(
    lambda agenda: " ".join(map("".join, agenda.items()))
)


@seeded
@given(agendas, agendas, st.integers(40, 50), st.integers(40, 50))
def test_speakers_alternate_keep_their_opinions_and_never_repeat_a_topic(first, second, a, b):
    turns = plan([character("A", first, agreeableness=a), character("B", second, agreeableness=b)])
    assert [one.name for one, _ in turns] == list("AB" * 5)[: len(turns)]
    assert set(Counter((one.name, said.topic) for one, said in turns).values()) == {1}
    for one, said in turns:
        assert dict(one.agenda).get(said.topic, said.polarity) == said.polarity


def test_two_characters_need_two_names():
    with pytest.raises(crag.CragError, match="both characters are called 'Ann'"):
        plan([character(), character()])
