import gzip
import math

import arpa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import crag
from crag.corpora import read_sentences
from crag.text import words
from tests.crag.helpers import corpora, each_way_of_saving, histories, seeded

# Pruned, as SRILM writes them: "a b </s>" is listed though "b </s>" is not.
PRUNED = """\\data\\
ngram 1=4
ngram 2=2
ngram 3=1

\\1-grams:
-99\t<s>\t-0.2
-0.7\ta\t-0.3
-0.5\tb\t-0.1
-0.6\t</s>

\\2-grams:
-0.4\ta b\t-0.25
-0.1\t<s> a

\\3-grams:
-0.05\ta b </s>

\\end\\
"""


def score(model, sentence):
    return crag.Mixture.uniform({"only": model}).scores(crag.Batch([sentence]))[0]


@pytest.mark.parametrize("count, section", [("", ""), ("ngram 2=0\n", "\\2-grams:\n")])
def test_back_off_with_no_bigrams(write, count, section):
    text = f"\\data\\\nngram 1=2\n{count}\\1-grams:\n-0.7 a -0.3\n-0.5 b\n{section}\\end\\\n"
    model = crag.read_arpa(write("m.arpa", text))
    assert model.log_prob("b", ["a"]) == pytest.approx(-0.8)
    assert model.log_prob("a", ["b"]) == pytest.approx(-0.7)


@each_way_of_saving
def test_back_off_by_hand(write, resave):
    model = crag.read_arpa(write("m.arpa", resave(PRUNED)))
    assert model.log_prob("</s>", ["a", "b"]) == pytest.approx(-0.05)
    assert model.log_prob("b", ["<s>", "a"]) == pytest.approx(-0.4)
    assert model.log_prob("a", ["a", "b"]) == pytest.approx(-0.25 - 0.1 - 0.7)


def test_gzipped(write):
    model = crag.read_arpa(write("m.arpa.gz", gzip.compress(PRUNED.encode())))
    assert model.log_prob("b", ["a"]) == pytest.approx(-0.4)


def test_an_unknown_last_word_has_a_finite_score_even_without_unk(write):
    model = crag.read_arpa(write("m.arpa", PRUNED))
    assert math.log10(score(model, ["a", "zebra"])) == pytest.approx((-0.1 - 0.3 - 99 - 0.6) / 3)


@seeded
@given(corpus=corpora, order=st.integers(1, 5), history=histories)
def test_round_trip(tmp_path_factory, corpus, order, history):
    path = tmp_path_factory.getbasetemp() / "round-trip.arpa"
    model = crag.NgramModel.train(corpus, order=order)
    crag.write_arpa(model, path)
    loaded = crag.read_arpa(path)
    for word in [*model.words, "never-seen"]:
        assert loaded.log_prob(word, history) == pytest.approx(
            model.log_prob(word, history), abs=1e-6
        )


def test_a_gz_name_is_written_as_it_is_read(write, tmp_path):
    model = crag.read_arpa(write("m.arpa", PRUNED))
    crag.write_arpa(model, tmp_path / "m.arpa.gz")
    assert score(crag.read_arpa(tmp_path / "m.arpa.gz"), ["a", "b"]) == score(model, ["a", "b"])


def test_a_failed_write_keeps_the_old_file(write, monkeypatch):
    def cut_short(model):
        yield "\\data\\"
        raise OSError("No space left on device")

    path = write("m.arpa", PRUNED)
    monkeypatch.setattr("crag.arpa._lines", cut_short)
    with pytest.raises(OSError, match="No space"):
        crag.write_arpa(crag.read_arpa(path), path)
    assert path.read_text() == PRUNED
    assert list(path.parent.glob("*m.arpa")) == [path]


@pytest.mark.parametrize("order", [2, 3, 5])
def test_scores_agree_with_the_arpa_library(tmp_path, grammar, order):
    path = tmp_path / "m.arpa"
    crag.write_arpa(crag.NgramModel.train(read_sentences(crag.Source()), order=order), path)
    ours, (theirs,) = crag.read_arpa(path), arpa.loadf(path, encoding="utf-8")
    wordings = grammar.candidates(crag.Specification("effects", "positive")).wordings
    for wording in wordings[::40]:
        sentence = words(wording.text)
        total = math.log10(score(ours, sentence)) * (len(sentence) + 1)
        assert total == pytest.approx(theirs.log_s(tuple(sentence)), abs=1e-9)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("\\data\\", "hello", "not an ARPA file"),
        ("\\end\\", "", "cut short"),
        ("ngram 2=2", "ngram 2=3", "declares 3 2-grams, but the file lists 2"),
        ("ngram 2=2", "ngram two", "line 3: expected"),
        ("\\2-grams:", "\\3-grams:", "line 12: expected"),
        ("-0.7\ta", "-0,7\ta", "line 8: expected a log probability"),
        ("-0.7\ta", "nan\ta", "line 8: expected a log probability"),
        ("-0.7\ta", "0.7\ta", "line 8: expected a log probability"),
        ("a\t-0.3", "a\tnan", "line 8: expected a log probability"),
        ("a\t-0.3", "a\t400", "line 8: expected a log probability"),
        ("-0.1\t<s> a", "-0.1\ta", "line 14: expected a log probability"),
        ("<s> a", "<s> c", "line 14: '<s> c' has a word that is not among"),
        ("<s> a", "a b", "line 14: 'a b' is listed twice"),
        ("-0.6\t</s>", "-0.6\ta", "line 10: 'a' is listed twice"),
        ("a b </s>", "b b </s>", "line 17: 'b b </s>' has a history missing"),
    ],
)
def test_a_broken_file_names_the_place_and_the_cause(write, old, new, message):
    with pytest.raises(crag.CragError, match=rf"m\.arpa: .*{message}"):
        crag.read_arpa(write("m.arpa", PRUNED.replace(old, new)))
