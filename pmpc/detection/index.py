"""A small database of personas, whose sentences are encoded once and searched exactly."""

import hashlib
import itertools
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pmpc.detection import index_file
from pmpc.detection.facts import Fact, find_facts
from pmpc.detection.hits import Hit, Persona
from pmpc.detection.ranking import find_hits
from pmpc.detection.search import Search
from pmpc.detection.store import Store
from pmpc.detection.text_scorer import Texts, TextScorer
from pmpc.errors import UserError, located

_DIGEST_SIZE = 16
_PERSONAS_A_BATCH = 2048


class _Change(NamedTuple):
    added: Sequence[Persona] = ()
    removed: Sequence[str] = ()


class Index:
    """All of `pmpc.PersonaIndex` but `load`, which has to find a model. Threads may share one."""

    def __init__(self, matcher: TextScorer, opened: index_file.Opened | None = None) -> None:
        if not matcher.indexable:
            raise UserError(
                f"This {matcher.recipe.model} has no vector for a sentence, so it can't be "
                "indexed. Index with Matcher.pretrained(), and pass this model to search() as "
                "reranker."
            )
        self.matcher = matcher
        self._lock = threading.RLock()
        self._store = (
            opened.store if opened else Store.empty(matcher.runtime.dimension, _DIGEST_SIZE)
        )
        self._search: Search | None = None
        self._unchecked = opened  # A large file is checked when it is first used.
        # The file as it was last read or written, and what has been done since.
        self._origin = opened.version if opened else None
        self._changes: list[_Change] = []

    def __len__(self) -> int:
        return self._store.persona_count

    def add(self, personas: Texts, ids: Sequence[str | None] | None = None) -> None:
        """Appends personas. One with a known id takes the old one's place."""
        if entries := _checked(self.matcher, personas, ids):
            with self._lock:
                self._commit(_Change(added=entries))

    def remove(self, ids: Iterable[str]) -> None:
        """Drops these personas' text and vectors. The next save leaves no trace of them."""
        names = [ids] if isinstance(ids, str) else list(map(str, ids))
        with self._lock:
            if missing := set(names) - set(self._checked_store().ids()):
                raise UserError(f"No persona has the id {min(missing)!r}. Nothing was removed.")
            self._commit(_Change(removed=names))

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one file, whole or not at all. It names the model but does not hold it.

        If someone else has saved to it since this index did, or was loaded, both's changes stay.
        """
        path, matcher = Path(path).expanduser(), self.matcher
        made_by = {"name": matcher.recipe.model, "fingerprint": matcher.fingerprint}
        index_file.check_replaceable(path)
        with self._lock, index_file.locked(path):
            store = self._checked_store()
            if self._origin and self._origin.is_outdated(path):
                theirs = index_file.open_index(path)
                if theirs.made_by["fingerprint"] != matcher.fingerprint:
                    raise UserError(
                        f"{path} has been built again with another model. Load it anew."
                    )
                theirs.check()
                store = theirs.store
                for change in self._changes:
                    store = self._changed(store, change)
            version = index_file.save_index(path, store, made_by | {"source": matcher.source})
            if store is not self._store:
                self._store, self._search = store, None
            # A copy saved elsewhere leaves the index bound to its own file.
            if self._origin is None or self._origin.path == version.path:
                self._origin, self._changes = version, []

    def search(
        self,
        context: Sequence[str],
        k: int = 5,
        reranker: TextScorer | None = None,
        shortlist: int = 100,
        verify: bool = True,
    ) -> list[Hit]:
        """The `k` best personas, best first; equal scores keep the personas' order.

        A `reranker`, which may be any model, scores and orders the best `shortlist` anew.
        Otherwise `small` and `base` check the best hits' evidence, unless `verify` is False.
        """
        if k < 1:
            raise UserError(f"Expected k to be 1 or more, got {k}.")
        with self._lock:
            store = self._checked_store()
            if not store.persona_count:
                return []
            search = self._search = self._search or Search(store, self.matcher)
        return find_hits(search, context, k, reranker, shortlist, verify)

    def facts(self, context: Sequence[str]) -> list[Fact]:
        """Those of the personas' profiles that the speaker stated or denied."""
        with self._lock:
            store = self._checked_store()
        owners = np.empty(len(store.vectors), "int64")  # Where each sentence first occurs.
        owners[store.rows[::-1]] = np.arange(len(store.rows))[::-1]

        def profile(row: int) -> str:
            position = int(np.searchsorted(store.row_starts, owners[row], "right")) - 1
            typed = self.matcher.tokenizer.read(store.persona(position).profiles, "persona")[0]
            return typed[owners[row] - store.row_starts[position]]

        return find_facts(self.matcher, context, store.vectors, profile)

    def _checked_store(self) -> Store:
        if self._unchecked:
            self._unchecked.check()
            self._unchecked = None
        return self._store

    def _commit(self, change: _Change) -> None:
        self._store, self._search = self._changed(self._checked_store(), change), None
        if self._origin:
            self._changes.append(change)

    def _changed(self, store: Store, change: _Change) -> Store:
        old_count = store.persona_count
        named = {p.id: old_count + n for n, p in enumerate(change.added) if p.id is not None}
        gone = {*named, *change.removed}
        old_ids = store.ids() if gone else []
        if change.added:
            store = self._appended(store, change.added)
        if gone.isdisjoint(old_ids):
            return store
        # A replacement moves to the old persona's place. Format 1 let an id occur twice.
        order = [named.pop(name, None) if name in gone else n for n, name in enumerate(old_ids)]
        kept = [n for n in order if n is not None]
        kept += sorted(set(range(old_count, store.persona_count)).difference(kept))
        return store.only(np.array(kept, "int64"))

    def _appended(self, store: Store, entries: Sequence[Persona]) -> Store:
        new: dict[bytes, int] = {}  # The rows of the sentences that the store lacks, by digest.
        rows = []

        def encode(batch: Sequence[Persona]) -> np.ndarray:
            side = self.matcher.tokenize("persona", [entry.profiles for entry in batch])
            sentences, first_new = side.sentences[1:], len(store.vectors) + len(new)
            digests = [
                hashlib.blake2b(ids[ids > 0], digest_size=_DIGEST_SIZE).digest()
                for ids in sentences
            ]
            old = store.rows_of(_as_array(digests))
            found = np.array(
                [
                    old[x] if x in old else new.setdefault(x, len(store.vectors) + len(new))
                    for x in digests
                ]
            )
            rows.append(np.append(-1, found)[side.rows])
            unseen = sentences[found >= first_new]
            return self.matcher.runtime.keys(unseen) if len(unseen) else store.vectors[:0]

        vectors = store.vectors.followed_by(map(encode, _batches(entries)))
        digests = np.concatenate([store.digests, _as_array(new)])
        return store.with_personas(entries, rows)._replace(vectors=vectors, digests=digests)


