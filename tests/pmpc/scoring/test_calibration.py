import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pmpc.data.examples import Split
from pmpc.scoring.calibration import log_ratios, posterior
from pmpc.training import calibrating


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=20))
def test_probabilities_keep_the_order_and_never_pass_one(ratios):
    found = posterior(np.sort(ratios))
    assert (np.diff(found) >= 0).all()
    assert 0 <= found.sum() <= 1 + 1e-9


def test_no_evidence_leaves_even_odds_for_any_number_of_personas():
    for count in (1, 3, 10_000):
        np.testing.assert_allclose(posterior(np.zeros(count)), 0.5 / count)


def test_the_fit_finds_the_true_likelihood_ratio(monkeypatch):
    """Where strangers score N(50, 10²) and speakers N(70, 10²), log r = 0.2 s - 12."""
    scores = np.random.default_rng(0).normal(50, 10, (3000, 20))
    scores[:, 0] += 20
    weights = np.ones(8, "float32")
    monkeypatch.setattr(
        calibrating, "_trials", lambda *_: (calibrating._Trial(row, weights) for row in scores)
    )
    fitted = calibrating.calibrate(None, Split([], [], {}))
    found = log_ratios(fitted, np.array([60, 70, 80]), weights)
    np.testing.assert_allclose(found, [0, 2, 4], atol=0.25)


def test_the_fit_takes_off_what_a_conversation_gives_everyone(monkeypatch):
    """As above, but each conversation adds its own amount to all scores, the strangers' too."""
    rng, weights = np.random.default_rng(0), np.ones(8, "float32")
    levels = rng.normal(0, 10, 3000)
    scores = rng.normal(50, 10, (3000, 20)) + levels[:, None] + 20 * (np.arange(20) == 0)
    trials = map(calibrating._Trial, scores, [weights] * 3000, levels)
    monkeypatch.setattr(calibrating, "_trials", lambda *_: trials)
    fitted = calibrating.calibrate(None, Split([], [], {}))
    found = log_ratios(fitted, np.array([75, 85, 95]), weights, stranger_level=15)
    np.testing.assert_allclose(found, [0, 2, 4], atol=0.25)
