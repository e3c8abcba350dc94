"""Probabilities, checked evidence and facts, on the real models."""

import functools
import json

import numpy as np
import pytest

import pmpc
from pmpc.cli import detect
from pmpc.detection import checking, facts
from pmpc.detection.judge import Judge
from pmpc.errors import UserError
from pmpc.matcher import InputCutWarning

pytestmark = pytest.mark.pretrained

NURSE, BAKER = ["I am a nurse.", "I have two dogs."], ["I run a bakery.", "I have a cat."]
small = functools.cache(pmpc.Matcher.pretrained)


@pytest.fixture
def judged(monkeypatch):
    pairs, classify = [], Judge.classify
    monkeypatch.setattr(Judge, "classify", lambda self, x: pairs.extend(x) or classify(self, x))
    return pairs


@pytest.mark.parametrize(
    ("said", "trap", "fits"),
    [
        ("I am not married.", "I am married.", "I am single."),
        ("I can't stand dogs.", "I love dogs.", "I dislike animals."),
        ("My mom is a nurse.", "I am a nurse.", "My mother works in a hospital."),
        ("Are you a nurse? I work in a school.", "I am a nurse.", "I am a teacher."),
    ],
)
def test_checking_overturns_a_denial_a_dislike_someone_else_and_a_question(said, trap, fits):
    first, second = small().index([[trap], [fits]]).search([said])
    assert first.persona == (fits,)
    assert all(entry.profile is None for entry in second.evidence)


def test_a_denial_counts_against_and_unchecked_search_is_score():
    index, said = small().index([NURSE, ["I am a pilot.", NURSE[1]]]), ["I'm not a nurse."]
    denied = index.search(said)[1]
    assert (denied.position, denied.evidence[0].denies) == (0, (NURSE[0],))
    assert denied.evidence[0].score < 0
    unchecked = index.search(said, verify=False)[0]
    assert unchecked.position == 0
    assert unchecked.score == pytest.approx(small().score([said], [NURSE]).item(), abs=1e-4)


def test_each_clause_of_a_sentence_can_be_a_match():
    persona = [*NURSE, "I like hiking."]
    said = "I work at a hospital, I have a pair of beagles and I climb mountains"
    [hit] = small().index([persona]).search([said])
    assert (hit.explanation.grid > small().match_floor).tolist() == [[True] * 3]


def test_a_contradiction_on_another_subject_is_no_denial():
    [hit] = (
        small().index([["I have no history of being monogamous."]]).search(["I have a boyfriend"])
    )
    assert hit.evidence[0].denies == ()


def test_a_stray_not_leaves_a_match_standing_beside_another():
    persona = ["I like the songs from Frozen.", "I am a nurse."]
    said = ["I might sing another Frozen song, but I haven't decided yet.", "I work as a nurse."]
    [hit] = small().index([persona]).search(said)
    assert [entry.profile for entry in hit.evidence] == persona


@pytest.mark.parametrize(
    ("said", "profile", "verdict"),
    [
        ("I recently broke my arm so I am not working.", "I have a cast on my arm.", "stated"),
        ("I don't drink wine, but I love beer.", "I enjoy a cold beer.", "stated"),
        ("I'm expecting a child.", "I am having a baby and I have never given birth.", "stated"),
        ("I don't have a cat, but I have a dog.", "I have a cat.", "denied"),
        ("I own a guitar, but I can't play.", "I play the guitar.", "denied"),
        ("I don't ride a bike.", "I ride a bike because I do not have a car.", "denied"),
    ],
)
def test_a_not_counts_only_against_what_its_clause_is_about(said, profile, verdict):
    [evidence] = small().index([[profile]]).search([said])[0].evidence
    assert (evidence.profile == profile, bool(evidence.denies)) == (
        verdict == "stated",
        verdict == "denied",
    )
    assert [fact.verdict for fact in small().facts([said], [profile])] == [verdict]


def test_what_one_used_to_do_is_stated_only_of_the_past():
    found = small().facts(["I used to smoke."], ["I smoke.", "I was a smoker."])
    assert {fact.profile: fact.verdict for fact in found} == {
        "I smoke.": "denied",
        "I was a smoker.": "stated",
    }


