"""One run: a recipe, its data and a seed, trained and evaluated in an output folder.

TensorFlow is imported only once the data has been read, so mistakes show at once.
"""

import sys
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pmpc.checkpoints import CHECKPOINT_FILE, read_progress
from pmpc.data.corpus import Corpus
from pmpc.errors import UserError
from pmpc.experiments import folder as run_folder
from pmpc.experiments.results import Results, record_results
from pmpc.files import MODEL_FILE, write_json
from pmpc.process import load_tensorflow
from pmpc.recipes import Recipe

if TYPE_CHECKING:
    from pmpc.building import Pipeline


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    corpus: Corpus
    folder: Path
    seed: int = 0
    eval_batch_size: int = 128
    full_valid: bool = False  # Whether ESIM and BERT rank 100 candidates on valid too.
    distribute: bool = False  # Whether to train on all of the machine's GPUs.
    # A user's own "encoder" and "aggregation": layers, or their classes.
    own_parts: Mapping[str, Any] = field(default_factory=dict)
    _said: list[str] = field(default_factory=list, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        # Keras accumulates under a condition, where devices can't exchange gradients.
        if self.distribute and self.recipe.gradient_accumulation_steps > 1:
            raise UserError(
                "--distribute splits each batch over the devices, and can't be combined with "
                "--gradient_accumulation_steps."
            )

    @property
    def settings(self) -> run_folder.Settings:
        """All that decides the trained model. It holds checksums, not paths, so data may move."""
        data = self.corpus.training_record(with_vectors=not self.recipe.family.pretrained)
        settings: dict[str, Any] = {"recipe": asdict(self.recipe), "seed": self.seed, "data": data}
        for name, layer in self._own_layers.items():
            arguments = {key: value for key, value in layer.get_config().items() if key != "name"}
            settings.setdefault("own", {})[name] = f"{type(layer).__name__}{arguments}"
        return settings

    @property
    def _own_layers(self) -> dict[str, Any]:
        return {name: x() if isinstance(x, type) else x for name, x in self.own_parts.items()}

    def complete(self, wait: bool = False) -> Results:
        """Trains and evaluates, unless the folder already has these very results.

        If another process is at work in the folder, this waits for it or else raises.
        """
        if results := self.finished_results():
            return results
        settings = self._checked_settings()
        with run_folder.claimed(self.folder, wait):
            if results := self.finished_results():
                return results
            self._train(settings)
            return self.evaluate()

    def finished_results(self) -> Results | None:
        results = run_folder.read_results(self.folder)
        same = (
            results is not None
            and results["training"]["finished"]
            and not run_folder.differences(results["settings"], self.settings)
            and results["evaluation"] == self.corpus.evaluation_record()
            and all(
                f"MRR{size}" in (results["valid"] or ()) for size in self._valid_sizes(self.recipe)
            )
        )
        return results if same else None

    def build(self) -> "Pipeline":
        """The model before training."""
        load_tensorflow()
        import keras

        from pmpc import building

        own = self._own_layers
        keras.utils.set_random_seed(self.seed)
        if self.recipe.family.pretrained:
            return building.build_from_preset(self.recipe, **own)
        return building.build_from_vectors(self.recipe, self.corpus.word_vectors, **own)

    def train(self) -> None:
        """Trains from the start, or from the folder's checkpoint."""
        settings = self._checked_settings()
        with run_folder.claimed(self.folder):
            self._train(settings)

    def evaluate(self, target: Path | None = None) -> Results:
        """Evaluates the folder's best model, and writes its results there or into `target`."""
        settings = run_folder.read_settings(self.folder)
        splits = self.corpus.evaluation_splits
        load_tensorflow()
        from pmpc.saving import load_pipeline
        from pmpc.scoring.evaluation import Evaluator, prepare_for_device

        model, tokenizer, recipe, _ = pipeline = load_pipeline(self.folder)
        self._name_device()
        inference = prepare_for_device(model, self.eval_batch_size)
        sizes = {"valid": self._valid_sizes(recipe), "test": self.corpus.sizes}
        slow = recipe.family.scores_pairs
        started = time.perf_counter()
        found = {
            name: Evaluator(split, tokenizer, sizes[name])(inference, name if slow else None)
            for name, split in splits.items()
        }
        seconds = time.perf_counter() - started
        return record_results(
            self.folder, pipeline, settings, self.corpus, found, seconds, target or self.folder
        )

    def _checked_settings(self) -> run_folder.Settings:
        """Reads all the data, so that a mistake in it leaves no folder behind."""
        train, _, _ = self.corpus.train, self.corpus.valid, self.corpus.test
        return self.settings | {"train_examples": len(train.contexts)}

    def _train(self, settings: run_folder.Settings) -> None:
        run_folder.check_writable(self.folder, settings)
        if read_progress(self.folder).best_step and not (self.folder / MODEL_FILE).exists():
            raise UserError(
                f"{self.folder} has lost {MODEL_FILE}, the best model so far. Put it back, or "
                f"delete {CHECKPOINT_FILE} to train from the start."
            )
        self._name_device()
        from pmpc.training.devices import device_scope
        from pmpc.training.loop import Trainer

        splits = self.corpus.train, self.corpus.valid
        with device_scope(self.distribute):
            trainer = Trainer(self.build(), *splits, self.folder, self.seed, self.eval_batch_size)
        if trainer.progress.step > trainer.schedule.last_step(trainer.progress):
            raise UserError(
                f"{self.folder} has already trained {trainer.progress.step} steps, more than "
                "these settings allow. Choose another --output_dir."
            )
        settings = settings | {"steps_per_epoch": trainer.batches.steps_per_epoch}
        write_json(self.folder / run_folder.SETTINGS_FILE, settings)
        trainer.train()

    def _name_device(self) -> None:
        """Once, though a run trains and then evaluates."""
        load_tensorflow()
        from pmpc.training.devices import device_line

        if not self._said:
            self._said.append(device_line())
            print(*self._said, file=sys.stderr)

    def _valid_sizes(self, recipe: Recipe) -> tuple[int, ...]:
        slow = recipe.family.scores_pairs and not self.full_valid
        return (min(self.corpus.sizes),) if slow else self.corpus.sizes
