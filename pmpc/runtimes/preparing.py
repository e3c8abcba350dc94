"""Exports a model into a folder of the cache. It returns all else that its runtime needs."""

import dataclasses
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from pmpc.data.pieces import PieceTokenizer, Reading
from pmpc.exporting import graphs
from pmpc.pretrained.presets import load_entailment
from pmpc.ready_made.heads import load_ready_made
from pmpc.recipes import ENTAILMENT_PRESET
from pmpc.runtimes.on_keras import KerasRuntime

_LARGE_BYTES = 1 << 16


def matcher(name: str, folder: Path) -> tuple[Reading, dict[str, Any]]:
    runtime = KerasRuntime(load_ready_made(name))
    assert isinstance(runtime.tokenizer, PieceTokenizer)
    reading = runtime.tokenizer.reading
    _save(graphs.encoder_graph(runtime.model, reading, int8=True), folder / "encoder.onnx")
    for part, graph in graphs.scorer_graphs(runtime.model).items():
        _save(graph, folder / f"{part}.onnx")
    keys, rows = runtime.strangers()
    np.savez(folder / "strangers.npz", keys=keys, rows=rows)
    fields = "calibration", "dimension", "fingerprint", "method"
    described = {field: getattr(runtime, field) for field in fields}
    return reading, described | {"recipe": dataclasses.asdict(runtime.recipe)}


def entailment(name: str, folder: Path) -> tuple[Reading, dict[str, Any]]:
    model, reading, labels = load_entailment(ENTAILMENT_PRESET)
    _save(graphs.entailment_graph(model, reading), folder / f"{name}.onnx")
    return reading, {"labels": labels}


def _save(graph: onnx.ModelProto, path: Path) -> None:
    """Weights get a file of their own, to be mapped: an embedding's unused rows stay on disk."""
    weights = f"{path.stem}.weights"
    onnx.save(
        graph, path, save_as_external_data=True, location=weights, size_threshold=_LARGE_BYTES
    )
    for written in path.parent.glob(weights):
        shutil.copymode(path, written)  # onnx makes the weights private, and caches get shared.
