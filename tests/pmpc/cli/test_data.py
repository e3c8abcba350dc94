import re
import shutil

import numpy as np

from pmpc.cli.data import main
from pmpc.data import sample
from pmpc.data.corpus import Corpus


def cells(output, label):
    return re.search(f"^{label}(.*)", output, re.MULTILINE)[1].split()


def test_table_1_of_the_real_data(shared_dir, capsys):
    assert main([f"--data_dir={shared_dir / 'data/personachat'}"]) == 0
    output = capsys.readouterr().out
    expected = {
        "Matched pairs": ["2,000", "1,936"],
        "Utterances per context": ["7.80", "7.76"],
        "Words per utterance": ["11.94", "11.79"],
        "Profiles per persona": ["4.49", "4.50"],
        "Words per profile": ["7.82", "7.56"],
    }
    assert {label: cells(output, label)[2::2] for label in expected} == expected


def test_a_reordered_test_persona_in_train_is_reported(tmp_path, capsys):
    text = "1 your persona: {}.\n2 your persona: {}.\n3 hi\t{}\n"
    (tmp_path / "train_both_revised.txt").write_text(text.format("a", "b", "one"))
    (tmp_path / "test_both_revised.txt").write_text(text.format("b", "a", "two"))
    assert main([f"--data_dir={tmp_path}"]) == 0
    output = capsys.readouterr().out
    assert cells(output, "Personas, in any order") == ["1"]
    assert cells(output, "Contexts") == ["0"]


def test_written_files_give_the_same_candidates(tmp_path):
    assert main(["--dataset=sample", f"--output_dir={tmp_path}"]) == 0
    for name in ("train", "valid", "test"):
        drawn, read = (getattr(c, name) for c in (Corpus("sample"), Corpus(data_dir=str(tmp_path))))
        assert read.contexts == drawn.contexts
        assert read.candidates.keys() == drawn.candidates.keys()
        for size in drawn.candidates:
            found, expected = (
                np.array(list(map(str, split.personas)))[split.candidates[size]]
                for split in (read, drawn)
            )
            assert (found == expected).all()


def test_writing_never_replaces_the_source(tmp_path, capsys):
    folder = shutil.copytree(sample.sample_dir(), tmp_path / "data")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main([f"--data_dir={folder}", f"--output_dir={folder}"]) == 1
    assert "exists already" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
