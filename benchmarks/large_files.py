"""Random files of the official ones' format and size."""

import zipfile
from pathlib import Path

import numpy as np

from pmpc.files import replacing

DIALOGUES = {"train": 8939, "valid": 1000, "test": 968}
GLOVE_WORDS, GLOVE_DIMENSION = 1_917_494, 300
_DATA_WORDS = 19_000
_CANDIDATE_REPLIES = 20  # They are most of an official file's bytes.


def word(rank: int) -> str:
    return np.base_repr(rank + 36**2, 36).lower()


def write_dialogues(folder: Path, scale: int) -> None:
    rng = np.random.default_rng(0)
    # The rarer words lie all over the vectors' file, as real ones do.
    ranks = np.append(np.arange(5000), rng.integers(GLOVE_WORDS, size=_DATA_WORDS - 5000))
    words = np.array([word(rank) for rank in ranks], dtype=object)
    frequencies = 1 / np.arange(1, _DATA_WORDS + 1)

    def sentences(count: int, mean_length: float) -> list[str]:
        ends = np.cumsum(2 + rng.poisson(mean_length - 2, count))
        drawn = rng.choice(words, ends[-1], p=frequencies / frequencies.sum()).tolist()
        return [" ".join(drawn[a:b]) for a, b in zip([0, *ends[:-1]], ends, strict=True)]

    replies = ["|".join(sentences(_CANDIDATE_REPLIES, 12)) for _ in range(100)]
    for split, dialogues in DIALOGUES.items():
        count = dialogues * scale
        profiles = np.reshape(sentences(5 * (count // 9), 7), (-1, 5))
        utterances = iter(sentences(16 * count, 12))
        with replacing(folder / f"{split}_both_revised.txt") as draft, draft.open("w") as file:
            for _ in range(count):
                lines = [
                    f"{owner} persona: {profile}."
                    for owner in ("your", "partner's")
                    for profile in rng.permutation(rng.choice(profiles))[: rng.integers(4, 6)]
                ]
                lines += [
                    f"{next(utterances)}\t{next(utterances)}\t\t{replies[reply]}"
                    for reply in rng.integers(len(replies), size=rng.integers(7, 9))
                ]
                file.writelines(f"{number} {line}\n" for number, line in enumerate(lines, 1))


def write_vectors(path: Path) -> None:
    """A zip of 5 GB of text. Rows recur too far apart for the compression to notice."""
    values = np.random.default_rng(0).normal(0, 0.4, (1000, GLOVE_DIMENSION))
    rows = [" ".join(f"{value:.5g}" for value in row) for row in values]
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("vectors.300d.txt", "w", force_zip64=True) as file,
    ):
        for start in range(0, GLOVE_WORDS, len(rows)):
            ranks = range(start, min(start + len(rows), GLOVE_WORDS))
            file.write("".join(f"{word(n)} {rows[n - start]}\n" for n in ranks).encode())
