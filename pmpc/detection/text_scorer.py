"""Scores people's own text: checks and tokenises it, and says when a limit cuts it."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from pmpc.data.examples import Text
from pmpc.data.language import NotEnglishError
from pmpc.data.parts import size_groups, slices
from pmpc.data.tokenizing import Side
from pmpc.runtimes.base import Runtime
from pmpc.runtimes.roster import Roster
from pmpc.scoring.calibration import log_ratios, needs_strangers
from pmpc.scoring.strangers import stranger_level

Texts = Sequence[Sequence[str]]

_WEAK_COSINE = 0.2
_CONTEXTS_A_BATCH = 2048


class TextScorer:
    """The part of `pmpc.Matcher` that explanations and indexes are built on."""

    cut_warning: type[Warning] = UserWarning

    def __init__(self, runtime: Runtime, source: dict[str, Any] | None = None) -> None:
        self.runtime, self.tokenizer, self.recipe = runtime, runtime.tokenizer, runtime.recipe
        self.calibration = runtime.calibration
        self.source = source  # Where a saved index finds this model again.
        self.limits = self.tokenizer.limits
        if not self.recipe.family.scores_pairs:
            # These meet one sentence at a time, so they need not drop any.
            self.limits = {kind: one._replace(sentences=None) for kind, one in self.limits.items()}

    def score(self, contexts: Texts, personas: Texts) -> np.ndarray:
        """(len(contexts), len(personas)) logits of every context with every persona."""
        shape = (len(contexts), len(personas))
        return self.score_candidates(
            contexts, personas, np.broadcast_to(np.arange(len(personas)), shape)
        )

    def score_pairs(self, contexts: Texts, personas: Texts) -> np.ndarray:
        """The logit of each context with the persona at the same position."""
        if len(contexts) != len(personas):
            raise ValueError(
                f"Expected a persona for each of {len(contexts)} contexts, got {len(personas)}."
            )
        return self.score_candidates(contexts, personas, np.arange(len(personas))[:, None])[:, 0]

    @property
    def indexable(self) -> bool:
        return self.runtime.indexable

    @property
    def checks_evidence(self) -> bool:
        """The checks were chosen for the ready-made heads, and read only English."""
        return "ready_made" in (self.source or ()) and self.tokenizer.english_only

    @property
    def match_floor(self) -> float:
        """A cell up to this shows at most a shared subject. It is 0 where cells have no scale."""
        return _WEAK_COSINE * (self.recipe.cosine_scale or 0)

    def pair_log_ratios(self, contexts: Texts, logits: np.ndarray) -> np.ndarray:
        """`score_pairs`' logits as log odds of a match. A sigmoid loss makes them that already."""
        if self.calibration is None:
            return logits
        found = []
        for part in slices(len(contexts), _CONTEXTS_A_BATCH):
            with self.cuts_already_reported():
                side = self.tokenize("context", contexts[part])
            if self.indexable:
                queries = self.runtime.queries(side.sentences)
                weights = self.runtime.weights(queries)
            else:  # There are no vectors, and every utterance weighs the same.
                queries = np.zeros((len(side.sentences), 0))
                weights = np.ones(len(side.sentences), bool)
            for logit, slots in zip(logits[part], side.rows, strict=True):
                rows = slots[slots > 0]
                found.append(self.log_ratios(logit, queries[rows], weights[rows]))
        return np.array(found)

    def log_ratios(
        self, scores: np.ndarray, queries: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Of the context that has these `query_vectors`, and their weights."""
        assert self.calibration
        level = 0.0
        if needs_strangers(self.calibration):
            level = float(stranger_level(self._strangers.scores(queries, weights)))
        return log_ratios(self.calibration, scores, weights, level)

    @functools.cached_property
    def _strangers(self) -> Roster:
        return Roster.of(self.runtime, *self.runtime.strangers())

    def cuts_already_reported(self) -> warnings.catch_warnings:
        return warnings.catch_warnings(action="ignore", category=self.cut_warning)

    @property
    def fingerprint(self) -> str:
        return self.runtime.fingerprint

    def query_vectors(self, context: Sequence[str]) -> np.ndarray:
        """(utterances, dimension). Their products with the runtime's `keys` are the grid."""
        return self.vectors(self._read("context", [context])[0])

    def vectors(self, sentences: Sequence[str], kind: str = "context") -> np.ndarray:
        """Queries, or a "persona"'s keys, of sentences already read. An empty one gives zeros."""
        side = self._side(kind, [sentences])
        encode = self.runtime.queries if kind == "context" else self.runtime.keys
        return encode(side.sentences)[side.rows[0]]

    def tokenize(self, kind: str, texts: Texts) -> Side:
        """Normalises each "context" or "persona", and warns if the model's limits cut any."""
        return self._side(kind, self._read(kind, texts))

    def tokenize_pairs(
        self, contexts: Texts, personas: Texts, candidates: np.ndarray
    ) -> tuple[Side, Side]:
        sides = self.tokenize("context", contexts), self.tokenize("persona", personas)
        self._check_pairs(*sides, candidates)
        return sides

    def score_candidates(
        self, contexts: Texts, personas: Texts, candidates: np.ndarray
    ) -> np.ndarray:
        """The logits of each context with its row of `candidates`, positions in `personas`."""
        scores = np.zeros(candidates.shape, "float32")
        if not candidates.size:
            return scores
        read = self._read("context", contexts)
        profiles = self.tokenize("persona", personas)
        score = self.runtime.scoring(profiles)
        # A side is padded to its longest text, so contexts of very different sizes go apart.
        for group in size_groups(np.array(list(map(len, read))), small=32):
            side = self._side("context", [read[n] for n in group])
            chosen = candidates if len(group) == len(read) else candidates[group]
            self._check_pairs(side, profiles, chosen)
            scores[group] = score(side, chosen)
        return scores

    def _read(self, kind: str, texts: Texts) -> list[Text]:
        read, strays = [], []
        for position, text in enumerate(texts):
            try:
                read.append(self.tokenizer.read(text, kind)[1])
            except NotEnglishError:
                # One chat in a hundred should not stop a large job. It gets no match instead.
                strays.append(position)
                if kind != "context" or len(strays) > len(texts) // 100:
                    raise
                read.append(("",))
        if strays:
            self.warn(f"matched nothing with the contexts at {strays}, which are not in English")
        return read

    def _side(self, kind: str, read: Texts) -> Side:
        side = self.tokenizer.side(kind, read, self.limits[kind])
        if side.cut:
            self.warn(f"dropped or shortened {side.cut} {kind} sentence(s) to fit its limits")
        return side

    def _check_pairs(self, contexts: Side, personas: Side, candidates: np.ndarray) -> None:
        """BERT has a limit on the two sides together as well."""
        if limit := self.recipe.pair_tokens:
            from pmpc.models.bert import SPECIAL_TOKENS

            first, second = (side.lengths[side.rows].max(1) for side in (contexts, personas))
            if (first[:, None] + second[candidates]).max() + SPECIAL_TOKENS > limit:
                self.warn(f"shortened pairs of sentences to fit its {limit} word pieces")

    def warn(self, what: str) -> None:
        warnings.warn(f"{self.recipe.model} {what}.", self.cut_warning, stacklevel=2)
