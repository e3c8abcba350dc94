import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

from crag import store
from tests.crag.helpers import train


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PMPC_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "crag"


@pytest.fixture
def trainer():
    return mock.Mock(return_value={"one": train("a café b", "a b"), "two": train("c", order=2)})


@pytest.fixture
def files(write):
    return [write("corpus.txt", "a b")]


def test_models_train_once_and_load_unchanged(trainer, files):
    trained, loaded = (store.cached(files, "recipe", trainer) for _ in range(2))
    assert trainer.call_count == 1
    assert list(loaded) == ["one", "two"]
    for name, model in loaded.items():
        assert model.words == trained[name].words
        np.testing.assert_equal(model.tables, trained[name].tables)


def test_other_text_or_another_recipe_trains_again(trainer, files):
    store.cached(files, "recipe", trainer)
    store.cached(files, "other", trainer)
    files[0].write_text("a c")
    store.cached(files, "recipe", trainer)
    assert trainer.call_count == 3


@pytest.mark.parametrize("kept", [0, 10, 1000, -10])
def test_a_damaged_file_is_replaced(trainer, files, cache, kept):
    store.cached(files, "recipe", trainer)
    (path,) = cache.glob("*.npz")
    path.write_bytes(path.read_bytes()[:kept])
    for _ in range(2):
        assert store.cached(files, "recipe", trainer)["one"].order == 3
    assert trainer.call_count == 2


def test_pickled_arrays_are_never_loaded(trainer, files, cache):
    store.cached(files, "recipe", trainer)
    (path,) = cache.glob("*.npz")
    with np.load(path) as file:
        arrays = dict(file)
    np.savez(path, **arrays | {"names": arrays["names"].astype(object)})
    store.cached(files, "recipe", trainer)
    assert trainer.call_count == 2


def test_a_full_disk_costs_only_the_cache(trainer, files, cache, caplog):
    with mock.patch("numpy.savez", side_effect=OSError("No space left on device")):
        assert store.cached(files, "recipe", trainer) is trainer.return_value
    assert trainer.call_count == 1
    assert "No space left" in caplog.text
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}


def test_two_runs_share_one_training(trainer, files):
    both_missed = threading.Barrier(2, timeout=30)
    load, seen = store._load, set()

    def load_together(path):
        models = load(path)
        if threading.get_ident() not in seen:
            seen.add(threading.get_ident())
            both_missed.wait()
        return models

    with mock.patch.object(store, "_load", load_together), ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda _: store.cached(files, "recipe", trainer), range(2)))
    assert [list(models) for models in results] == [["one", "two"]] * 2
    assert trainer.call_count == 1
