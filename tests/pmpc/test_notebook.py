"""Runs the notebook's cells in an IPython shell in this process, which has TensorFlow loaded."""

import importlib.metadata
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

NOTEBOOK = nbformat.read(Path(__file__).parents[2] / "notebooks" / "pmpc.ipynb", as_version=4)
CELLS = {cell.id: cell.source for cell in NOTEBOOK.cells if cell.cell_type == "code"}


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    shell = InteractiveShell.instance()
    shell.display_formatter.active_types = shell.display_formatter.format_types
    yield shell
    InteractiveShell.clear_instance()


def run(shell, cells, **settings):
    """Each cell's output, with these settings in place of the form's."""
    shell.run_cell(CELLS["settings"]).raise_error()
    shell.push(settings | {"Path": Path})  # The install cell imports it, and is often left out.
    outputs = {}
    for name in cells:
        with capture_output() as outputs[name]:
            result = shell.run_cell(CELLS[name])
        result.raise_error()
    return outputs


def test_the_notebook_is_valid_and_holds_no_output():
    nbformat.validate(NOTEBOOK)
    assert not any(cell.get("outputs") for cell in NOTEBOOK.cells)


@pytest.mark.pretrained
def test_the_notebook_detects_and_then_trains_on_the_sample(shell, monkeypatch):
    monkeypatch.setattr(plt, "show", plt.close)
    outputs = run(shell, list(CELLS)[2:], DATASET="sample", ENCODER="bow", MAX_STEPS=5)

    for cell in ("detect", "detect-trained"):
        shown = [output.data["text/html"] for output in outputs[cell].outputs]
        assert len(shown) == 3
        assert "Being a physician" in shown[0]
    assert outputs["heat-map"].outputs[0].data["image/png"]
    assert "test, the paper" in outputs["train"].stdout
    assert list(shell.user_ns["right"].lines[0].get_xdata())[-1] == 5
    assert "Table 2" in outputs["tables"].stdout
    assert "Working on" not in outputs["tables"].stderr  # It found the run above.


@pytest.fixture
def commands(monkeypatch):
    ran = []
    monkeypatch.setattr(
        subprocess, "run", lambda x, **_: ran.append(x) or SimpleNamespace(returncode=0)
    )
    return ran


def test_installing_holds_tensorflow_at_its_version(shell, commands):
    run(shell, ["install"], SOURCE="my/checkout")
    pin = f"tensorflow=={importlib.metadata.version('tensorflow')}"
    assert {"install", "my/checkout", pin} <= set(commands[0])


def test_installing_asks_for_an_upload_unless_a_clone_is_near(shell, commands, clone, monkeypatch):
    colab = SimpleNamespace(files=SimpleNamespace(upload=lambda: {"pmpc.zip": b""}))
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.setattr(importlib.metadata, "distributions", list)
    far = clone.with_name("far")
    far.mkdir()
    for folder in (clone / "models", clone.parent, far):
        monkeypatch.chdir(folder)
        run(shell, ["install"])
    assert [command[-1] for command in commands] == [str(clone), str(clone), str(far / "pmpc.zip")]


def test_drive_holds_the_runs_and_the_cache(shell, monkeypatch):
    mounted = []
    colab = SimpleNamespace(
        drive=SimpleNamespace(mount=mounted.append, flush_and_unmount=mounted.clear)
    )
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    monkeypatch.setenv("PMPC_CACHE_DIR", "restored afterwards")
    run(shell, ["storage"], USE_DRIVE=True)
    assert shell.user_ns["RUNS"].is_relative_to(mounted[0])
    assert Path(os.environ["PMPC_CACHE_DIR"]).is_relative_to(mounted[0])
    run(shell, ["flush"], USE_DRIVE=True)
    assert not mounted
