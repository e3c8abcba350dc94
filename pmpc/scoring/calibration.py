"""Turns a ranking model's scores into probabilities.

A score s becomes r = exp(slope · s + offset): how many times likelier the conversation is if this
persona spoke than if a stranger did. The slope and the offset follow the conversation's size. For a
head, the offset also falls by how well some `strangers` match the conversation.
"""

import numpy as np

from pmpc.recipes import Calibration

_SIZES = np.log([1, 4, 16, 64, 256])  # Utterances. Between these, the settings are interpolated.
_LEAST_WEIGHT = 0.02
# The share of speakers who give nothing away. A corpus has few, since its own were told to.
_RETICENT = 0.06


def needs_strangers(calibration: Calibration) -> bool:
    return len(calibration) > 2


def log_ratios(
    calibration: Calibration, scores: np.ndarray, weights: np.ndarray, stranger_level: float = 0
) -> np.ndarray:
    """log r. `weights` is what the aggregation knows of each of the context's utterances."""
    slope, offset, *by_strangers = np.array(calibration) @ size_features(weights)
    offset += sum(by_strangers) * levelled(np.array(stranger_level), weights)
    if slope <= 0:  # On valid the scores told nothing, so the odds stay even.
        slope, offset = 0, 0
    fitted = slope * levelled(scores, weights) + offset
    return np.logaddexp(fitted + np.log(1 - _RETICENT), np.log(_RETICENT))


def size_features(weights: np.ndarray) -> np.ndarray:
    """A constant, how near the context is to each size, and how much of it is small talk."""
    nearness = [np.interp(np.log(len(weights)), _SIZES, row) for row in np.eye(len(_SIZES))]
    return np.array([1, *nearness, np.log(max(weights.mean(), _LEAST_WEIGHT))])


def levelled(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """An aggregation that takes a plain mask adds up utterances, and would grow without end."""
    return scores.astype("float64") / (len(weights) if weights.dtype == bool else 1)


def posterior(log_ratios: np.ndarray) -> np.ndarray:
    """Each persona's probability, along the last axis. What is left of 1 is "none of these".

    Beforehand, it is as likely as not that the speaker is among them.
    """
    top = log_ratios.max(axis=-1, keepdims=True, initial=0)
    ratios = np.exp(log_ratios - top)
    return ratios / (log_ratios.shape[-1] * np.exp(-top) + ratios.sum(axis=-1, keepdims=True))
