"""`--do_predict`: JSON Lines of pairs in, probabilities and logits out."""

import json
from pathlib import Path

import numpy as np

from pmpc.data.examples import Example
from pmpc.errors import UserError
from pmpc.files import numbered_lines, write_text
from pmpc.text import normalize_sentences

PREDICTIONS_FILE = "test_results.tsv"


def read_pairs(path: Path) -> list[Example]:
    """Each line has a "context" and a "persona": lists of sentences, or one sentence each."""
    pairs = []
    for number, line in numbered_lines(path):
        try:
            pairs.append(_parse(line))
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}") from error
    if not pairs:
        raise UserError(f"{path} is empty.")
    return pairs


def write_predictions(path: Path, logits: np.ndarray) -> None:
    """P(0), P(1) and the logit, which still ranks pairs whose P(1) rounds to 1."""
    exact = logits.astype("float64")
    columns = np.exp(-np.logaddexp(0, exact)), np.exp(-np.logaddexp(0, -exact)), logits
    write_text(path, "".join("\t".join(map(str, row)) + "\n" for row in zip(*columns, strict=True)))


def _parse(line: str) -> Example:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise ValueError(f"expected one JSON object a line ({error.msg}).") from error
    fields = (
        {key.lower(): value for key, value in record.items()} if isinstance(record, dict) else {}
    )
    if not fields.keys() >= set(Example._fields):
        raise ValueError('expected an object with a "context" and a "persona".')
    sides = {kind: fields[kind] for kind in Example._fields}
    return Example(
        *(
            normalize_sentences(side.splitlines() if isinstance(side, str) else side, kind)
            for kind, side in sides.items()
        )
    )
