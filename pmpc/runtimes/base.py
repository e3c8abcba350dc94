"""All that detection asks of a model. NumPy arrays go in and come out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pmpc.data.tokenizing import Side, Tokenizer
from pmpc.recipes import Calibration, Recipe
from pmpc.scoring.strangers import strangers

if TYPE_CHECKING:
    from pmpc.models.base import MatchingModel

# One context's (personas, profiles, utterances) grids, and the `weights` of both sides.
type Reduction = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# Contexts, and for each a row of positions among the personas -> their logits.
type Scoring = Callable[[Side, np.ndarray], np.ndarray]


class Runtime(ABC):
    tokenizer: Tokenizer
    recipe: Recipe
    calibration: Calibration | None
    model: "MatchingModel"
    fingerprint: str  # Tells this model from any other, wherever it is kept and however it is run.
    indexable: bool  # Whether a sentence has one vector,
    dimension: int  # and if so, its width.
    method: str  # The aggregation, in words.
    total: Reduction  # -> (personas,) logits
    utterance_scores: Reduction  # -> (personas, utterances)

    @abstractmethod
    def queries(self, ids: np.ndarray) -> np.ndarray:
        """(sentences, tokens) ids of utterances -> vectors. An empty row gives zeros."""

    @abstractmethod
    def keys(self, ids: np.ndarray) -> np.ndarray:
        """The same for profiles."""

    @abstractmethod
    def meet(self, keys: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """(keys, queries) cells."""

    @abstractmethod
    def weights(self, vectors: np.ndarray) -> np.ndarray:
        """What the aggregation needs to know of some `queries` or `keys`."""

    @abstractmethod
    def scoring(self, personas: Side) -> Scoring:
        """Encodes the personas once, for any number of contexts."""

    @abstractmethod
    def map[Item](self, function: Callable[[Item], Any], items: Sequence[Item]) -> Iterable[Any]:
        """`map`, on as many threads as suit this runtime."""

    def strangers(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys of the made-up personas' profiles, and each persona's rows of them."""
        side = strangers(self.tokenizer)
        return self.keys(side.sentences), side.rows

    def grids(self, context: Side, personas: Side) -> np.ndarray:
        """(personas, profiles, utterances) cells. Only a model that can't be indexed needs it."""
        raise NotImplementedError
