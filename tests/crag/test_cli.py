import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from crag.characters import STAN_AND_EDDIE
from crag.cli import main

ROOT = Path(__file__).parents[2]
# Two turns keep these tests quick.
PAIR = "".join(
    f"""[[character]]
name = "{name}"
extraversion = 50
neuroticism = 50
openness = 50
agreeableness = 50
conscientiousness = 50
agenda = [{{ topic = "music", polarity = "{polarity}" }}]
"""
    for name, polarity in [("Zoë", "positive"), ("[bold]Bob", "negative")]
)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, write):
    monkeypatch.chdir(tmp_path)
    write("pair.toml", PAIR)

    def run(*flags, code=0):
        assert main(flags) == code
        return capsys.readouterr()

    return run


def test_the_bare_command_prints_the_dialogue_in_the_docs(run):
    out, err = run()
    assert [line.partition(": ")[0] for line in out.splitlines()] == ["Stan", "Eddie"] * 4 + [
        "Stan"
    ]
    assert out in (ROOT / "docs" / "crag.md").read_text(encoding="utf-8")
    assert not err


def test_json(run):
    first, second = json.loads(run("--characters=pair.toml", "--format=json").out)["turns"]
    assert list(first) == ["speaker", "topic", "polarity", "text", "candidates"]
    assert (second["speaker"], second["polarity"]) == ("[bold]Bob", "negative")
    assert 1000 <= first["candidates"] <= 3000


def test_a_ranking_for_one_turn(run):
    flags = "--characters=pair.toml", "--show_ranking=3", "--turn=2", "--alignment=0.1"
    first, second = json.loads(run(*flags, "--format=json").out)["turns"]
    assert "ranking" not in first
    assert [one["rank"] for one in second["ranking"]] == [1, 2, 3]
    assert second["ranking"][0]["text"] == second["text"]

    title, header, *rows = run(*flags, "--by_type").out.split("\n\n")[1].splitlines()
    assert title.startswith("Turn 2 ([bold]Bob, music, negative)")
    assert header.split() == ["rank", "score", *second["ranking"][0]["shares"], "wording"]
    assert len(rows) == 3
    assert rows[0].endswith(second["text"])


def test_exported_models_plug_back_in(run):
    flags = "--characters=pair.toml", "--show_ranking=3"
    before = run(*flags, "--export_arpa=models").out
    assert run(*flags, "--domain_model=models/domain.arpa").out == before
    assert run(*flags, "--domain_model=models/E-medium.arpa").out != before


def test_says_when_the_film_talk_stands_in(run, write):
    write("corpus/chat.txt", "hello there")
    assert (
        "traits come from the built-in" in run("--characters=pair.toml", "--corpus_dir=corpus").err
    )


def test_evaluation_writes_its_plot_and_figures(run, tmp_path):
    out = run("--evaluate", "--dialogues=1", "--output_dir=out").out
    assert "Traits not measured" in out
    assert (tmp_path / "out" / "evaluation.png").read_bytes().startswith(b"\x89PNG")
    assert len(json.loads((tmp_path / "out" / "evaluation.json").read_bytes())["reuse"]) == 16


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--characters=topic.toml", "unknown topic 'popcorn'; the grammar has acting,"),
        ("--characters=score.toml", "extraversion must be a number from 0 to 100, got 175"),
        ("--characters=missing.toml", "missing.toml: No such file"),
        ("--characters=pair.toml --corpus_dir=blank", "chat.txt: the corpus is empty"),
        (
            "--characters=pair.toml --general_model=broken.arpa",
            "broken.arpa: the file is cut short",
        ),
        ("--characters=pair.toml --general_model=missing.txt", "missing.txt: No such file"),
        ("--corpus_dir=unrelated", "no corpus here"),
        ("--corpus_dir=missing", "not a folder"),
        ("--corpus_dir=", "--corpus_dir is empty"),
        ("--alignment=1.5", "alignment must be a number from 0 to 1"),
        ("--alignment=nan", "alignment must be a number from 0 to 1"),
        ("--show_ranking=5 --turn=10", "--turn must be from 1 to 9"),
        ("--turn=1", "need --show_ranking"),
        ("--format=xml", "text|json"),
        ("--alignmnet=1", "Unknown command line flag"),
        ("pair.toml", "unexpected argument"),
        ("--seed=1", "no effect without --evaluate"),
        ("--evaluate --alignment=1", "no effect with --evaluate"),
        ("--evaluate --output_dir=pair.toml", "cannot make this folder"),
    ],
)
def test_a_mistake_gets_one_line(run, write, flags, message):
    default = STAN_AND_EDDIE.read_text(encoding="utf-8")
    write("topic.toml", default.replace("music", "popcorn"))
    write("score.toml", default.replace("75", "175"))
    write("blank/chat.txt", "\n")
    write("unrelated/README.txt", "Not a corpus.")
    write("broken.arpa", "\\data\\\nngram 1=2\n\\1-grams:\n-0.5 a\n")
    out, err = run(*flags.split(), code=1)
    assert not out
    assert err.count("\n") == 1
    assert message in err


def test_help_lists_the_flags(run):
    assert "--show_ranking: How many" in run("--help").out


def test_as_a_module_under_an_ascii_locale_without_heavy_imports(write):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "crag", f"--characters={write('p.toml', PAIR)}"],
        env=os.environ | locale,
        cwd=ROOT,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert result.stdout.startswith("Zoë: ")
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras", "pmpc", "models", "glove", "matplotlib"}
