"""Wraps a model so that Keras's `fit` trains it on planned batches under a recipe's loss."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from pmpc.models.base import MatchingModel, Sentences
from pmpc.models.layers.hardware import ON_TENSORFLOW
from pmpc.models.layers.masking import Tensor, fill_masked
from pmpc.recipes import Recipe
from pmpc.training.optimizers import MirroredLossScale, make_optimizer


class Objective(keras.Model):
    """Turns a batch from `batches.py` into (contexts, candidates) logits."""

    train_function: Any

    def __init__(self, model: MatchingModel, recipe: Recipe, total_steps: int) -> None:
        super().__init__()
        self.matching = model
        self.recipe = recipe
        self.built = True

        optimizer = make_optimizer(recipe, total_steps, model.trainable_variables)
        if any(layer.compute_dtype == "float16" for layer in model._flatten_layers()):
            # Without it, small gradients would vanish.
            optimizer = MirroredLossScale(optimizer)
        optimizer.build(self.trainable_variables)
        if recipe.loss == "sigmoid":
            loss = keras.losses.BinaryCrossentropy(from_logits=True)
        else:
            loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        # On TensorFlow, cuDNN's LSTM has no XLA kernel and XLA would compile every shape.
        self.compile(optimizer, loss, jit_compile=not ON_TENSORFLOW)

    def call(self, batch: dict[str, Any], training: bool = False) -> Tensor:
        encoder, scorer = self.matching.encoder, self.matching.scorer
        if self.recipe.head_units:
            return self._score_encoded(batch, training)
        context = encoder(batch["context"], plan=batch["context_plan"], training=training)
        persona = encoder(batch["persona"], plan=batch["persona_plan"], training=training)
        if self.recipe.loss == "in_batch":
            return self._score_all(context, persona, batch["allowed"])
        logits = scorer(context, persona, plan=batch["scorer_plan"], training=training)
        candidates = 1 if self.recipe.loss == "sigmoid" else self.recipe.sampled_distractors + 1
        return ops.reshape(logits, (-1, candidates))

    def make_train_function(self, force: bool = False) -> None:
        """Traces once, for the dataset's shapes. Keras would trace anew as batches' shapes vary."""
        is_new = force or self.train_function is None
        super().make_train_function(force)
        if ON_TENSORFLOW and is_new:
            step = self.train_function
            self.train_function = tf.function(
                lambda batches: step([batches.get_next()]), autograph=False, reduce_retracing=True
            )

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """All is built. Keras would average the devices' shards, which differ in shape."""

    def _score_all(self, context: Sentences, persona: Sentences, allowed: Tensor) -> Tensor:
        scorer, (personas, slots) = self.matching.scorer, ops.shape(persona.lengths)
        profiles = Sentences(*(ops.reshape(x, (-1, *ops.shape(x)[2:])) for x in persona))
        rows = ops.reshape(ops.arange(personas * slots, dtype="int32"), (personas, slots))
        queries = context._replace(values=scorer.queries(context))
        return self._rank(queries, profiles._replace(values=scorer.keys(profiles)), rows, allowed)

    def _score_encoded(self, batch: dict[str, Any], training: bool) -> Tensor:
        """The batch holds a frozen encoder's vector for each distinct sentence."""
        scorer = self.matching.scorer
        utterances, profiles = (Sentences(*batch[side]) for side in ("utterances", "profiles"))
        table = scorer.queries(utterances, training), utterances.lengths
        queries = Sentences(*(ops.take(x, batch["context"], axis=0) for x in table))
        keys = profiles._replace(values=scorer.keys(profiles, training))
        return self._rank(queries, keys, batch["persona"], batch["allowed"])

    def _rank(self, queries: Sentences, keys: Sentences, rows: Tensor, allowed: Tensor) -> Tensor:
        logits = self.matching.scorer.score_candidates(queries, keys, rows[None])
        return fill_masked(logits, allowed, -1e9)
