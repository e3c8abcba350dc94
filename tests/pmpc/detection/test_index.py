import json
from pathlib import Path

import numpy as np
import pytest
import safetensors
from hypothesis import given, settings
from hypothesis import strategies as st

import pmpc
from pmpc import saving
from pmpc.building import Pipeline
from pmpc.detection import index as index_module
from pmpc.detection import index_file
from pmpc.errors import UserError
from pmpc.runtimes import roster
from tests import tiny
from tests.pmpc.detection.matchers import assert_close, matcher

FIXTURE = Path(__file__).parents[2] / "fixtures" / "index-v1"
CONTEXT = tiny.CONTEXTS[0]
WORDS = ["dog", "puppy", "cat", "sea", "soup", "truck", "doctor", "hiking", "i", "unheardof"]

sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
texts = st.lists(sentences, min_size=1, max_size=7)


def random_personas(count):
    rng = np.random.default_rng(0)
    return [
        [" ".join(rng.choice(WORDS, 2)) for _ in range(rng.integers(1, 8))] for _ in range(count)
    ]


def assert_brute_force(hits, scores, k):
    """Scores that differ only by rounding may come in either order."""
    positions = [hit.position for hit in hits]
    assert len(set(positions)) == min(k, len(scores))
    assert_close([hit.score for hit in hits], np.sort(scores)[::-1][:k])
    assert_close([hit.score for hit in hits], scores[positions])


def save_run(folder, model):
    saving.save_model(folder, model.model)
    saving.save_description(folder, Pipeline(model.model, model.tokenizer, model.recipe))


@pytest.mark.parametrize(
    "name",
    [
        "u2p-bow",
        "paper",
        "two_way",
        "two_way-floored",
        "max_max",
        "sum_max",
        "sum_sum",
        "evidence",
        "u2p-dual",
    ],
)
@settings(max_examples=10)
@given(st.lists(sentences, min_size=1, max_size=6), st.lists(texts, min_size=1), st.integers(1, 4))
def test_search_equals_score_then_sort(name, context, personas, k):
    with pytest.MonkeyPatch.context() as patch:  # Small inputs then cross every boundary.
        patch.setattr(roster, "_LARGEST_TABLE", 20)
        patch.setattr(roster, "_CELLS_A_BLOCK", 12)
        patch.setattr(roster, "SENTENCES_A_PART", 3)
        patch.setattr(index_module, "_PERSONAS_A_BATCH", 4)
        hits = matcher(name).index(personas).search(context, k)
    assert_brute_force(hits, matcher(name).score([context], personas)[0], k)


@pytest.mark.parametrize("name", ["u2p-dual", "c2p-bow", "two_way", "u2p-bow"])
def test_hits_carry_the_explanations_that_explain_gives(name):
    personas = random_personas(200)
    hits = matcher(name).index(personas).search(CONTEXT, 3)
    assert_brute_force(hits, matcher(name).score([CONTEXT], personas)[0], 3)
    for hit in hits:
        expected = matcher(name).explain(CONTEXT, personas[hit.position])
        assert hit.persona == expected.profiles == tuple(personas[hit.position])
        assert_close(hit.explanation.grid, expected.grid)
        assert_close([entry.score for entry in hit.evidence], expected.utterance_scores)


def test_equal_scores_keep_the_personas_order():
    index = matcher("u2p-bow").index([["dog", "cat"], ["sea"], ["soup"] * 3, ["truck"]])
    hits = index.search(["unheardof"], 3)
    assert [(hit.position, hit.score) for hit in hits] == [(0, 0), (1, 0), (2, 0)]


def test_adding_encodes_and_stores_only_new_sentences(tmp_path, monkeypatch):
    model, path = matcher("u2p-bow"), tmp_path / "personas.index"
    model.index([["I have a dog.", "sea"], ["i have a dog .", "soup"]], ids=["a", 7]).save(path)
    index = pmpc.PersonaIndex.load(path, model)
    assert index.search(["truck"], 9)[1].id in ("a", "7")

    encoded, encode = [], model.runtime.keys
    monkeypatch.setattr(model.runtime, "keys", lambda ids: encoded.append(ids) or encode(ids))
    index.add([["SOUP", "truck"]])
    index.add([["sea"]])
    assert [len(ids) for ids in encoded] == [1]

    index.save(path)  # Over the file that it was mapped from.
    reopened = pmpc.PersonaIndex.load(path, model)
    assert isinstance(reopened._store.vectors.first, np.memmap)
    with safetensors.safe_open(path, "numpy") as arrays:
        assert arrays.get_tensor("vectors").shape == (4, 12)
    personas = [["I have a dog.", "sea"], ["i have a dog .", "soup"], ["SOUP", "truck"], ["sea"]]
    assert reopened.search(CONTEXT) == index.search(CONTEXT)
    assert_brute_force(reopened.search(CONTEXT), model.score([CONTEXT], personas)[0], 5)


