"""One run: a recipe, its data and a seed, trained and evaluated in an output folder.

TensorFlow is imported only once the data has been read, so mistakes show at once.
"""

import importlib.metadata
import math
import os
import platform
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pmpc
from pmpc import run_folder
from pmpc.checkpoints import read_progress
from pmpc.data.corpus import Corpus
from pmpc.errors import UserError
from pmpc.files import write_json, write_text
from pmpc.recipes import Recipe

if TYPE_CHECKING:
    from models import MatchingModel
    from pmpc.tokenizing import Tokenizer

Results = dict[str, Any]


@dataclass(frozen=True)
class Run:
    recipe: Recipe
    corpus: Corpus
    folder: Path
    seed: int = 0
    eval_batch_size: int = 128
    full_valid: bool = False  # Whether ESIM and BERT rank 100 candidates on valid too.

    @property
    def settings(self) -> run_folder.Settings:
        return run_folder.describe(self.recipe, self.corpus, self.seed)

    def complete(self) -> Results:
        """Trains and evaluates, unless the folder already has these very results."""
        if results := self.finished_results():
            return results
        self.train()
        return self.evaluate()

    def finished_results(self) -> Results | None:
        results = run_folder.read_results(self.folder)
        same = (
            results is not None
            and results["training"]["finished"]
            and not run_folder.differences(results["settings"], self.settings)
            and results["evaluation"] == self.corpus.evaluation_record()
            and all(f"MRR{size}" in results["valid"] for size in self._valid_sizes(self.recipe))
        )
        return results if same else None

    def build(self) -> tuple["MatchingModel", "Tokenizer"]:
        """The model before training."""
        import keras

        from pmpc import building

        keras.utils.set_random_seed(self.seed)
        if self.recipe.uses_word_vectors:
            return building.build_from_vectors(self.recipe, self.corpus.word_vectors)
        return building.build_from_preset(self.recipe)

    def train(self) -> None:
        """Trains from the start, or from the folder's checkpoint."""
        train, valid, _ = self.corpus.train, self.corpus.valid, self.corpus.test
        settings = self.settings | {"train_examples": len(train.contexts)}
        with run_folder.claimed(self.folder):
            run_folder.check_writable(self.folder, settings)
            from pmpc.training import Trainer

            trainer = Trainer(
                *self.build(), train, valid, self.folder, self.seed, self.eval_batch_size
            )
            if trainer.progress.step > trainer.last_step:
                raise UserError(
                    f"{self.folder} has already trained {trainer.progress.step} steps, more than "
                    "these settings allow. Choose another --output_dir."
                )
            write_json(self.folder / run_folder.SETTINGS_FILE, settings)
            trainer.train()

    def evaluate(self) -> Results:
        """Evaluates the folder's best model, and writes results.json and eval_results.txt."""
        saved = run_folder.read_settings(self.folder)
        splits = {"valid": self.corpus.valid, "test": self.corpus.test}
        from pmpc.backend import on_gpu, set_mixed_precision
        from pmpc.evaluation import Evaluator
        from pmpc.inference import make_inference
        from pmpc.saving import load_model

        model, tokenizer = load_model(self.folder)
        set_mixed_precision(model, on_gpu())
        recipe, progress = tokenizer.recipe, read_progress(self.folder)
        inference = make_inference(model, self.eval_batch_size)
        sizes = {"valid": self._valid_sizes(recipe), "test": self.corpus.candidates}
        started = time.perf_counter()
        found = {
            name: Evaluator(split, tokenizer, sizes[name])(inference)
            for name, split in splits.items()
            if split
        }
        results = {
            "model": recipe.model,
            "recipe": recipe.name,
            "parameters": count_parameters(model),
            "valid": found["valid"].metrics,
            "test": found["test"].metrics if "test" in found else None,
            "collapsed": progress.collapsed or found["valid"].collapsed,
            "training": {
                "finished": progress.finished or recipe.max_steps == 0,
                "steps": progress.step,
                "best_step": progress.best_step,
                "seconds": round(progress.seconds, 1),
            },
            "evaluation_seconds": round(time.perf_counter() - started, 2),
            "settings": saved,
            "evaluation": self.corpus.evaluation_record(),
            "environment": environment(),
        }
        write_json(self.folder / run_folder.RESULTS_FILE, results)

        # What BERT's run_classifier.py writes, and the ranking metrics.
        valid = found["valid"]
        lines = {"eval_accuracy": valid.accuracy, "eval_loss": valid.loss}
        lines |= {"global_step": progress.best_step, "loss": valid.loss}
        lines |= {f"{n}_{k}": value for n in found for k, value in found[n].metrics.items()}
        text = "".join(f"{key} = {value}\n" for key, value in lines.items())
        write_text(self.folder / "eval_results.txt", text)
        return results

    def _valid_sizes(self, recipe: Recipe) -> tuple[int, ...]:
        slow = recipe.scores_pairs and not self.full_valid
        return (min(self.corpus.candidates),) if slow else self.corpus.candidates


def count_parameters(model: "MatchingModel") -> int:
    """The trainable ones, as the paper counts them."""
    return sum(math.prod(weight.shape) for weight in model.trainable_weights)


def environment() -> dict[str, str]:
    import keras
    import tensorflow as tf

    from pmpc.backend import on_gpu

    return {
        "device": "GPU" if on_gpu() else f"CPU, {os.cpu_count()} cores",
        "backend": keras.backend.backend(),
        "python": platform.python_version(),
        "pmpc": pmpc.__version__,
        "tensorflow": tf.__version__,
        **{name: importlib.metadata.version(name) for name in ("keras", "keras-hub", "numpy")},
    }