def _as_array(digests: Iterable[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(digests), "uint8").reshape(-1, _DIGEST_SIZE)


def _batches(entries: Sequence[Persona]) -> Iterator[Sequence[Persona]]:
    if len(entries) <= _PERSONAS_A_BATCH:  # Even a hidden bar starts a process.
        yield entries
        return
    from tqdm import tqdm

    with tqdm(desc="Indexing", total=len(entries), delay=2, disable=None) as bar:
        for batch in itertools.batched(entries, _PERSONAS_A_BATCH, strict=False):
            yield batch
            bar.update(len(batch))


def _checked(
    matcher: TextScorer, personas: Texts, ids: Sequence[str | None] | None
) -> list[Persona]:
    """Finds any mistake before the encoding begins."""
    if ids is not None and len(ids) != len(personas):
        raise UserError(f"Expected an id for each of {len(personas)} personas, got {len(ids)}.")
    entries = []
    for position, name in enumerate([None] * len(personas) if ids is None else ids):
        with located(f"Position {position}"):
            matcher.tokenizer.read(personas[position], "persona")
        entries.append(Persona(None if name is None else str(name), tuple(personas[position])))
    uses = Counter(entry.id for entry in entries if entry.id is not None)
    if twice := [name for name in uses if uses[name] > 1]:
        raise UserError(f"The id {twice[0]!r} is given to {uses[twice[0]]} personas.")
    return entries
