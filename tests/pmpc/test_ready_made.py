"""The matchers that the package ships, on their real encoders."""

import functools
import json

import numpy as np
import pytest

import pmpc
from pmpc.cli import detect
from pmpc.detection.readers.personas import read_personas
from pmpc.errors import UserError
from pmpc.matcher import InputCutWarning
from tests.conftest import ROOT

pytestmark = pytest.mark.pretrained

FIXTURES = ROOT / "tests/fixtures"
SAID = ["My night shift on the ward just ended.", "The beagles want their walk."]
NURSE, BAKER = ["I work as a nurse.", "I have two dogs."], ["I run a bakery.", "I love 🍕"]
OTHERS = ["I drive a truck.", "I play chess.", "I live in Ohio.", "I collect stamps.", "I am tall."]
OTHERS += ["I study law.", "My wife paints.", "I like jazz.", "I swim daily.", "I hate the cold."]
ready_made = functools.cache(pmpc.Matcher.pretrained)


def winner(name, said, personas):
    return int(ready_made(name).score([said], personas).argmax())


@pytest.mark.parametrize("name", ["small", "base", "multilingual"])
def test_each_finds_the_nurse_through_small_talk_emoji_and_a_longer_rival(name):
    talk = ["ok", "lol", "haha yeah", "that's so true", "👍", "😂"] * 20
    assert winner(name, SAID, [BAKER, NURSE]) == 1
    assert winner(name, [*talk, *SAID], [BAKER, NURSE]) == 1
    assert winner(name, SAID, [BAKER + OTHERS, NURSE]) == 1
    assert winner(name, ["Pizza is the best food."], [["I love 🐶"], ["I love 🍕"]]) == 1


@pytest.mark.parametrize(
    "said",
    [
        "Acabo de terminar mi turno de noche en el hospital.",
        "Ich habe zwei Hunde und arbeite als Krankenschwester.",
        "Je suis infirmière et j'ai deux chiens.",
        "我是护士。",
        "मैं एक नर्स हूँ।",
        "Я работаю медсестрой.",
    ],
)
def test_other_languages_need_the_multilingual_matcher(said):
    assert winner("multilingual", [said], [BAKER, NURSE]) == 1
    for context, persona in (([said], NURSE), (SAID, [said])):
        with pytest.raises(UserError, match=r"not in English.*multilingual"):
            ready_made("small").score([context], [persona])


@pytest.mark.parametrize(
    "said",
    [
        ["I'm José Martínez de la Fuente."],
        ["My friend 王小明 says hi.", "C'est la vie, as they say."],
        ["Hola!", "Gracias amigo", *SAID],
        ["lol idk tbh", "hahahaha", "omg yesss"],
        ["I love gnocchi, bruschetta and tiramisu."],
        ["😂", "123"],
    ],
)
def test_a_foreign_name_or_phrase_or_slang_is_still_english(said):
    assert np.isfinite(ready_made("small").score([said], [said])).all()


def test_one_foreign_chat_in_a_hundred_matches_nothing_and_two_are_refused():
    spanish = ["Soy enfermera y tengo dos perros."]
    with pytest.warns(InputCutWarning, match=r"at \[99\], which are not in English"):
        scores = ready_made("small").score([*[SAID] * 99, spanish], [BAKER + OTHERS, NURSE])
    assert scores[-1].tolist() == [0, 0]
    with pytest.raises(UserError, match="not in English"):
        ready_made("small").score([*[SAID] * 98, spanish, spanish], [NURSE])


def test_a_message_is_matched_sentence_by_sentence_however_it_is_typed():
    matcher, sentences = ready_made("small"), ["Hi!", "I'm a Nurse.", "I don't have CATS."]
    found = matcher.explain([" ".join(sentences)], NURSE)
    assert found.utterances == tuple(sentences)
    assert [entry.profile for entry in found.evidence[:2]] == [None, NURSE[0]]
    plain = matcher.score([["hi !", "i am a nurse .", "i do not have cats ."]], [NURSE])
    assert found.score == pytest.approx(plain.item(), abs=1e-4)


@pytest.mark.parametrize("name", ["minilm-v1", "small-v2"])
def test_saved_indexes_open_with_the_model_that_made_them(name, tmp_path):
    expected = json.loads((FIXTURES / f"pretrained-indexes/{name}.json").read_text("utf-8"))
    pmpc.PersonaIndex.load(FIXTURES / f"pretrained-indexes/{name}.index").save(tmp_path / "again")
    hits = pmpc.PersonaIndex.load(tmp_path / "again").search(expected["context"], verify=False)
    assert [[hit.position, hit.id, list(hit.persona)] for hit in hits] == expected["hits"]
    if name == "small-v2":  # Its scores are of float32, and the default is int8.
        np.testing.assert_allclose([hit.score for hit in hits], expected["scores"], atol=0.4)
        index = pmpc.PersonaIndex.load(tmp_path / "again", pmpc.Matcher.pretrained(runtime="keras"))
        hits = index.search(expected["context"], verify=False)
    np.testing.assert_allclose([hit.score for hit in hits], expected["scores"], atol=1e-3)


def test_an_index_of_format_1_takes_its_old_flags_and_refuses_the_new_default():
    path = FIXTURES / "pretrained-indexes/minilm-v1.index"
    assert len(pmpc.PersonaIndex.load(path, pmpc.Matcher.pretrained(aggregation="max_sum"))) == 3
    with pytest.raises(UserError, match="made by another model"):
        pmpc.PersonaIndex.load(path, ready_made("small"))


@pytest.mark.parametrize("name", ["emoji.txt", "whatsapp_notices.txt", "zoom.vtt", "slack.json"])
def test_anns_chats_give_the_nurse(name):
    [chat] = pmpc.read_conversations(FIXTURES / "cases/chats" / name)
    personas = read_personas(
        FIXTURES / "cases" / ("personas.txt" if chat.speakers else "personas/emoji.txt")
    )
    index = ready_made("small").index([p.profiles for p in personas], [p.id for p in personas])
    assert index.search(chat.said_by("Ann" if chat.speakers else None))[0].id == "nurse"


def test_the_command_uses_small_and_prints_nothing_else(capsys):
    assert detect.main(["--format=json", "--top_k=1", "--noverify"]) == 0
    printed = capsys.readouterr()
    [hit] = json.loads(printed.out)["hits"]
    said = [entry["utterance"] for entry in hit["evidence"]]
    assert (hit["id"], len(printed.err.splitlines())) == ("nurse", 1)
    assert hit["score"] == pytest.approx(
        ready_made("small").score([said], [hit["persona"]]).item(), abs=1e-4
    )
