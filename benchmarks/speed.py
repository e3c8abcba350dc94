"""Times evaluation and training beside the straightforward Keras way.

The baseline is the same model with every pair padded to the limits and scored on its own,
in batches of 128. Its evaluation is timed on a slice, since each pair costs it the same.
Each side has a process of its own, so that it has its own thread settings and peak memory.
"""

import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from absl import flags

from pmpc import paper
from pmpc.cli.command import run_command
from pmpc.cli.data_flags import corpus_from_flags, define_data_flags
from pmpc.recipes import make_recipe
from pmpc.reports.table import Table
from pmpc.runs import Run

BATCH = 128


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def time_product(run: Run, steps: int) -> list[float]:
    """Seconds for each number of candidates, seconds a training step, and peak memory."""
    from pmpc.evaluation import Evaluator
    from pmpc.inference import make_inference
    from pmpc.training import Trainer

    model, tokenizer = run.build()
    corpus, inference = run.corpus, make_inference(model, BATCH)
    Evaluator(corpus.valid.first(8), tokenizer, corpus.candidates[:1])(inference)  # Traces.
    times = [
        seconds(lambda size=size: Evaluator(corpus.valid, tokenizer, [size])(inference))
        for size in corpus.candidates
    ]
    trainer = Trainer(model, tokenizer, corpus.train, corpus.valid, run.folder, run.seed)

    def fit(start: int, stop: int) -> None:
        trainer.objective.fit(trainer.batches.dataset(start, stop), shuffle=False, verbose=0)

    fit(0, 2)
    return [*times, seconds(lambda: fit(2, 2 + steps)) / steps, peak_megabytes()]


def time_baseline(run: Run, steps: int) -> list[float]:
    # TensorFlow's own choice of threads, which suits one large batch at a time.
    os.environ.pop("TF_NUM_INTRAOP_THREADS", None)
    import keras

    model, tokenizer = run.build()
    recipe, valid = run.recipe, run.corpus.valid
    chosen = np.arange(BATCH * steps) % len(valid.contexts)

    def pad(ids: np.ndarray, sentences: int | None, tokens: int) -> np.ndarray:
        return np.pad(
            ids, [(0, 0), (0, (sentences or 1) - ids.shape[1]), (0, tokens - ids.shape[2])]
        )

    contexts = tokenizer.contexts(valid.contexts).padded(chosen)
    personas = tokenizer.personas(valid.personas).padded(valid.true_personas[chosen])
    pairs = {
        "context": pad(contexts, recipe.max_utterances, recipe.context_tokens),
        "persona": pad(personas, recipe.max_profiles, recipe.persona_tokens),
    }
    model.compile("adam", keras.losses.BinaryCrossentropy(from_logits=True), jit_compile=False)

    def each_batch(work: Callable[[dict[str, np.ndarray]], object]) -> float:
        batches = [{side: pairs[side][n::steps] for side in pairs} for n in range(steps)]
        work(batches[0])  # Traces.
        return seconds(lambda: list(map(work, batches))) / steps

    a_pair = each_batch(model.predict_on_batch) / BATCH
    a_step = each_batch(lambda batch: model.train_on_batch(batch, np.arange(BATCH) % 2))
    times = [a_pair * size * len(valid.contexts) for size in run.corpus.candidates]
    return [*times, a_step, peak_megabytes()]


def define(values: flags.FlagValues) -> None:
    models = [model for model in paper.TABLE_2 if "bert" not in model]
    flags.DEFINE_list("models", ",".join(models), "Models over word vectors.", values)
    flags.DEFINE_integer(
        "steps", 10, "Batches timed for training and the baseline.", 1, None, values
    )
    define_data_flags(values)


def act(values: flags.FlagValues) -> None:
    corpus = corpus_from_flags(values)
    works = [*(f"valid@{size}, s" for size in corpus.candidates), "training step, s", "peak MB"]
    rows = []
    for model in values.models:
        run = Run(make_recipe(*model.split("-")), corpus, Path(os.devnull))
        figures = []
        for measure in (time_baseline, time_product):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                figures.append(process.submit(measure, run, values.steps).result())
        for work, baseline, product in zip(works, *figures, strict=True):
            cells = [f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (baseline, product)]
            rows.append(
                [f"{paper.display_name(model)}, {work}", *cells, f"{baseline / product:.1f}"]
            )
    print(Table("Speed", ["", "Baseline", "pmpc", "Ratio"], rows).render("markdown"))


if __name__ == "__main__":
    sys.exit(run_command(__doc__, define, act, None))
