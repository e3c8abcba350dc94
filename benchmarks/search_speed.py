"""Times large indexes of `small`: a search beside the bare NumPy product, facts, and additions.

Queries go through the real encoder; the profiles' vectors are random. --million needs Linux and
21 GB of disk.
"""

import functools
import re
import statistics
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from detection_speed import DETECT
from measuring import figure, print_header, print_row, seconds, time_command

from pmpc import Matcher, PersonaIndex
from pmpc.cli.command import Flag, Values, run_command
from pmpc.detection.index_file import open_index

CONTEXT = [
    "How are you doing on this fine evening?",
    "I've just finished a night shift at the hospital.",
    "Not yet, my two beagles need their walk first.",
    "That sounds like a lot of fun, tell me more!",
    "We're hiking up to a glacier on Saturday morning.",
    "I practise chords until my fingers start to hurt.",
    "No, I have never been there, but I would like to.",
    "It was nice talking to you, have a good night!",
]
rng = np.random.default_rng(0)


def random_index(count: int, pool: int | None) -> PersonaIndex:
    """Four or five profiles each: all different, or drawn from a pool of sentences."""
    matcher = Matcher.pretrained()
    real = matcher.runtime.keys(matcher.tokenize("persona", [CONTEXT]).sentences[1:])
    matcher.runtime.keys = lambda ids: (
        real[rng.integers(len(real), size=len(ids))]
        * (0.5 + rng.random((len(ids), real.shape[1]), "float32"))
    )
    numbers = rng.integers(pool, size=(count, 5)) if pool else np.arange(5 * count).reshape(-1, 5)
    personas = [[f"i have {x}" for x in row[: 4 + n % 2]] for n, row in enumerate(numbers.tolist())]
    return matcher.index(personas, list(map(str, range(count))))


def milliseconds(work: Callable[[], object]) -> float:
    work()
    return 1000 * statistics.median(timeit.repeat(work, number=1, repeat=15))


def time_searches(path: Path) -> None:
    print_header(
        "Distinct sentences", "Encoding, ms", "The rest of a search", "Bare product", "Ratio"
    )
    for pool in (None, 5000):
        random_index(100_000, pool).save(path)
        index, vectors = PersonaIndex.load(path), open_index(path).store.vectors[:]
        queries = index.matcher.query_vectors(CONTEXT)
        encoding = milliseconds(functools.partial(index.matcher.query_vectors, CONTEXT))
        index.matcher.vectors = lambda _, known=queries: known
        search = milliseconds(functools.partial(index.search, CONTEXT, verify=False))
        product = min(
            milliseconds(functools.partial(np.matmul, first, second.T))
            for first, second in [(vectors, queries), (queries, vectors)]
        )
        figures = encoding, search, product, search / product
        print_row(f"{len(vectors):,}", *map(figure, figures))


def time_work(path: Path, count: int) -> None:
    """Python's times are of an index that has been searched once."""
    random_index(count, None).save(path)
    peak = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]
    print(
        f"\nA file of {path.stat().st_size / 2**30:.2f} GiB, made in {int(peak) / 2**20:.1f} GiB."
    )
    chat, persona = path.with_name("chat.txt"), path.with_name("persona.txt")
    chat.write_text("\n".join(CONTEXT))
    persona.write_text("I keep bees.")
    index, asked = PersonaIndex.load(path), f"--conversation={chat}"
    index.search(CONTEXT)
    print_header(f"{count:,} personas", "Python, s", "Command, s")

    def row(label: str, work: Callable[[], object], *flags: str) -> None:
        python = seconds(work)
        print_row(
            label, figure(python), figure(time_command([*DETECT, f"--index={path}", *flags])[0])
        )

    def add_and_search() -> None:
        index.add([["I keep bees."]], ["new"])
        index.search(CONTEXT)

    row("A checked search", lambda: index.search(CONTEXT), asked)
    row("Facts", lambda: index.facts(CONTEXT), asked, "--facts")
    row("Adding one, and searching", add_and_search, asked, f"--personas={persona}")
    row("Saving it", lambda: index.save(path), f"--personas={persona}", f"--save_index={path}")


def act(values: Values) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "personas.index")
        if not values.million:
            time_searches(path)
        time_work(path, 1_000_000 if values.million else 22_222)  # That is 100,000 profiles.


if __name__ == "__main__":
    flags = [Flag("million", bool, "Measure a million personas.", False)]
    sys.exit(run_command(__doc__, flags, act, None))
