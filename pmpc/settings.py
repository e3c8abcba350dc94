"""The settings that made a run, and whether other settings may carry it on."""

import dataclasses
from pathlib import Path
from typing import Any

from pmpc.data.corpus import Corpus
from pmpc.errors import UserError
from pmpc.files import read_json
from pmpc.recipes import Recipe

SETTINGS_FILE = "settings.json"
_BUDGET = {"max_steps", "num_train_epochs", "patience"}

Settings = dict[str, Any]


def describe(recipe: Recipe, corpus: Corpus, seed: int) -> Settings:
    """All that decides the trained model. It holds checksums, not paths, so data may move."""
    data = corpus.training_record(with_vectors=recipe.uses_word_vectors)
    return {"recipe": dataclasses.asdict(recipe), "seed": seed, "data": data}


def read_settings(folder: Path) -> Settings:
    if not (folder / SETTINGS_FILE).exists():
        raise UserError(f"{folder} holds no run. Train one, or name one with --output_dir.")
    return read_json(folder / SETTINGS_FILE)


def differences(saved: Settings, wanted: Settings) -> dict[str, tuple[Any, Any]]:
    before, after = _flatten(saved), _flatten(wanted)
    pairs = {name: (before.get(name), after.get(name)) for name in before | after}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def check_same_run(folder: Path, saved: Settings, wanted: Settings, may_extend: bool) -> None:
    """Raises unless the settings agree, but for the training budget if it `may_extend`."""
    changed = [
        f"{name} was {before}, is {after}" if "checksum" not in name else f"{name} differs"
        for name, (before, after) in differences(saved, wanted).items()
        if not (may_extend and name in _BUDGET)
    ]
    if changed:
        more = f"; {len(changed) - 3} more" if len(changed) > 3 else ""
        raise UserError(
            f"{folder} holds a run with other settings ({'; '.join(changed[:3])}{more}). "
            "Choose another --output_dir."
        )


def _flatten(settings: Settings) -> dict[str, Any]:
    data = dict(settings["data"])
    checksums = {f"the checksum of {name}": value for name, value in data.pop("checksums").items()}
    # Through Recipe, so that a field which an earlier release lacked has its default.
    recipe = dataclasses.asdict(Recipe(**settings["recipe"]))
    return recipe | {"seed": settings["seed"]} | data | checksums
