import json
import shutil

import numpy as np
import pytest

import pmpc
from pmpc.errors import UserError
from tests import tiny
from tests.conftest import ROOT

# Saved by the first release. Never write them again: they stand for users' models.
FIXTURES = ROOT / "tests/fixtures/models-v1"
SCORES = json.loads((FIXTURES / "scores.json").read_text())


@pytest.mark.parametrize("name", SCORES)
def test_models_of_format_1_open_and_score_as_they_did(name):
    found = pmpc.Matcher.load(FIXTURES / name).score(tiny.CONTEXTS, tiny.PERSONAS)
    np.testing.assert_allclose(found, SCORES[name], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.keras", lambda content: content[: len(content) // 2], "model.keras is damaged"),
        ("model.json", lambda content: content[:50], "model.json is not valid JSON"),
        ("model.json", lambda content: b'{"format_version": 2}', "format version 2"),
    ],
)
def test_damaged_and_newer_models_are_named(tmp_path, name, damage, message):
    folder = shutil.copytree(FIXTURES / "u2p-bow", tmp_path / "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        pmpc.Matcher.load(folder)
