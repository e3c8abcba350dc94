"""Training batches. A step's batch follows from the seed and the step alone, so runs resume."""

import functools
import math
from typing import Any

import numpy as np
import tensorflow as tf

import models
from models.grouping import trim
from pmpc.backend import group_count, loose_spec
from pmpc.data.distractors import PersonaPool
from pmpc.data.examples import Split
from pmpc.distribution import replica_count
from pmpc.recipes import Recipe
from pmpc.tokenizing import Tokenizer

Batch = tuple[dict[str, Any], np.ndarray, np.ndarray]  # Inputs, labels, weights.


class Batches:
    """Shuffles items into steps and splits each step, for gradient accumulation or devices.

    Subclasses say what an item is and which personas it meets.
    """

    def __init__(
        self, split: Split, model: models.MatchingModel, tokenizer: Tokenizer, seed: int
    ) -> None:
        self.split = split
        self.model = model
        self.recipe: Recipe = tokenizer.recipe
        self.seed = seed
        self.piece_count = self.recipe.gradient_accumulation_steps * replica_count()
        self.contexts = tokenizer.contexts(split.contexts)
        self.personas = tokenizer.personas(split.personas)
        self.steps_per_epoch = math.ceil(self._item_count() / self.recipe.train_batch_size)
        self._epoch_order = functools.lru_cache(maxsize=1)(self._shuffle)

    def dataset(self, start: int, stop: int) -> tf.data.Dataset:
        """The batches of steps `start` to `stop`, the last left out."""
        pieces_of = functools.lru_cache(maxsize=1)(self.step)
        signature = tf.nest.map_structure(loose_spec, pieces_of(start)[0])
        specs = tf.nest.flatten(signature)

        def make(number: int) -> list[np.ndarray]:
            step, piece = divmod(int(number), self.piece_count)
            return tf.nest.flatten(pieces_of(step)[piece])

        def load(number: tf.Tensor) -> Batch:
            arrays = tf.numpy_function(make, [number], [spec.dtype for spec in specs])
            shaped = map(tf.ensure_shape, arrays, (spec.shape for spec in specs))
            return tf.nest.pack_sequence_as(signature, list(shaped))

        # Not `from_generator`, which sets the process's allocator to a much slower mode.
        numbers = tf.data.Dataset.range(start * self.piece_count, stop * self.piece_count)
        return numbers.map(tf.autograph.experimental.do_not_convert(load)).prefetch(2)

    def step(self, step: int) -> list[Batch]:
        """The pieces of one step's batch, weighted so that their mean loss is the batch's."""
        epoch, position = divmod(step, self.steps_per_epoch)
        size, piece_count = self.recipe.train_batch_size, self.piece_count
        items = self._epoch_order(epoch)[position * size : (position + 1) * size]
        rng = np.random.default_rng([self.seed, 1, step])
        pieces = []
        for piece in np.array_split(np.arange(len(items)), piece_count):
            # An epoch's remainder may leave a piece empty; it then counts for nothing.
            inputs, labels = self._piece(items, piece if len(piece) else np.arange(1), rng)
            weight = len(piece) * piece_count / len(items)
            pieces.append((inputs, labels.astype("int32"), np.full(len(labels), weight, "float32")))
        return pieces

    def _item_count(self) -> int:
        return len(self.split.contexts)

    def _piece(
        self, items: np.ndarray, piece: np.ndarray, rng: np.random.Generator
    ) -> tuple[dict[str, Any], np.ndarray]:
        """Inputs and labels for `items[piece]`."""
        raise NotImplementedError

    def _inputs(self, contexts: np.ndarray, personas: np.ndarray) -> dict[str, Any]:
        context, persona = self.contexts.padded(contexts), self.personas.padded(personas)
        # From the full sizes, since every batch must have equally many groups.
        pairs = self.recipe.train_batch_size // self.piece_count
        recurrent = isinstance(self.model.encoder, models.BiLSTMEncoder)
        groups = [
            group_count(pairs * ids.shape[1], ids.shape[2], recurrent) for ids in (context, persona)
        ]
        context, persona = trim(context), trim(persona)
        # Under the authors' loss, each occurrence of a sentence has dropout of its own, as theirs.
        share_repeats = self.recipe.loss != "sigmoid"
        return {
            "context": context,
            "persona": persona,
            "context_plan": self.model.encoder.plan(context, groups[0], share_repeats),
            "persona_plan": self.model.encoder.plan(persona, groups[1], share_repeats),
            "scorer_plan": self.model.scorer.plan(context, persona, groups),
        }

    def _shuffle(self, epoch: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, 0, epoch])
        count, size = self._item_count(), self.recipe.shuffle_buffer
        if size is None or size >= count:
            return rng.permutation(count)
        # As tf.data shuffles: each item takes the place of a random one in the buffer.
        buffer, order = list(range(size)), []
        for item, slot in zip(
            range(size, count), rng.integers(size, size=count - size), strict=True
        ):
            order.append(buffer[slot])
            buffer[slot] = item
        return np.append(order, rng.permutation(buffer))

    @functools.cached_property
    def _pool(self) -> PersonaPool:
        """Keeps variants of the true persona from being taught as wrong."""
        return PersonaPool(self.split.personas, self.split.examples, "disjoint")


class FixedPairs(Batches):
    """The authors' way: each context with its true persona, and with a fixed distractor."""

    @functools.cached_property
    def _candidates(self) -> np.ndarray:
        return next(iter(self.split.candidates.values()))

    def _item_count(self) -> int:
        return self._candidates.size

    def _piece(
        self, items: np.ndarray, piece: np.ndarray, rng: np.random.Generator
    ) -> tuple[dict[str, Any], np.ndarray]:
        contexts, columns = np.divmod(items[piece], self._candidates.shape[1])
        return self._inputs(contexts, self._candidates[contexts, columns]), (columns == 0)[:, None]


class SampledDistractors(Batches):
    """Each context with its true persona, then with a few distractors drawn afresh."""

    def _piece(
        self, items: np.ndarray, piece: np.ndarray, rng: np.random.Generator
    ) -> tuple[dict[str, Any], np.ndarray]:
        contexts, count = items[piece], self.recipe.sampled_distractors
        drawn = [self._pool.draw(self.split.contexts[item], count, rng) for item in contexts]
        personas = np.column_stack([self.split.true_personas[contexts], drawn])
        return self._inputs(contexts.repeat(count + 1), personas.ravel()), np.zeros(len(piece))


class InBatchDistractors(Batches):
    """Each context with the personas of its whole step, however the step is split."""

    def _piece(
        self, items: np.ndarray, piece: np.ndarray, rng: np.random.Generator
    ) -> tuple[dict[str, Any], np.ndarray]:
        personas = self.split.true_personas[items]
        barred = (self._pool.barred(self.split.contexts[item]) for item in items[piece])
        allowed = np.array([[p not in bar for p in personas.tolist()] for bar in barred])
        allowed[np.arange(len(piece)), piece] = True
        return self._inputs(items[piece], personas) | {"allowed": allowed}, piece


def make_batches(
    split: Split, model: models.MatchingModel, tokenizer: Tokenizer, seed: int
) -> Batches:
    kinds = {"sigmoid": FixedPairs, "sampled": SampledDistractors, "in_batch": InBatchDistractors}
    return kinds[tokenizer.recipe.loss](split, model, tokenizer, seed)
