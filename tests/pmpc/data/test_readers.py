import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pmpc
from pmpc.data import authors, folder
from pmpc.data.examples import Example, Split
from pmpc.errors import UserError

DIALOGUE = (
    "1 your persona: i am a nurse.\n"
    "2 your persona: it is fun !.\n"
    "3 partner's persona: i like dogs.\n"
    "4 hi there\ti am at work\n"
    "5 i am walking rex\tnice dog\n"
)
YOU = Example(("i am at work", "nice dog"), ("i am a nurse .", "it is fun !"))
PARTNER = Example(("hi there", "i am walking rex"), ("i like dogs .",))
OTHER_SIDE = (
    "1 your persona: i like dogs.\n"
    "2 partner's persona: it is fun !.\n"
    "3 partner's persona: i'm a nurse.\n"
    "4 __SILENCE__\thi there\n"
    "5 i'm at work\ti'm walking rex\n"
)


def load(tmp_path, text, name="train_both_revised.txt"):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return pmpc.load_split(str(tmp_path), "train")


@pytest.mark.parametrize(
    "text",
    [
        DIALOGUE,
        DIALOGUE.replace("work\n", "work\t\tone reply|i am at work\n"),
        "\ufeff\n" + DIALOGUE.replace("\n", "\r\n\r\n"),
        DIALOGUE.upper().replace("'", "’").rstrip(),
        DIALOGUE.replace(" ", "\u00a0"),
        DIALOGUE + OTHER_SIDE,
        DIALOGUE + OTHER_SIDE + "6 nice dog\t__SILENCE__\n",
    ],
    ids=[
        "plain",
        "candidates",
        "windows",
        "capitals",
        "nbsp",
        "convai2 copy",
        "convai2 whole copy",
    ],
)
def test_a_dialogue_gives_an_example_a_speaker(tmp_path, text):
    assert load(tmp_path, text) == [YOU, PARTNER]


@pytest.mark.parametrize(
    "name",
    [
        "train_both_revised_no_cands.txt",
        "personachat/train_both_revised.txt",
        "Train_Both_Revised.TXT",
    ],
)
def test_file_names(tmp_path, name):
    assert load(tmp_path, DIALOGUE, name) == [YOU, PARTNER]


def test_silence_is_no_utterance(tmp_path):
    assert [example.context for example in load(tmp_path, OTHER_SIDE)] == [
        PARTNER.context,
        ("i am at work",),
    ]


def test_self_file_gives_one_example_a_dialogue(tmp_path):
    text = DIALOGUE.replace("3 partner's persona: i like dogs.\n", "")
    assert load(tmp_path, text, "train_self_revised.txt") == [YOU]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DIALOGUE + "hello\n", "line 6: expected a number"),
        (DIALOGUE.replace("\t", "    "), "line 4: expected a tab"),
        (DIALOGUE.encode("utf-16"), "not UTF-8"),
        ("", "no dialogue"),
        ("1 " + "a" * 2_000_000, "line 1: longer than"),
        ("0\tcontext\tpersona\n", "line 1: expected four fields"),
        (
            DIALOGUE + "".join(f"{n} your persona: a\n" for n in range(1, 202)) + "202 a\tb",
            "line 6: .* limit is 200",
        ),
        ("0\ta\tb\tc|" + "d _eos_ " * 200 + "d", "line 1: .* limit is 200"),
    ],
    ids=[
        "no number",
        "no tab",
        "utf-16",
        "empty",
        "long line",
        "authors",
        "long persona",
        "long distractor",
    ],
)
def test_bad_files_are_named_with_their_line(tmp_path, text, message):
    with pytest.raises(UserError, match=f"train_both_revised.txt.*{message}"):
        load(tmp_path, text)


def test_missing_personas_point_to_the_ones_there(tmp_path):
    with pytest.raises(UserError, match="pass --train_personas=original"):
        load(tmp_path, DIALOGUE, "train_both_original.txt")


def test_authors_files_are_read_unchanged_with_their_own_candidates(tmp_path):
    (tmp_path / "valid_both_revised_cand_10.txt").write_text(
        "0\tI'm A _eos_ b\tp _eos_ q\tr|s\n1\tc\tt\tNA\n1\tc\tNA\tu|r\n2\tskipped\tv\tNA\n"
    )
    split = folder.load_candidates(tmp_path, "valid", "revised", [3], "different")
    assert split.contexts == [("I'm A", "b"), ("c",)]
    assert [[split.personas[n] for n in row] for row in split.candidates[3]] == [
        [("p", "q"), ("r",), ("s",)],
        [("t",), ("u",), ("r",)],
    ]
    with pytest.raises(UserError, match="fixed"):
        folder.load_candidates(tmp_path, "valid", "revised", [3], "disjoint")


texts = st.lists(st.from_regex(r"[a-zé]+( [a-z.!]+){0,3}", fullmatch=True), min_size=1).map(tuple)


@settings(max_examples=30)
@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=4))
def test_authors_format_round_trips(tmp_path_factory, pairs):
    contexts, personas = zip(*pairs, strict=True)
    candidates = np.column_stack([range(len(pairs)), range(len(pairs))[::-1]])
    path = tmp_path_factory.getbasetemp() / "round-trip.tsv"
    authors.write_split(path, Split(contexts, personas, {2: candidates}), 2)
    found = authors.read_split([path])
    assert found.examples == pairs
    assert [found.personas[n] for n in found.candidates[2][:, 1]] == list(personas[::-1])


said = st.from_regex(r"[a-dé]+( [a-d]+){0,3}( [.!?])?", fullmatch=True)
turns = st.lists(st.tuples(said, said), min_size=1, max_size=3)
profiles = st.lists(said, min_size=1, max_size=3).map(tuple)


@given(
    st.lists(st.tuples(profiles, profiles, turns), min_size=1, max_size=3),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from([str, str.upper]),
)
def test_dialogues_round_trip(tmp_path_factory, dialogues, line_end, case):
    text, expected = "", []
    for yours, partners, spoken in dialogues:
        lines = [f"your persona: {profile}" for profile in yours]
        lines += [f"partner's persona: {profile}" for profile in partners]
        lines += map("\t".join, spoken)
        text += "".join(f"{n} {line}{line_end}" for n, line in enumerate(lines, 1))
        heard, replies = zip(*spoken, strict=True)
        expected += [(replies, yours), (heard, partners)]
    assert load(tmp_path_factory.getbasetemp(), case(text)) == list(dict.fromkeys(expected))
