"""Made-up personas that show what a score is worth.

Some conversations touch on so many subjects that anyone's persona scores high. How these
strangers score tells that apart from a real match. Calibrations are fitted on exactly these
personas, so a change to them needs a new format version.
"""

import zlib
from pathlib import Path

import numpy as np

from pmpc.data.tokenizing import Side, Tokenizer

_PROFILES = Path(__file__).with_name("strangers.txt")  # Model-written.
_PERSONAS, _PROFILES_EACH = 256, 5
_QUANTILE = 0.9


def strangers(tokenizer: Tokenizer) -> Side:
    profiles = list(map(tokenizer.prepare, _PROFILES.read_text("utf-8").splitlines()))
    # Dealt by checksum, since a random generator may change between versions of NumPy.
    draws = range(_PERSONAS * _PROFILES_EACH)
    dealt = [profiles[zlib.crc32(str(n).encode()) % len(profiles)] for n in draws]
    return tokenizer.personas([dealt[n::_PERSONAS] for n in range(_PERSONAS)])


def stranger_level(scores: np.ndarray) -> np.ndarray:
    """What a lucky stranger scores, from all their scores along the last axis."""
    return np.quantile(scores, _QUANTILE, axis=-1)
