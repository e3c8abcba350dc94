"""A saved model: its description, its vocabulary and a `.keras` file, in one folder."""

import dataclasses
from pathlib import Path

import keras

import models
from pmpc.backend import set_mixed_precision
from pmpc.errors import UserError
from pmpc.files import read_json, replacing, write_json
from pmpc.recipes import Recipe
from pmpc.run_folder import DESCRIPTION_FILE, MODEL_FILE
from pmpc.tokenizing import Tokenizer, make_tokenizer

FORMAT_VERSION = 1


def save_tokenizer(folder: Path, tokenizer: Tokenizer) -> None:
    """Writes what stays the same throughout training."""
    description = {
        "format_version": FORMAT_VERSION,
        "recipe": dataclasses.asdict(tokenizer.recipe),
        "vocabulary": tokenizer.vocabulary,
    }
    write_json(folder / DESCRIPTION_FILE, description)


def save_model(folder: Path, model: models.MatchingModel) -> None:
    with replacing(folder / MODEL_FILE) as draft:
        model.save(draft)


def load_tokenizer(folder: Path) -> Tokenizer:
    description = read_json(folder / DESCRIPTION_FILE)
    if description.get("format_version") != FORMAT_VERSION:
        raise UserError(
            f"{folder} has format version {description.get('format_version')}, but this pmpc reads "
            f"version {FORMAT_VERSION}. Upgrade pmpc."
        )
    return make_tokenizer(Recipe(**description["recipe"]), description["vocabulary"])


def load_model(folder: Path) -> tuple[models.MatchingModel, Tokenizer]:
    for name in (DESCRIPTION_FILE, MODEL_FILE):
        if not (folder / name).exists():
            raise UserError(f"{folder} holds no trained model: {name} is missing.")
    tokenizer = load_tokenizer(folder)
    try:
        model = keras.saving.load_model(folder / MODEL_FILE, compile=False, safe_mode=True)
    except (ValueError, OSError, KeyError) as error:
        raise UserError(f"{folder / MODEL_FILE} is damaged or is not a pmpc model.") from error
    set_mixed_precision(model, False)  # It may have been trained on a GPU.
    return model, tokenizer
