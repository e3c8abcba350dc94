"""What every model must do, on whichever back end is in use."""

import os
import subprocess
import sys

import keras
import numpy as np
import pytest

from pmpc import saving
from pmpc.batches import make_batches
from pmpc.data.corpus import Corpus
from pmpc.inference import make_inference
from pmpc.objective import Objective
from tests import tiny

VARIANTS = {model: (model, None, {}) for model in tiny.MODELS} | {
    "u2p-bow-paper": ("u2p-bow", "paper", {}),
    "u2p-bilstm-tuned": ("u2p-bilstm", "tuned", {}),
    "u2p-bert-tuned": ("u2p-bert", "tuned", {}),
    "u2p-dual-token": ("u2p-dual", None, {"pooling": "none"}),
}
ALL_PAIRS = np.tile(np.arange(3), (3, 1))


@pytest.fixture(scope="module", params=VARIANTS)
def built(request):
    model, recipe, overrides = VARIANTS[request.param]
    return tiny.build(model, recipe, train_batch_size=4, **overrides)


def sides(tokenizer):
    return tokenizer.contexts(tiny.CONTEXTS), tokenizer.personas(tiny.PERSONAS)


def padded_pairs(tokenizer):
    contexts, personas = sides(tokenizer)
    return {
        "context": contexts.padded(ALL_PAIRS.T.ravel()),
        "persona": personas.padded(ALL_PAIRS.ravel()),
    }


def assert_same_scores(found, expected):
    # Relative to the largest logit: an untrained Transformer's run into the hundreds.
    tolerance = 1e-5 * max(1, np.abs(expected).max())
    np.testing.assert_allclose(np.ravel(found), np.ravel(expected), atol=tolerance, rtol=0)


def test_fast_path_agrees_with_the_functional_model_on_wider_padding(built):
    model, tokenizer = built
    pairs = padded_pairs(tokenizer)
    wider = {side: np.pad(ids, ((0, 0), (0, 2), (0, 3))) for side, ids in pairs.items()}
    expected = np.asarray(model(wider))
    assert len(np.unique(expected)) > 3
    assert_same_scores(make_inference(model, 32).score(*sides(tokenizer), ALL_PAIRS), expected)


def test_one_training_step_changes_every_weight(built):
    model, tokenizer = built
    before = [weight.numpy().copy() for weight in model.trainable_weights]
    batches = make_batches(Corpus("sample").train, model, tokenizer, seed=0)
    objective = Objective(model, tokenizer.recipe, total_steps=2, scale_loss=False)
    history = objective.fit(batches.dataset(0, 2), shuffle=False, verbose=0)
    assert np.isfinite(history.history["loss"]).all()
    assert all(np.isfinite(weight.numpy()).all() for weight in model.trainable_weights)
    pairs = zip(before, model.trainable_weights, strict=True)
    unchanged = [weight for old, weight in pairs if np.array_equal(old, weight.numpy())]
    # A softmax ignores a bias that all its inputs share, so such a bias gets no gradient.
    assert [weight.path for weight in unchanged if weight.name != "bias"] == []


def test_saved_model_gives_the_same_scores(built, tmp_path):
    model, tokenizer = built
    saving.save_tokenizer(tmp_path, tokenizer)
    saving.save_model(tmp_path, model)
    loaded, loaded_tokenizer = saving.load_model(tmp_path)
    assert loaded_tokenizer.recipe == tokenizer.recipe
    assert len(loaded.trainable_weights) == len(model.trainable_weights)
    np.testing.assert_allclose(
        loaded(padded_pairs(loaded_tokenizer)), model(padded_pairs(tokenizer)), atol=1e-6, rtol=0
    )
