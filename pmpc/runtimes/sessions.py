"""Runs ONNX graphs on the CPU. This is the only file that imports ONNX Runtime."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

# By default it reports its use to Microsoft. It reads this variable as it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()  # In case the caller imported it first.

_ERRORS_ONLY = 3
_SLOWER = {"SkipLayerNormFusion"}  # Its kernel takes six times as long as the two that it joins.


class Graph:
    """Takes arrays in the order of its inputs, and returns its one output."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A batch for each core beats all cores on one batch.
        options.enable_mem_pattern = False  # It would keep a plan for every shape.
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER
        )
        self._inputs = [entry.name for entry in self._session.get_inputs()]

    def __call__(self, *arrays: np.ndarray) -> np.ndarray:
        return self._session.run(None, dict(zip(self._inputs, arrays, strict=True)))[0]

    def by_length(self, ids: np.ndarray, pieces_a_batch: int) -> np.ndarray:
        """Runs on batches of equally long rows of ids. An empty row gives zeros.

        With no padding, no work is wasted, and no rounding depends on a row's batch mates.
        """
        lengths, batches = np.count_nonzero(ids, axis=1), []
        for length in set(lengths.tolist()) - {0}:
            rows = np.flatnonzero(lengths == length)
            count = min(-(-len(rows) * length // pieces_a_batch), len(rows))
            batches += [(part, length) for part in np.array_split(rows, count)]
        batches.sort(key=lambda batch: -len(batch[0]) * batch[1])  # So that all cores end together.
        results = np.zeros((len(ids), self._session.get_outputs()[0].shape[-1]), "float32")

        def fill(batch: tuple[np.ndarray, int]) -> None:
            rows, length = batch
            results[rows] = self(ids[rows, :length])

        on_all_cores(fill, batches)
        return results


def on_all_cores[Item](function: Callable[[Item], Any], items: Sequence[Item]) -> list[Any]:
    if len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        return list(pool.map(function, items))
