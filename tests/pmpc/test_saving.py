import json
import shutil
import subprocess
import sys

import numpy as np
import pytest

import pmpc
from pmpc.cli.train import u2p_main
from pmpc.errors import UserError
from tests import tiny
from tests.conftest import ROOT
from tests.pmpc.processes import outcome

# Saved by the first release. Never write them again: they stand for users' models.
FIXTURES = ROOT / "tests/fixtures/models-v1"
SCORES = json.loads((FIXTURES / "scores.json").read_text())


@pytest.mark.parametrize("name", SCORES)
def test_models_of_format_1_open_and_score_as_they_did(name):
    found = pmpc.Matcher.load(FIXTURES / name).score(tiny.CONTEXTS, tiny.PERSONAS)
    np.testing.assert_allclose(found, SCORES[name], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("version", [2, 3])
def test_a_model_of_each_later_format_opens_with_its_scores_and_probabilities(version):
    folder = ROOT / f"tests/fixtures/model-v{version}"
    expected, matcher = (
        json.loads((folder / "expected.json").read_text()),
        pmpc.Matcher.load(folder),
    )
    scores = matcher.score(tiny.CONTEXTS, tiny.PERSONAS)
    np.testing.assert_allclose(scores, expected["scores"], rtol=1e-4, atol=1e-4)
    found = [hit.probability for hit in matcher.index(tiny.PERSONAS).search(tiny.CONTEXTS[0])]
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.keras", lambda content: content[: len(content) // 2], "model.keras is damaged"),
        ("model.keras", lambda x: x[:-3000] + bytes(2000) + x[-1000:], "model.keras is damaged"),
        ("model.json", lambda content: content[:50], "model.json is not valid JSON"),
        ("model.json", lambda content: b'{"format_version": 4}', "format version 4"),
    ],
)
def test_damaged_and_newer_models_are_named(tmp_path, name, damage, message):
    folder = shutil.copytree(FIXTURES / "u2p-bow", tmp_path / "model")
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(UserError, match=message):
        pmpc.Matcher.load(folder)


@pytest.mark.parametrize("imports", ["pmpc, keras", "keras, pmpc"])
def test_importing_pmpc_is_enough_for_keras_to_load_a_model(imports):
    code = f"import {imports}, sys; print(keras.saving.load_model(sys.argv[1]).name)"
    command = [sys.executable, "-c", code, FIXTURES / "u2p-bilstm/model.keras"]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "u2p-bilstm\n"


def test_a_checkpoint_of_format_1_is_finished_and_carries_on(data_flags, tmp_path):
    old = shutil.copytree(ROOT / "tests/fixtures/checkpoint-v1", tmp_path / "old")
    flags = [*data_flags, "--encoder=bow", "--eval_every=2"]
    assert u2p_main([*flags, "--do_eval", f"--output_dir={old}"]) == 0
    assert json.loads((old / "results.json").read_text())["training"]["finished"]
    for folder in (old, tmp_path / "new"):
        assert u2p_main([*flags, "--max_steps=8", f"--output_dir={folder}"]) == 0
    resumed, unbroken = (outcome(folder)[0] for folder in (old, tmp_path / "new"))
    for name, values in unbroken.items():
        np.testing.assert_allclose(resumed[name], values, atol=1e-4)
