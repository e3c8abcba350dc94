import pytest

from pmpc.data.tokenizing import word_tokenizer
from pmpc.recipes import make_recipe

WORDS = ["_pad_", "_unk_", "_eos_", "a", "b", "c"]
UNK, EOS, A, B, C = range(1, 6)


def tokenizer(framework, **limits):
    return word_tokenizer(make_recipe(framework, "bow", **limits), WORDS)


def test_u2p_keeps_the_last_sentences_and_their_first_tokens():
    side = tokenizer("u2p", max_utterances=2, context_tokens=3).contexts(
        [["c", "a zebra", "a b c a"], ["_pad_"]]
    )
    assert side.padded().tolist() == [[[A, UNK, EOS], [A, B, C]], [[UNK, EOS, 0], [0, 0, 0]]]
    assert side.cut == 2


def test_c2p_keeps_the_beginning_with_its_separators():
    side = tokenizer("c2p", persona_tokens=4).personas([["a b", "c a"], ["a", "b"]])
    assert side.padded().tolist() == [[[A, B, EOS, C]], [[A, EOS, B, EOS]]]


def test_sentences_are_the_same_if_their_ids_are_after_cutting():
    side = tokenizer("u2p", context_tokens=2).contexts([["a b c", "a b a"], ["x", "y"]])
    assert side.rows.tolist() == [[1, 1], [2, 2]]


def test_an_empty_context_is_an_error():
    with pytest.raises(ValueError, match="context is empty"):
        tokenizer("u2p").contexts([["a"], []])
