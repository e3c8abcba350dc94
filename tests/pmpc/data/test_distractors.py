import pytest

from pmpc.data.distractors import draw_candidates
from pmpc.data.examples import Example
from pmpc.errors import UserError

TRUE, REORDERED, VARIANT = tuple("abcde"), tuple("edcba"), tuple("abcd")


def examples(others):
    personas = [TRUE, REORDERED, VARIANT, *((f"p{n}",) for n in range(others))]
    return [Example((f"context {n}",), persona) for n, persona in enumerate(personas)]


def first_distractors(split, size):
    return {split.personas[position] for position in split.candidates[size][0, 1:]}


def test_different_bars_only_the_same_set():
    split = draw_candidates(examples(8), "test", [10], "different")
    assert first_distractors(split, 10) == {VARIANT, *((f"p{n}",) for n in range(8))}


def test_disjoint_bars_any_shared_sentence():
    split = draw_candidates(examples(9), "test", [10], "disjoint")
    assert first_distractors(split, 10) == {(f"p{n}",) for n in range(9)}


def test_a_revision_of_the_true_persona_is_no_distractor():
    both = [*examples(8), Example(("context 0",), ("revised",))]
    assert ("revised",) not in first_distractors(
        draw_candidates(both, "train", [10], "different"), 10
    )


def test_too_few_personas_is_an_error():
    with pytest.raises(UserError, match=r"9 distinct personas.*only 8"):
        draw_candidates(examples(7), "test", [10], "different")


def test_draw_is_fixed_without_repeats_and_the_same_for_any_sizes():
    both = draw_candidates(examples(150), "test", [10, 100], "different")
    alone = draw_candidates(examples(150), "test", [10], "different")
    assert both.examples == examples(150)
    assert (both.candidates[10] == alone.candidates[10]).all()
    assert all(len(set(row)) == 100 for row in both.candidates[100].tolist())
    other = draw_candidates(examples(150), "valid", [10], "different")
    assert (other.candidates[10] != alone.candidates[10]).any()
