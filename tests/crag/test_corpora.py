import gzip

import pytest

import crag
from crag.corpora import ScoredCorpus, read_scored_speakers, read_sentences
from tests.crag.helpers import each_way_of_saving

TABLE = 'conversation\tspeaker\ttext\n1\tA\t"Hello, you.\n1\tB\tHi\n2\tA\tBye\n'
PERSONA_CHAT = """\
1 your persona: i keep bees.
2 partner's persona: i row.
3 __SILENCE__\thello from the hive
4 hello from the boat\tbuzz\t\twrong|buzz
1 your persona: i knit.
2 partner's persona: i keep bees.
3 honey for sale\tno thanks
"""
SPEAKERS = "speaker\textraversion\tneuroticism\topenness\tagreeableness\tconscientiousness\n"


def said(path, **picks):
    return [" ".join(sentence) for sentence in read_sentences(crag.Source(path, **picks))]


@each_way_of_saving
def test_plain_text(write, resave):
    text = "I didn’t like it. <laughter> Uh-huh!\n“A cafe\u0301?” It&#39;s&#160;fine\n"
    expected = ["i didn't like it", "uh-huh", "a café", "it's fine"]
    assert said(write("a.txt", resave(text))) == expected


@each_way_of_saving
def test_a_table_and_one_speaker_in_it(write, resave):
    path = write("a.tsv.gz", gzip.compress(resave(TABLE).encode()))
    assert said(path) == ["hello you", "hi", "bye"]
    assert said(path, speaker="a") == ["hello you", "bye"]
    assert said(path, speaker="A", conversation="2") == ["bye"]


@pytest.mark.parametrize("typed", ["a.", "Ａ", "A\u200b"])
def test_a_speaker_is_the_same_however_the_id_is_typed(write, typed):
    path = write("a.tsv", f"speaker\ttext\nA\tHi\n{typed}\t\x1b[31mBye\x1b[0m\n")
    assert said(path, speaker="A") == ["hi", "bye"]


@pytest.mark.parametrize("mark", ",;")
def test_a_table_saved_by_a_spreadsheet(write, mark):
    text = f'"Speaker"{mark}"Text"\r\nA{mark}"Well{mark} ""no"""\r\n{mark}\r\nB{mark}Yes\r\n'
    assert said(write("a.csv", text), speaker="A") == ["well no"]


def test_a_transcript_loses_its_labels_and_markup(write):
    text = "A.1: Uh-huh, wh-, why <<very faint>>\nnot?\n\nB.2: <Laughter> Well, - no.\n"
    assert said(write("transcript", text)) == ["uh-huh why", "not", "well no"]


@each_way_of_saving
def test_everything_said_under_one_persona(write, resave):
    path = write("chat.txt", resave(PERSONA_CHAT))
    assert said(path, persona=("I keep bees",)) == ["hello from the hive", "buzz", "honey for sale"]
    assert said(path, persona=("i row.",)) == ["hello from the boat"]


@pytest.mark.parametrize(
    "name, content, picks, message",
    [
        ("a.txt", " \n...\n", {}, "the corpus is empty"),
        ("a.tsv", "", {}, "the corpus is empty"),
        ("a.tsv", "text\n", {}, "the corpus is empty"),
        ("a.txt", "café".encode("cp1252"), {}, "not UTF-8"),
        ("a.txt", "hello".encode("utf-16-le"), {}, "save it as UTF-8"),
        ("a.txt.gz", gzip.compress(b"hello " * 99, mtime=0)[:20], {}, "ended before"),
        ("a.tsv", "who\twhat\n", {}, "must name one 'text' column"),
        ("a.tsv", TABLE + "3\tA\n", {}, "line 5: expected 3 columns, got 2"),
        ("a.csv", "speaker,text\nA,well, no\n", {}, "line 2: expected 2 columns, got 3"),
        ("a.tsv", TABLE, {"speaker": "C"}, "no row has speaker 'C'"),
        ("a.txt", PERSONA_CHAT, {"persona": ("i row", "i knit")}, "nobody speaks"),
        ("a.txt", "hello\n", {"persona": ("i row",)}, "line 1: expected Persona-Chat"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_mistake_is_named(write, name, content, picks, message):
    with pytest.raises(crag.CragError, match=f"{name}: .*{message}"):
        said(write(name, content), **picks)


def scores(write, speakers, *scale):
    corpus = ScoredCorpus(write("u.tsv", TABLE), write("s.tsv", speakers), *scale)
    return [list(speaker.scores.values()) for speaker in read_scored_speakers(corpus)]


def test_scores_are_rescaled_without_crossing_a_boundary(write):
    assert scores(write, SPEAKERS + "A\t2.2\t3,8\t1\t5\t3\n", 1, 5) == [[30, 70, 0, 100, 50]]


def test_emotional_stability_is_reversed(write):
    header = SPEAKERS.replace("neuroticism", "Emotional stability")
    assert scores(write, header + "A\t7\t7\t7\t7\t7\n", 1, 7) == [[100, 0, 100, 100, 100]]


@pytest.mark.parametrize(
    "rows, message",
    [
        ("A\t50\t50\t150\t50\t50\n", "line 2: openness must be a number from 0 to 100"),
        ("A\t1\t2\t3\t4\t5\n", "no score is above 5; rescale"),
        ("A\t50\t50\t50\t50\t50\nA\t9\t9\t9\t9\t9\n", "line 3: speaker 'A' was given other"),
        ("\t50\t50\t50\t50\t50\n", "line 2: the speaker is missing"),
        ("Z\t50\t50\t50\t50\t50\n", "no words by anyone"),
    ],
)
def test_bad_scores_are_named(write, rows, message):
    with pytest.raises(crag.CragError, match=message):
        scores(write, SPEAKERS + rows)
