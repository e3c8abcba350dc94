"""An index's arrays. They are never changed, so a search may read them during an addition."""

import itertools
import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pmpc.detection.hits import Persona
from pmpc.detection.vectors import Vectors

_DECODER = json.JSONDecoder()


class Store(NamedTuple):
    """Ragged lists lie end to end: persona n has `rows[row_starts[n] : row_starts[n + 1]]`."""

    # The widest type comes first, which keeps every array aligned in the file.
    rows: np.ndarray  # Which of `vectors` each profile is.
    row_starts: np.ndarray
    text_starts: np.ndarray
    vectors: Vectors  # (distinct sentences, dimension)
    digests: np.ndarray  # (distinct sentences, bytes): tells new sentences from old.
    text: np.ndarray  # Each persona as the user gave it: `[id, profiles]` in JSON.

    @classmethod
    def empty(cls, dimension: int, digest_size: int) -> "Store":
        start = np.zeros(1, "int64")
        vectors, digests = np.zeros((0, dimension), "float32"), np.zeros((0, digest_size), "uint8")
        return cls(start[:0], start, start, Vectors(vectors), digests, np.zeros(0, "uint8"))

    @property
    def persona_count(self) -> int:
        return len(self.row_starts) - 1

    def persona(self, position: int) -> Persona:
        start, stop = self.text_starts[position : position + 2]
        name, profiles = json.loads(self.text[start:stop].tobytes())
        return Persona(name, tuple(profiles))

    def ids(self) -> list[str | None]:
        text = self.text.tobytes().decode("ascii")
        return [_DECODER.raw_decode(text, start + 1)[0] for start in self.text_starts[:-1].tolist()]

    def is_sound(self) -> bool:
        """Whether it is free of the runs of zeros that a failing disk or a cut copy leaves."""
        ragged = (self.row_starts, self.rows), (self.text_starts, self.text)
        return (
            all((np.diff(starts) > 0).all() and starts[-1] == len(x) for starts, x in ragged)
            and np.array_equal(np.unique(self.rows), np.arange(len(self.vectors)))
            and bool(self.text.all() and self.digests.any(axis=1).all())
        )

    def slots(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These personas' (personas, profiles) rows of `vectors`, and a mask of the real ones."""
        starts, stops = self.row_starts[positions, None], self.row_starts[positions + 1, None]
        entries = starts + np.arange((stops - starts).max())
        return self.rows[np.minimum(entries, stops - 1)], entries < stops

    def with_personas(self, personas: Iterable[Persona], rows: list[np.ndarray]) -> "Store":
        """Appends personas. `rows` holds them a batch an array, with -1 in unused slots."""
        texts = [json.dumps(persona).encode() for persona in personas]
        counts = itertools.chain.from_iterable((batch >= 0).sum(axis=1) for batch in rows)
        return self._replace(
            rows=np.concatenate([self.rows, *(batch[batch >= 0] for batch in rows)]),
            row_starts=_continued(self.row_starts, counts),
            text=np.append(self.text, np.frombuffer(b"".join(texts), "uint8")),
            text_starts=_continued(self.text_starts, map(len, texts)),
        )

    def rows_of(self, digests: np.ndarray) -> dict[bytes, int]:
        """The rows of `vectors` that these digests have, if any, and maybe a few more."""
        ours, theirs = (np.asarray(x).view("uint64")[:, 0] for x in (self.digests, digests))
        rows = np.flatnonzero(np.isin(ours, theirs)).tolist()
        return {self.digests[row].tobytes(): row for row in rows}

    def only(self, positions: np.ndarray) -> "Store":
        """These personas, with nothing of the others."""
        rows, row_starts = _pick(self.rows, self.row_starts, positions)
        text, text_starts = _pick(self.text, self.text_starts, positions)
        used = np.zeros(len(self.vectors), bool)
        used[rows] = True
        rows = (np.cumsum(used) - 1)[rows]
        return Store(
            rows, row_starts, text_starts, self.vectors.only(used), self.digests[used], text
        )


def _pick(values: np.ndarray, starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    """Some of the ragged lists, end to end, and where each of them starts."""
    plain, bounds = np.asarray(values), starts.tolist()
    parts = [plain[bounds[n] : bounds[n + 1]] for n in chosen.tolist()]
    return np.concatenate([plain[:0], *parts]), _continued(starts[:1], map(len, parts))


def _continued(starts: np.ndarray, lengths: Iterable[int]) -> np.ndarray:
    return np.append(starts, starts[-1] + np.cumsum(np.fromiter(lengths, "int64")))
