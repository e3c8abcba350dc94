"""Accuracy benchmarks meet the same sentences again and again. This saves them the time."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pmpc


def load(name: str) -> "pmpc.Matcher":
    matcher = pmpc.Matcher.pretrained(name)
    encode = matcher.runtime.encode
    matcher.runtime.encode = _remembering(
        lambda rows: encode(np.array(rows)), lambda ids: ids[ids > 0].tobytes()
    )
    return matcher


def remember_verdicts() -> None:
    from pmpc.detection.judge import load_judge

    load_judge().classify = _remembering(load_judge().classify, tuple)


def _remembering(function: Callable[[Any], Any], key: Callable[[Any], Any]) -> Callable[[Any], Any]:
    known: dict[Any, np.ndarray] = {}

    def remembered(items: Any) -> np.ndarray:
        keys = list(map(key, items))
        if new := {name: item for name, item in zip(keys, items, strict=True) if name not in known}:
            known.update(zip(new, function(list(new.values())), strict=True))
        return np.array([known[name] for name in keys], "float32")

    return remembered
