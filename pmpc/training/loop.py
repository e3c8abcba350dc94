"""The training loop: fit, validate, keep the best model, checkpoint, stop."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import keras
import tensorflow as tf
from tqdm.auto import tqdm

from pmpc import checkpoints, saving
from pmpc.building import Pipeline
from pmpc.data.examples import Split
from pmpc.errors import UserError
from pmpc.models.layers.hardware import on_gpu
from pmpc.ready_made.heads import save_head
from pmpc.scoring.evaluation import Evaluator, prepare_for_device
from pmpc.training.batches import Batches, FixedPairs, InBatchDistractors, SampledDistractors
from pmpc.training.calibrating import calibrate
from pmpc.training.devices import dealt
from pmpc.training.head_batches import HeadBatches
from pmpc.training.losses import Objective

# Where validation is rarer than this, as for BERT, an interruption still loses little.
_STEPS_BETWEEN_CHECKPOINTS = {"GPU": 1000, "CPU": 100}
# Colab's Drive keeps each replaced file in its bin, and BERT's checkpoint is 1.3 GB.
_DRIVE, _SECONDS_BETWEEN_CHECKPOINTS_ON_DRIVE = Path("/content/drive"), 20 * 60


def make_batches(split: Split, pipeline: Pipeline, seed: int) -> Batches:
    if pipeline.recipe.head_units:
        return HeadBatches(split, pipeline, seed)
    kinds = {"sigmoid": FixedPairs, "sampled": SampledDistractors, "in_batch": InBatchDistractors}
    return kinds[pipeline.recipe.loss](split, pipeline, seed)


class Trainer:
    """Trains a model by its recipe into `folder`, resuming from a checkpoint there."""

    def __init__(
        self,
        pipeline: Pipeline,
        train: Split,
        valid: Split,
        folder: Path,
        seed: int,
        eval_batch_size: int = 128,
    ) -> None:
        self.pipeline = pipeline
        self.model, tokenizer, self.recipe, _ = pipeline
        self.folder = folder
        self._inference = prepare_for_device(self.model, eval_batch_size)
        self.batches = make_batches(train, pipeline, seed)
        self.schedule = checkpoints.Schedule(self.recipe, self.batches.steps_per_epoch)
        self.objective = Objective(self.model, self.recipe, self.schedule.total_steps)
        self._valid = valid
        self._selection_size = min(valid.candidates)
        self._evaluator = Evaluator(valid, tokenizer, [self._selection_size])

        self.progress, self._saved_at = checkpoints.read_progress(folder), time.monotonic()
        if self.progress.step:
            checkpoints.restore_checkpoint(folder, self.objective)

    def train(self) -> checkpoints.Progress:
        progress, schedule = self.progress, self.schedule
        saving.save_description(self.folder, self.pipeline)
        if schedule.total_steps == 0:
            saving.save_model(self.folder, self.model)
        # No smoothing, so that the time left includes the validations to come.
        with (
            _tensorboard_log(self.folder / "logs"),
            tqdm(
                desc=self.recipe.model,
                total=schedule.last_step(progress),
                initial=progress.step,
                unit="step",
                smoothing=0,
                mininterval=1,
            ) as bar,
        ):
            while not schedule.finished(progress):
                started = time.perf_counter()
                loss = self._fit_interval(bar)
                if progress.step == schedule.validation_from(progress.step):
                    self._validate(loss)
                    bar.total = schedule.last_step(progress)
                    bar.set_postfix_str(
                        f"loss {loss:.3f}, best valid MRR {progress.best_mrr:.1f} "
                        f"at step {progress.best_step}"
                    )
                progress.seconds += time.perf_counter() - started
                if self._checkpoint_is_due():
                    checkpoints.save_checkpoint(self.folder, self.objective, progress)
                    self._saved_at = time.monotonic()
        if self.recipe.loss != "sigmoid":  # A ranking loss leaves the level of the scores open.
            self._calibrate()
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
                "in smaller parts."
            ) from error
        return history.history["loss"][0]

    def _fit_interval(self, bar: tqdm) -> float:
        """Trains up to the next validation or checkpoint, and returns the mean loss."""
        start = self.progress.step
        between = _STEPS_BETWEEN_CHECKPOINTS["GPU" if on_gpu() else "CPU"]
        stop = min(self.schedule.validation_from(start + 1), start + between)
        if stop == start:  # The limit was lowered to a checkpoint's step, which keeps no loss.
            return math.nan
        shards = self.recipe.gradient_accumulation_steps
        tick = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda shard, logs: bar.update(int((shard + 1) % shards == 0))
        )
        loss = self.fit(start, stop, tick)
        if not math.isfinite(loss):
            raise UserError(f"The loss is {loss} by step {stop}. Try a lower --learning_rate.")
        self.progress.step = stop
        return loss

    def _checkpoint_is_due(self) -> bool:
        """A new best model always gets one, so that the two files agree on its step."""
        progress = self.progress
        return (
            not self.folder.resolve().is_relative_to(_DRIVE)
            or progress.best_step == progress.step
            or self.schedule.finished(progress)
            or time.monotonic() - self._saved_at >= _SECONDS_BETWEEN_CHECKPOINTS_ON_DRIVE
        )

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

    def _calibrate(self) -> None:
        best = saving.load_pipeline(self.folder)
        best = best._replace(calibration=calibrate(best, self._valid, self._inference.batch_size))
        saving.save_description(self.folder, best)
        if self.recipe.head_units:
            save_head(self.folder, best)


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
