"""Builds the untrained model that a recipe describes, with its tokeniser."""

from typing import Any

import numpy as np

import glove
import models
from pmpc.data.corpus import END_OF_SENTENCE, UNKNOWN
from pmpc.errors import UserError
from pmpc.recipes import Recipe
from pmpc.tokenizing import PADDING, Tokenizer, WordPieceTokenizer, WordTokenizer


def build_from_vectors(
    recipe: Recipe, table: glove.WordVectors
) -> tuple[models.MatchingModel, Tokenizer]:
    """BOW, BiLSTM, Transformer or ESIM. A word without a vector is a real token of zeros."""
    specials = [PADDING, *(word for word in (UNKNOWN, END_OF_SENTENCE) if word not in table.words)]
    embedding = np.pad(table.vectors, ((len(specials), 0), (0, 0)))
    return word_model(recipe, embedding), WordTokenizer(recipe, specials + table.words)


def word_model(recipe: Recipe, embedding: np.ndarray) -> models.MatchingModel:
    settings: dict[str, Any] = {
        "vocabulary_size": embedding.shape[0],
        "dimension": embedding.shape[1],
        "pooling": recipe.pooling.removeprefix("padded_"),
        "dropout": recipe.dropout,
    }
    if recipe.encoder == "bow":
        encoder = models.BagOfWordsEncoder(**settings)
    elif recipe.encoder == "transformer":
        encoder = models.TransformerEncoder(**settings)
    else:
        encoder = models.BiLSTMEncoder(recipe.lstm_units, **settings)
    encoder.embedding.set_weights([embedding])

    limits = (recipe.context_tokens, recipe.persona_tokens)
    if recipe.encoder == "esim":
        scorer = models.ESIMScorer(recipe.lstm_units, limits, recipe.max_utterances, recipe.dropout)
    else:
        scorer = models.SimilarityScorer(
            encoder.value_shape[-1],
            _aggregation(recipe),
            initializer="identity" if recipe.cosine_scale else "orthogonal",
            cosine_scale=recipe.cosine_scale,
            token_limits=limits if recipe.pooling == "padded_max" else None,
        )
    return models.MatchingModel(encoder, scorer, name=recipe.model)


def build_from_preset(recipe: Recipe) -> tuple[models.MatchingModel, Tokenizer]:
    """BERT or the dual encoder."""
    from pmpc.presets import load_preset  # KerasHub is slow to import.

    assert recipe.preset is not None
    backbone, vocabulary = load_preset(recipe.preset)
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
    tokenizer = WordPieceTokenizer(recipe, vocabulary)
    if recipe.encoder == "bert":
        encoder = models.IdentityEncoder()
        scorer = models.BertScorer(
            backbone,
            _aggregation(recipe),
            longest,
            tokenizer.cls_id,
            tokenizer.sep_id,
            recipe.dropout,
        )
    else:
        encoder = models.PretrainedEncoder(backbone, recipe.pooling, recipe.frozen_layers)
        by_piece = recipe.pooling == "none"
        scorer = (models.PieceSimilarityScorer if by_piece else models.SimilarityScorer)(
            backbone.hidden_dim, _aggregation(recipe), None, recipe.cosine_scale
        )
    return models.MatchingModel(encoder, scorer, name=recipe.model), tokenizer


def _aggregation(recipe: Recipe) -> models.Aggregation:
    return models.Aggregation(
        recipe.aggregation, recipe.floor, recipe.max_profiles or 0, recipe.bias
    )
