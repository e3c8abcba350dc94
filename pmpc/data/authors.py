"""The authors' PMPC files: `id <tab> context <tab> true persona <tab> distractor|...`."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pmpc.data.examples import Split, Text, check_sizes
from pmpc.errors import UserError
from pmpc.files import numbered_lines, replacing

SEPARATOR = " _eos_ "
_MISSING = "NA"


def has_authors_format(path: Path) -> bool:
    """Their train file has the same name as ParlAI's, where a space follows the number."""
    _, line = next(numbered_lines(path), (0, ""))
    return re.match(r"\d+\t", line) is not None


def read_split(paths: Sequence[Path]) -> Split:
    """Reads files that give the same contexts different numbers of candidates."""
    positions: dict[str, int] = {}
    contexts: list[str] = []
    candidates = {}
    for path in paths:
        groups = _read_groups(path)
        found = [context for context, _ in groups]
        if contexts and found != contexts:
            raise UserError(f"{paths[0]} and {path} should list the same contexts, but do not.")
        contexts = found
        sizes = {len(personas) for _, personas in groups}
        if len(sizes) != 1:
            raise UserError(
                f"{path}: expected each context to have a true persona and equally many "
                f"distractors, found candidate counts {sorted(sizes)}."
            )
        candidates[sizes.pop()] = np.array(
            [[positions.setdefault(p, len(positions)) for p in personas] for _, personas in groups]
        )
    return Split(list(map(_sentences, contexts)), list(map(_sentences, positions)), candidates)


def write_split(path: Path, split: Split, size: int) -> None:
    personas = [SEPARATOR.join(persona).replace("|", " ") for persona in split.personas]
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        for number, (true, *others) in enumerate(split.candidates[size]):
            context = SEPARATOR.join(split.contexts[number])
            distractors = "|".join(personas[position] for position in others)
            print(number, context, personas[true], distractors, sep="\t", file=file)


def _read_groups(path: Path) -> list[tuple[str, list[str]]]:
    """Each context with its personas, the true one first. A context may span several lines."""
    groups: dict[tuple[str, str], tuple[list[str], list[str]]] = {}
    for number, line in numbered_lines(path):
        fields = [field.strip() for field in line.rstrip().split("\t")]
        if len(fields) != 4 or not all(fields):
            raise UserError(
                f"{path}, line {number}: expected four fields between tabs: an id, a context, "
                "its persona and the distractors."
            )
        true, distractors = groups.setdefault((fields[0], fields[1]), ([], []))
        for personas, field in ((true, fields[2]), (distractors, fields[3])):
            personas += field.split("|") if field != _MISSING else []
        most_profiles = max(map(_sentence_count, "|".join(fields[2:]).split("|")))
        check_sizes(_sentence_count(fields[1]), most_profiles, f"{path}, line {number}")
        if len(true) > 1:
            raise UserError(f"{path}, line {number}: a context has more than one true persona.")
    # As in the authors' metrics, a context with nothing to rank is skipped.
    return [(key[1], true + others) for key, (true, others) in groups.items() if true and others]


def _sentences(joined: str) -> Text:
    return tuple(joined.split(SEPARATOR))


def _sentence_count(joined: str) -> int:
    return joined.count(SEPARATOR) + 1
