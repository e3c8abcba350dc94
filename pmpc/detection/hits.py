"""What a search returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from pmpc.data.examples import Text
from pmpc.detection.explanation import Evidence, Explanation
from pmpc.errors import UserError


class Persona(NamedTuple):
    id: str | None
    profiles: Text


@dataclass(frozen=True)
class Hit:
    position: int  # Among the personas, from 0, in the order given.
    id: str | None
    persona: Text
    score: float
    explanation: Explanation = field(repr=False, compare=False)

    @property
    def evidence(self) -> list[Evidence]:
        return self.explanation.evidence

    @property
    def title(self) -> str:
        name = f"{self.id} (position {self.position})" if self.id else f"Position {self.position}"
        return f"{name}: score {self.score:.2f}"

    def as_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("position", "id", "persona", "score")}
        return fields | {"evidence": [entry._asdict() for entry in self.evidence]}

    def _repr_html_(self) -> str:
        from pmpc.detection.displays.notebook import html_table

        return html_table(self.explanation, self.title)


def make_hits(
    positions: Sequence[int], personas: Sequence[Persona], explanations: Sequence[Explanation]
) -> list[Hit]:
    """Best first, and equal scores by position."""
    entries = zip(positions, personas, explanations, strict=True)
    ranked = sorted(entries, key=lambda entry: (-entry[2].score, entry[0]))
    yardstick = ranked[0][2].strongest_match
    return [
        Hit(position, *persona, explanation.score, replace(explanation, yardstick=yardstick))
        for position, persona, explanation in ranked
    ]


def best(scores: np.ndarray, k: int) -> np.ndarray:
    """Where the `k` largest scores are. Of equal ones, the earlier wins."""
    return np.argsort(-finite(scores), kind="stable")[:k]


def finite(scores: np.ndarray) -> np.ndarray:
    if not np.isfinite(scores).all():
        raise UserError("The model's scores are not finite, so nothing can be ranked.")
    return scores
