"""An index keeps what it was given, and nothing that was taken out."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmpc
from pmpc.detection import index_file
from pmpc.errors import UserError
from tests import tiny
from tests.conftest import ROOT
from tests.pmpc import processes
from tests.pmpc.detection.matchers import assert_close, matcher

OLD = ROOT / "tests/fixtures/index-v1"
names = st.sampled_from("abcd")
personas = st.lists(st.sampled_from(["dog", "cat", "sea", "soup"]), min_size=1, max_size=3)


def contents(index):
    hits = sorted(index.search(["dog"], k=99), key=lambda hit: hit.position)
    return [(hit.id, list(hit.persona)) for hit in hits]


@settings(max_examples=25)
@given(st.lists(st.dictionaries(names, personas) | st.sets(names), max_size=6))
def test_an_index_behaves_as_a_dictionary(tmp_path_factory, steps):
    model, expected = matcher("u2p-bow"), {}
    index, path = model.index([]), tmp_path_factory.mktemp("index") / "index"
    for step in steps:
        if isinstance(step, dict):
            index.add(list(step.values()), list(step))
            expected |= step
        else:
            index.remove(step & expected.keys())
            expected = {name: expected[name] for name in expected if name not in step}
    index.save(path)
    reopened = pmpc.PersonaIndex.load(path, model)
    assert contents(reopened) == list(expected.items())
    assert len(reopened._store.vectors) == len(
        {p for persona in expected.values() for p in persona}
    )
    for hit in reopened.search(["dog"]):
        assert_close(hit.score, model.score([["dog"]], [expected[hit.id]]).item())


def test_a_removed_persona_leaves_no_text_or_vector_and_mistakes_change_nothing(tmp_path):
    index = matcher("u2p-bow").index([["dog", "sea"], ["truck", "sea"]], ["ann", "bob"])
    vector = index._store.vectors[index._store.rows[2:3]].tobytes()
    with pytest.raises(UserError, match="No persona has the id 'cy'"):
        index.remove(["bob", "cy"])
    with pytest.raises(UserError, match="'cy' is given to 2"):
        index.add([["cat"], ["soup"]], ["cy", "cy"])
    index.save(tmp_path / "index")
    assert all(x in (tmp_path / "index").read_bytes() for x in (b"truck", b"bob", vector))
    index.remove("bob")
    index.save(tmp_path / "index")
    assert not any(x in (tmp_path / "index").read_bytes() for x in (b"truck", b"bob", vector))


def test_no_thread_loses_an_addition():
    index = matcher("u2p-bow").index([["dog"]], ["first"])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: (index.add([["cat"]], [n]), index.search(["dog"])), range(8)))
    assert sorted(name for name, _ in contents(index)) == [*"01234567", "first"]


def add_when_all_have_loaded(path, name, barrier):
    index = pmpc.PersonaIndex.load(path)
    barrier.wait(100)
    index.add([["dog"]], [name])
    index.save(path)


def test_no_process_loses_an_addition(tmp_path):
    path, barrier = tmp_path / "index", processes.forks.Barrier(2)
    pmpc.Matcher.load(OLD / "model").index([["sea"]], ["first"]).save(path)
    both = [processes.start(add_when_all_have_loaded, path, name, barrier) for name in "ab"]
    assert [processes.finish(process) for process in both] == [0, 0]
    assert sorted(name for name, _ in contents(pmpc.PersonaIndex.load(path))) == ["a", "b", "first"]


def test_a_stale_copy_does_not_bring_back_a_removed_persona(tmp_path):
    model, path = matcher("u2p-bow"), tmp_path / "index"
    first = model.index([["dog"], ["cat"]], ["ann", "bob"])
    first.save(path)
    second = pmpc.PersonaIndex.load(path, model)
    second.remove(["ann"])
    second.save(path)
    first.add([["sea"]], ["bob"])
    first.save(path)
    assert contents(first) == contents(pmpc.PersonaIndex.load(path, model)) == [("bob", ["sea"])]


def test_saving_keeps_the_mode_and_the_link(tmp_path):
    index, path, link = matcher("u2p-bow").index([["dog"]]), tmp_path / "index", tmp_path / "link"
    index.save(path)
    path.chmod(0o600)
    link.symlink_to(path)
    index.add([["cat"]])
    index.save(link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert len(pmpc.PersonaIndex.load(path, index.matcher)) == 2


@pytest.mark.parametrize("checked_at_once", [0, 1 << 26], ids=["large", "small"])
def test_zeros_anywhere_are_one_line(tmp_path, monkeypatch, checked_at_once):
    monkeypatch.setattr(index_file, "_CHECKED_AT_ONCE", checked_at_once)
    model, path = matcher("u2p-bow"), tmp_path / "index"
    model.index(tiny.PERSONAS).save(path)
    whole = path.read_bytes()
    for start in np.linspace(0, len(whole) - 32, 20, dtype=int):
        path.write_bytes(whole[:start] + bytes(32) + whole[start + 32 :])
        with pytest.raises(UserError, match="damaged"):
            pmpc.PersonaIndex.load(path, model).search(["dog"])


def test_zeros_in_the_text_of_format_1_are_one_line(tmp_path):
    path = shutil.copy(OLD / "personas.index", tmp_path / "index")
    path.write_bytes(path.read_bytes()[:-9] + bytes(9))
    with pytest.raises(UserError, match="damaged"):
        pmpc.PersonaIndex.load(path, pmpc.Matcher.load(OLD / "model"))
