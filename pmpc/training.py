"""The training loop: fit, validate, keep the best model, checkpoint, stop."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import keras
import tensorflow as tf
from tqdm.auto import tqdm

import models
from pmpc import checkpoints, saving
from pmpc.backend import on_gpu, set_mixed_precision
from pmpc.batches import make_batches
from pmpc.data.examples import Split
from pmpc.distribution import dealt
from pmpc.errors import UserError
from pmpc.evaluation import Evaluator
from pmpc.inference import make_inference
from pmpc.objective import Objective
from pmpc.tokenizing import Tokenizer

# Where validation is rarer than this, as for BERT, an interruption still loses little.
_STEPS_BETWEEN_CHECKPOINTS = {"GPU": 1000, "CPU": 100}


class Trainer:
    """Trains `model` by its tokeniser's recipe into `folder`, resuming from a checkpoint there."""

    def __init__(
        self,
        model: models.MatchingModel,
        tokenizer: Tokenizer,
        train: Split,
        valid: Split,
        folder: Path,
        seed: int,
        eval_batch_size: int = 128,
    ) -> None:
        self.model = model
        self.recipe = recipe = tokenizer.recipe
        self.tokenizer = tokenizer
        self.folder = folder
        self.batches = make_batches(train, model, tokenizer, seed)
        self.eval_every = recipe.eval_every or self.batches.steps_per_epoch
        self.total_steps = math.ceil(recipe.num_train_epochs * self.batches.steps_per_epoch)
        if recipe.max_steps is not None:
            self.total_steps = min(self.total_steps, recipe.max_steps)

        mixed = on_gpu() and not recipe.uses_word_vectors
        set_mixed_precision(model, mixed)
        self.objective = Objective(model, recipe, self.total_steps, scale_loss=mixed)
        self._selection_size = min(valid.candidates)
        self._evaluator = Evaluator(valid, tokenizer, [self._selection_size])
        self._inference = make_inference(model, eval_batch_size)

        self.progress = checkpoints.read_progress(folder)
        if self.progress.step:
            checkpoints.restore_checkpoint(folder, self.objective)

    @property
    def last_step(self) -> int:
        """Where training ends unless a better model turns up."""
        if self.recipe.patience is None:
            return self.total_steps
        out_of_patience = self.progress.best_step + self.recipe.patience
        return min(self.total_steps, _round_up(out_of_patience, self.eval_every))

    def reopen(self) -> None:
        """Marks a finished run as unfinished if the recipe now lets it go further."""
        if self.progress.finished and self.progress.step < self.last_step:
            self._checkpoint()

    def train(self) -> checkpoints.Progress:
        progress = self.progress
        saving.save_tokenizer(self.folder, self.tokenizer)
        if self.total_steps == 0:
            saving.save_model(self.folder, self.model)
        elif progress.step == self.last_step and not progress.finished:
            self._finish_at_checkpoint()
        # No smoothing, so that the time left includes the validations to come.
        with (
            _tensorboard_log(self.folder / "logs"),
            tqdm(
                desc=self.recipe.model,
                total=self.last_step,
                initial=progress.step,
                unit="step",
                smoothing=0,
                mininterval=1,
            ) as bar,
        ):
            while progress.step < self.last_step:
                started = time.perf_counter()
                loss = self._fit_interval(bar)
                if progress.step % self.eval_every == 0 or progress.step == self.total_steps:
                    self._validate(loss)
                    bar.total = self.last_step
                    bar.set_postfix_str(
                        f"loss {loss:.3f}, best valid MRR {progress.best_mrr:.1f} "
                        f"at step {progress.best_step}"
                    )
                progress.seconds += time.perf_counter() - started
                self._checkpoint()
        return progress

    def fit(self, start: int, stop: int, *callbacks: keras.callbacks.Callback) -> float:
        """Takes steps `start` to `stop`, the last left out, and returns their mean loss."""
        try:
            history = self.objective.fit(
                dealt(self.batches.dataset(start, stop), self.objective),
                steps_per_epoch=(stop - start) * self.recipe.gradient_accumulation_steps,
                callbacks=list(callbacks),
                shuffle=False,
                verbose=0,
            )
        except tf.errors.ResourceExhaustedError as error:
            raise UserError(
                "Out of memory. --gradient_accumulation_steps=2, or more, trains the same batches "
                "in smaller pieces."
            ) from error
        return history.history["loss"][0]

    def _fit_interval(self, bar: tqdm) -> float:
        """Trains up to the next validation or checkpoint, and returns the mean loss."""
        start = self.progress.step
        stop = min(
            _round_up(start + 1, self.eval_every),
            start + _STEPS_BETWEEN_CHECKPOINTS["GPU" if on_gpu() else "CPU"],
            self.total_steps,
        )
        loss = self.fit(start, stop, _Tick(bar, self.recipe.gradient_accumulation_steps))
        if not math.isfinite(loss):
            raise UserError(f"The loss is {loss} by step {stop}. Try a lower --learning_rate.")
        self.progress.step = stop
        return loss

    def _finish_at_checkpoint(self) -> None:
        """Ends an interrupted run whose limit has been lowered to the step it had reached."""
        if self.progress.step not in (entry["step"] for entry in self.progress.history):
            self._validate(loss=math.nan)  # Checkpoints don't keep it.
        self._checkpoint()

    def _checkpoint(self) -> None:
        self.progress.finished = self.progress.step >= self.last_step
        checkpoints.save_checkpoint(self.folder, self.objective, self.progress)

    def _validate(self, loss: float) -> None:
        progress = self.progress
        evaluation = self._evaluator(self._inference)
        progress.collapsed = evaluation.collapsed
        progress.history.append({"step": progress.step, "loss": loss, **evaluation.metrics})
        tf.summary.scalar("train/loss", loss, progress.step)
        for name, value in evaluation.metrics.items():
            tf.summary.scalar(f"valid/{name}", value, progress.step)
        tf.summary.flush()
        mrr = evaluation.metrics[f"MRR{self._selection_size}"]
        if mrr > progress.best_mrr:
            progress.best_mrr, progress.best_step = mrr, progress.step
            saving.save_model(self.folder, self.model)


class _Tick(keras.callbacks.Callback):
    def __init__(self, bar: tqdm, pieces_per_step: int) -> None:
        super().__init__()
        self.bar = bar
        self.pieces_per_step = pieces_per_step

    def on_train_batch_end(self, batch: int, logs: dict[str, float] | None = None) -> None:
        if (batch + 1) % self.pieces_per_step == 0:
            self.bar.update()


@contextmanager
def _tensorboard_log(folder: Path) -> Iterator[None]:
    """Where `tf.summary` writes within the block."""
    try:
        with closing(tf.summary.create_file_writer(str(folder))) as log, log.as_default():
            yield
    except tf.errors.OpError as error:
        if str(folder) not in error.message:
            raise
        raise OSError(f"Could not write to {folder}. Is the disk full?") from error


def _round_up(step: int, multiple: int) -> int:
    return math.ceil(step / multiple) * multiple
