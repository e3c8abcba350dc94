"""The data of one run: where it comes from, its splits, its word vectors and its checksums."""

import hashlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pmpc.data import folder, own, sample
from pmpc.data.distractors import RULES
from pmpc.data.examples import Example, Split
from pmpc.data.pairs import Pair
from pmpc.data.rewrites import with_rewrites
from pmpc.data.text import normalize
from pmpc.data.tokenizing import END_OF_SENTENCE, UNKNOWN
from pmpc.errors import UserError
from pmpc.files import cache_dir, sha256
from pmpc.glove.cache import load_vectors
from pmpc.glove.releases import DEFAULT_RELEASE, RELEASES
from pmpc.glove.text_format import WordVectors

# Kept beyond the data's own words, so that a saved model can read new text.
COMMON_WORDS = 50_000
MIN_COVERAGE = 0.5


@dataclass(frozen=True)
class Corpus:
    """The data flags. Files are found, fetched and read when first needed."""

    dataset: str = "personachat"
    data_dir: str | None = None
    glove: str | None = None
    train_personas: str = "revised"
    eval_personas: str = "revised"
    distractors: str = "different"
    candidates: tuple[int, ...] = (10, 100)
    rewrites: str | None = None
    split_seed: int = 0  # Divides a user's single file into splits.

    def __post_init__(self) -> None:
        if self.distractors not in RULES or min(self.candidates, default=0) < 2:
            raise UserError(f"Expected distractors in {RULES}, and 2 or more candidates.")
        if self.dataset == "sample" and self.data_dir:
            raise UserError("--dataset=sample brings its own dialogues. Drop it or --data_dir.")

    @cached_property
    def path(self) -> Path:
        if self.dataset == "sample":
            return sample.sample_dir()
        if given := self._given_data_dir:
            return Path(given).expanduser()
        from pmpc.data.downloads import fetch_personachat

        return fetch_personachat()

    def portable(self) -> "Corpus":
        """The same data, unread, for a process with another working directory and environment."""
        data_dir, glove = self._given_data_dir, self._given_vectors
        if glove and Path(glove).expanduser().is_file():
            glove = str(Path(glove).expanduser().resolve())
        rewrites = str(self._rewrites.resolve()) if self._rewrites else None
        data_dir = data_dir and str(self.path.resolve())
        return replace(self, data_dir=data_dir, glove=glove, rewrites=rewrites)

    @property
    def _rewrites(self) -> Path | None:
        return Path(self.rewrites).expanduser() if self.rewrites else None

    @property
    def _given_data_dir(self) -> str | None:
        return None if self.dataset == "sample" else self.data_dir or os.getenv("PMPC_DATA_DIR")

    @property
    def _given_vectors(self) -> str | None:
        return self.glove if self.dataset == "sample" else self.glove or os.getenv("PMPC_GLOVE")

    def personas_of(self, split: str) -> str:
        return self.train_personas if split == "train" else self.eval_personas

    @cached_property
    def is_own(self) -> bool:
        """Whether it is a user's pairs of contexts and personas, and not Persona-Chat's files."""
        return bool(self._given_data_dir) and own.is_own_data(self.path)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of candidates. A user's own data gets those that it can fill."""
        held_out = [pairs for name, pairs in self._own_splits.items() if name != "train"]
        if not held_out:
            return self.candidates
        return own.fitting_sizes(held_out, self.candidates, self.distractors)

    def examples(self, split: str) -> list[Example]:
        if not self.is_own:
            return folder.load_split(self.path, split, self.personas_of(split))
        return [pair.example for pair in folder.own_split(self._own_splits, split, self.path)]

    @cached_property
    def train(self) -> Split:
        # The rule is about evaluation; training always meets the same distractors.
        return self._split("train", folder.TRAIN_SIZES, "different", self._rewrites)

    @cached_property
    def valid(self) -> Split:
        return self._split("valid", self.sizes, self.distractors)

    @cached_property
    def test(self) -> Split | None:
        """None where the folder has no test split, as in ConvAI2."""
        with suppress(folder.MissingSplitError):
            return self._split("test", self.sizes, self.distractors)
        return None

    @cached_property
    def evaluation_splits(self) -> dict[str, Split]:
        """Valid and test, or whichever there is."""
        found = {"test": self.test} if self.test else {}
        with suppress(*([folder.MissingSplitError] if found else [])):
            found = {"valid": self.valid} | found
        return found

    @cached_property
    def _own_splits(self) -> dict[str, list[Pair]]:
        return own.read_splits(self.path, self.split_seed) if self.is_own else {}

    def _split(
        self, name: str, sizes: Sequence[int], rule: str, rewrites: Path | None = None
    ) -> Split:
        if not self.is_own:
            personas = self.personas_of(name)
            return folder.load_candidates(self.path, name, personas, sizes, rule, rewrites)
        pairs = folder.own_split(self._own_splits, name, self.path)
        if rewrites:
            pairs = list(map(Pair, with_rewrites(self.examples(name), rewrites, as_typed=True)))
        return own.with_candidates(pairs, name, sizes, rule)

    @cached_property
    def word_vectors(self) -> WordVectors:
        """Vectors for the words of all splits, and for the commonest others."""
        splits = [split for split in (self.train, self.valid, self.test) if split]
        texts = itertools.chain(*(itertools.chain(s.contexts, s.personas) for s in splits))
        sentences = itertools.chain.from_iterable(texts)
        counts = Counter(
            " ".join(map(normalize, sentences) if self.is_own else sentences).split(" ")
        )
        path = self._vectors_path()
        wanted = {*counts, END_OF_SENTENCE, UNKNOWN}
        table = load_vectors(path, wanted, cache_dir() / "vectors", COMMON_WORDS)
        coverage = sum(counts[word] for word in table.words) / counts.total()
        if coverage < MIN_COVERAGE:
            raise UserError(
                f"{path} has vectors for only {coverage:.1%} of the data's words. "
                "Pass lower-case English vectors as --glove."
            )
        return table

    def _vectors_path(self) -> Path:
        if self.dataset == "sample" and not self.glove:
            return self.path / sample.VECTORS_FILE
        given = self._given_vectors or DEFAULT_RELEASE
        path = Path(given).expanduser()
        if path.is_file():
            return path
        if given not in RELEASES:
            raise UserError(f"The word vectors file {path} does not exist.")
        from pmpc.data.downloads import fetch_glove

        return fetch_glove(given)

    def training_record(self, with_vectors: bool) -> dict[str, Any]:
        """What decides the trained model: the train data, and the valid data that selects it."""
        record = self._record("train", "valid")
        record |= {"train_personas": self.train_personas, "selection_size": min(self.sizes)}
        if self._rewrites:
            record["checksums"]["rewrites"] = sha256(self._rewrites)
        if with_vectors:
            record["checksums"]["word_vectors"] = self._vectors_checksum
        return record

    def evaluation_record(self) -> dict[str, Any]:
        record = self._record(*self.evaluation_splits)
        return record | {"candidates": list(self.sizes)}

    def _record(self, *splits: str) -> dict[str, Any]:
        return {
            "dataset": "own" if self.is_own else self.dataset,
            "eval_personas": self.eval_personas,
            "distractors": self.distractors,
            "checksums": {
                name: digest for split in splits for name, digest in self._checksums(split).items()
            },
        }

    @cached_property
    def _checksums(self) -> Callable[[str], dict[str, str]]:
        """By split. Remembered, since a table asks once for each of its runs."""

        def of_split(split: str) -> dict[str, str]:
            if self.is_own:  # Of the content, which is the same in any kind of file.
                pairs = [pair[:2] for pair in folder.own_split(self._own_splits, split, self.path)]
                return {split: hashlib.sha256(json.dumps(pairs).encode()).hexdigest()}
            editions = folder.find_files(self.path, split, self.personas_of(split))
            return {path.name: sha256(path) for paths in editions for path in paths}

        return cache(of_split)

    @cached_property
    def _vectors_checksum(self) -> str:
        """Of the vectors kept, not of their file, which a second run must not read again."""
        words, vectors = self.word_vectors
        return hashlib.sha256("\n".join(words).encode() + vectors.tobytes()).hexdigest()