def test_a_bad_persona_leaves_the_index_as_it_was():
    index = matcher("u2p-bow").index(tiny.PERSONAS)
    with pytest.raises(UserError, match="Position 1: A persona is empty"):
        index.add([["dog"], [" "]])
    with pytest.raises(UserError, match="an id for each"):
        index.add([["dog"]], ids=[])
    with pytest.raises(UserError, match="k to be 1 or more"):
        index.search(CONTEXT, 0)
    assert len(index.search(CONTEXT, 9)) == 3


def test_an_empty_index_saves_and_grows(tmp_path):
    matcher("u2p-bow").index([]).save(tmp_path / "index")
    index = pmpc.PersonaIndex.load(tmp_path / "index", matcher("u2p-bow"))
    assert index.search(CONTEXT) == []
    index.add([["dog"]])
    assert [hit.persona for hit in index.search(CONTEXT)] == [("dog",)]


def test_an_index_finds_its_model_and_refuses_another(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_run(Path("run"), matcher("u2p-bow"))
    index = pmpc.Matcher.load("run").index(tiny.PERSONAS)
    index.save("index")
    monkeypatch.chdir("run")
    assert pmpc.PersonaIndex.load("../index").search(CONTEXT) == index.search(CONTEXT)

    with pytest.raises(UserError, match="made by another model"):
        pmpc.PersonaIndex.load("../index", matcher("sum_sum"))
    index.matcher.model.scorer.similarity.assign(np.eye(12))  # Trained further.
    save_run(Path(), index.matcher)
    with pytest.raises(UserError, match="made by another model"):
        pmpc.PersonaIndex.load("../index")
    Path("model.keras").unlink()
    with pytest.raises(UserError, match="needs the model that made it"):
        pmpc.PersonaIndex.load("../index")


def test_a_failed_save_leaves_the_old_index(tmp_path, monkeypatch):
    index = matcher("u2p-bow").index(tiny.PERSONAS)
    index.save(tmp_path / "index")
    before = (tmp_path / "index").read_bytes()
    index.add([["dog"]])

    def fill_disk(array):
        yield array[:1]
        raise OSError("No space left on device")

    monkeypatch.setattr(index_file, "_checksum", lambda _: "")
    monkeypatch.setattr(index_file, "in_parts", fill_disk)
    with pytest.raises(OSError, match="No space"):
        index.save(tmp_path / "index")
    assert [path.read_bytes() for path in tmp_path.glob("[!.]*")] == [before]
    assert not list(tmp_path.glob(".pmpc-draft*"))


def test_saving_replaces_nothing_but_an_index(tmp_path):
    (tmp_path / "personas.txt").write_text("I have a dog.")
    for path, message in [(tmp_path / "personas.txt", "not a pmpc index"), (tmp_path, "folder")]:
        with pytest.raises(UserError, match=message):
            matcher("u2p-bow").index(tiny.PERSONAS).save(path)
    assert (tmp_path / "personas.txt").read_text() == "I have a dog."


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: b"I have a dog.", "not a pmpc index"),
        (lambda data: data.replace(b'version": "1"', b'version": "3"'), "Upgrade pmpc"),
        (lambda data: data, "does not say where its model is"),
    ],
)
def test_an_unusable_file_is_named(tmp_path, spoil, message):
    (tmp_path / "spoilt").write_bytes(spoil((FIXTURE / "personas.index").read_bytes()))
    with pytest.raises(UserError, match=f"spoilt .*{message}"):
        pmpc.PersonaIndex.load(tmp_path / "spoilt")


def test_an_index_of_format_1_still_opens_and_grows():
    index = pmpc.PersonaIndex.load(FIXTURE / "personas.index", pmpc.Matcher.load(FIXTURE / "model"))
    expected = json.loads((FIXTURE / "expected.json").read_text())
    hits = index.search(expected["context"])
    assert [[hit.position, hit.id, list(hit.persona)] for hit in hits] == expected["hits"]
    assert_close([hit.score for hit in hits], expected["scores"])
    stored = len(index._store.vectors)
    index.add([hits[0].persona])
    assert len(index._store.vectors) == stored


def test_scores_that_are_not_finite_are_never_ranked():
    broken = pmpc.Matcher(tiny.build("u2p-bow"))
    broken.model.scorer.similarity.assign(np.full((12, 12), np.nan))
    with pytest.raises(UserError, match="not finite"):
        broken.index(tiny.PERSONAS).search(CONTEXT)


@pytest.mark.parametrize("name", ["u2p-esim", "u2p-bert", "token"])
def test_a_model_that_cannot_be_indexed_reranks(name):
    personas = [persona[:5] for persona in random_personas(12)]
    with pytest.raises(UserError, match="reranker"):
        matcher(name).index(personas)
    index = matcher("u2p-bow").index(personas)
    shortlist = [hit.position for hit in index.search(CONTEXT, 6)]
    scores = np.full(12, -1e3)
    scores[shortlist] = matcher(name).score([CONTEXT], personas)[0, shortlist]
    assert_brute_force(index.search(CONTEXT, 3, matcher(name), shortlist=6), scores, 3)
