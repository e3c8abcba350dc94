"""The exported graphs, held to the Keras models that they come from."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pmpc
from pmpc.data.corpus import Corpus
from pmpc.data.tokenizing import pad
from pmpc.detection.judge import load_judge
from pmpc.errors import UserError
from pmpc.exporting.products import quantized
from pmpc.pretrained.presets import load_entailment
from pmpc.recipes import ENTAILMENT_PRESET
from pmpc.runtimes import exports
from tests import tiny

ROOT = Path(__file__).parents[2]
SAID = [
    ["I've just finished a night shift.", "My beagles need a walk!", "Hi"],
    ["I don't eat meat, and it's my mom's fault.", "\U0001d11e"],
]
PERSONAS = [["I am a nurse.", "I have two dogs."], ["I'm a vegan."], ["I bake.", "I ski.", "Hm."]]
ready_made = functools.cache(pmpc.Matcher.pretrained)


def python(code, *arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True)


@pytest.mark.pretrained
@pytest.mark.parametrize("name", ["small", "base", "multilingual"])
def test_int8_gives_what_keras_does_and_opens_its_indexes(name, tmp_path):
    fast, exact = ready_made(name), pmpc.Matcher.pretrained(name, runtime="keras")
    np.testing.assert_allclose(fast.score(SAID, PERSONAS), exact.score(SAID, PERSONAS), atol=0.4)
    ours, theirs = (matcher.explain(SAID[0], PERSONAS[0]) for matcher in (fast, exact))
    np.testing.assert_allclose(ours.grid, theirs.grid, atol=0.15)
    np.testing.assert_allclose(ours.utterance_scores, theirs.utterance_scores, atol=0.4)
    exact.index(PERSONAS).save(tmp_path / "index")
    index = pmpc.PersonaIndex.load(tmp_path / "index", fast)
    assert [index.search(said, verify=False)[0].position for said in SAID] == [0, 1]


@pytest.mark.pretrained
def test_the_judge_gives_what_keras_does():
    model, reading, _ = load_entailment(ENTAILMENT_PRESET)
    pairs = [("I am not married.", "I am married."), ("I walk my beagle.", "I have a dog.")]
    pairs += [("I like tea.", "I live by the sea.")]
    tokenizer = tokenizers.Tokenizer.from_str(reading.definition).compile()
    rows = [tokenizer.encode(f"{said}</s></s>{profile}").ids for said, profile in pairs]
    ids = pad([[1, *row[1:]] for row in rows])  # <s> has swapped ids with the padding.
    expected = np.asarray(model(ids, ids != 0))[:, [1, 0]]
    np.testing.assert_allclose(load_judge().classify(pairs), expected, atol=0.05)


@pytest.mark.pretrained
def test_a_score_does_not_depend_on_its_batch_mates():
    matcher = ready_made("small")
    crowd = [[f"I saw {n} films.", "WOW!!! " * (n % 9 + 1)] for n in range(60)]
    together = matcher.score(SAID + crowd, PERSONAS + crowd)[:2, :3]
    alone = [[matcher.score([said], [persona]).item() for persona in PERSONAS] for said in SAID]
    np.testing.assert_allclose(together, alone, atol=1e-4)
    np.testing.assert_allclose(matcher.score_pairs(SAID, PERSONAS[:2]), np.diag(alone), atol=1e-4)


@given(arrays("float32", (6, 3), elements=st.floats(-4, 4, width=32)))
def test_two_rows_of_a_kernel_never_overflow_16_bits(kernel):
    integers, scales = quantized(kernel)
    assert (np.abs(integers * scales - kernel) <= 0.501 * scales).all()
    pairs = integers.astype(int).reshape(3, 2, 3)
    assert max(pairs.clip(0).sum(axis=1).max(), -pairs.clip(max=0).sum(axis=1).min()) * 255 < 2**15


@pytest.mark.pretrained
def test_a_later_run_needs_no_tensorflow_or_hub_and_reports_nothing(tmp_path):
    ready_made("small"), load_judge()
    code = "import sys, pmpc.cli.detect as d; d.main(['--format=json']); print(*sys.modules)"
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "TMPDIR"], str(tmp_path))
    answer, modules = python(code, **home, ORT_DISABLE_TELEMETRY="0").splitlines()
    assert json.loads(answer)["hits"][0]["id"] == "nurse"
    assert {"tensorflow", "keras", "huggingface_hub"}.isdisjoint(modules.split())
    assert not list(tmp_path.iterdir())  # ONNX Runtime's telemetry would keep an id for the device.


@pytest.mark.pretrained
def test_a_damaged_export_is_made_again(tmp_path, monkeypatch, capfd):
    whole = exports.open_export("small").folder
    folder = shutil.copytree(whole, tmp_path / "exports" / whole.name)
    monkeypatch.setenv("PMPC_CACHE_DIR", str(tmp_path))
    weights = (folder / "keys.weights").read_bytes()
    (folder / "keys.weights").write_bytes(weights[:100])
    capfd.readouterr()
    exports.open_export("small")
    assert (folder / "keys.weights").read_bytes() == weights
    assert capfd.readouterr().err == f"Preparing the small model in {folder}. This is done once.\n"


def test_a_failed_export_gives_its_cause(tmp_path, monkeypatch):
    (tmp_path / "cache").write_text("")
    monkeypatch.setenv("PMPC_CACHE_DIR", str(tmp_path / "cache"))
    with pytest.raises(UserError, match=r"Not a directory.*PMPC_CACHE_DIR"):
        pmpc.Matcher.pretrained()


@pytest.mark.parametrize(
    "name",
    [
        *(pytest.param(x, marks=pytest.mark.pretrained) for x in ("small", "base")),
        "trained",
    ],
)
def test_the_manuals_lines_score_as_the_exported_matcher_does(name, tmp_path):
    matcher = pmpc.Matcher(tiny.build("u2p-dual")) if name == "trained" else ready_made(name)
    matcher.export(tmp_path / "exported")
    page = (ROOT / "docs/export.md").read_text("utf-8")
    lines = re.findall(r"```python\n(import os\n.*?)```", page, re.DOTALL)[0]
    said, persona = (SAID[0] + SAID[1][:1], PERSONAS[0]) if name != "trained" else tiny_texts()
    code = f"import os, sys; os.chdir(sys.argv[1])\n{lines}"
    code += f"print(score({said}, {persona}), 'pmpc' in sys.modules)"
    found, used_pmpc = python(code, tmp_path).splitlines()[-1].split()
    # Padding moves int8's rounding a little.
    assert float(found) == pytest.approx(matcher.score([said], [persona]).item(), abs=0.05)
    assert used_pmpc == "False"


def tiny_texts():
    return Corpus("sample").valid.examples[0]


def test_only_a_dual_model_is_exported(tmp_path):
    with pytest.raises(UserError, match="u2p-bow is neither"):
        pmpc.Matcher(tiny.build("u2p-bow")).export(tmp_path / "exported")
    assert not (tmp_path / "exported").exists()
