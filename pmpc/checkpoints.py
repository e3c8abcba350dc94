"""All that a run needs to carry on exactly where it stopped."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors
import safetensors.numpy

from pmpc.errors import UserError
from pmpc.files import replacing
from pmpc.run_folder import CHECKPOINT_FILE

if TYPE_CHECKING:
    import keras


@dataclass
class Progress:
    """The position in the data follows from `step`, and the patience used from `best_step`."""

    step: int = 0
    best_step: int = 0
    best_mrr: float = -1.0
    seconds: float = 0.0
    finished: bool = False
    collapsed: bool = False  # Whether all candidates were tied at the last validation.
    history: list[dict[str, float]] = field(default_factory=list)  # One entry a validation.


def save_checkpoint(folder: Path, objective: "keras.Model", progress: Progress) -> None:
    arrays = {str(n): np.asarray(variable.numpy()) for n, variable in enumerate(_state(objective))}
    with replacing(folder / CHECKPOINT_FILE) as draft:
        metadata = {"progress": json.dumps(dataclasses.asdict(progress))}
        draft.write_bytes(safetensors.numpy.save(arrays, metadata))


def restore_checkpoint(folder: Path, objective: "keras.Model") -> None:
    with safetensors.safe_open(folder / CHECKPOINT_FILE, "numpy") as arrays:
        for n, variable in enumerate(_state(objective)):
            variable.assign(arrays.get_tensor(str(n)))


def read_progress(folder: Path) -> Progress:
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return Progress()
    try:
        with safetensors.safe_open(path, "numpy") as arrays:
            return Progress(**json.loads(arrays.metadata()["progress"]))
    except safetensors.SafetensorError as error:
        raise UserError(f"{path} is damaged. Delete it to train from the start.") from error


def _state(objective: "keras.Model") -> list["keras.Variable"]:
    """The trained weights, dropout's seeds (which `.keras` files drop) and the optimiser."""
    frozen = {id(weight) for weight in objective.matching.non_trainable_weights}
    changing = [variable for variable in objective.matching.variables if id(variable) not in frozen]
    return changing + objective.optimizer.variables
