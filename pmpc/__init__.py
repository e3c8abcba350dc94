"""Speaker persona detection: given what a speaker said, rank candidate personas."""

import importlib
from typing import TYPE_CHECKING, Any

from pmpc.data.folder import load_split
from pmpc.metrics import ranking_metrics

if TYPE_CHECKING:
    from pmpc.detection.index import PersonaIndex
    from pmpc.matcher import Matcher

__version__ = "0.2.2"
__all__ = ["Matcher", "PersonaIndex", "load_split", "ranking_metrics"]

# These bring TensorFlow with them, which takes seconds that `--help` should not.
_LAZY = {"Matcher": "pmpc.matcher", "PersonaIndex": "pmpc.detection.index"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'pmpc' has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name]), name)