def test_a_reply_or_a_saying_denies_no_fact():
    said = ["No, I like soccer, I am on the school team.", "I couldn't live without coffee."]
    found = small().facts(said, ["I play football.", "I love coffee."])
    assert [(fact.profile, fact.verdict) for fact in found] == [("I love coffee.", "stated")]


@pytest.mark.parametrize("said", ["I am not married.", "Are you married?", "She is married."])
def test_more_traps_than_can_be_checked_still_give_no_false_match(said, judged):
    traps = [[f"I have been married for {n} years."] for n in range(2, 200)]
    top = small().index(traps).search([said])[0]
    assert (top.nothing_fits, top.evidence[0].profile) == (True, None)
    assert len(judged) <= checking.MOST_PAIRS


def test_probabilities_cover_the_whole_index_whatever_k():
    index, said = small().index([BAKER, NURSE, ["I fly planes."]]), ["I work as a nurse."]
    hits = index.search(said)
    assert (hits[0].position, hits[0].nothing_fits) == (1, False)
    assert hits[0].probability > 0.8
    assert sum(hit.probability for hit in hits) + hits[0].none_of_these == pytest.approx(1)
    assert index.search(said, k=1)[0].probability == pytest.approx(hits[0].probability, abs=1e-5)
    assert index.search(["What is your refund policy?"])[0].nothing_fits


def test_one_sentence_reveals_several_facts_and_the_later_word_stands():
    profiles = [*BAKER, *NURSE, "I like hiking.", "I smoke.", "I play chess.", "I surf."]
    said = ["I smoke.", "I'm a nurse, I have two dogs and I hike", "Do you play chess?"]
    said += ["My sister surfs. Actually I don't smoke."]
    found = {fact.profile: fact[1:3] for fact in small().facts(said, profiles)}
    stated = dict.fromkeys([*NURSE, "I like hiking."], (said[1], "stated"))
    assert found == stated | {"I smoke.": ("Actually I don't smoke.", "denied")}


def test_a_later_remark_on_the_same_subject_does_not_undo_a_denial():
    [fact] = small().facts(["I don't have a dog.", "I love dogs."], ["I have a dog."])
    assert fact.verdict == "denied"


def test_facts_say_when_they_stop_short_and_what_they_need(monkeypatch, judged):
    monkeypatch.setattr(facts, "MOST_PAIRS", 4)
    profiles = [*(f"I have been a nurse for {n} years." for n in range(2, 30)), NURSE[1]]
    with pytest.warns(InputCutWarning, match="only the best 4 of"):
        found = small().facts(["I'm a nurse and I have two dogs."], profiles)
    assert NURSE[1] in [fact.profile for fact in found]
    assert len(judged) <= 4
    assert small().facts(["Hi"], []) == []
    with pytest.raises(UserError, match="list of sentences"):
        small().facts(["Hi"], "I am a nurse.")
    with pytest.raises(UserError, match="small or base"):
        pmpc.Matcher.pretrained(aggregation="max_sum").facts(["Hi"], NURSE)


def test_the_command_gives_probabilities_facts_and_the_unchecked_order(tmp_path, capsys):
    (tmp_path / "personas").write_text("I am married.\n\nI am single.\n")
    (tmp_path / "chat").write_text("I am not married.\n")

    def answer(*flags):
        files = f"--personas={tmp_path / 'personas'}", f"--conversation={tmp_path / 'chat'}"
        assert detect.main([*files, "--format=json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    checked = answer()
    assert [hit["position"] for hit in checked["hits"]] == [1, 0]
    total = np.sum([hit["probability"] for hit in checked["hits"]])
    assert checked["none_of_these"] == pytest.approx(1 - total)
    assert answer("--noverify")["hits"][0]["position"] == 0
    verdicts = {fact["profile"]: fact["verdict"] for fact in answer("--facts")["facts"]}
    assert verdicts["I am married."] == "denied"
