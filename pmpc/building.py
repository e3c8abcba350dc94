"""Builds the untrained model that a recipe describes, with its tokeniser."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from pmpc.data.pieces import piece_tokenizer
from pmpc.data.tokenizing import END_OF_SENTENCE, PADDING, UNKNOWN, Tokenizer, word_tokenizer
from pmpc.errors import UserError
from pmpc.glove.text_format import WordVectors
from pmpc.models.base import MatchingModel, Pretrained
from pmpc.models.words import WordEncoder
from pmpc.pretrained.presets import Preset, load_preset
from pmpc.recipes import AGGREGATIONS, Calibration, Recipe


class Pipeline(NamedTuple):
    """All that it takes to get from text to a logit, and from there to a probability."""

    model: MatchingModel
    tokenizer: Tokenizer
    recipe: Recipe
    calibration: Calibration | None = None


def build_from_vectors(recipe: Recipe, table: WordVectors, **own: Any) -> Pipeline:
    """A word without a vector is a real token of zeros."""
    specials = [PADDING, *(word for word in (UNKNOWN, END_OF_SENTENCE) if word not in table.words)]
    model = word_model(recipe, np.pad(table.vectors, ((len(specials), 0), (0, 0))), **own)
    return Pipeline(model, word_tokenizer(recipe, specials + table.words), recipe)


def word_model(recipe: Recipe, embedding: np.ndarray, **own: Any) -> MatchingModel:
    size, dimension = embedding.shape
    words = {"vocabulary_size": size, "dimension": dimension, "dropout": recipe.dropout}
    model = _model(recipe, words, **own)
    if isinstance(model.encoder, WordEncoder):
        model.encoder.embedding.set_weights([embedding])
    return model


def build_from_preset(recipe: Recipe, **own: Any) -> Pipeline:
    assert recipe.preset is not None
    return build_on(recipe, load_preset(recipe.preset), **own)


def build_on(recipe: Recipe, preset: Preset, **own: Any) -> Pipeline:
    backbone = preset.backbone
    longest = recipe.pair_tokens or recipe.context_tokens
    if backbone.max_sequence_length < longest:
        raise UserError(
            f"{recipe.model} reads {longest} pieces at a time, but the preset {recipe.preset} "
            f"has only {backbone.max_sequence_length} positions."
        )
    if recipe.frozen_layers >= backbone.num_layers:
        raise UserError(
            f"--frozen_layers={recipe.frozen_layers} leaves nothing to train: "
            f"{recipe.preset} has {backbone.num_layers} layers."
        )
    if recipe.pair_tokens and not hasattr(backbone, "pooled_dense"):
        raise UserError(f"{recipe.model} needs a BERT. Use {recipe.preset} with --encoder=dual.")
    tokenizer = piece_tokenizer(recipe, preset.reading)
    model = _model(recipe, Pretrained(backbone, tokenizer.marks, preset.pooling), **own)
    return Pipeline(model, tokenizer, recipe)


def _model(recipe: Recipe, start: Any, aggregation: Any = None, **own: Any) -> MatchingModel:
    """A user's own layers are copied, so that training leaves theirs as they are."""
    if aggregation is not None:
        aggregation = type(aggregation).from_config(aggregation.get_config())
    else:
        aggregation = resolve_name(AGGREGATIONS[recipe.aggregation])(
            recipe.aggregation,
            floor=recipe.floor,
            profile_slots=recipe.max_profiles or 0,
            bias=recipe.bias,
        )
    encoder, scorer = resolve_name(recipe.family.build)(recipe, start, aggregation, **own)
    return MatchingModel(encoder, scorer, name=recipe.model)
