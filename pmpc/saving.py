"""A saved model: a `.keras` file, and a description with its recipe and tokeniser."""

import dataclasses
import zipfile
from pathlib import Path
from typing import Any

import keras

from pmpc.backend import set_mixed_precision
from pmpc.building import Pipeline
from pmpc.data.pieces import PieceTokenizer, Reading, piece_tokenizer
from pmpc.data.tokenizing import Tokenizer, word_tokenizer
from pmpc.errors import UserError
from pmpc.files import (
    DAMAGED_ARCHIVE,
    DESCRIPTION_FILE,
    MODEL_FILE,
    read_json,
    replacing,
    write_json,
)
from pmpc.models.base import MatchingModel
from pmpc.recipes import Recipe

FORMAT_VERSION = 3  # 2 added the reading and the calibration, and 3 the latter's third row.


def save_description(folder: Path, pipeline: Pipeline) -> None:
    """Writes all but the model itself."""
    description = {"format_version": FORMAT_VERSION, "recipe": dataclasses.asdict(pipeline.recipe)}
    description["calibration"] = pipeline.calibration
    if isinstance(pipeline.tokenizer, PieceTokenizer):
        description["reading"] = pipeline.tokenizer.reading._asdict()
    else:
        description["vocabulary"] = pipeline.tokenizer.vocabulary
    write_json(folder / DESCRIPTION_FILE, description)


def save_model(folder: Path, model: MatchingModel) -> None:
    with replacing(folder / MODEL_FILE) as draft:
        model.save(draft)


def load_pipeline(folder: Path) -> Pipeline:
    for name in (DESCRIPTION_FILE, MODEL_FILE):
        if not (folder / name).exists():
            raise UserError(f"{folder} holds no trained model: {name} is missing.")
    description = read_json(folder / DESCRIPTION_FILE)
    if description.get("format_version") not in (1, 2, FORMAT_VERSION):
        raise UserError(
            f"{folder} has format version {description.get('format_version')}, but this pmpc reads "
            f"versions up to {FORMAT_VERSION}. Upgrade pmpc."
        )
    recipe = Recipe(**description["recipe"])
    try:
        with zipfile.ZipFile(folder / MODEL_FILE) as archive:  # Keras reads it unchecked.
            if damaged := archive.testzip():
                raise ValueError(f"{damaged} fails its checksum")
        model = keras.saving.load_model(folder / MODEL_FILE, compile=False, safe_mode=True)
    except TypeError as error:  # Keras has no class of that name.
        raise UserError(f"{folder} has layers of your own. Define their classes first.") from error
    except (*DAMAGED_ARCHIVE, OSError, KeyError, NotImplementedError) as error:
        raise UserError(f"{folder / MODEL_FILE} is damaged or is not a pmpc model.") from error
    set_mixed_precision(model, False)  # It may have been trained on a GPU.
    return Pipeline(model, _tokenizer(recipe, description), recipe, description.get("calibration"))


def _tokenizer(recipe: Recipe, description: dict[str, Any]) -> Tokenizer:
    if not recipe.family.pretrained:
        return word_tokenizer(recipe, description["vocabulary"])
    if description["format_version"] == 1:
        return piece_tokenizer(recipe, Reading.of_format_1(description["vocabulary"]))
    return piece_tokenizer(recipe, Reading(**description["reading"]))
